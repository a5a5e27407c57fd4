//! Gives a control that has no name the text beside it, and keeps password fields unread.

use super::{Element, Role, Scene, State};
use crate::{geometry::Rect, privacy};

/// How far a label may be from its control, along a line and from the line above.
const REACH_ACROSS: i32 = 240;
const REACH_DOWN: i32 = 24;

/// How far from a control, in document order, its label is looked for while they are out of view.
const NEIGHBOURS: usize = 24;

/// Anything longer is a sentence that happens to be near.
const MAX_LABEL_CHARS: usize = 48;

impl Scene {
    pub fn with_names(mut self) -> Self {
        let is_tick = |element: &Element| matches!(element.role, Role::CheckBox | Role::RadioButton);
        for position in 1..self.elements.len() {
            let control = &self.elements[position];
            if control.label.is_empty()
                && !self.is_part_of_a_field(control)
                && (control.role.is_field() || is_tick(control))
                && !control.bounds.is_empty()
            {
                let text = if is_tick(control) { self.text_after(control) } else { None };
                let text = text.or_else(|| self.text_before(control)).or_else(|| self.text_above(control));
                if let Some((label, handle)) = text.map(|text| (text.label.clone(), text.handle.clone())) {
                    let control = &mut self.elements[position];
                    control.label = label.trim_end_matches([':', '：', '*', ' ']).to_owned();
                    control.named_by = Some(handle);
                }
            }
            self.name_tick_after_its_row(position);
            self.name_list_after_its_heading(position);
            self.hide_if_password(position);
        }
        self
    }

    /// A check box that is a cell of a table goes by the first text on its line.
    fn name_tick_after_its_row(&mut self, position: usize) {
        let tick = &self.elements[position];
        if tick.role != Role::CheckBox || !tick.label.is_empty() {
            return;
        }
        let Some(table) = self.lineage(tick).take(3).find(|it| matches!(it.role, Role::Table | Role::Tree))
        else {
            return;
        };
        let table = self.span(table);
        let near = table.start.max(position.saturating_sub(NEIGHBOURS))..table.end.min(position + NEIGHBOURS);
        let is_level = |it: &&Element| (it.bounds.y..it.bounds.bottom()).contains(&tick.bounds.center().y);
        let mut cells = self.elements[near].iter().filter(|it| it.role == Role::Cell && !it.label.is_empty());
        if let Some((label, handle)) =
            cells.find(is_level).map(|cell| (cell.label.clone(), cell.handle.clone()))
        {
            self.elements[position].label = label;
            self.elements[position].named_by = Some(handle);
        }
    }

    /// Any text may stand above a list, so only one that ends in a colon is taken for its name.
    fn name_list_after_its_heading(&mut self, position: usize) {
        let list = &self.elements[position];
        if !(matches!(list.role, Role::List | Role::Tree | Role::Table) && list.label.is_empty()) {
            return;
        }
        let heading = self
            .text_above(list)
            .and_then(|text| Some((text.label.strip_suffix(':')?.to_owned(), text.handle.clone())));
        if let Some((label, handle)) = heading {
            self.elements[position].label = label;
            self.elements[position].named_by = Some(handle);
        }
    }

    fn is_part_of_a_field(&self, control: &Element) -> bool {
        self.lineage(control).nth(1).is_some_and(|outer| outer.role == Role::SpinButton)
    }

    /// A field that is set to show its password loses that role, but not its label.
    fn hide_if_password(&mut self, position: usize) {
        let (field, before) = (&self.elements[position], &self.elements[position - 1]);
        let name =
            if field.label.is_empty() && before.role == Role::Text { &before.label } else { &field.label };
        let holds_one =
            field.value.is_some() && field.role != Role::Document && privacy::names_a_password(name);
        if holds_one || field.is(State::Password) {
            let field = &mut self.elements[position];
            field.states.set(State::Password, true);
            field.value = None;
            field.selection = None;
        }
    }

    /// The nearest thing in `area`, if that is a label. Another control in between takes the label for itself.
    fn nearest_text(&self, control: &Element, area: Rect) -> Option<&Element> {
        let is_apart = |other: &&Element| {
            other.fingerprint.is_some() == control.fingerprint.is_some()
                && (other.role.is_pressable()
                    || other.role.is_field()
                    || other.role == Role::Tab
                    || is_text(other))
                && !self.is_within(control, other)
                && !self.is_within(other, control)
                && other.is(State::InPopup) == control.is(State::InPopup)
        };
        let distance = |other: &&Element| place(other).distance(place(control)) as i64;
        let mut around = self.overlapping(area);
        if control.is(State::Offscreen) {
            // The R-tree has only what is in view.
            let (own, is_there) =
                (self.span(control).start, |other: &&Element| !other.bounds.intersection(area).is_empty());
            around = self.elements[own.saturating_sub(NEIGHBOURS)..self.elements.len().min(own + NEIGHBOURS)]
                .iter()
                .filter(is_there)
                .collect();
        }
        let nearest = around.into_iter().filter(is_apart).min_by_key(distance)?;
        let is_anothers = |outer: &Element| {
            // GTK 3 keeps a tab's whole page inside the tab.
            let is_its_caption = outer.role == Role::Tab && outer.bounds.contains(nearest.bounds.center());
            outer.role.is_pressable() || outer.role == Role::StatusBar || is_its_caption
        };
        let is_label = is_text(nearest)
            && nearest.label.chars().count() <= MAX_LABEL_CHARS
            && !self.lineage(nearest).any(is_anothers);
        is_label.then_some(nearest)
    }

    /// The middle of the control's first line.
    fn band(control: &Element) -> Rect {
        Rect { y: place(control).y + place(control).height.min(30) / 2 - 2, height: 4, ..place(control) }
    }

    fn text_before(&self, control: &Element) -> Option<&Element> {
        self.nearest_text(
            control,
            Rect { x: place(control).x - REACH_ACROSS, width: REACH_ACROSS, ..Self::band(control) },
        )
    }

    fn text_after(&self, control: &Element) -> Option<&Element> {
        self.nearest_text(
            control,
            Rect { x: place(control).right(), width: REACH_DOWN, ..Self::band(control) },
        )
    }

    fn text_above(&self, control: &Element) -> Option<&Element> {
        let above = self.nearest_text(
            control,
            Rect { y: place(control).y - REACH_DOWN, height: REACH_DOWN, ..place(control) },
        );
        above.filter(|text| place(text).x.abs_diff(place(control).x) <= 16)
    }
}

fn place(element: &Element) -> Rect {
    if element.visible.is_empty() { element.bounds } else { element.visible }
}

fn is_text(element: &Element) -> bool {
    element.role == Role::Text && element.label.chars().any(char::is_alphanumeric)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{labelled, scene};

    #[test]
    fn a_control_takes_the_label_that_a_person_would_read_as_its_own() {
        let scene = scene(
            "window 0 0 400 300
               text City: 0 0 50 20
               text_field 90 0 100 20
               text_field 200 0 100 20
               text 주소 0 60 50 20
               text_field +multi_line 0 84 300 60
               check_box 0 190 16 16
               text Agree 20 188 50 20
               button 0 240 50 20
                 text Go 0 240 50 20
               text_field 60 240 100 20",
        );
        let controls =
            scene.elements().iter().filter(|it| matches!(it.role, Role::TextField | Role::CheckBox));
        assert_eq!(
            controls.map(|control| control.label.as_str()).collect::<Vec<_>>(),
            ["City", "", "주소", "Agree", ""]
        );
    }

    #[test]
    fn a_nameless_button_takes_its_text_and_a_shown_password_is_dropped() {
        let scene = scene(
            "window 0 0 400 300
               button 0 0 50 40
                 group 0 0 50 40
                   text Undo 0 0 50 40
               text_field 비밀번호 =hunter2 0 50 50 40
               text Password: 0 90 50 40
               text_field =hunter2 +editable 50 90 50 40",
        );
        assert_eq!(labelled(&scene, "Undo").role, Role::Button);
        let fields = scene.elements().iter().filter(|element| element.role == Role::TextField);
        assert_eq!(fields.filter(|field| field.is(State::Password) && field.value.is_none()).count(), 2);
    }
}
