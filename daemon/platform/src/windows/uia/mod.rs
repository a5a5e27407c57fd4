//! UI Automation. One cache request brings all the properties of all of an element's children.

mod patterns;

use std::{
    hash::{Hash, Hasher},
    thread::sleep,
    time::Duration,
};

use foreclick_core::{
    Error, Reason, Result,
    geometry::{Point, Rect},
};
use uiautomation::{
    UIAutomation, UIElement,
    core::UICacheRequest,
    patterns::UITextPattern,
    types::{self, TreeScope, UIProperty, UIProperty::*},
};
use windows::{
    Win32::{
        Foundation::HWND,
        System::{
            Com::{CLSCTX_INPROC_SERVER, COINIT_MULTITHREADED, CoCreateInstance, CoInitializeEx},
            Variant::{VARIANT, VT_ARRAY, VT_BOOL, VT_BSTR, VT_I4, VT_R8},
        },
        UI::Accessibility::{CUIAutomation8, IUIAutomation, IUIAutomation2},
    },
    core::Interface,
};

use super::{
    finder::Item,
    meaning::{
        faults::{self, Fault},
        roles::{Facts, TITLE_BAR},
        screen,
    },
    window::Hwnd,
};
use crate::common::{CALL_DEADLINE, Children, Found, MAX_CHILDREN, MAX_VALUE_UNITS, unresponsive};

/// Between two tries at an app that is busy.
const BUSY_PAUSE: Duration = Duration::from_millis(60);

/// A popup with more elements than this is no tooltip.
const MAX_IN_A_TOOL_TIP: usize = 12;

const NO_HEADING: i32 = 80_050;
const MAX_DEPTH: usize = 128;

const PROPERTIES: [UIProperty; 29] = [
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
    RangeValueMinimum,
    RangeValueMaximum,
    IsInvokePatternAvailable,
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
    faults::of(error.code()) == Fault::Timeout
}

/// `None` for an element that is gone, or that lacks what was asked for.
fn answer<T>(result: uiautomation::Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if is_timeout(&error) => Err(unresponsive()),
        result => Ok(result.ok()),
    }
}

/// For a part of the tree, which must never seem to be missing only because its app is busy.
fn sure_answer<T>(ask: impl Fn() -> uiautomation::Result<T>) -> Result<Option<T>> {
    faults::insist(|| ask().map_err(|error| error.code()), || sleep(BUSY_PAUSE)).map_err(|code| {
        let cause = format!("the app does not tell of all its controls (code {code:#x})");
        Reason::AppUnresponsive.error(cause, "Try again when it is less busy.")
    })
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

    fn real(&self, property: UIProperty) -> Option<f64> {
        self.get(property, VT_R8.0, |value| f64::try_from(value).ok())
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
                screen::from_edges(it.get_left(), it.get_top(), it.get_right(), it.get_bottom())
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
            can_be_invoked: self.flag(IsInvokePatternAvailable),
            number: self.real(RangeValueValue).filter(|_| self.flag(IsRangeValuePatternAvailable)),
            range: self.real(RangeValueMinimum).zip(self.real(RangeValueMaximum)),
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
            facts.value = answer(range.and_then(|range| range.get_text(MAX_VALUE_UNITS as i32)))?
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
        let live =
            sure_answer(|| self.client.element_from_handle_build_cache(window.raw().into(), &self.itself))?;
        live.map(|live| Self::found(live, in_taskbar, || vec![window.id().0 as i32])).transpose()
    }

    fn cached_children(&self, parent: &UIElement) -> Result<Vec<UIElement>> {
        let asked = sure_answer(|| parent.build_updated_cache(&self.with_children)?.get_cached_children());
        let mut children = asked?.unwrap_or_default();
        // A browser's own window may hand its page to a walker alone.
        if children.is_empty() && screen::is_of_a_browser(&Cached(parent).text(ClassName)) {
            children = self.walked_children(parent)?;
        }
        children.retain(|child| !Cached(child).is_a_window_of_its_own());
        Ok(children)
    }

    fn walked_children(&self, parent: &UIElement) -> Result<Vec<UIElement>> {
        let walker = self.client.get_control_view_walker().map_err(Error::internal)?;
        let mut children = Vec::new();
        let mut next = sure_answer(|| walker.get_first_child_build_cache(parent, &self.itself))?;
        while let Some(child) = next.filter(|_| children.len() <= MAX_CHILDREN) {
            next = sure_answer(|| walker.get_next_sibling_build_cache(&child, &self.itself))?;
            children.push(child);
        }
        Ok(children)
    }

    /// Of a small popup and all that is in it. One that is larger, or has something to press, gives none.
    pub fn control_types_in(&self, popup: Hwnd) -> Result<Vec<i32>> {
        let root = answer(self.client.element_from_handle_build_cache(popup.raw().into(), &self.itself))?;
        let (mut left, mut types) = (Vec::from_iter(root), Vec::new());
        while let Some(element) = left.pop() {
            types.extend(Cached(&element).number(ControlType));
            left.extend(self.cached_children(&element)?);
            if types.len() + left.len() > MAX_IN_A_TOOL_TIP || Cached(&element).flag(IsInvokePatternAvailable)
            {
                return Ok(Vec::new());
            }
        }
        Ok(types)
    }

    pub fn has_content(&self, frame: &Element) -> Result<bool> {
        Ok(self
            .cached_children(&frame.live)?
            .iter()
            .any(|child| Cached(child).number(ControlType) != Some(TITLE_BAR)))
    }

    pub fn children(&self, parent: &Element) -> Result<Children<Item>> {
        let mut children: Vec<(i32, UIElement)> = (0..).zip(self.cached_children(&parent.live)?).collect();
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
