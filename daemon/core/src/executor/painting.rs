//! What pixels tell of an effect. Painting on a canvas proves nothing, but it shows that the app has answered.

use super::Executor;
use crate::{
    action::Action,
    binding::ControlBinding,
    chord::{Key, NamedKey},
    desktop::Window,
    geometry::Rect,
    image::Image,
    scene::{Role, State},
    verify::{Change, ChangeKind},
};

/// What changes in a narrower strip may be a caret that blinks.
const CARET_WIDTH: i32 = 4;

/// A target's pixels before the input.
pub(super) struct Unpainted(Image);

impl Executor {
    /// `None` for a target whose answer is in the tree, and where there is no picture to be had at once.
    pub(super) async fn picture_before(&self, binding: &ControlBinding) -> Option<Unpainted> {
        let ControlBinding { action, element, window, .. } = binding;
        let takes_keys =
            element.is_drawn() || element.is(State::Editable) || element.accepts.is_edited_in_place();
        let paints = match action {
            // Enter runs a command, and taking the focus paints too.
            Action::Key(chord) => {
                takes_keys && element.is(State::Focused) && chord.key != Key::Named(NamedKey::Enter)
            }
            _ => element.role == Role::Canvas,
        };
        if !paints || self.ports.camera.sees_the_overlay() {
            return None;
        }
        let picture = self.ports.camera.capture_part(window, element.visible).await.ok()?;
        Some(Unpainted(picture.cropped(element.visible)))
    }

    /// A caret or a frame can keep OCR from reading a text that has not gone.
    pub(super) async fn forget_what_still_shows(&self, changes: &mut Vec<Change>, window: &Window) {
        let look =
            |it: &Change| it.element().fingerprint.clone().filter(|_| it.kind == ChangeKind::Disappeared);
        if changes.iter().any(|it| look(it).is_some())
            && let Ok(now) = self.ports.camera.capture(window).await
        {
            changes.retain(|it| !look(it).is_some_and(|look| look.has_kept_its_strokes(&now, window.bounds)));
        }
    }

    pub(super) async fn has_painted(&self, Unpainted(before): &Unpainted, window: &Window) -> bool {
        let Ok(now) = self.ports.camera.capture_part(window, before.bounds()).await else { return false };
        let changed = before.clone().update(&now).into_iter().reduce(Rect::joined);
        changed.is_some_and(|area| area.width > CARET_WIDTH)
    }
}
