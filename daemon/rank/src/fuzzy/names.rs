//! The controls that an instruction may name at all, and by which text.

use foldhash::HashMap;

use super::{
    overlap::{Overlap, Overlaps},
    shape::Shape,
};
use crate::{
    ActionType,
    context::is_level,
    interpretation::Interpretation,
    phrase::UnmatchedTokens,
    scene::{Element, Role, Scene, State},
};

/// Where more texts than this match, they are content and not captions.
const MAX_CAPTIONS: usize = 32;

/// Of more fields than this, "the field" means none.
const MAX_OF_A_KIND: usize = 3;

const CAPTION_REACH_PX: i32 = 400;
const CAPTION_ABOVE_PX: i32 = 24;

/// The text by which an instruction may name a control.
#[derive(Clone, Copy, PartialEq)]
pub enum By {
    Label,
    Value,
    Caption,
    Kind { is_the_only_one: bool },
}

/// A control, and the overlap of one of its texts with the phrase.
pub struct Name {
    pub position: usize,
    pub overlap: Overlap,
    pub by: By,
    /// It is the text that names another control.
    pub is_a_caption: bool,
    /// Another control has the same label.
    pub has_twins: bool,
}

/// The control that a text stands before or above.
fn captioned(scene: &Scene, text: &Element) -> Option<usize> {
    let its = text.bounds;
    let distance = |control: &Element| {
        let own = control.bounds;
        let takes_a_caption = control.role.is_field()
            || (control.role.is_pressable()
                && control.role != Role::MenuItem
                && (control.label.is_empty() || !control.is_checkable()));
        if !takes_a_caption
            || own.is_empty()
            || its.is_empty()
            || control.is(State::InPopup) != text.is(State::InPopup)
        {
            return None;
        }
        let gap = own.distance(its) as i32;
        if !is_level(own, its) {
            let is_under =
                own.y > its.y && gap <= CAPTION_ABOVE_PX && own.x < its.right() && its.x < own.right();
            (control.role.is_field() && is_under).then_some(CAPTION_REACH_PX + gap)
        } else if own.x >= its.center().x {
            (gap < CAPTION_REACH_PX).then_some(gap)
        } else {
            // Only a box to tick comes before its words.
            (control.is_checkable() && gap < 30).then_some(gap + 20)
        }
    };
    let elements = scene.elements();
    let near = (0..elements.len()).filter_map(|position| Some((distance(&elements[position])?, position)));
    let nearest = near.min_by_key(|(gap, position)| (*gap, crate::reading_order(&elements[*position])));
    nearest.map(|(_, position)| position)
}

/// The fields that a frame or a role word asks for, which may have no name on the screen.
fn of_the_kind(interpretation: &Interpretation, unmatched: &UnmatchedTokens) -> Vec<usize> {
    let elements = interpretation.scene.elements();
    let is_of_the_kind = |element: &Element| match &interpretation.frame {
        Some(frame) if frame.action == ActionType::SetValue => {
            let shape = Shape::of(&frame.text).filter(|shape| *shape != Shape::Words);
            shape.is_some() && shape == Shape::of_value(element)
        }
        Some(frame) => {
            frame.action == ActionType::TypeText
                && element.takes(frame.action)
                && !matches!(element.role, Role::ComboBox | Role::Cell)
        }
        None => element.role.is_field() && unmatched.roles.contains(&element.role),
    };
    let fields =
        (1..elements.len()).filter(|at| is_of_the_kind(&elements[*at]) && !elements[*at].bounds.is_empty());
    fields.take(MAX_OF_A_KIND + 1).collect()
}

fn is_unlabelled(field: &Element) -> bool {
    field.label.is_empty() || field.value.as_ref() == Some(&field.label)
}

/// Every control and text that overlaps with the phrase.
pub fn names(interpretation: &Interpretation, overlaps: &Overlaps, unnamed: &UnmatchedTokens) -> Vec<Name> {
    let scene = interpretation.scene;
    let elements = interpretation.scene.elements();
    let is_a_text = |at: &usize| elements[*at].role == Role::Text && overlaps.at(*at)[0].is_some();
    let mut texts: Vec<usize> = (0..elements.len()).filter(is_a_text).collect();
    if texts.len() > MAX_CAPTIONS {
        texts.clear();
    }
    let captions: Vec<(usize, usize)> =
        texts.into_iter().filter_map(|text| Some((text, captioned(scene, &elements[text])?))).collect();
    let mut names = Vec::new();
    let mut add = |position: usize, overlap: Option<&Overlap>, by: By| {
        let Some(mut overlap) = overlap.copied() else { return };
        // Its label still explains the words that it has.
        for (strength, its) in
            overlap.strengths.iter_mut().zip(overlaps.at(position)[0].iter().flat_map(|it| it.strengths))
        {
            *strength = strength.max(its);
        }
        names.push(Name {
            position,
            overlap,
            by,
            is_a_caption: captions.iter().any(|(text, _)| *text == position),
            has_twins: false,
        });
    };
    for (position, element) in elements.iter().enumerate().skip(1) {
        let [label, value] = overlaps.at(position);
        let is_a_named_pane =
            matches!(element.role, Role::Group | Role::Canvas | Role::Document | Role::Dialog)
                && label.is_some_and(|it| it.lacking == 0);
        if label.or(value).is_some() && (is_a_named_pane || interpretation.can_be_named(position)) {
            add(position, label, By::Label);
            match element.role {
                Role::Cell => add(position, value, By::Label),
                Role::ComboBox | Role::TextField => add(position, value, By::Value),
                _ => {}
            }
        }
    }
    for (text, control) in &captions {
        if overlaps.fits(*text)[0].tokens & !overlaps.fits(*control)[0].tokens != 0 {
            add(*control, overlaps.at(*text)[0], By::Caption);
        }
    }
    let fields = of_the_kind(interpretation, unnamed);
    for field in fields.iter().filter(|at| fields.len() <= MAX_OF_A_KIND && is_unlabelled(&elements[**at])) {
        add(*field, Some(&Overlap::default()), By::Kind { is_the_only_one: fields.len() == 1 });
    }
    let twin = |name: &Name| (&elements[name.position].label, elements[name.position].role);
    let mut counts = HashMap::<_, usize>::default();
    names.iter().filter(|it| it.by == By::Label).for_each(|it| *counts.entry(twin(it)).or_default() += 1);
    names.iter_mut().for_each(|it| it.has_twins = it.by == By::Label && counts[&twin(it)] > 1);
    names
}
