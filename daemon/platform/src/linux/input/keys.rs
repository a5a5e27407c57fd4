//! The gestures of the keyboard, and the writes that stand in for them.

use std::{
    sync::{Arc, Mutex},
    time::Duration,
};

use foreclick_core::{
    Reason, Result,
    binding::Sighting,
    chord::Chord,
    geometry::Point,
    lock,
    scene::{Role, State},
};
use tokio::time::{Instant, sleep};

use super::{APP_DEADLINE, Hands, POLL};
use crate::linux::{
    atspi::{App, Toolkit},
    display::{Keypress, Typist},
    refusals,
};

/// An app that answers no pings may look a borrowed key up this much later.
const BLIND_SETTLE: Duration = Duration::from_millis(150);

/// How long a page gets to show a key in its field. One that it rejects costs all of this.
const ECHO_PATIENCE: Duration = Duration::from_secs(1);
const ECHO_POLL: Duration = Duration::from_millis(2);

/// The focus and the brake are checked between writes of this many characters.
const WRITE_CHARS: usize = 128;

type SharedTypist = Arc<Mutex<Box<dyn Typist>>>;

impl Hands<'_> {
    pub(super) async fn press(&self, chord: Chord) -> Result<()> {
        let app = self.focus_target().await?;
        self.send_keys(app.as_deref(), vec![Keypress::Chord(chord)]).await
    }

    pub(super) async fn press_in_window(&self, chord: Chord) -> Result<()> {
        self.send_keys(None, vec![Keypress::Chord(chord)]).await
    }

    pub(super) async fn type_text(&self, text: &str) -> Result<()> {
        let app = self.focus_target().await?;
        let element = &self.sighting.element;
        // In a field of one line, a newline or a tab is a key.
        let is_all_text = element.is(State::MultiLine) || !text.contains(['\n', '\t']);
        match app.as_deref().map(|app| self.control(app)) {
            Some(field) if is_all_text && element.is(State::Editable) && field.takes_writes().await? => {
                let characters: Vec<char> = text.chars().collect();
                for (index, part) in characters.chunks(WRITE_CHARS).enumerate() {
                    if index > 0 {
                        self.check_window_focus().await?;
                        self.check_element_focus(Some(field.app)).await?;
                    }
                    field.insert(&String::from_iter(part)).await?;
                }
                Ok(())
            }
            _ => self.send_keys(app.as_deref(), text.chars().map(Keypress::Character).collect()).await,
        }
    }

    pub(super) async fn replace(&self, text: &str) -> Result<()> {
        let element = &self.sighting.element;
        let chord = |chord: &str| chord.parse().map(Keypress::Chord);
        let mut keys: Vec<Keypress> = text.chars().map(Keypress::Character).collect();
        if element.look.is_some() {
            // No chord selects all in every toolkit, but three clicks do.
            self.click(3).await?;
        } else if element.role == Role::Cell {
            // Typing replaces a cell's content. Delete drops what the app would complete it with.
            self.focus_target().await?;
            keys.extend([chord("delete")?, chord("enter")?]);
            return self.send_keys(None, keys).await;
        } else {
            let app = self.app().await?;
            if matches!(element.role, Role::Slider | Role::SpinButton)
                && self.control(&app).set_number(text, element).await?
            {
                return Ok(());
            }
            self.focus_target().await?;
            if self.control(&app).takes_writes().await?
                && (element.is(State::MultiLine) || !text.contains(['\n', '\t']))
            {
                return self.control(&app).replace(text).await;
            }
            self.send_keys(Some(&app), vec![chord("ctrl+a")?]).await?;
            keys.extend(text.is_empty().then(|| chord("backspace")).transpose()?);
            return self.send_keys(Some(&app), keys).await;
        }
        keys.extend(text.is_empty().then(|| chord("backspace")).transpose()?);
        self.send_keys(None, keys).await
    }

    /// Gives the element the keyboard focus. Returns its app, unless the keys are for a window or a menu.
    pub(super) async fn focus_target(&self) -> Result<Option<Arc<App>>> {
        let element = &self.sighting.element;
        if element.parent.is_none() || element.is(State::InPopup) {
            return Ok(None);
        }
        if element.look.is_some() {
            return self.focus_by_sight().await.map(|()| None);
        }
        let app = self.app().await?;
        // A cell hands the focus to its editor at the first key.
        let watched = Some(app.clone()).filter(|_| element.role != Role::Cell);
        if element.is(State::Focused) {
            return Ok(watched);
        }
        if (watched.is_none() && element.is(State::Editable)) || !self.control(&app).grab_focus().await? {
            if !element.is(State::Editable) {
                let cause = format!("{} cannot be given the focus without pressing it", element.describe());
                return Err(
                    Reason::Unsupported.error(cause, "Click it instead, or move the focus there with tab.")
                );
            }
            self.click(1).await?;
        }
        let deadline = Instant::now() + APP_DEADLINE;
        while !app.is_focused(&element.handle).await? {
            if Instant::now() >= deadline {
                return Err(
                    Reason::FocusDrift.drift(format!("{} did not take the focus", element.describe()))
                );
            }
            sleep(POLL).await;
        }
        if element.is(State::Editable) && watched.is_some() {
            self.control(&app).move_caret_to_end().await?;
        }
        Ok(watched)
    }

    /// Pixels do not say where the focus is, so a field is always clicked, after the end of its text.
    async fn focus_by_sight(&self) -> Result<()> {
        let element = &self.sighting.element;
        if !element.is(State::Editable) {
            let cause = format!("{} cannot be given the focus without pressing it", element.describe());
            return Err(Reason::Unsupported.error(cause, "Click it instead, or send the keys to the window."));
        }
        let point = Point { x: element.visible.right() - 3, ..self.sighting.point };
        Hands { sighting: &Sighting { point, ..self.sighting.clone() }, ..*self }.click(1).await
    }

    async fn check_window_focus(&self) -> Result<()> {
        let (window, id) = (&self.sighting.window, self.sighting.window.id);
        let has_focus = self.input.display.run(move |system| system.has_input_focus(id)).await?;
        has_focus.then_some(()).ok_or_else(|| refusals::focus_left(window))
    }

    async fn check_element_focus(&self, app: Option<&App>) -> Result<()> {
        let element = &self.sighting.element;
        match app {
            Some(app) if !app.is_focused(&element.handle).await? => {
                Err(Reason::FocusDrift.drift(format!("the focus left {}", element.describe())))
            }
            _ => Ok(()),
        }
    }

    async fn send_keys(&self, app: Option<&App>, keys: Vec<Keypress>) -> Result<()> {
        let (display, id) = (&self.input.display, self.sighting.window.id);
        let wanted = keys.clone();
        let typist = Arc::new(Mutex::new(display.run(move |system| system.typist(&wanted)).await?));
        let sent = self.strike_each(app, keys, &typist).await;
        // Still locked if the display has stalled, and then this thread must not wait for it.
        if typist.try_lock().map_or(true, |typist| typist.has_borrowed()) {
            if matches!(display.on_x11(move |server| server.takes_pings(id)).await, Ok(Some(false))) {
                sleep(BLIND_SETTLE).await;
            }
            let _ = display.on_x11(|server| server.give_back_keys()).await;
        }
        sent
    }

    async fn strike(&self, key: Keypress, typist: &SharedTypist) -> Result<()> {
        let (permit, window, typist) = (self.permit.clone(), self.sighting.window.clone(), typist.clone());
        self.input.display.run(move |_| lock(&typist).strike(&permit, &window, key)).await
    }

    async fn make_room_for(&self, key: Keypress, typist: &SharedTypist) -> Result<bool> {
        let typist = typist.clone();
        self.input.display.run(move |_| lock(&typist).make_room_for(key)).await
    }

    /// One key at a time, so that the app is never more than one key behind a check.
    async fn strike_each(&self, app: Option<&App>, keys: Vec<Keypress>, typist: &SharedTypist) -> Result<()> {
        let (node, count) = (&self.sighting.element.handle, keys.len());
        let mut is_keeping_up = true;
        for (index, key) in keys.into_iter().enumerate() {
            let is_layout_new = is_keeping_up && self.make_room_for(key, typist).await?;
            // Chromium hears of a layout on another connection than of keys. One that came too soon
            // would be dropped, or give the character that it gave before.
            if is_layout_new {
                is_keeping_up = self.input.catch_up(&self.sighting.window).await?;
            }
            if !is_keeping_up {
                return Err(Reason::AppUnresponsive
                    .error("the app stopped taking keys", "Read the field to see what arrived."));
            }
            if index > 0 || is_layout_new {
                self.check_element_focus(app).await?;
            }
            // A browser takes a key long before its page does, and tells of the page later still.
            let lagging = app.filter(|app| app.toolkit == Toolkit::Chromium && index + 1 < count);
            let length = match lagging {
                Some(app) => app.text_length(node).await?,
                None => None,
            };
            let patience = Instant::now() + APP_DEADLINE;
            // A modifier that is held may be the start of the stop chord.
            while let Err(error) = self.strike(key, typist).await {
                if error.reason != Reason::Busy || index == 0 || Instant::now() >= patience {
                    return Err(error);
                }
                sleep(POLL).await;
                self.permit.checkpoint()?;
                self.check_element_focus(app).await?;
            }
            is_keeping_up = self.input.catch_up(&self.sighting.window).await.unwrap_or(false);
            if let Some(app) = lagging {
                // The news of this key brings with it any move of the focus that it caused.
                let patience = Instant::now() + ECHO_PATIENCE;
                while app.text_length(node).await? == length
                    && app.is_focused(node).await?
                    && Instant::now() < patience
                {
                    sleep(ECHO_POLL).await;
                }
            }
        }
        Ok(())
    }
}
