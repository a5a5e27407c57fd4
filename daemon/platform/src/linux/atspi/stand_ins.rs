//! Controls that a page hides, and what it draws in their place: a check box's label, and a code editor's box.

use atspi::{Role as Native, State as NativeState};
use foreclick_core::{
    Result,
    geometry::Rect,
    scene::{Accepts, Handle, State, walk::Node},
};

use super::{
    App,
    roles::{NativeStates, neutral_role},
};

/// The classes of their outer boxes. A hidden field anywhere else may be a trap for robots.
const EDITORS: [&str; 3] = ["CodeMirror", "monaco-editor", "ace_editor"];
const MAX_LEVELS_TO_EDITOR: usize = 3;
const MAX_LEVELS_TO_LABEL: usize = 16;
const TOO_SMALL: i32 = 2;
/// CodeMirror lays out at least this many lines, and of a longer text only those near the view.
const LINES_LAID_OUT: usize = 10;

/// Whether a control with these states is of a kind that pages hide. A file field has no state that tells,
/// but an option has.
pub(super) fn may_have_a_stand_in(states: NativeStates) -> bool {
    states.has(NativeState::Visible)
        && states.has(NativeState::Focusable)
        && (states.has(NativeState::Checkable)
            || states.has(NativeState::Editable)
            || !states.has(NativeState::Selectable))
}

/// Ace ends its field's name with the place of its caret.
fn without_caret(name: &str) -> &str {
    name.split_once("Cursor at row ").map_or(name, |(own, _)| own.trim_end_matches([',', ' ']))
}

pub(super) fn is_too_small(own: Rect) -> bool {
    own.width.min(own.height) <= TOO_SMALL
}

impl App {
    /// The node that is drawn for a control, if that is hidden itself. `own` is its box.
    pub(super) async fn stand_in(
        &self,
        control: &Handle,
        states: NativeStates,
        own: Rect,
    ) -> Result<Option<Handle>> {
        let is_drawn = states.has(NativeState::Showing) && !is_too_small(own);
        if is_drawn || !self.toolkit.is_browser() || !may_have_a_stand_in(states) {
            return Ok(None);
        }
        if states.has(NativeState::Editable) {
            return self.editor_around(control).await;
        }
        let is_a_file_field = is_too_small(own) && self.native_role(control).await? == Some(Native::Button);
        if states.has(NativeState::Checkable) || is_a_file_field {
            self.true_label(control).await
        } else {
            Ok(None)
        }
    }

    pub(super) async fn stand_in_now(&self, control: &Handle) -> Result<Option<Handle>> {
        if !self.toolkit.is_browser() {
            return Ok(None);
        }
        let (states, own) = tokio::try_join!(self.states(control), self.extents(control))?;
        self.stand_in(control, states, own).await
    }

    /// The `label` element that passes its clicks on to this control, and names no other.
    async fn true_label(&self, control: &Handle) -> Result<Option<Handle>> {
        let named = self.related(control, atspi::RelationType::LabelledBy).await?;
        // One that has a name of its own is not said to be labelled by the label that it is in.
        let around = if named.is_empty() { self.parent(control).await? } else { None };
        for label in named.iter().chain(&around) {
            if self.native_role(label).await? != Some(Native::Label) {
                continue;
            }
            let labelled = self.related(label, atspi::RelationType::LabelFor).await?;
            if labelled == std::slice::from_ref(control) || (labelled.is_empty() && around.is_some()) {
                return Ok(Some(label.clone()));
            }
        }
        Ok(None)
    }

    pub(super) async fn editor_around(&self, field: &Handle) -> Result<Option<Handle>> {
        let mut node = field.clone();
        for _ in 0..MAX_LEVELS_TO_EDITOR {
            let Some(parent) = self.parent(&node).await? else { break };
            if self.has_class(&parent, &EDITORS).await? {
                return Ok(Some(parent));
            }
            node = parent;
        }
        Ok(None)
    }

    async fn has_class(&self, node: &Handle, wanted: &[&str]) -> Result<bool> {
        let attributes = self.attributes(node).await?;
        Ok(attributes.get("class").is_some_and(|all| all.split(' ').any(|class| wanted.contains(&class))))
    }

    /// Makes a hidden field the editor that it takes the keys for.
    pub(super) async fn add_editor(&self, editor: &Handle, field: &mut Node) -> Result<()> {
        let shown = self.text_of_editor(editor).await?;
        field.name = without_caret(&field.name).to_owned();
        field.accepts = Accepts::Code;
        field.states.set(State::MultiLine, true);
        field.states.set(State::Expandable, false);
        field.states.set(State::Truncated, shown.as_ref().is_some_and(|(_, is_cut)| *is_cut));
        field.value = shown.map(|(text, _)| text);
        field.selection = None;
        Ok(())
    }

    /// The text that an editor shows, and whether there may be more. Only CodeMirror puts that in the tree.
    async fn text_of_editor(&self, editor: &Handle) -> Result<Option<(String, bool)>> {
        for part in self.children(editor).await? {
            if self.has_class(&part, &["CodeMirror-scroll"]).await?
                && let Some((shown, is_cut)) = self.field_text(&part, false).await?
            {
                // It draws its caret as a fixed space, and an empty line as a space of no width.
                let text = shown
                    .text
                    .trim_start_matches('\n')
                    .trim_start_matches("\u{a0}\n")
                    .replace('\u{200b}', "");
                let is_cut = is_cut || text.lines().count() >= LINES_LAID_OUT;
                return Ok(Some((text, is_cut)));
            }
        }
        Ok(None)
    }

    /// Whether a click on `hit` goes to the control, as it is a plain part of that one's label or editor.
    pub async fn passes_clicks_to(&self, hit: &Handle, control: &Handle) -> Result<bool> {
        let states = self.states(control).await?;
        let holder = match self.stand_in_now(control).await? {
            None if states.has(NativeState::Checkable) || states.has(NativeState::Editable) => {
                self.true_label(control).await?
            }
            stand_in => stand_in,
        };
        let Some(holder) = holder else { return Ok(false) };
        let mut node = hit.clone();
        for _ in 0..MAX_LEVELS_TO_LABEL {
            if node == holder {
                return Ok(true);
            }
            let (role, states) = tokio::try_join!(self.native_role(&node), self.states(&node))?;
            let is_a_control =
                role.is_none_or(|role| neutral_role(role as u32, states, self.toolkit).is_actionable());
            match self.parent(&node).await? {
                Some(parent) if !is_a_control => node = parent,
                _ => break,
            }
        }
        Ok(false)
    }
}
