//! Entering text and numbers: written by the app where it will, and otherwise typed.

use super::{Controls, Devices, Keypress, Operation, Runner, checks, focus::Focus, keys::chord};
use crate::{
    Dispatched, Reason, Result,
    scene::{Role, State},
    text::quote,
};

/// The focus and the permit are checked between writes of this many characters.
const WRITE_CHARS: usize = 128;

fn keys_of(text: &str) -> Vec<Keypress> {
    text.chars().map(Keypress::Character).collect()
}

/// The keys that put the text in place of a selection.
fn keys_over_selection(text: &str) -> Result<Vec<Keypress>> {
    if text.is_empty() {
        return Ok(vec![chord("backspace")?]);
    }
    Ok(keys_of(text))
}

impl<D: Devices, C: Controls> Runner<'_, D, C> {
    pub(super) async fn type_text(&self, text: &str) -> Result<()> {
        let focus = self.focus_target().await?;
        let mut rest = text;
        if focus == Focus::Element && self.can_be_written(text) {
            rest = self.write(text).await?;
        }
        self.send_keys(focus, &keys_of(rest)).await
    }

    fn can_be_written(&self, text: &str) -> bool {
        let element = &self.target.element;
        // In a field of one line, a newline or a tab is a key.
        let is_all_text = element.is(State::MultiLine) || !text.contains(['\n', '\t']);
        element.is(State::Editable) && is_all_text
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

    pub(super) async fn replace(&self, text: &str) -> Result<()> {
        let element = &self.target.element;
        let takes_numbers = matches!(element.role, Role::Slider | Role::SpinButton) && !self.is_in_pixels();
        let is_typed_number = element.role == Role::SpinButton && self.quirks().await?.types_numbers;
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
        if element.role == Role::Cell {
            // Typing replaces a cell's content. Delete drops what the app would complete it with.
            let keys = [keys_of(text), vec![chord("delete")?, chord("enter")?]].concat();
            return self.send_keys(Focus::Window, &keys).await;
        }
        if self.can_be_written(text) && self.operate(Operation::SetText(text.to_owned())).await? {
            return Ok(());
        }
        self.select_all_and_type(Focus::Element, text).await
    }

    async fn replace_in_pixels(&self, text: &str) -> Result<()> {
        if D::CONVENTIONS.chords_are_universal {
            self.click(1).await?;
            return self.select_all_and_type(Focus::Window, text).await;
        }
        // Where no chord selects all in every toolkit, three clicks do.
        self.click(3).await?;
        self.send_keys(Focus::Window, &keys_over_selection(text)?).await
    }

    async fn select_all_and_type(&self, focus: Focus, text: &str) -> Result<()> {
        let mut keys = keys_over_selection(text)?;
        keys.insert(0, chord(D::CONVENTIONS.select_all)?);
        self.send_keys(focus, &keys).await
    }

    /// Has the app set the number. False if that was not done.
    async fn set_number(&self, text: &str) -> Result<bool> {
        let element = &self.target.element;
        let number = text.trim().parse::<f64>().ok().filter(|number| number.is_finite());
        if let Some(range) = self.controls.range(self.app().await?, &element.handle).await?
            && !number.is_some_and(|number| range.contains(&number))
        {
            return Err(Reason::BadRequest.error(
                format!("{} cannot be {}", element.describe(), quote(text)),
                format!("Give a number from {} to {}.", range.start(), range.end()),
            ));
        }
        match number {
            Some(number) => self.operate(Operation::SetNumber(number)).await,
            None => Ok(false),
        }
    }
}
