//! An app's elements, each read in one message.

use std::{
    ops::Range,
    time::{Duration, Instant},
};

use accessibility_sys::*;
use foreclick_core::{
    Result,
    desktop::{Process, Window},
    geometry::Point,
    gestures::Operation,
};
use objc2_core_foundation::{CFNumber, CFRange, CFString};
use tokio::sync::watch;

use super::{
    ax::Element,
    meaning::{roles::Facts, screen::Listed},
    permissions, process,
    value::Value,
    window::{self, Account},
};
use crate::common::{CALL_DEADLINE, Children, Found, MAX_CHILDREN, RawText, Roots, Tree};

const CHROMIUMS: [&str; 6] = [
    "com.google.Chrome",
    "com.microsoft.edgemac",
    "org.chromium.Chromium",
    "com.brave.Browser",
    "com.vivaldi.Vivaldi",
    "company.thebrowser.Browser",
];

/// How long a write may take to show.
const WRITE_LAG: Duration = Duration::from_millis(300);

pub struct Elements {
    app: Element,
    /// It publishes its pages only after it has been asked to.
    was_woken: bool,
}

/// `None` if it is gone.
fn facts(element: &Element) -> Result<Option<Facts>> {
    let [
        role,
        subrole,
        title,
        description,
        placeholder,
        help,
        value,
        position,
        size,
        enabled,
        focused,
        selected,
        expanded,
        disclosing,
        mark,
    ] = element.get_all([
        kAXRoleAttribute,
        kAXSubroleAttribute,
        kAXTitleAttribute,
        kAXDescriptionAttribute,
        kAXPlaceholderValueAttribute,
        kAXHelpAttribute,
        kAXValueAttribute,
        kAXPositionAttribute,
        kAXSizeAttribute,
        kAXEnabledAttribute,
        kAXFocusedAttribute,
        kAXSelectedAttribute,
        kAXExpandedAttribute,
        kAXDisclosingAttribute,
        kAXMenuItemMarkCharAttribute,
    ])?;
    let Some(role) = role.text() else { return Ok(None) };
    let text = |value: Value| value.text().unwrap_or_default();
    let mut facts = Facts {
        subrole: text(subrole),
        title: text(title),
        description: text(description),
        placeholder: text(placeholder),
        help: text(help),
        text: if role == "AXWebArea" { Some(text(element.get(kAXURLAttribute)?)) } else { value.text() },
        number: value.number(),
        bounds: Value::bounds(&position, &size),
        is_enabled: enabled.flag(),
        is_focused: focused.flag(),
        is_selected: selected.is_true(),
        is_expanded: disclosing.flag().or(expanded.flag()),
        mark: text(mark),
        has_submenu: role == kAXMenuItemRole && !element.get(kAXChildrenAttribute)?.items().is_empty(),
        role,
        ..Facts::default()
    };
    // Each of these costs a message, so it is asked only where it matters.
    facts.is_writable = facts.holds_text() && element.can_set(kAXValueAttribute)?;
    facts.can_be_pressed = facts.may_be_a_button() && element.can_be_pressed()?;
    facts.is_in_an_outline = facts.role == kAXTextFieldRole && is_in_an_outline(element)?;
    if facts.role == kAXSliderRole {
        let [least, most] = element.get_all([kAXMinValueAttribute, kAXMaxValueAttribute])?;
        facts.range = least.number().zip(most.number());
    }
    Ok(Some(facts))
}

fn is_in_an_outline(field: &Element) -> Result<bool> {
    let Some(cell) = field.get(kAXParentAttribute)?.element() else { return Ok(false) };
    let Some(row) = cell.get(kAXParentAttribute)?.element() else { return Ok(false) };
    Ok(row.get(kAXSubroleAttribute)?.text().as_deref() == Some("AXOutlineRow") && !is_in_a_page(field)?)
}

fn is_in_a_page(element: &Element) -> Result<bool> {
    element.has("AXDOMIdentifier")
}

fn read(item: Element) -> Result<Option<Found<Element>>> {
    Ok(facts(&item)?.map(|facts| Found { item, node: facts.into_node() }))
}

/// Browsers accept a change to their text and then make it late, or not at all.
fn can_be_edited(element: &Element) -> Result<bool> {
    Ok(element.can_set(kAXSelectedTextAttribute)? && !is_in_a_page(element)?)
}

/// From the start of the text or only at its end, up to its end.
fn select(element: &Element, from_start: bool) -> Result<bool> {
    let Some(length) = element.get(kAXNumberOfCharactersAttribute)?.number() else { return Ok(false) };
    select_units(element, if from_start { 0 } else { length as usize }..length as usize)
}

fn select_units(element: &Element, units: Range<usize>) -> Result<bool> {
    let range = Value::of_range(CFRange::new(units.start.cast_signed(), units.len().cast_signed()));
    range.object().map_or(Ok(false), |range| element.set(kAXSelectedTextRangeAttribute, range))
}

/// In place of the selection. Some apps say that they have done so, and have not.
fn write(element: &Element, text: &str) -> Result<bool> {
    let state = || element.get_all([kAXValueAttribute, kAXSelectedTextRangeAttribute]);
    let (before, deadline) = (state()?, Instant::now() + WRITE_LAG);
    let is_accepted = element.set(kAXSelectedTextAttribute, &CFString::from_str(text))?;
    while is_accepted && Instant::now() < deadline && state()? == before {
        std::thread::sleep(WRITE_LAG / 30);
    }
    Ok(is_accepted && state()? != before)
}

fn open_menu(menu: &Listed, account: &Account) -> Result<Option<Found<Element>>> {
    if let Some(drawn) = account.described(menu.id) {
        return read(drawn.element.clone());
    }
    for element in Element::app(menu.drawn_by).lineage_at(menu.bounds.center())? {
        if element.role()? == kAXMenuRole {
            return read(element);
        }
    }
    Ok(None)
}

impl Tree for Elements {
    type Item = Element;

    /// Chromium waits 2 s before it begins.
    const WAKING: Duration = Duration::from_secs(7);

    fn diagnose() -> Result<String> {
        permissions::check_accessibility().map(|()| "Accessibility is allowed".to_owned())
    }

    fn is_running(process: Process) -> bool {
        process::current(process.pid) == process
    }

    fn listen(process: Process, stirred: &watch::Sender<()>) {
        super::watch::listen(process.pid, stirred);
    }

    fn open(window: &Window) -> Result<Self> {
        permissions::check_accessibility()?;
        let app = Element::app(window.process.pid);
        // Firefox wakes when it is asked for its role. Electron has one switch, and Chromium another.
        app.role()?;
        let is_chromium = CHROMIUMS.iter().any(|bundle| window.app.goes_by(bundle));
        if is_chromium {
            // It reports an error even when it obeys.
            app.switch("AXEnhancedUserInterface", true)?;
        }
        let is_electron = !is_chromium && app.switch("AXManualAccessibility", true)?;
        Ok(Self { app, was_woken: is_chromium || is_electron || window.app.goes_by("org.mozilla.firefox") })
    }

    fn roots(&mut self, window: &Window) -> Result<Option<Roots<Element>>> {
        let on_screen = window::on_screen();
        let pid = window.process.pid;
        let account =
            if window.is_dock { Account::default() } else { Account::of(pid, &on_screen, CALL_DEADLINE)? };
        let (frame, menu_bar) = if window.is_dock {
            (window::dock_strip(&self.app)?.map(|(strip, _)| strip), None)
        } else {
            let frame = account.described(window.id).map(|own| own.element.clone());
            (frame, self.app.get(kAXMenuBarAttribute)?.element())
        };
        let Some(frame) = frame.map_or(Ok(None), read)? else { return Ok(None) };
        let menus = account.menus_among(pid, &on_screen).into_iter();
        let popups = menus.filter_map(|menu| open_menu(menu, &account).transpose());
        Ok(Some(Roots {
            frame,
            menu_bar: menu_bar.map_or(Ok(None), read)?,
            popups: popups.collect::<Result<_>>()?,
            wakes_slowly: self.was_woken,
        }))
    }

    fn children(&mut self, parent: &Element, all: bool) -> Result<Children<Element>> {
        let role = parent.role()?;
        let mut items = Vec::new();
        // Asking a long table for its children makes it build every row.
        if !all
            && matches!(role.as_str(), "AXTable" | "AXOutline")
            && let Some(rows) = parent.list(kAXVisibleRowsAttribute, MAX_CHILDREN + 1)?
        {
            items.extend(parent.get(kAXHeaderAttribute)?.element().into_iter().chain(rows));
        } else {
            items.extend(parent.list(kAXChildrenAttribute, MAX_CHILDREN + 1)?.into_iter().flatten());
        }
        let mut children = Children { found: Vec::new(), withheld: items.len() > MAX_CHILDREN };
        for item in items.into_iter().take(MAX_CHILDREN) {
            let Some(facts) = facts(&item)? else { continue };
            let is_elsewhere = match facts.role.as_str() {
                // Every menu is listed, open or not, and an open one is read as a popup. One in a page is not.
                "AXMenu" => {
                    facts.bounds.is_empty() || matches!(role.as_str(), "AXMenuBarItem" | "AXMenuItem")
                }
                // A column repeats the cells of the rows, and a sheet is a window of its own.
                other => matches!(other, "AXColumn" | "AXSheet"),
            };
            children.found.extend((!is_elsewhere).then(|| Found { item, node: facts.into_node() }));
        }
        Ok(children)
    }

    fn is_focused(&mut self, item: &Element) -> Result<bool> {
        Ok(item.get(kAXFocusedAttribute)?.is_true())
    }

    fn text(&mut self, item: &Element, most: usize) -> Result<Option<RawText>> {
        let [subrole, value, selection] =
            item.get_all([kAXSubroleAttribute, kAXValueAttribute, kAXSelectedTextRangeAttribute])?;
        if subrole.text().as_deref() == Some(kAXSecureTextFieldSubrole) {
            return Ok(None);
        }
        Ok(value.units(most).map(|units| RawText { units, selection: selection.range() }))
    }

    fn select(&mut self, item: &Element, _: &RawText, units: Range<usize>) -> Result<bool> {
        select_units(item, units)
    }

    fn number(&mut self, item: &Element) -> Result<Option<f64>> {
        Ok(item.get(kAXValueAttribute)?.number())
    }

    fn lineage_at(&mut self, point: Point) -> Result<Vec<Element>> {
        self.app.lineage_at(point)
    }

    fn operate(&mut self, item: &Element, operation: &Operation) -> Result<bool> {
        let switch = |name: &'static str, is_on: bool| Ok(item.can_set(name)? && item.switch(name, is_on)?);
        match operation {
            Operation::Focus => switch(kAXFocusedAttribute, true),
            Operation::ScrollIntoView => item.perform("AXScrollToVisible"),
            Operation::CaretToEnd => Ok(can_be_edited(item)? && select(item, false)?),
            Operation::Insert(text) => Ok(can_be_edited(item)? && write(item, text)?),
            // Setting the value would change what the field shows without telling the app.
            Operation::SetText(text) => Ok(can_be_edited(item)? && select(item, true)? && write(item, text)?),
            Operation::SetNumber(number) => Ok(item.can_set(kAXValueAttribute)?
                && item.set(kAXValueAttribute, &CFNumber::new_f64(*number))?),
            Operation::Unfold { open, .. } => switch(kAXDisclosingAttribute, *open),
            Operation::ScrollBy(..) | Operation::ScrollToMiddle | Operation::SelectText(_) => Ok(false),
        }
    }
}
