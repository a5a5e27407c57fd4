//! Short names such as `@12` for the controls that a client is shown.

use std::sync::Arc;

use super::{
    Reader,
    recent::{Shown, Telling},
};
use crate::{
    Error, Result,
    action::Action,
    binding::{Contents, Referenced, context::Anchors, is_a_command},
    call::Call,
    desktop::WindowSelector,
    disclosure::views::SceneView,
    rank::Query,
    scene::{Element, Role, Scene, State, walk::Extent},
    sessions::ReadingId,
    target::{Candidate, Found, Target},
    text::quote,
    verify::REACTION,
};

/// Working a context out takes a pass over the scene.
const MAX_CONTEXTS: usize = 20;

/// A text is named by its words, and a spreadsheet's cell by its address.
fn deserves_a_reference(scene: &Scene, element: &Element) -> bool {
    let is_a_sheets_cell = element.role == Role::Cell && element.value.is_some();
    let is_a_shape = element.role == Role::Group
        && element.is(State::Focusable)
        && !element.label.is_empty()
        && scene.lineage(element).any(|outer| outer.role == Role::Document);
    match element.role {
        _ if element.parent.is_none() || is_a_sheets_cell => false,
        // An empty one is worth naming only if it may be filled.
        Role::Cell if element.label.is_empty() => {
            let is_in_a_table = scene.lineage(element).nth(1).is_some_and(|it| it.role == Role::Table);
            (element.accepts.is_edited_in_place() && is_in_a_table) || element.is(State::Expandable)
        }
        Role::Canvas | Role::Document | Role::Table | Role::Tree | Role::List => true,
        Role::Image | Role::Menu => !element.label.is_empty(),
        role => role.is_actionable() || is_a_shape || element.fingerprint.is_some(),
    }
}

/// Whether the app may still be answering the action that the client was last told of.
fn is_settling(known: &Shown) -> bool {
    known.how == Telling::Changes && known.reading.read_at.elapsed() < REACTION
}

/// What to read for a control that is not in view now. All of a page may be more than can be read.
fn extent_with(element: &Element, shown: &Scene, in_view: &Scene) -> Extent {
    if !element.is(State::Offscreen) || shown.page_of(element).is_none() {
        return Extent::Everything;
    }
    let Extent::Around { mut subtrees, .. } = Anchors::choose(shown, element).extent(shown, element) else {
        return Extent::Everything;
    };
    // A table that was read only in part may pass for the control's row.
    subtrees.retain(|it| shown.get(it).is_some_and(|it| !it.role.scrolls()));
    let nodes = shown.elements().iter().chain(in_view.elements()).map(|it| it.handle.clone()).collect();
    Extent::Also { nodes, subtrees }
}

fn in_words(scene: &Scene, control: &Element) -> String {
    match Anchors::choose(scene, control).context(scene, control).row.first() {
        Some(row) => format!("{} beside {}", control.describe(), quote(row)),
        None => control.describe(),
    }
}

impl Reader {
    /// Masks the scene, and keeps it so that the caller can act on its elements.
    pub(crate) fn present(&self, call: &Call, scene: Arc<Scene>) -> SceneView {
        self.present_part(call, scene, Telling::Whole, |_| true)
    }

    /// The same for the window's element and those that are `wanted`.
    pub(super) fn present_part(
        &self,
        call: &Call,
        scene: Arc<Scene>,
        how: Telling,
        wanted: impl Fn(&Element) -> bool,
    ) -> SceneView {
        let reading = ReadingId::new(&*self.clock);
        let mut view = call.masker().scene(&reading.scene_id, reading.captured_at, &scene);
        let is_numbered = |element: &Element| wanted(element) && deserves_a_reference(&scene, element);
        let numbered =
            scene.elements().iter().filter(|it| is_numbered(it)).map(|it| it.handle.clone()).collect();
        let mut references =
            self.recent.keep(call.client(), reading, scene.clone(), how, numbered).into_iter();
        let root = view.elements[0].id.clone();
        let mut elements = scene.elements().iter();
        view.elements.retain_mut(|shown| {
            let Some(element) = elements.next() else { return false };
            if is_numbered(element) {
                shown.reference = references.next();
            }
            let Some(parent) = element.parent.as_ref().and_then(|parent| scene.get(parent)) else {
                return true;
            };
            if !wanted(parent) {
                shown.parent_id = Some(root.clone());
            }
            wanted(element)
        });
        view
    }

    /// Gives references to the candidates that are controls of `scene`, which the caller is about to be shown.
    pub(crate) fn number(&self, call: &Call, scene: &Arc<Scene>, candidates: &mut [Candidate]) {
        let mut controls: Vec<(&Element, &mut Candidate)> = candidates
            .iter_mut()
            .filter(|candidate| candidate.reference.is_none())
            .filter_map(|candidate| Some((scene.get(&candidate.target.as_control()?.handle)?, candidate)))
            .collect();
        if controls.is_empty() {
            return;
        }
        let handles = controls.iter().map(|(element, _)| element.handle.clone()).collect();
        let reading = ReadingId::new(&*self.clock);
        let references = self.recent.keep(call.client(), reading, scene.clone(), Telling::Part, handles);
        for (index, (element, candidate)) in controls.iter_mut().enumerate() {
            candidate.reference = Some(references[index]);
            if index < MAX_CONTEXTS {
                candidate.context = Anchors::choose(scene, element).context(scene, element).summary();
            }
        }
    }

    /// The control of a reference, as it was shown.
    pub(super) fn shown_as(&self, call: &Call, reference: u64) -> Result<(Shown, Element)> {
        let shown = self.recent.with_reference(call.client(), reference)?;
        let control =
            shown.control(reference).ok_or_else(|| Error::internal("a reference had no control"))?.clone();
        Ok((shown, control))
    }

    /// The control of a reference in words, with what tells it from others of its name.
    pub(crate) fn describe_reference(&self, call: &Call, reference: u64) -> Result<String> {
        let (shown, control) = self.shown_as(call, reference)?;
        Ok(in_words(&shown.scene, &control))
    }

    /// The same as it is in another reading, unless that lacks it.
    pub(crate) fn describe_reference_in(
        &self,
        call: &Call,
        reference: u64,
        scene: &Scene,
    ) -> Result<Option<String>> {
        Ok(scene.get(&self.shown_as(call, reference)?.1.handle).map(|control| in_words(scene, control)))
    }

    /// The window of the query's reference, or else the one that the caller has named.
    pub(crate) fn window_for(
        &self,
        call: &Call,
        named: &WindowSelector,
        query: &Query,
    ) -> Result<WindowSelector> {
        match query.reference {
            Some(reference) => Ok(WindowSelector::Window(self.shown_as(call, reference)?.0.scene.window.id)),
            None => Ok(named.clone()),
        }
    }

    /// Finds the control of a reference in `tree`, which has just been read, if `action` would mean what the
    /// caller believes.
    pub(crate) async fn follow(
        &self,
        call: &Call,
        reference: u64,
        tree: Arc<Scene>,
        action: Option<&Action>,
    ) -> Result<Found> {
        let reader = self.scene_reader();
        let (shown, element) = &self.shown_as(call, reference)?;
        let is_in_pixels = element.fingerprint.is_some();
        let now = match tree.get(&element.handle) {
            _ if is_in_pixels => reader.add_pixels(&tree).await?,
            Some(_) => tree,
            None => reader.read_tree(&tree.window, &extent_with(element, &shown.scene, &tree)).await?,
        };
        let alike = |scene: &Arc<Scene>| {
            if scene.has_pixels() && !is_in_pixels { Arc::new(scene.without_pixels()) } else { scene.clone() }
        };
        let later = self.recent.known(call.client(), &now.window).filter(|known| {
            known.reading.read_at >= shown.reading.read_at && (known.scene.has_pixels() || !is_in_pixels)
        });
        let known = if later.as_ref().is_some_and(is_settling) {
            now.clone()
        } else {
            alike(&later.as_ref().unwrap_or(shown).scene)
        };
        let referenced = Referenced { shown: &alike(&shown.scene), element, known: &known, now: &now };
        let control = referenced.find()?;
        if action.is_some_and(|action| is_a_command(&now, control, action)) {
            referenced.check_contents(&reader).await?;
        }
        let candidate = Candidate::certain(Target::Control(control.clone()), "has that reference");
        Ok(Found::in_scene(vec![candidate], now.clone()))
    }

    /// Notes that the client has been told how its action has turned `before` into `after`. What had changed
    /// until then is still unknown to it.
    pub(crate) fn note_outcome(&self, client: &str, before: &Scene, after: Arc<Scene>) {
        let Some(known) = self.recent.known_at_least_in_part(client, &after.window) else { return };
        if is_settling(&known)
            || Contents::new(known.scene.clone(), known.scene.root()).choices_changed(before).is_empty()
        {
            self.note_told(client, after, Telling::Changes);
        }
    }

    pub(super) fn note_told(&self, client: &str, scene: Arc<Scene>, how: Telling) {
        self.recent.keep(client, ReadingId::new(&*self.clock), scene, how, Vec::new());
    }
}
