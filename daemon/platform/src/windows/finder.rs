//! An app's elements: from UI Automation, or where that is not to be had, its Win32 controls.

use std::ops::Range;

use foreclick_core::{
    Result,
    desktop::{Process, Window},
    geometry::Point,
    gestures::{Operation, Quirks},
};
use tokio::sync::watch;

use super::{
    controls::Control,
    process,
    uia::{Automation, Element},
    window::Hwnd,
};
use crate::common::{Children, Found, RawText, Roots, Tree};

/// How deep in its host's window a WebView2 is looked for.
const MAX_LEVELS_TO_BROWSER: usize = 6;

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Item {
    Element(Element),
    Control(Control),
}

pub struct Elements(Option<Automation>);

impl Elements {
    fn of_window(&self, window: Hwnd, in_taskbar: bool) -> Result<Option<Found<Item>>> {
        match self
            .0
            .as_ref()
            .map(|automation| automation.of_window(window, in_taskbar))
            .transpose()?
            .flatten()
        {
            None => Control::Whole(window).read(),
            found => Ok(found),
        }
    }
}

impl Tree for Elements {
    type Item = Item;

    /// Windows 11's Notepad looks a character up only when it gets round to its key.
    fn quirks() -> Quirks {
        Quirks { garbles_fast_keys: true, ..Quirks::default() }
    }

    fn diagnose() -> Result<String> {
        Ok(match Automation::start() {
            Ok(_) => "UI Automation".to_owned(),
            Err(error) => {
                format!("Win32 controls alone, since UI Automation does not start ({:#x})", error.code())
            }
        })
    }

    fn is_running(process: Process) -> bool {
        process::current(process.pid) == process
    }

    fn listen(process: Process, stirred: &watch::Sender<()>) {
        super::watch::listen(process.pid, stirred);
    }

    fn open(window: &Window) -> Result<Self> {
        process::check_not_elevated(window)?;
        let automation = Automation::start().inspect_err(|error| {
            tracing::warn!(
                "only Win32's controls are read, as UI Automation does not start ({:#x})",
                error.code()
            );
        });
        Ok(Self(automation.ok()))
    }

    fn renew(&mut self) {
        self.0 = Automation::start().ok().or(self.0.take());
    }

    fn roots(&mut self, window: &Window) -> Result<Option<Roots<Item>>> {
        let own = Hwnd::from(window.id);
        let Some(frame) = self.of_window(own, window.is_dock)? else { return Ok(None) };
        // An app that draws its own controls has only its frame, and is left to OCR.
        let has_controls = match &frame.item {
            Item::Control(control) => control.holds_controls(),
            Item::Element(element) => {
                self.0.as_ref().map_or(Ok(false), |automation| automation.has_content(element))?
            }
        };
        let wakes_slowly = self.0.is_some() && own.holds_a_browser(MAX_LEVELS_TO_BROWSER);
        let menus = window.menu_open().then(|| Hwnd::menus_of(window.process.pid)).into_iter().flatten();
        let popups =
            menus.filter_map(|menu| self.of_window(menu, false).transpose()).collect::<Result<_>>()?;
        Ok((has_controls || wakes_slowly).then_some(Roots { frame, menu_bar: None, popups, wakes_slowly }))
    }

    fn children(&mut self, parent: &Item, _: bool) -> Result<Children<Item>> {
        match (parent, &self.0) {
            (Item::Element(element), Some(automation)) => automation.children(element),
            (Item::Control(control), _) => control.children(),
            (Item::Element(_), None) => Ok(Children { found: Vec::new(), withheld: false }),
        }
    }

    fn is_focused(&mut self, item: &Item) -> Result<bool> {
        match item {
            Item::Element(element) => element.is_focused(),
            Item::Control(control) => Ok(control.is_focused()),
        }
    }

    fn text(&mut self, item: &Item, most: usize) -> Result<Option<RawText>> {
        match item {
            Item::Element(element) => element.text(most),
            Item::Control(control) => control.text(most),
        }
    }

    fn select(&mut self, item: &Item, text: &RawText, units: Range<usize>) -> Result<bool> {
        match item {
            Item::Element(element) => element.select(text, units),
            Item::Control(control) => control.select(units),
        }
    }

    fn number(&mut self, item: &Item) -> Result<Option<f64>> {
        match item {
            Item::Element(element) => element.number(),
            Item::Control(_) => Ok(None),
        }
    }

    fn lineage_at(&mut self, point: Point) -> Result<Vec<Item>> {
        self.0.as_ref().map_or(Ok(Vec::new()), |automation| automation.lineage_at(point))
    }

    fn operate(&mut self, item: &Item, operation: &Operation) -> Result<bool> {
        match item {
            Item::Element(element) => element.operate(operation),
            Item::Control(control) => control.operate(operation),
        }
    }
}
