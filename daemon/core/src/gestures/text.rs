//! Entering text: written by the app where it will, and otherwise typed.

use std::time::Duration;

use tokio::time::{Instant, sleep};

use super::{
    Controls, Devices, FieldText, Keypress, Operation, POLL, Runner, checks, focus::Focus, keys::chord,
};
use crate::{
    Dispatched, Error, Reason, Result,
    moment_layout::Layout,
    scene::{Role, State},
    verify::value::{has_been_typed, is_same_value, mismatch},
};

/// The focus and the permit are checked between writes of this many characters.
const WRITE_CHARS: usize = 128;

const ENDINGS: [char; 2] = ['\n', '\t'];

/// Toolkits complete a text once they are idle again.
const COMPLETION_LAG: Duration = Duration::from_millis(40);
const FIELD_PATIENCE: Duration = Duration::from_secs(1);

pub(super) fn keys_of(text: &str) -> Vec<Keypress> {
    text.chars().map(Keypress::Character).collect()
}

/// The keys that put the text in place of a selection.
pub(super) fn keys_over_selection(text: &str) -> Result<Vec<Keypress>> {
    if text.is_empty() {
        return Ok(vec![chord("backspace")?]);
    }
    Ok(keys_of(text))
}

/// A cell completes what is typed, and Delete drops that. With nothing typed, it would clear the cell.
fn keys_for_cells(text: &str) -> Result<Vec<Keypress>> {
    let mut keys = Vec::new();
    for part in text.split_inclusive(ENDINGS) {
        let typed = part.trim_end_matches(ENDINGS);
        keys.extend(keys_of(typed));
        if !typed.is_empty() {
            keys.push(chord("delete")?);
        }
        keys.extend(keys_of(&part[typed.len()..]));
    }
    Ok(keys)
}

impl<D: Devices, C: Controls> Runner<'_, D, C> {
    pub(super) async fn type_text(&self, text: &str) -> Result<()> {
        let focus = self.focus_target().await?;
        let element = &self.target.element;
        if element.role == Role::Cell && element.is(State::Editable) {
            let completes = self.quirks().await?.completes_cells;
            let keys = if completes { keys_for_cells(text)? } else { keys_of(text) };
            return self.send_keys(focus, &keys).await;
        }
        if focus == Focus::Window || !element.is(State::Editable) {
            return self.send_keys(focus, &keys_of(text)).await;
        }
        let (text, keys) = self.split_at_first_key(text);
        let before = if keys.is_empty() { None } else { self.field_text().await? };
        self.enter(text).await?;
        let is_right = |now: &str| {
            let Some(FieldText { text: old, selection }) = &before else { return true };
            let may_replace = selection.as_ref().is_none_or(|it| !it.is_empty());
            let was_all_selected = selection.as_ref().is_some_and(|it| it.len() == old.chars().count());
            has_been_typed(old, now, text, element.role, may_replace) || (was_all_selected && now == text)
        };
        self.finish(text, keys, is_right).await
    }

    /// In a field of one line, a newline or a tab is a key, which may submit what the field then holds.
    fn split_at_first_key<'t>(&self, text: &'t str) -> (&'t str, &'t str) {
        let is_one_line = !self.target.element.is(State::MultiLine);
        text.split_at(text.find(ENDINGS).filter(|_| is_one_line).unwrap_or(text.len()))
    }

    /// Puts the text at the caret of the focused target, in place of any selection.
    async fn enter(&self, text: &str) -> Result<()> {
        if text.is_empty() || self.can_be_written().await? {
            return match self.write(text).await? {
                "" if !text.is_empty() => self.end_edit().await,
                rest => self.send_keys(Focus::Element, &keys_of(rest)).await,
            };
        }
        let keys = keys_of(text);
        match self.open_keyboard(&keys).await {
            Err(untypable) if untypable.reason == Reason::Unsupported => {
                self.write_as_an_edit(text, untypable).await
            }
            keyboard => self.send_keys_on(keyboard?, Focus::Element, &keys).await,
        }
    }

    /// Follows a write with a character that a key then removes, where the app would not notice it otherwise.
    async fn end_edit(&self) -> Result<()> {
        let element = &self.target.element;
        if !(element.is(State::MultiLine) && self.quirks().await?.edits_end_with_a_key) {
            return Ok(());
        }
        let length = async || self.controls.text_length(self.app().await?, &element.handle).await;
        let before = length().await?;
        self.write(".").await?;
        if length().await? > before {
            self.send_keys(Focus::Element, &[chord("backspace")?]).await?;
        }
        Ok(())
    }

    /// For a field that does not notice a write. It gets one character too many, and notices the key that removes it.
    async fn write_as_an_edit(&self, text: &str, untypable: Error) -> Result<()> {
        let longer: String = text.chars().chain(text.chars().last()).collect();
        if !self.write(&longer).await?.is_empty() {
            return Err(untypable);
        }
        self.send_keys(Focus::Element, &[chord("backspace")?]).await
    }

    /// Drops what the app has completed the text with, and sends the `keys` that follow it if the field is right.
    async fn finish(&self, text: &str, keys: &str, is_right: impl Fn(&str) -> bool + Sync) -> Result<()> {
        if !text.is_empty() {
            self.drop_completion().await?;
        }
        if !text.is_empty() && !keys.is_empty() {
            let now = self.wait_for_field(|now| is_right(&now.text)).await?;
            if let Some(wrong) = now.filter(|now| !is_right(&now.text)) {
                return Err(mismatch(&self.target.element, &wrong.text));
            }
        }
        if keys.is_empty() {
            return self.end_edit_of_one_line().await;
        }
        self.send_keys(Focus::Element, &keys_of(keys)).await
    }

    /// Some forms look at a field only when a key is released in it. At the end of the text, End does nothing else.
    async fn end_edit_of_one_line(&self) -> Result<()> {
        let element = &self.target.element;
        if element.role != Role::TextField
            || element.is(State::MultiLine)
            || !self.quirks().await?.edits_end_with_a_key
        {
            return Ok(());
        }
        let is_at_the_end =
            |now: FieldText| now.selection.is_some_and(|it| it.start as usize == now.text.chars().count());
        if self.field_text().await?.is_some_and(is_at_the_end) && self.is_focused().await? {
            self.send_keys(Focus::Element, &[chord("end")?]).await?;
        }
        Ok(())
    }

    /// Typing leaves nothing selected, so what is selected now is the app's own suggestion.
    async fn drop_completion(&self) -> Result<()> {
        if self.target.element.is(State::MultiLine) || self.field_text().await?.is_none() {
            return Ok(());
        }
        sleep(COMPLETION_LAG).await;
        let selection = self.field_text().await?.and_then(|now| now.selection);
        if selection.is_some_and(|it| it.start > 0 && !it.is_empty()) && self.is_focused().await? {
            self.send_keys(Focus::Element, &[chord("delete")?]).await?;
        }
        Ok(())
    }

    /// Returns the field once the test holds for it, or as it is when that has taken too long.
    pub(super) async fn wait_for_field(
        &self,
        test: impl Fn(&FieldText) -> bool + Sync,
    ) -> Result<Option<FieldText>> {
        let deadline = Instant::now() + FIELD_PATIENCE;
        loop {
            let now = self.field_text().await?;
            if now.as_ref().is_none_or(&test) || Instant::now() >= deadline {
                return Ok(now);
            }
            self.permit.check_stop()?;
            sleep(POLL).await;
        }
    }

    async fn can_be_written(&self) -> Result<bool> {
        Ok(self.target.element.is(State::MultiLine) || !self.quirks().await?.writes_unseen)
    }

    /// Has the app insert the text, and returns the part that it did not take.
    async fn write<'t>(&self, text: &'t str) -> Result<&'t str> {
        let window = &self.target.window;
        let mut rest = text;
        while !rest.is_empty() {
            if !self.devices.has_keyboard_focus(window).await? {
                return Err(checks::focus_left(window));
            }
            self.check_focus(Focus::Element).await?;
            let part: String = rest.chars().take(WRITE_CHARS).collect();
            let later = &rest[part.len()..];
            if !self.operate(Operation::Insert(part)).await? {
                break;
            }
            rest = later;
        }
        Ok(rest)
    }

    /// Has the app set the text, or add it at the end. The click leaves the focus where a person's typing would.
    pub(super) async fn write_unfocused(&self, text: &str, is_added: bool) -> Result<()> {
        let element = &self.target.element;
        let old = if is_added { element.value.as_deref() } else { Some("") };
        if let Some(old) = old.filter(|_| !text.contains(ENDINGS)) {
            self.click(1).await?;
            if self.operate(Operation::SetText(format!("{old}{text}"))).await? {
                return Ok(());
            }
        }
        let cause =
            format!("{} does not tell when it has the focus, so no key is sent to it", element.describe());
        Err(Reason::Unsupported
            .error(cause, "Give it its whole text with set_value, and press its window's button."))
    }

    pub(super) async fn replace(&self, text: &str) -> Result<()> {
        let element = &self.target.element;
        let takes_numbers = matches!(element.role, Role::Slider | Role::SpinButton) && !self.is_in_pixels();
        let quirks = self.quirks().await?;
        let is_typed_number =
            element.role == Role::SpinButton && (quirks.types_numbers || quirks.writes_unseen);
        if takes_numbers && !is_typed_number && self.set_number(text).await? {
            return Ok(());
        }
        if !element.is(State::Editable) && !is_typed_number {
            let cause = format!("{} does not take that value", element.describe());
            let hint = "Give a number in its range, or use the arrow keys.";
            return Err(Reason::Unsupported.error(cause, hint).or_dispatched(Dispatched::None));
        }
        if self.is_in_pixels() {
            return self.replace_in_pixels(text).await;
        }
        self.focus_target().await?;
        if let Some(layout) = Layout::of(element, text).filter(|_| quirks.writes_unseen) {
            return self.retype_moment(layout).await;
        }
        if element.role == Role::Cell {
            // Typing replaces a cell's content. Delete drops a completion, or clears the cell if nothing was typed.
            let mut keys = keys_of(text);
            if quirks.completes_cells || text.is_empty() {
                keys.push(chord("delete")?);
            }
            keys.push(chord("enter")?);
            return self.send_keys(Focus::Window, &keys).await;
        }
        let (text, keys) = self.split_at_first_key(text);
        if quirks.writes_unseen || !self.operate(Operation::SetText(text.to_owned())).await? {
            self.select_all().await?;
            if quirks.writes_unseen && !text.is_empty() {
                self.enter(text).await?;
            } else {
                self.send_keys(Focus::Element, &keys_over_selection(text)?).await?;
            }
        } else {
            self.end_edit().await?;
        }
        self.finish(text, keys, |now| is_same_value(now, text, element.role)).await?;
        if element.role == Role::SpinButton && keys.is_empty() {
            self.leave_and_return().await?;
        }
        Ok(())
    }

    /// A spin button takes what was typed, or corrects it, only once it loses the focus.
    pub(super) async fn leave_and_return(&self) -> Result<()> {
        // A part of a date hands the focus on by itself.
        if !self.is_focused().await? {
            return Ok(());
        }
        self.send_keys(Focus::Element, &[chord("tab")?]).await?;
        let deadline = Instant::now() + FIELD_PATIENCE;
        while self.is_focused().await? && Instant::now() < deadline {
            self.permit.check_stop()?;
            sleep(POLL).await;
        }
        if !self.is_focused().await? && !self.operate(Operation::Focus).await? {
            self.press_in_window("shift+tab").await?;
        }
        Ok(())
    }

    /// A field that has only just got the focus may still move its caret, which would undo the selection.
    async fn select_all(&self) -> Result<()> {
        let is_selected =
            |now: &FieldText| now.text.is_empty() || now.selection.as_ref().is_none_or(|it| !it.is_empty());
        // An editor opens so, and its app may have another use for the chord.
        let is_all = |now: FieldText| now.selection.is_some_and(|it| it.len() == now.text.chars().count());
        if self.target.element.is(State::Focused) && self.field_text().await?.is_some_and(is_all) {
            return Ok(());
        }
        for _ in 0..2 {
            self.send_keys(Focus::Element, &[chord(D::CONVENTIONS.select_all)?]).await?;
            if self.wait_for_field(is_selected).await?.is_none_or(|now| is_selected(&now)) {
                break;
            }
        }
        Ok(())
    }

    async fn replace_in_pixels(&self, text: &str) -> Result<()> {
        if D::CONVENTIONS.chords_are_universal {
            self.click(1).await?;
            let keys = [vec![chord(D::CONVENTIONS.select_all)?], keys_over_selection(text)?].concat();
            return self.send_keys(Focus::Window, &keys).await;
        }
        // Where no chord selects all in every toolkit, three clicks do.
        self.click(3).await?;
        self.send_keys(Focus::Window, &keys_over_selection(text)?).await
    }
}
