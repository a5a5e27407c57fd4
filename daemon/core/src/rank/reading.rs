//! One way to read an instruction, and what holds for an element however it was found.

use std::rc::Rc;

use super::{
    Query,
    context::Explained,
    frames::Split,
    intent::{RoleFit, role_fit},
    labels::{Fit, Likeness},
    lexicon::Region,
    phrase::{Phrase, Rest},
    places::region_holds,
};
use crate::{
    action::ActionType,
    privacy::Masking,
    scene::{Element, Role, Scene, Source, State},
};

/// The weights of the parts of a score besides its text and its role.
const SOURCE: f64 = 0.06;
const CONFIDENCE: f64 = 0.05;
const FOCUSED_WINDOW: f64 = 0.02;

const HINT_REACH_PX: f64 = 100.0;
const FAR_FROM_THE_HINT: f64 = 0.1;

#[derive(Clone)]
pub struct Scored {
    pub position: usize,
    pub score: f64,
    pub is_loose: bool,
    pub fit: Fit,
    pub rest: Rc<Rest>,
    pub context: Explained,
    pub role: RoleFit,
    /// Why its words fit, where `fit` does not say.
    pub basis: Option<&'static str>,
}

impl Scored {
    pub fn is_complete(&self) -> bool {
        self.rest.telling & !self.context.tokens == 0
    }
}

pub type Found<'a> = (Scored, &'a Reading<'a>);

pub struct Reading<'a> {
    pub scene: &'a Scene,
    pub query: &'a Query,
    pub phrase: Phrase,
    pub split: Option<Split>,
    /// It takes the words as they come, although a frame fits them.
    pub ignores_a_frame: bool,
}

impl<'a> Reading<'a> {
    /// The words as they come, then what each frame that fits makes of them.
    pub fn all(scene: &'a Scene, query: &'a Query, masking: Masking) -> Vec<Self> {
        let splits = query.splits();
        let has_frames = splits.iter().any(|split| !split.is_loose);
        let framed = splits.into_iter().map(|split| (split.target.clone(), Some(split)));
        let read = |(words, split): (String, Option<Split>)| Self {
            scene,
            query,
            phrase: Phrase::new(&words, masking),
            ignores_a_frame: has_frames && split.is_none(),
            split,
        };
        std::iter::once((query.without_secrets(masking), None)).chain(framed).map(read).collect()
    }

    pub fn is_loose(&self) -> bool {
        self.split.as_ref().is_some_and(|split| split.is_loose)
    }

    pub fn action(&self) -> Option<ActionType> {
        self.split.as_ref().map(|split| split.action).or(self.query.action)
    }

    /// Whether the caller's filters let it through, and it can take the frame's text.
    pub fn admits(&self, element: &Element) -> bool {
        let takes_the_text = self.split.as_ref().is_none_or(|split| match split.action {
            ActionType::Select => element.role.holds_options(),
            action => action.suits(element),
        });
        takes_the_text
            && element.confidence >= self.query.min_confidence
            && self.query.role.is_none_or(|role| role == element.role)
    }

    /// A label that a control repeats, or that repeats a control's, is that control's.
    pub fn can_be_named(&self, position: usize) -> bool {
        let (elements, element) = (self.scene.elements(), &self.scene.elements()[position]);
        if let Some(role) = self.query.role {
            return element.role == role;
        }
        let wraps_a_control = || {
            let inside = elements[position + 1..self.scene.subtree_end(position)].iter().take(4);
            inside.into_iter().any(|inner| {
                inner.role.is_pressable()
                    && element.label.starts_with(&inner.label)
                    && !inner.label.is_empty()
            })
        };
        let repeats_its_control = || {
            let outer = self
                .scene
                .ancestors(position)
                .take(4)
                .map(|outer| &elements[outer])
                .find(|outer| outer.role.is_actionable());
            outer.is_some_and(|outer| {
                outer.label.contains(&element.label) || outer.value.as_ref() == Some(&element.label)
            })
        };
        match element.role {
            Role::Cell | Role::ListItem | Role::Header => !wraps_a_control(),
            Role::Menu => elements[self.scene.parent_position(position)].role == Role::MenuBar,
            Role::Text | Role::Heading | Role::Image => !repeats_its_control(),
            Role::ComboBox if self.action() != Some(ActionType::Select) => !elements
                [position + 1..self.scene.subtree_end(position)]
                .iter()
                .any(|inner| inner.is(State::Editable) && super::is_same_label(&inner.label, &element.label)),
            Role::Button | Role::ToggleButton => {
                let parent = &elements[self.scene.parent_position(position)];
                !(matches!(parent.role, Role::Button | Role::ComboBox) && repeats_its_control())
            }
            role => {
                role.is_actionable()
                    || role.holds_options()
                        && matches!(self.action(), Some(ActionType::Select | ActionType::Scroll))
            }
        }
    }

    pub fn role_fit(&self, position: usize, rest: &Rest) -> RoleFit {
        let elements = self.scene.elements();
        let fit = |score, reason| RoleFit { score, reason, is_wrong: false };
        match self.query.role {
            Some(_) => fit(1.0, "has the role asked for"),
            None if elements[position].parent.is_none() => fit(0.8, "is the window"),
            None => {
                let outer = self.scene.ancestors(position).map(|outer| elements[outer].role);
                role_fit(&elements[position], rest, self.action(), outer)
            }
        }
    }

    /// What its source, its confidence and its window's focus add to a score.
    pub fn standing(&self, element: &Element) -> f64 {
        let trust = match element.source {
            Source::Accessibility | Source::WindowServer | Source::Exported | Source::Installed => 1.0,
            Source::Template => 0.75,
            Source::Ocr => 0.5,
        };
        SOURCE * trust
            + CONFIDENCE * element.confidence
            + FOCUSED_WINDOW * f64::from(u8::from(self.scene.window.focused))
    }

    /// The score of an element for which `words` is all that there is to say of its text and its role.
    pub fn with_standing(&self, words: f64, element: &Element) -> f64 {
        let is_far = self.is_near_the_hint(element) == Some(false);
        words + self.standing(element) - if is_far { FAR_FROM_THE_HINT } else { 0.0 }
    }

    fn is_near_the_hint(&self, element: &Element) -> Option<bool> {
        self.query.hint.map(|hint| hint.distance(element.bounds) <= HINT_REACH_PX)
    }

    /// What is true of an element besides its words and its kind, and what each costs when it is not.
    pub fn circumstances(
        &self,
        element: &Element,
        region: Option<Region>,
    ) -> [(Option<bool>, f64, &'static str); 4] {
        let is_in_the_region = region.map(|region| region_holds(self.scene, region, element));
        let has_a_menu = self.scene.window.menu_open() && region.is_none();
        [
            (is_in_the_region, 0.07, "is in that part of the window"),
            (has_a_menu.then(|| element.is(State::InPopup)), 0.06, "is in the open menu"),
            (self.is_near_the_hint(element), FAR_FROM_THE_HINT, "is near the hint"),
            // Of several fields, a role alone means the one that the person would be typing in.
            (
                (self.phrase.tokens.is_empty() && element.role == Role::TextField)
                    .then(|| element.is(State::Focused) && element.is(State::Editable)),
                0.06,
                "has the focus",
            ),
        ]
    }

    pub fn reason(&self, scored: &Scored) -> String {
        let (element, Scored { fit, rest, context, .. }) = (&self.scene.elements()[scored.position], scored);
        let text = match fit.likeness {
            _ if rest.telling & !context.tokens != 0 => "label is part of the instruction",
            _ if fit.coverage < 0.87 => "label contains the instruction",
            Likeness::Same => "label matches",
            Likeness::Synonym => "label means the same",
            Likeness::Typo | Likeness::Remote | Likeness::Faint => "label is spelled alike",
        };
        let reasons = [
            (fit.tokens != 0 || scored.basis.is_some(), scored.basis.unwrap_or(text)),
            (context.tokens & rest.telling != 0, "context matches"),
            (rest.ordinal.is_some(), "has that place in the order"),
            (true, scored.role.reason),
            (element.look.is_some(), "was found in pixels"),
        ];
        let met =
            self.circumstances(element, rest.region).map(|(holds, _, reason)| (holds == Some(true), reason));
        reasons
            .into_iter()
            .chain(met)
            .filter(|(applies, _)| *applies)
            .map(|(_, reason)| reason)
            .collect::<Vec<_>>()
            .join(", ")
    }
}
