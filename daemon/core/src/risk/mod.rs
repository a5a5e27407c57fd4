//! How much an action may do. What is known to be grave has a [`Risk`], and always asks. What is known to be
//! harmless never does. All else is unfamiliar, and asks the first time.

mod dialog;
mod harmless;
mod marks;
mod programs;
mod stakes;
#[cfg(test)]
mod tests;
mod words;

use strum::{Display, IntoStaticStr, VariantArray};

pub use harmless::is_a_mild_press;
pub use marks::is_painted_as_destructive;
pub use programs::{is_a_harmless_program, of_program};
pub use stakes::{Stakes, Unfamiliar};
pub use words::{is_an_assent, of_script, of_words};

use crate::{
    Word,
    action::Action,
    chord::{Chord, Key, NamedKey},
    scene::{Accepts, Element, Role, Scene, State},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Risk {
    Deletes,
    Sends,
    Pays,
    /// It approves, deploys or ends something.
    Commits,
    /// The app paints it as it does what destroys.
    Destructive,
    Password,
    Terminal,
    SystemChord,
    Closes,
    /// Keys for a window whose controls cannot be read.
    Unseen,
    /// The clipboard is the person's, and no app's.
    Clipboard,
}

/// The risks that one yes to a job can cover for all of its rows. Any other asks each time.
pub const FORESEEABLE: [Risk; 6] =
    [Risk::Deletes, Risk::Sends, Risk::Pays, Risk::Commits, Risk::Destructive, Risk::Closes];

/// Each of the risks once, in the order in which they are shown.
pub fn in_order(risks: &[Risk]) -> Vec<Risk> {
    Risk::ALL.iter().copied().filter(|risk| risks.contains(risk)).collect()
}

pub fn assess(scene: &Scene, target: &Element, action: &Action) -> Vec<Risk> {
    let mut risks = match action {
        Action::Click
        | Action::DoubleClick
        | Action::RightClick
        | Action::MiddleClick
        | Action::TripleClick
        | Action::Check
        | Action::Uncheck
        | Action::Select(None) => of_pressing(scene, target),
        Action::Select(Some(option)) => of_words(option),
        Action::Menu(path) => path.iter().flat_map(|label| of_words(label)).collect(),
        Action::CloseWindow => vec![Risk::Closes],
        Action::ReadClipboard | Action::SetClipboard(_) => vec![Risk::Clipboard],
        Action::Pointed(..) => return assess(scene, target, action.unrefined()),
        Action::Launch | Action::Script(..) | Action::Run(_) => Vec::new(),
        // These change nothing that a terminal or a password field holds.
        Action::Hover
        | Action::Scroll(..)
        | Action::ActivateWindow
        | Action::MaximizeWindow
        | Action::SelectText(_) => return Vec::new(),
        Action::Key(chord) => of_chord(scene, target, *chord),
        // A page may upload a file as soon as it has it.
        Action::SetValue(_) if target.accepts == Accepts::File => {
            [vec![Risk::Sends], of_pressing(scene, target)].concat()
        }
        // Each is clicked on the way.
        Action::SetValue(_) if target.accepts == Accepts::Color || target.accepts.is_edited_in_place() => {
            of_pressing(scene, target)
        }
        Action::TypeText(_)
        | Action::SetValue(_)
        | Action::Expand
        | Action::Collapse
        | Action::Focus
        | Action::Drag(_) => Vec::new(),
    };
    if scene.window.app.is_terminal() || target.role == Role::Terminal {
        risks.push(Risk::Terminal);
    }
    if target.is(State::Password) {
        risks.push(Risk::Password);
    }
    if may_press_others(scene, target, action) && !only_leaves_a_cell(scene, target, action) {
        if !scene.has_tree() || target.is_drawn() {
            risks.push(Risk::Unseen);
        }
        risks.extend(within_reach_of_keys(scene, target).flat_map(|control| of_pressing(scene, control)));
    }
    in_order(&risks)
}

/// Whether these keys can trigger a control other than the target: Enter presses a default button,
/// a letter can be a mnemonic, and a tab sends what follows it elsewhere.
pub fn may_press_others(scene: &Scene, target: &Element, action: &Action) -> bool {
    let editable = target.is(State::Editable);
    match action {
        Action::TypeText(text) => !editable || (text.contains(['\n', '\t']) && !is_an_editor(scene, target)),
        Action::SetValue(text) => text.contains(['\n', '\t']) && !is_an_editor(scene, target),
        Action::Key(Chord { modifiers: held, key }) => match key {
            Key::Named(NamedKey::Enter) => held.ctrl || held.alt || held.meta || !is_an_editor(scene, target),
            Key::Named(NamedKey::Space) => !scene.has_tree(),
            Key::Character(_) => held.alt || !(held.ctrl || held.meta || editable),
            _ => false,
        },
        _ => false,
    }
}

/// Chats send on Enter even from a field of many lines, and on a page they may show no button for it.
fn is_an_editor(scene: &Scene, field: &Element) -> bool {
    let sends =
        |control: &Element| control.role == Role::Button && of_words(&control.label).contains(&Risk::Sends);
    field.is(State::Editable)
        && field.is(State::MultiLine)
        && scene.page_of(field).is_none()
        && !scene.elements().iter().any(sends)
}

/// In a spreadsheet, Enter and Tab go on to the next cell.
fn only_leaves_a_cell(scene: &Scene, target: &Element, action: &Action) -> bool {
    let is_plain = match action {
        Action::Key(chord) => {
            chord.key == Key::Named(NamedKey::Enter) && chord.modifiers == Default::default()
        }
        _ => true,
    };
    is_plain
        && target.role == Role::Cell
        && target.is(State::Editable)
        && scene.page_of(target).is_none()
        && dialog::around(scene, target).is_none()
}

/// The control that a press on `target` works, which may be a button around it.
pub fn pressed_control<'a>(scene: &'a Scene, target: &'a Element) -> &'a Element {
    scene.lineage(target).find(|outer| outer.role.is_pressable()).unwrap_or(target)
}

fn of_pressing(scene: &Scene, target: &Element) -> Vec<Risk> {
    if target.is(State::Editable) {
        return Vec::new();
    }
    let control = pressed_control(scene, target);
    let is_caption = |inner: &&Element| matches!(inner.role, Role::Text | Role::Image);
    let captions = scene.subtree(control).iter().filter(is_caption);
    let own = captions.chain([target, control]).flat_map(|part| of_words(&part.label));
    own.chain(dialog::inherited_by(scene, control)).collect()
}

/// The controls that keys in `target` might press. A disabled one counts, since typing is what enables Send.
fn within_reach_of_keys<'a>(scene: &'a Scene, target: &'a Element) -> impl Iterator<Item = &'a Element> {
    let bounds_keys = |outer: &&Element| matches!(outer.role, Role::Dialog | Role::Document);
    let scope = scene.lineage(target).skip(1).find(bounds_keys).unwrap_or(scene.root());
    scene.subtree(scope).iter().filter(|element| element.role.is_pressable())
}

fn of_chord(scene: &Scene, target: &Element, chord: Chord) -> Vec<Risk> {
    use NamedKey::*;
    let held = chord.modifiers;
    // With Command, these switch, hide, quit, lock or take a picture.
    let leaves_the_app = held.ctrl
        || held.alt
        || matches!(
            chord.key,
            Key::Named(Tab | Space | Escape) | Key::Function(_) | Key::Character('q' | 'h' | 'm' | '`')
        )
        || (held.shift && matches!(chord.key, Key::Character('3'..='6')));
    let is_system = (held.meta && (leaves_the_app || !scene.window.has_command_key))
        || (held.ctrl
            && scene.window.has_command_key
            && matches!(chord.key, Key::Function(_) | Key::Named(Space | Left | Right | Up | Down)))
        || (held.ctrl && (held.alt || chord.key == Key::Named(Escape)))
        || (held.alt && matches!(chord.key, Key::Function(_) | Key::Named(Tab | Space | Escape)));
    match chord.key {
        _ if is_system => vec![Risk::SystemChord],
        Key::Named(Delete | Backspace) if !target.is(State::Editable) => vec![Risk::Deletes],
        Key::Named(Enter | Space) => of_pressing(scene, target),
        _ => Vec::new(),
    }
}
