//! An app's elements: from UI Automation, or where that is not to be had, its Win32 controls.

use foreclick_core::{
    Result,
    desktop::{Process, Window},
    geometry::Point,
    gestures::Operation,
};
use tokio::sync::watch;

use super::{
    controls::Control,
    process,
    uia::{Automation, Element},
    window::Hwnd,
};
use crate::common::{Children, Found, Roots, Tree};

const BROWSER_CLASSES: [&str; 2] = ["Chrome_WidgetWin_1", "MozillaWindowClass"];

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
        Ok(Self(Automation::start().ok()))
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
        let wakes_slowly = self.0.is_some() && BROWSER_CLASSES.contains(&own.class().as_str());
        let menus = Hwnd::menus_of(window.process.pid).filter(|_| window.menu_open());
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
