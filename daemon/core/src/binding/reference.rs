//! Whether a control that a client was shown is still the one that it knows.

use std::sync::Arc;

use super::{Contents, context::Anchors};
use crate::{
    Error, Reason, Result,
    scene::{Element, Scene, State},
    scene_reader::SceneReader,
};

/// A control in the three readings that matter to a reference.
pub(crate) struct Referenced<'a> {
    /// The one that gave it its reference.
    pub shown: &'a Scene,
    pub element: &'a Element,
    /// The latest that the client knows of, by reading it or from the results of its own actions.
    pub known: &'a Arc<Scene>,
    pub now: &'a Arc<Scene>,
}

fn has_a_twin(scene: &Scene, element: &Element) -> bool {
    let is_a_twin =
        |it: &Element| it.role == element.role && it.label == element.label && it.handle != element.handle;
    scene.elements().iter().any(is_a_twin)
}

impl<'a> Referenced<'a> {
    fn drift(&self, what: &str) -> Error {
        Reason::SceneDrift.error(
            format!("since it was read, {} {what}", self.element.describe()),
            "Read the scene again, and use its references.",
        )
    }

    /// The control as it is now, if it means what it did.
    pub fn find(&self) -> Result<&'a Element> {
        let Self { shown, element: was, known, now: scene } = *self;
        let now = scene.get(&was.handle).ok_or_else(|| self.drift("has gone"))?;
        // A field's label may be a text beside it, which is not always in view.
        let is_renamed = now.label != was.label && (now.named_by.is_some() == was.named_by.is_some());
        if was.parent.is_some() && (now.role != was.role || is_renamed) {
            return Err(self.drift(&format!("has become {}", now.describe())));
        }
        // Only what lies round it tells it from its twins, whoever has changed that.
        let has_twins = has_a_twin(shown, was) || has_a_twin(scene, now);
        let is_comparable = |earlier: &Element| earlier.is(State::Offscreen) == now.is(State::Offscreen);
        if has_twins && !is_comparable(was) {
            return Err(self.drift("has been scrolled, and has others like it"));
        }
        if has_twins {
            let anchors = Anchors::choose(shown, was);
            let (before, after) = (anchors.context(shown, was), anchors.context(scene, now));
            if let Some(difference) = before.of_its_record().difference(&after.of_its_record()) {
                return Err(self.drift(&format!("means something else: {difference}")));
            }
        }
        if let Some(known) = known.get(&was.handle).filter(|it| is_comparable(it)) {
            self.check_context(known, now)?;
        }
        Ok(now)
    }

    fn check_context(&self, known: &Element, now: &Element) -> Result<()> {
        let anchors = Anchors::choose(self.known, known);
        match anchors.context(self.known, known).difference(&anchors.context(self.now, now)) {
            Some(difference) => Err(self.drift(&format!("means something else: {difference}"))),
            None => Ok(()),
        }
    }

    /// Checks that the window holds what the client believes, for an action that would apply to that.
    pub async fn check_contents(&self, reader: &SceneReader<'_>) -> Result<()> {
        let contents = Contents::new(self.known.clone(), self.element);
        let differences = contents.differences(self.now);
        if differences.is_empty() {
            return Ok(());
        }
        contents.excuse(&differences, self.now.clone(), reader).await
    }
}
