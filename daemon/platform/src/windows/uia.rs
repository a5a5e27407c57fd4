//! UI Automation. One cache request brings all the properties of all of an element's children.

use std::hash::{Hash, Hasher};

use foreclick_core::{
    Error, Reason, Result,
    geometry::{Point, Rect},
    gestures::Operation,
};
use uiautomation::{
    UIAutomation, UIElement,
    core::UICacheRequest,
    patterns::{
        UIExpandCollapsePattern, UIRangeValuePattern, UIScrollItemPattern, UITextPattern, UIValuePattern,
    },
    types::{self, TextPatternRangeEndpoint, TreeScope, UIProperty, UIProperty::*},
};
use windows::{
    Win32::{
        Foundation::{ERROR_TIMEOUT, HWND},
        System::{
            Com::{CLSCTX_INPROC_SERVER, COINIT_MULTITHREADED, CoCreateInstance, CoInitializeEx},
            Variant::{VARIANT, VT_ARRAY, VT_BOOL, VT_BSTR, VT_I4, VT_R8},
        },
        UI::Accessibility::{CUIAutomation8, IUIAutomation, IUIAutomation2, UIA_E_TIMEOUT},
    },
    core::{HRESULT, Interface},
};

use super::{
    finder::Item,
    meaning::roles::{Facts, TITLE_BAR},
    window::Hwnd,
};
use crate::common::{CALL_DEADLINE, Children, Found, MAX_CHILDREN, MAX_VALUE_CHARS, unresponsive};

const RADIO_BUTTON: i32 = 50_013;

const NO_HEADING: i32 = 80_050;
const MAX_DEPTH: usize = 128;

const PROPERTIES: [UIProperty; 26] = [
    RuntimeId,
    NativeWindowHandle,
    ControlType,
    Name,
    HelpText,
    ClassName,
    FrameworkId,
    BoundingRectangle,
    IsEnabled,
    IsKeyboardFocusable,
    HasKeyboardFocus,
    IsPassword,
    IsOffscreen,
    IsScrollPatternAvailable,
    IsTextPatternAvailable,
    IsValuePatternAvailable,
    ValueValue,
    ValueIsReadOnly,
    IsRangeValuePatternAvailable,
    RangeValueValue,
    IsTogglePatternAvailable,
    ToggleToggleState,
    IsExpandCollapsePatternAvailable,
    ExpandCollapseExpandCollapseState,
    IsSelectionItemPatternAvailable,
    SelectionItemIsSelected,
];

/// Unknown to early releases of Windows 10.
const NEWER_PROPERTIES: [UIProperty; 2] = [IsDialog, HeadingLevel];

fn is_timeout(error: &uiautomation::Error) -> bool {
    [UIA_E_TIMEOUT.cast_signed(), HRESULT::from_win32(ERROR_TIMEOUT.0).0].contains(&error.code())
}

/// `None` for an element that is gone, or that lacks what was asked for.
fn answer<T>(result: uiautomation::Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if is_timeout(&error) => Err(unresponsive()),
        result => Ok(result.ok()),
    }
}

#[derive(Clone)]
pub struct Element {
    id: Vec<i32>,
    live: UIElement,
    in_taskbar: bool,
    needs_keys: bool,
}

impl PartialEq for Element {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl Eq for Element {}

impl Hash for Element {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.id.hash(state);
    }
}

/// A property that is not cached, or not of the type that it should be, is `None`.
struct Cached<'a>(&'a UIElement);

impl Cached<'_> {
    fn get<T>(&self, property: UIProperty, kind: u16, read: impl Fn(&VARIANT) -> Option<T>) -> Option<T> {
        let value = self.0.get_cached_property_value(property).ok()?;
        (value.get_type().0 == kind).then(|| read(value.as_ref()))?
    }

    fn flag(&self, property: UIProperty) -> bool {
        self.get(property, VT_BOOL.0, |value| bool::try_from(value).ok()) == Some(true)
    }

    fn number(&self, property: UIProperty) -> Option<i32> {
        self.get(property, VT_I4.0, |value| i32::try_from(value).ok())
    }

    fn text(&self, property: UIProperty) -> String {
        self.get(property, VT_BSTR.0, |value| {
            // SAFETY: the type was checked, and the string is copied while its variant lives.
            Some(unsafe { value.Anonymous.Anonymous.Anonymous.bstrVal.to_string() })
        })
        .unwrap_or_default()
    }

    /// Not `get_runtime_id`, which never frees its array.
    fn id(&self) -> Vec<i32> {
        let numbers = |value: &VARIANT| {
            // SAFETY: the type and the shape are checked. The variant owns the array, and outlives the copy.
            unsafe {
                let array = value.Anonymous.Anonymous.Anonymous.parray.as_ref()?;
                (array.cDims == 1 && array.cbElements == 4 && !array.pvData.is_null()).then(|| {
                    std::slice::from_raw_parts(array.pvData.cast(), array.rgsabound[0].cElements as usize)
                        .to_vec()
                })
            }
        };
        self.get(RuntimeId, VT_ARRAY.0 | VT_I4.0, numbers).unwrap_or_default()
    }

    /// An owner lists its dialogs and menus among its children.
    fn is_a_window_of_its_own(&self) -> bool {
        let window = self.number(NativeWindowHandle).and_then(|handle| Hwnd::new(HWND(handle as isize as _)));
        window.is_some_and(|window| window.root() == window)
    }

    fn facts(&self) -> Facts {
        let edges = self.0.get_cached_bounding_rectangle().ok();
        Facts {
            control_type: self.number(ControlType).unwrap_or(0),
            name: self.text(Name),
            help: self.text(HelpText),
            class: self.text(ClassName),
            framework: self.text(FrameworkId),
            bounds: edges.map_or_else(Rect::default, |it| {
                super::meaning::screen::from_edges(
                    it.get_left(),
                    it.get_top(),
                    it.get_right(),
                    it.get_bottom(),
                )
            }),
            is_enabled: self.flag(IsEnabled),
            is_focusable: self.flag(IsKeyboardFocusable),
            is_focused: self.flag(HasKeyboardFocus),
            is_password: self.flag(IsPassword),
            is_offscreen: self.flag(IsOffscreen),
            is_dialog: self.flag(IsDialog),
            is_heading: self.number(HeadingLevel).is_some_and(|level| level > NO_HEADING),
            is_scrollable: self.flag(IsScrollPatternAvailable),
            has_text: self.flag(IsTextPatternAvailable),
            value: self
                .flag(IsValuePatternAvailable)
                .then(|| (self.text(ValueValue), self.flag(ValueIsReadOnly))),
            number: self
                .get(RangeValueValue, VT_R8.0, |value| f64::try_from(value).ok())
                .filter(|_| self.flag(IsRangeValuePatternAvailable)),
            toggle: self.number(ToggleToggleState).filter(|_| self.flag(IsTogglePatternAvailable)),
            expansion: self
                .number(ExpandCollapseExpandCollapseState)
                .filter(|_| self.flag(IsExpandCollapsePatternAvailable)),
            is_selected: self
                .flag(IsSelectionItemPatternAvailable)
                .then(|| self.flag(SelectionItemIsSelected)),
        }
    }
}

/// For a thread that has no window, which is how UI Automation must be used.
pub struct Automation {
    client: UIAutomation,
    itself: UICacheRequest,
    with_children: UICacheRequest,
}

impl Automation {
    pub fn start() -> uiautomation::Result<Self> {
        // SAFETY: the thread stays in the multithreaded apartment for good, so no object outlives it.
        // The crate's own constructor makes the older class, which has no timeouts.
        let client: IUIAutomation = unsafe {
            CoInitializeEx(None, COINIT_MULTITHREADED).ok()?;
            let client: IUIAutomation2 = CoCreateInstance(&CUIAutomation8, None, CLSCTX_INPROC_SERVER)?;
            client.SetConnectionTimeout(CALL_DEADLINE.as_millis() as u32)?;
            client.SetTransactionTimeout(CALL_DEADLINE.as_millis() as u32)?;
            client.SetAutoSetFocus(false)?;
            client.cast()?
        };
        let client = UIAutomation::from(client);
        // A request's filter is the control view, unless it is told otherwise.
        let request = |scope: TreeScope| {
            let request = client.create_cache_request()?;
            PROPERTIES.into_iter().try_for_each(|property| request.add_property(property))?;
            NEWER_PROPERTIES.into_iter().for_each(|property| _ = request.add_property(property));
            request.set_tree_scope(scope).map(|()| request)
        };
        Ok(Self {
            itself: request(TreeScope::Element)?,
            with_children: request(TreeScope::Children)?,
            client,
        })
    }

    /// `place` stands in for a runtime id that the app does not give.
    fn found(live: UIElement, in_taskbar: bool, place: impl FnOnce() -> Vec<i32>) -> Result<Found<Item>> {
        let (mut facts, id) = (Cached(&live).facts(), Cached(&live).id());
        if facts.takes_text() && facts.value.is_none() && facts.has_text && !facts.is_password {
            let range = live.get_pattern::<UITextPattern>().and_then(|text| text.get_document_range());
            facts.value = answer(range.and_then(|range| range.get_text(2 * MAX_VALUE_CHARS as i32 + 2)))?
                .map(|text| (text, false));
        }
        let element = Element {
            id: if id.is_empty() { place() } else { id },
            live,
            in_taskbar,
            needs_keys: facts.needs_keys(),
        };
        Ok(Found { item: Item::Element(element), node: facts.into_node(in_taskbar) })
    }

    pub fn of_window(&self, window: Hwnd, in_taskbar: bool) -> Result<Option<Found<Item>>> {
        let live = answer(self.client.element_from_handle_build_cache(window.raw().into(), &self.itself))?;
        live.map(|live| Self::found(live, in_taskbar, || vec![window.id().0 as i32])).transpose()
    }

    fn cached_children(&self, parent: &Element) -> Result<Vec<UIElement>> {
        // With no children there is no array, which the crate reports as an error.
        let children = parent
            .live
            .build_updated_cache(&self.with_children)
            .and_then(|fresh| fresh.get_cached_children());
        let mut children = answer(children)?.unwrap_or_default();
        children.retain(|child| !Cached(child).is_a_window_of_its_own());
        Ok(children)
    }

    pub fn has_content(&self, frame: &Element) -> Result<bool> {
        Ok(self
            .cached_children(frame)?
            .iter()
            .any(|child| Cached(child).number(ControlType) != Some(TITLE_BAR)))
    }

    pub fn children(&self, parent: &Element) -> Result<Children<Item>> {
        let mut children: Vec<(i32, UIElement)> = (0..).zip(self.cached_children(parent)?).collect();
        let withheld = children.len() > MAX_CHILDREN;
        if withheld {
            children.retain(|(_, child)| !Cached(child).flag(IsOffscreen));
            children.truncate(MAX_CHILDREN);
        }
        let found = |(index, live)| {
            Self::found(live, parent.in_taskbar, || [&parent.id[..], &[i32::MIN, index]].concat())
        };
        Ok(Children { found: children.into_iter().map(found).collect::<Result<_>>()?, withheld })
    }

    pub fn lineage_at(&self, point: Point) -> Result<Vec<Item>> {
        let walker = self.client.get_control_view_walker().map_err(Error::internal)?;
        let mut next = answer(
            self.client.element_from_point_build_cache(types::Point::new(point.x, point.y), &self.itself),
        )?;
        let mut lineage = Vec::new();
        while let Some(live) = next.filter(|_| lineage.len() < MAX_DEPTH) {
            let is_the_last = Cached(&live).is_a_window_of_its_own();
            next =
                if is_the_last { None } else { answer(walker.get_parent_build_cache(&live, &self.itself))? };
            lineage.push(Item::Element(Element {
                id: Cached(&live).id(),
                live,
                in_taskbar: false,
                needs_keys: false,
            }));
        }
        Ok(lineage)
    }
}

/// Asks with the element's pattern. False if it has none.
fn with<P>(
    pattern: uiautomation::Result<P>,
    ask: impl FnOnce(P) -> uiautomation::Result<()>,
) -> Result<bool> {
    match answer(pattern)?.map(ask) {
        Some(Err(error)) if is_timeout(&error) => Err(unresponsive()),
        Some(Err(error)) => Err(Reason::Unsupported.error(
            format!("the app refused, with the code {:#x}", error.code()),
            "Check the value, and that the control can be changed.",
        )),
        asked => Ok(asked.is_some()),
    }
}

impl Element {
    pub fn is_focused(&self) -> Result<bool> {
        Ok(answer(self.live.has_keyboard_focus())? == Some(true))
    }

    pub fn operate(&self, operation: &Operation) -> Result<bool> {
        let live = &self.live;
        match operation {
            // The focus alone selects one.
            Operation::Focus if Cached(live).number(ControlType) == Some(RADIO_BUTTON) => Ok(false),
            Operation::Focus => Ok(answer(live.set_focus())?.is_some()),
            Operation::ScrollIntoView => {
                with(live.get_pattern::<UIScrollItemPattern>(), |item| item.scroll_into_view())
            }
            Operation::CaretToEnd => {
                let moved = live.get_pattern::<UITextPattern>().and_then(|text| {
                    let range = text.get_document_range()?;
                    range.move_endpoint_by_range(
                        TextPatternRangeEndpoint::Start,
                        &text.get_document_range()?,
                        TextPatternRangeEndpoint::End,
                    )?;
                    range.select()
                });
                Ok(answer(moved)?.is_some())
            }
            Operation::SetText(_) if self.needs_keys => Ok(false),
            Operation::ScrollBy(..) | Operation::ScrollToMiddle | Operation::SelectText(_) => Ok(false),
            // No pattern inserts at the caret.
            Operation::Insert(_) => Ok(false),
            Operation::SetText(text) => with(live.get_pattern::<UIValuePattern>(), |field| {
                field.set_value(&text.replace('\n', "\r\n"))
            }),
            Operation::SetNumber(number) => {
                with(live.get_pattern::<UIRangeValuePattern>(), |range| range.set_value(*number))
            }
            Operation::Unfold { open: true, .. } => {
                with(live.get_pattern::<UIExpandCollapsePattern>(), |item| item.expand())
            }
            Operation::Unfold { open: false, .. } => {
                with(live.get_pattern::<UIExpandCollapsePattern>(), |item| item.collapse())
            }
        }
    }
}
