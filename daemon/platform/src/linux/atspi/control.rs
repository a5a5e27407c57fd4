//! Changing a control through its app. Each method returns false if the app cannot be asked, or has refused.

use std::{ops::RangeInclusive, time::Duration};

use foreclick_core::{
    Dispatched, Error, Reason, Result,
    action::Direction,
    permit::Permit,
    scene::{Handle, Role},
};
use serde::Serialize;
use zbus::zvariant::{DynamicType, Value};

use super::{
    App, Toolkit,
    app::{ACCESSIBLE, COMPONENT, PROPERTIES, TEXT},
    wire::Reply,
};

const EDITABLE_TEXT: &str = "org.a11y.atspi.EditableText";
pub(super) const ACTION: &str = "org.a11y.atspi.Action";
const VALUE: &str = "org.a11y.atspi.Value";
const REPLY_PATIENCE: Duration = Duration::from_millis(500);
const NOTCH_PIXELS: f64 = 30.0;
const MAX_DEPTH: usize = 256;
const MAX_ACTIONS: i32 = 8;

pub struct Control<'a> {
    pub app: &'a App,
    pub node: &'a Handle,
    pub permit: &'a Permit,
}

impl App {
    pub async fn number(&self, node: &Handle) -> Result<Option<f64>> {
        self.property(node, VALUE, "CurrentValue").await
    }

    /// The numbers that a slider or a spin button takes.
    pub async fn range(&self, node: &Handle) -> Result<Option<RangeInclusive<f64>>> {
        let (least, most) = tokio::try_join!(
            self.property::<f64>(node, VALUE, "MinimumValue"),
            self.property::<f64>(node, VALUE, "MaximumValue")
        )?;
        Ok(least.zip(most).map(|(least, most)| least..=most))
    }
}

fn gone_before_answering() -> Error {
    Reason::AppUnresponsive
        .error("the app went away before it said whether it had made the change", "Read the window again.")
        .or_dispatched(Dispatched::Unknown)
}

impl Control<'_> {
    /// Makes a call that changes something. If it times out, the app may still carry it out later.
    async fn request(
        &self,
        interface: &str,
        method: &str,
        arguments: &(impl Serialize + DynamicType + Sync),
    ) -> Result<Reply> {
        self.permit.checkpoint()?;
        let reply = self.app.request(self.node, interface, method, arguments).await;
        reply.map_err(|error| error.or_dispatched(Dispatched::Unknown))
    }

    /// Makes such a call, and returns whether the app says that it has made the change.
    pub(super) async fn change(
        &self,
        interface: &str,
        method: &str,
        arguments: &(impl Serialize + DynamicType + Sync),
    ) -> Result<bool> {
        match self.request(interface, method, arguments).await? {
            // Setting a property returns nothing.
            Reply::Returned(body) => Ok(body.decode::<bool>() != Some(false)),
            Reply::Refused => Ok(false),
            Reply::Lost => Err(gone_before_answering()),
        }
    }

    pub async fn grab_focus(&self) -> Result<bool> {
        if self.app.toolkit == Toolkit::Gtk4 {
            return Ok(false);
        }
        self.change(COMPONENT, "GrabFocus", &()).await
    }

    /// Only browsers do this well. Other toolkits lack the call, or claim success.
    pub async fn scroll_into_view(&self) -> Result<bool> {
        if !self.app.toolkit.is_browser() {
            return Ok(false);
        }
        if self.app.toolkit == Toolkit::Chromium && self.is_in_a_pages_own_list().await? {
            return Ok(false);
        }
        let own = Control { node: &self.drawn_node().await?, ..*self };
        own.change(COMPONENT, "ScrollTo", &(atspi::ScrollType::Anywhere as u32)).await
    }

    /// Asked to show such an option, Chromium scrolls its page as far as its list.
    async fn is_in_a_pages_own_list(&self) -> Result<bool> {
        let Some(list) = self.app.parent(self.node).await? else { return Ok(false) };
        Ok(self.app.native_role(&list).await? == Some(atspi::Role::ListBox)
            && self.app.attributes(&list).await?.get("tag").is_some_and(|tag| tag != "select"))
    }

    async fn drawn_node(&self) -> Result<Handle> {
        let own = self.app.node_of(self.node).await?;
        Ok(self.app.stand_in_now(&own).await?.unwrap_or(own))
    }

    pub async fn scroll_to_middle(&self) -> Result<bool> {
        let app = self.app;
        let node = &self.drawn_node().await?;
        let mut page = node.clone();
        for _ in 0..MAX_DEPTH {
            if app.native_role(&page).await? == Some(atspi::Role::DocumentWeb) {
                let (own, view) = tokio::try_join!(app.extents(node), app.extents(&page))?;
                let corner = (app.coordinates(), own.x, view.center().y - own.height.min(view.height) / 2);
                return Control { node, ..*self }.change(COMPONENT, "ScrollToPoint", &corner).await;
            }
            let Some(parent) = app.parent(&page).await? else { break };
            page = parent;
        }
        Ok(false)
    }

    /// Expands or collapses it. Actions are chosen by their untranslated names.
    pub async fn toggle(&self, role: Role) -> Result<bool> {
        let is_an_expander = matches!(self.app.toolkit, Toolkit::Gtk3 | Toolkit::Gtk4)
            && matches!(role, Role::ToggleButton | Role::Button);
        let is_it = |name: &str| name == "expand or contract" || (is_an_expander && name == "activate");
        match self.find_action(is_it).await? {
            Some(index) => self.change(ACTION, "DoAction", &index).await,
            None => Ok(false),
        }
    }

    async fn find_action(&self, is_it: impl Fn(&str) -> bool) -> Result<Option<i32>> {
        let count: i32 = self.app.property(self.node, ACTION, "NActions").await?.unwrap_or(0);
        for index in 0..count.min(MAX_ACTIONS) {
            let name: Option<String> = self.app.call(self.node, ACTION, "GetName", &index).await?;
            if is_it(&name.unwrap_or_default()) {
                return Ok(Some(index));
            }
        }
        Ok(None)
    }

    /// Chooses a menu's item, without its menu being open.
    pub async fn choose(&self) -> Result<()> {
        let refused = || {
            Reason::Unsupported
                .error("the app does not take that command by name", "Open its menu, and click it.")
        };
        let is_it = |name: &str| ["click", "select", "Press"].contains(&name);
        let index = self.find_action(is_it).await?.ok_or_else(refused)?;
        // One that opens a modal dialog is answered only when that closes, and one that quits never is.
        // Verification tells what came of those.
        let Ok(reply) = tokio::time::timeout(REPLY_PATIENCE, self.request(ACTION, "DoAction", &index)).await
        else {
            return Ok(());
        };
        match reply? {
            Reply::Returned(body) if body.decode() == Some(true) => Ok(()),
            Reply::Returned(_) | Reply::Refused => Err(refused()),
            Reply::Lost => Ok(()),
        }
    }

    /// A control that does not tell its range is not written to, since it would clamp the number in silence.
    pub async fn set_number(&self, number: f64) -> Result<bool> {
        if self.app.range(self.node).await?.is_none() {
            return Ok(false);
        }
        // A slider that a page has built itself hears only of keys and of the pointer.
        if self.app.toolkit.is_browser()
            && self.app.attributes(self.node).await?.get("tag").is_none_or(|tag| tag != "input")
        {
            return Ok(false);
        }
        self.write_number(number).await
    }

    async fn write_number(&self, number: f64) -> Result<bool> {
        let arguments = (VALUE, "CurrentValue", Value::from(number));
        self.change(PROPERTIES, "Set", &arguments).await
    }

    /// Only for a scroll bar of GTK, which takes several notches of the wheel for one.
    pub async fn scroll_by(&self, direction: Direction, notches: u32) -> Result<bool> {
        let range = match self.app.toolkit {
            // LibreOffice's own bars have names, and count in rows.
            Toolkit::Gtk3
                if self.app.is_libreoffice
                    && self.app.name(self.node).await?.is_none_or(|name| !name.is_empty()) =>
            {
                None
            }
            Toolkit::Gtk3 => Some(self.node.clone()),
            Toolkit::Gtk4 => self.app.child_at(self.node, 0).await?,
            _ => None,
        };
        let Some(node) = &range else { return Ok(false) };
        let Some(now) = self.app.number(node).await? else {
            return Ok(false);
        };
        let notch = match direction {
            Direction::Up | Direction::Left => -NOTCH_PIXELS,
            Direction::Down | Direction::Right => NOTCH_PIXELS,
        };
        Control { node, ..*self }.write_number(now + notch * f64::from(notches)).await
    }

    /// Text is written only in toolkits whose writes are known to work.
    async fn takes_writes(&self) -> Result<bool> {
        if !matches!(self.app.toolkit, Toolkit::Gtk3 | Toolkit::Gtk4 | Toolkit::Qt) {
            return Ok(false);
        }
        let interfaces: Option<Vec<String>> =
            self.app.call(self.node, ACCESSIBLE, "GetInterfaces", &()).await?;
        Ok(interfaces.unwrap_or_default().iter().any(|interface| interface == EDITABLE_TEXT))
    }

    pub async fn set_text(&self, text: &str) -> Result<bool> {
        if !self.takes_writes().await? || !self.replace_all(text).await? {
            return Ok(false);
        }
        // The text is set, wherever the caret stays.
        self.advance_caret_to(self.app.offsets_in(text)).await?;
        Ok(true)
    }

    /// GTK 3 sets a field's whole text without the signals of an edit, which are where its app's validators are.
    async fn replace_all(&self, text: &str) -> Result<bool> {
        if self.app.toolkit != Toolkit::Gtk3 || self.app.is_libreoffice {
            return self.change(EDITABLE_TEXT, "SetTextContents", &text).await;
        }
        let Some(length) = self.app.text_length(self.node).await? else { return Ok(false) };
        Ok((length == 0 || self.change(EDITABLE_TEXT, "DeleteText", &(0, length)).await?)
            && (text.is_empty()
                || self.change(EDITABLE_TEXT, "InsertText", &(0, text, text.len() as i32)).await?))
    }

    pub async fn move_caret_to_end(&self) -> Result<bool> {
        // A code editor keeps its own caret.
        if self.app.stand_in_now(self.node).await?.is_some() {
            return Ok(false);
        }
        // Firefox 140 would put it at the start of the last paragraph.
        if self.app.toolkit == Toolkit::Gecko && !self.app.children(self.node).await?.is_empty() {
            return Ok(false);
        }
        match self.app.text_length(self.node).await? {
            Some(length @ 1..) => self.change(TEXT, "SetCaretOffset", &length).await,
            _ => Ok(true),
        }
    }

    /// Inserts at the caret, in place of any selection, as typing would. After a refusal the selection may be
    /// gone, and typing the text then still gives the same result.
    pub async fn insert(&self, text: &str) -> Result<bool> {
        if !self.takes_writes().await? {
            return Ok(false);
        }
        let Control { app, node, .. } = *self;
        let (caret, selections, length) = tokio::try_join!(
            app.property::<i32>(node, TEXT, "CaretOffset"),
            app.call::<i32>(node, TEXT, "GetNSelections", &()),
            app.text_length(node),
        )?;
        let mut position = caret.filter(|caret| *caret >= 0).or(length).unwrap_or(0);
        if selections > Some(0)
            && let Some((start, end)) = app.call::<(i32, i32)>(node, TEXT, "GetSelection", &0).await?
        {
            position = start.min(end);
            if !self.change(EDITABLE_TEXT, "DeleteText", &(position, start.max(end))).await? {
                return Ok(false);
            }
        }
        // The bare field in a row of libadwaita would keep its caret before the text, and cannot be told to move it.
        if app.is_recent_gtk4
            && !app.states(node).await?.has(atspi::State::MultiLine)
            && !self.change(TEXT, "SetCaretOffset", &position).await?
        {
            return Ok(false);
        }
        // GTK counts offsets in characters and this length in bytes; Qt counts both in UTF-16 units.
        let size = if app.toolkit == Toolkit::Qt { self.app.offsets_in(text) } else { text.len() as i32 };
        if !self.change(EDITABLE_TEXT, "InsertText", &(position, text, size)).await? {
            return Ok(false);
        }
        if !self.advance_caret_to(position + self.app.offsets_in(text)).await? {
            return Err(Reason::Unsupported.error(
                "the app took text, but refused to move the caret after it",
                "Read the field to see what arrived, and set its whole value instead.",
            ));
        }
        Ok(true)
    }

    /// Some widgets leave the caret before new text, where whatever comes next would go. One that is further on
    /// stays there, since moving it would accept the app's completion.
    async fn advance_caret_to(&self, end: i32) -> Result<bool> {
        let Control { app, node, .. } = *self;
        let is_behind = app.property::<i32>(node, TEXT, "CaretOffset").await? < Some(end)
            && app.text_length(node).await? >= Some(end);
        Ok(!is_behind || self.change(TEXT, "SetCaretOffset", &end).await?)
    }
}
