//! The actions that are known to be harmless, unless they have a risk: reading, filling, choosing and mild commands.

use super::{
    dialog, is_an_editor, only_leaves_a_cell, pressed_control,
    words::{is_a_mild_path, is_an_ending, is_mild},
};
use crate::{
    action::Action,
    chord::{Chord, Key, NamedKey},
    scene::{Element, Role, Scene, State},
};

/// With Ctrl or Command, these select, copy, undo, find, format, zoom, open and save.
const MILD_SHORTCUTS: &str = "acxvzyfghlbiuonts+-=0";
const MILD_WITH_SHIFT: &str = "zgvs+";

pub(super) fn is_harmless(scene: &Scene, target: &Element, action: &Action) -> bool {
    match action {
        Action::Hover
        | Action::Scroll(..)
        | Action::Focus
        | Action::ActivateWindow
        | Action::MaximizeWindow
        | Action::SelectText(_)
        | Action::Expand
        | Action::Collapse
        | Action::RightClick
        | Action::Select(Some(_))
        | Action::Launch => true,
        Action::Click | Action::Check | Action::Uncheck | Action::Select(None) => {
            is_a_mild_press(scene, target)
        }
        // On an item it opens whatever that is, and that may be a program.
        Action::DoubleClick | Action::TripleClick => target.is(State::Editable),
        Action::Menu(path) => is_a_mild_path(path),
        Action::TypeText(_) if !target.is(State::Editable) => false,
        // An edit in place counts at once, and may rename a file.
        Action::SetValue(_) if target.accepts.is_chosen() || target.accepts.is_edited_in_place() => false,
        Action::TypeText(text) | Action::SetValue(text) => {
            !text.contains(['\n', '\t'])
                || holds_a_document(scene, target)
                || only_leaves_a_cell(scene, target, action)
        }
        Action::Key(chord) => is_a_mild_key(scene, target, *chord),
        _ => false,
    }
}

/// A chat's box is small, and an editor's text fills its window or lies in a document.
fn holds_a_document(scene: &Scene, field: &Element) -> bool {
    let is_large = 3 * field.visible.height >= scene.window.bounds.height;
    is_an_editor(scene, field) && (is_large || scene.lineage(field).any(|outer| outer.role == Role::Document))
}

/// Whether a click only chooses, opens a list or a menu, or runs a mild command.
pub fn is_a_mild_press(scene: &Scene, target: &Element) -> bool {
    let control = pressed_control(scene, target);
    let is_on_a_page = scene.page_of(target).is_some();
    match control.role {
        _ if target.is(State::Editable) => true,
        Role::CheckBox | Role::RadioButton | Role::DockItem => true,
        Role::MenuItem if control.is(State::Expandable) || control.is_checkable() => true,
        // An app's own button may be split, with a command beside its arrow.
        Role::Button if control.is(State::Expandable) && is_on_a_page => true,
        Role::ToggleButton if control.is(State::Expandable) => true,
        // In a record, Cancel and Close are done to that record.
        _ if is_an_ending(&control.label) && scene.lineage(control).any(is_a_record) => false,
        _ if dialog::agrees_to_a_question(scene, control) => false,
        _ if dialog::is_a_safe_no(scene, control) => true,
        role if role.is_pressable() => {
            is_mild(&control.label) || is_an_option(scene, control) || is_on_a_keypad(scene, control)
        }
        _ => is_mild(&target.label) || scene.lineage(target).any(|outer| only_chooses(outer, is_on_a_page)),
    }
}

fn is_a_record(element: &Element) -> bool {
    matches!(element.role, Role::Row | Role::Cell | Role::ListItem)
}

fn is_an_option(scene: &Scene, item: &Element) -> bool {
    item.role == Role::MenuItem && scene.lineage(item).any(|outer| outer.role == Role::ComboBox)
}

fn only_chooses(element: &Element, is_on_a_page: bool) -> bool {
    match element.role {
        Role::Tab | Role::ScrollBar | Role::Header => true,
        // A page's plain list or table has these roles too, and a script may do anything with a click there.
        Role::ListItem | Role::TreeItem | Role::Row | Role::Cell => {
            !is_on_a_page || element.is(State::Focusable) || element.is(State::InPopup)
        }
        role => role.is_field(),
    }
}

/// Among the ten digits, × multiplies. Elsewhere it may remove something.
fn is_on_a_keypad(scene: &Scene, key: &Element) -> bool {
    let has_key = |digit: char| {
        scene.elements().iter().any(|other| other.role == key.role && other.label.chars().eq([digit]))
    };
    let is_a_sign = key.label.chars().count() == 1 && !key.label.chars().any(char::is_alphanumeric);
    is_a_sign && ('0'..='9').all(has_key)
}

fn is_a_mild_key(scene: &Scene, target: &Element, chord: Chord) -> bool {
    use NamedKey::*;
    let held = chord.modifiers;
    let is_a_shortcut = held.ctrl || held.meta;
    let editable = target.is(State::Editable);
    match chord.key {
        Key::Named(Left | Right | Up | Down | Home | End | PageUp | PageDown | Tab | Escape | Menu) => true,
        _ if held.alt => false,
        Key::Character(letter) if is_a_shortcut => {
            (if held.shift { MILD_WITH_SHIFT } else { MILD_SHORTCUTS }).contains(letter.to_ascii_lowercase())
        }
        Key::Character(_) | Key::Named(Backspace | Delete | Insert) => editable,
        Key::Function(number) => !is_a_shortcut && matches!(number, 1..=3 | 6 | 10 | 11),
        Key::Named(Enter | Space) if is_a_shortcut => false,
        Key::Named(Space) => is_a_mild_press(scene, target),
        Key::Named(Enter) if editable => {
            let breaks_the_line = held.shift && target.is(State::MultiLine);
            breaks_the_line
                || holds_a_document(scene, target)
                || only_leaves_a_cell(scene, target, &Action::Key(chord))
        }
        // On anything else, it presses the default button or opens the item.
        Key::Named(Enter) => {
            matches!(target.role, Role::Button | Role::MenuItem | Role::Link)
                && is_a_mild_press(scene, target)
        }
    }
}
