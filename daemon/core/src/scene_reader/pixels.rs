//! Adds what only the pixels show to a scene, and checks later that they still show it.

use std::sync::Arc;

use tokio::time::Instant;

use super::SceneReader;
use crate::{
    Reason, Result,
    config::overrides,
    geometry::Rect,
    image::{BLANK, Fingerprint, Image},
    ports::Detection,
    privacy::Masking,
    scene::{Element, Handle, Role, Scene, Source, State, Warning},
};

/// Whether the tree has already said what is drawn in this element's box.
fn is_explained(scene: &Scene, element: &Element) -> bool {
    let draws_its_label =
        element.role.is_actionable() || matches!(element.role, Role::Text | Role::Heading | Role::Timer);
    let holds_more =
        || scene.subtree(element).iter().any(|inner| matches!(inner.role, Role::Canvas | Role::Image));
    element.is(State::Password)
        || (element.value.is_some() && element.role != Role::Document)
        || (draws_its_label && !element.label.is_empty() && (element.role.is_pressable() || !holds_more()))
}

fn element_of(scene: &Scene, image: &Image, detection: Detection, source: Source) -> Element {
    let Detection { role, text, bounds, confidence } = detection;
    let around =
        scene.overlapping(bounds).into_iter().filter(|outer| outer.visible.contains(bounds.center()));
    let parent = around.rev().min_by_key(|outer| outer.visible.area()).unwrap_or(scene.root());
    let is_field = role == Role::TextField;
    let corner = bounds.relative_to(scene.window.bounds);
    // Masked, so that not even a keyed id can tell whether two sensitive values are the same.
    let wording = if is_field { String::new() } else { Masking::Strict.text(&text) };
    let name = format!("{}/{role}@{},{}/{wording}", scene.window.focus_hash(), corner.x, corner.y);
    let mut element = Element::new(Handle(name.into()), Some(parent.handle.clone()), role, source, bounds);
    element.states.set(State::Editable, is_field);
    element.states.set(State::InPopup, scene.window.menus.iter().any(|menu| menu.holds(bounds)));
    // With room for one more word at either end, which would change what it means.
    let watched = match role {
        Role::Text => {
            Rect { x: bounds.x - bounds.height, width: bounds.width + 2 * bounds.height, ..bounds.grown(1) }
        }
        _ => bounds,
    };
    let fingerprint = Some(Arc::new(Fingerprint::of(image, watched, scene.window.bounds)));
    let (label, value) = if is_field { (String::new(), Some(text)) } else { (text, None) };
    Element { label, value, confidence, fingerprint, ..element }
}

impl SceneReader<'_> {
    async fn capture(&self, scene: &Scene) -> Result<Arc<Image>> {
        let image = self.ports.camera.capture(&scene.window).await?;
        if image.is_plain(image.bounds()) || image.pixels().iter().all(|pixel| *pixel == BLANK) {
            return Err(Reason::Unsupported.error(
                format!(
                    "the picture of {} is blank, so nothing can be read from it",
                    scene.window.describe()
                ),
                "Bring the window onto the screen, and wait until it has drawn itself.",
            ));
        }
        Ok(Arc::new(image))
    }

    /// A finder that cannot run leaves a warning. A picture that cannot be had is an error.
    pub async fn add_pixels(&self, scene: &Scene) -> Result<Arc<Scene>> {
        let began = Instant::now();
        let image = self.capture(scene).await?;
        let explained = scene.elements()[1..].iter().filter(|element| is_explained(scene, element));
        let explained: Vec<Rect> =
            explained.map(|element| element.visible).filter(|area| !area.is_empty()).collect();
        let mut found = Vec::<Element>::new();
        let mut warnings = Vec::new();
        let mut take = |detections: Result<Vec<Detection>>, source: Source| match detections {
            Ok(detections) => found
                .extend(detections.into_iter().map(|detection| element_of(scene, &image, detection, source))),
            Err(error) => warnings.push(Warning::PixelsUnread { cause: error.message, hint: error.hint }),
        };
        take(self.ports.vision.read_text(image.clone(), explained).await, Source::Ocr);
        for icon in self
            .config
            .icons
            .iter()
            .filter(|icon| icon.app.as_ref().is_none_or(|app| scene.window.app.is(app)))
        {
            take(self.ports.vision.find_icon(image.clone(), icon).await, Source::Template);
        }
        // OCR makes nonsense of an icon, and the tree knows better than either where a field is.
        let icons: Vec<Rect> = found
            .iter()
            .filter(|it| it.source == Source::Template)
            .map(|icon| icon.bounds.grown(2))
            .collect();
        found.retain(|it| it.source == Source::Template || !icons.iter().any(|icon| icon.holds(it.bounds)));
        found.retain(|it| it.role != Role::TextField || !scene.has_tree());
        let mut merged = scene.with_leaves(found).with_names();
        merged.warnings.extend(warnings);
        let merged = overrides::apply(&self.config.overrides, Arc::new(merged));
        if merged.has_pixels() {
            self.ports.activity.observe(&merged, began);
        }
        Ok(merged)
    }

    /// Adds those of `earlier`, which were found in a window at `was_at`, whose pixels are as they were.
    pub async fn add_unchanged(
        &self,
        scene: &Scene,
        earlier: &[Element],
        was_at: Rect,
    ) -> Result<Arc<Scene>> {
        let image = self.capture(scene).await?;
        let is_at = scene.window.bounds;
        let is_unchanged = |element: &&Element| {
            let is_field = element.is(State::Editable);
            element
                .fingerprint
                .as_ref()
                .is_some_and(|fingerprint| fingerprint.is_still(&image, is_at, is_field))
                && element.parent.as_ref().is_some_and(|parent| scene.get(parent).is_some())
        };
        let moved = |element: &Element| {
            let bounds = element.bounds.relative_to(was_at).placed_in(is_at);
            Element { bounds, visible: bounds, ..element.clone() }
        };
        Ok(Arc::new(scene.with_leaves(earlier.iter().filter(is_unchanged).map(moved).collect())))
    }
}
