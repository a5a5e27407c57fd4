//! What a press applies to, and what has changed about that, in words.

use super::{Contents, is_an_item, is_filled_in, name_of, scope_of};
use crate::{
    Error, Reason,
    scene::{Element, Role, Scene, State},
    text::quote,
    verify::{Change, ChangeKind},
};

const MAX_NAMED: usize = 8;

/// The kinds of thing that a press may apply to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Operand {
    Selected,
    Ticked,
    Filled,
}

impl Contents {
    /// What is selected, ticked and filled in, for the person.
    pub fn summary(&self) -> Vec<(Operand, Vec<String>)> {
        let scene = &*self.scene;
        let scope = scene.get(&self.target).map_or(scene.root(), |target| scope_of(scene, target));
        let mut groups = [Operand::Selected, Operand::Ticked, Operand::Filled].map(|kind| (kind, Vec::new()));
        let in_view =
            |it: &&Element| !it.is(State::Offscreen) && !it.is(State::InPopup) && it.handle != self.target;
        for element in scene.subtree(scope).iter().filter(in_view) {
            if let Some((kind, name)) = self.as_operand(element) {
                let names: &mut Vec<String> = &mut groups[kind as usize].1;
                if names.last() != Some(&name) {
                    names.push(name);
                }
            }
        }
        for (_, names) in &mut groups {
            if names.len() > MAX_NAMED {
                let more = names.split_off(MAX_NAMED).len();
                names.push(format!("+{more}"));
            }
        }
        groups.into_iter().filter(|(_, names)| !names.is_empty()).collect()
    }

    fn as_operand(&self, element: &Element) -> Option<(Operand, String)> {
        let scene = &*self.scene;
        let is_selected = |it: &Element| is_an_item(it) && it.is(State::Selected);
        if is_selected(element) && !scene.lineage(element).skip(1).any(is_selected) {
            let name = name_of(scene, element);
            return (!name.is_empty()).then(|| (Operand::Selected, quote(name)));
        }
        // A tool bar's switches and boxes are settings, and would crowd out the rest.
        if scene.lineage(element).any(|outer| matches!(outer.role, Role::ToolBar | Role::StatusBar)) {
            return None;
        }
        if element.is(State::Checked) {
            let name =
                scene.lineage(element).take(3).map(|it| name_of(scene, it)).find(|it| !it.is_empty())?;
            return Some((Operand::Ticked, quote(name)));
        }
        let value = element.value.as_deref().filter(|value| !value.trim().is_empty())?;
        let is_a_short_field =
            is_filled_in(element) && !element.is(State::MultiLine) && element.role != Role::Cell;
        let name = match element.label.as_str() {
            "" => quote(value),
            label => format!("{} = {}", quote(label), quote(value)),
        };
        is_a_short_field.then_some((Operand::Filled, name))
    }

    pub fn drift(&self, change: &Change, now: &Scene) -> Error {
        let target = self.scene.get(&self.target).unwrap_or(self.scene.root()).describe();
        Reason::SceneDrift
            .drift(format!("{target} would act on something else: {}", self.describe(change, now)))
    }

    /// One change, in words.
    pub fn describe(&self, change: &Change, now: &Scene) -> String {
        let element = change.element();
        let name = quote(name_of(if change.after.is_some() { now } else { &self.scene }, element));
        let side =
            |it: &Option<Element>| quote(&it.as_ref().and_then(|it| change.aspect(it)).unwrap_or_default());
        match change.kind {
            ChangeKind::Value => format!(
                "{} changed from {} to {}",
                element.describe(),
                side(&change.before),
                side(&change.after)
            ),
            ChangeKind::State if change.flips(State::Selected) => {
                let is_chosen = |it: &&Element| it.role == element.role && it.is(State::Selected);
                match now.elements().iter().find(is_chosen).filter(|_| !element.is(State::Selected)) {
                    Some(chosen) => {
                        format!("the selection moved from {name} to {}", quote(name_of(now, chosen)))
                    }
                    None if element.is(State::Selected) => format!("the selection now has {name}"),
                    None => format!("the selection no longer has {name}"),
                }
            }
            ChangeKind::State if element.is(State::Checked) => {
                format!("{} is now ticked", element.describe())
            }
            ChangeKind::State => format!("{} is no longer as it was ticked", element.describe()),
            ChangeKind::Selection => format!("other text is selected in {}", element.describe()),
            ChangeKind::Appeared => format!("{name} has appeared"),
            ChangeKind::Disappeared | ChangeKind::WindowClosed => format!("{name} has gone"),
            ChangeKind::Label | ChangeKind::Title => {
                format!("{} changed to {}", side(&change.before), side(&change.after))
            }
        }
    }
}
