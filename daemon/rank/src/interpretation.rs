//! One way to read an instruction, and what holds for an element however it was found.

use std::{cell::OnceCell, rc::Rc};

use super::{
    Query,
    certainty::Doubt,
    context::ContextMatch,
    frames::FrameMatch,
    intent::{RoleFit, role_fit},
    labels::{LabelMatch, MatchKind},
    lexicon::Region,
    params::{coverage, penalty, role_score, trust, weight},
    phrase::{Phrase, Tokens, UnmatchedTokens},
    places::region_holds,
    records::Names,
};
use crate::{
    ActionType,
    privacy::Masking,
    scene::{Element, Role, Scene, Source, State},
};

const HINT_REACH_PX: f64 = 100.0;

/// How well one element matches one interpretation.
#[derive(Clone)]
pub struct Scored {
    /// The element's index in the scene.
    pub position: usize,
    pub score: f64,
    /// Why a person has to confirm it. Every doubt comes from `certainty.rs`.
    pub doubt: Option<Doubt>,
    pub fit: LabelMatch,
    pub unmatched: Rc<UnmatchedTokens>,
    pub context: ContextMatch,
    pub role: RoleFit,
    /// Why its words fit, where `fit` does not say.
    pub basis: Option<&'static str>,
}

impl Scored {
    pub fn is_sure(&self) -> bool {
        self.doubt.is_none()
    }

    /// Whether the element's own label or value has any of the words.
    pub fn is_named(&self) -> bool {
        self.fit.tokens != 0
    }

    /// The tokens that neither its label, its surroundings nor the grammar account for.
    pub fn unexplained(&self) -> Tokens {
        self.unmatched.to_explain & !self.context.tokens
    }

    /// Whether every content word is accounted for.
    pub fn is_complete(&self) -> bool {
        self.unmatched.content_words & !self.context.tokens == 0
    }
}

/// Something besides its words and its role that speaks for an element.
struct Preference {
    /// `None` where the query has no such preference.
    is_met: Option<bool>,
    penalty: f64,
    reason: &'static str,
}

/// A scored element, with the interpretation that it matches.
pub type Match<'a> = (Scored, &'a Interpretation<'a>);

/// One way to read an instruction: as it stands, or as the target of a frame.
pub struct Interpretation<'a> {
    pub scene: &'a Scene,
    pub query: &'a Query,
    pub phrase: Phrase,
    pub frame: Option<FrameMatch>,
    /// It takes the words as they come, although a frame fits them.
    pub ignores_a_frame: bool,
    pub(super) names: OnceCell<Names>,
}

impl<'a> Interpretation<'a> {
    /// The instruction as it stands, then the target of each frame that fits. One that is too long to be
    /// read whole is left out.
    pub fn all(scene: &'a Scene, query: &'a Query, masking: Masking) -> Vec<Self> {
        let frames = query.frame_matches();
        let mut all = Vec::new();
        if let Some(phrase) = Phrase::new(&query.without_secrets(masking), masking) {
            let ignores_a_frame = frames.iter().any(|frame| !frame.is_tentative);
            all.push(Self { scene, query, phrase, frame: None, ignores_a_frame, names: OnceCell::new() });
        }
        for frame in frames {
            let sentence = frame.without_text(query.instruction.as_deref().unwrap_or_default());
            let Some(sentence) = Phrase::new(&sentence, masking) else { continue };
            let Some(mut phrase) = Phrase::new(&frame.target, masking) else { continue };
            // A frame skips "should I" as it does "please".
            phrase.is_in_a_question = sentence.is_a_question();
            let frame = Some(frame);
            all.push(Self { scene, query, phrase, frame, ignores_a_frame: false, names: OnceCell::new() });
        }
        all
    }

    pub fn element(&self, scored: &Scored) -> &'a Element {
        &self.scene.elements()[scored.position]
    }

    /// Whether its frame's words may as well be a label.
    pub fn is_tentative(&self) -> bool {
        self.frame.as_ref().is_some_and(|frame| frame.is_tentative)
    }

    pub fn action(&self) -> Option<ActionType> {
        self.frame.as_ref().map(|frame| frame.action).or(self.query.action)
    }

    /// Whether the caller's filters let it through, and it can take the frame's text.
    pub fn admits(&self, element: &Element) -> bool {
        let takes_the_text = self.frame.as_ref().is_none_or(|frame| match frame.action {
            ActionType::Select => element.role.holds_options(),
            action => element.takes(action),
        });
        takes_the_text
            && element.confidence >= self.query.min_confidence
            && self.query.role.is_none_or(|role| role == element.role)
    }

    /// Whether the element's label is its own. A label that it shares with a control in or around it
    /// is that control's.
    pub fn can_be_named(&self, position: usize) -> bool {
        let elements = self.scene.elements();
        let element = &self.scene.elements()[position];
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
            Role::Canvas => true,
            // The body of a mail that is being written.
            Role::Document if element.is(State::Editable) => true,
            // A shape on a slide.
            Role::Group => {
                element.is(State::Focusable)
                    && self
                        .scene
                        .lineage(element)
                        .any(|outer| outer.role == Role::Document && !outer.is_a_page())
            }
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
                        && matches!(
                            self.action(),
                            Some(ActionType::Select | ActionType::Scroll | ActionType::Drag)
                        )
            }
        }
    }

    pub fn role_fit(&self, position: usize, unmatched: &UnmatchedTokens) -> RoleFit {
        let elements = self.scene.elements();
        let fit = |score, reason| RoleFit { score, reason, is_wrong: false };
        match self.query.role {
            Some(_) => fit(role_score::ASKED_FOR, "has the role asked for"),
            None if elements[position].parent.is_none() => fit(role_score::WINDOW, "is the window"),
            None => {
                let outer = self.scene.ancestors(position).map(|outer| elements[outer].role);
                role_fit(&elements[position], unmatched, self.action(), outer)
            }
        }
    }

    /// The part of a score that comes from the element's source, its confidence and its window's focus.
    pub fn base_score(&self, element: &Element) -> f64 {
        let trust = match element.source {
            Source::Accessibility | Source::WindowServer | Source::Exported | Source::Installed => 1.0,
            Source::Template => trust::TEMPLATE,
            Source::Ocr => trust::OCR,
        };
        let focus = if self.scene.window.focused { weight::FOCUSED_WINDOW } else { 0.0 };
        weight::SOURCE * trust + weight::CONFIDENCE * element.confidence + focus
    }

    /// The score of an element for which `words` is all that there is to say of its text and its role.
    pub fn with_base_score(&self, words: f64, element: &Element) -> f64 {
        let is_far = self.is_near_the_hint(element) == Some(false);
        words + self.base_score(element) - if is_far { penalty::FAR_FROM_HINT } else { 0.0 }
    }

    fn is_near_the_hint(&self, element: &Element) -> Option<bool> {
        self.query.hint.map(|hint| hint.distance(element.bounds) <= HINT_REACH_PX)
    }

    fn preferences(&self, element: &Element, region: Option<Region>) -> [Preference; 4] {
        let has_a_menu = self.scene.window.menu_open() && region.is_none();
        // Of several fields, a role alone means the one that the person would be typing in.
        let is_any_field = self.phrase.tokens.is_empty() && element.role == Role::TextField;
        [
            Preference {
                is_met: region.map(|region| region_holds(self.scene, region, element)),
                penalty: penalty::OUTSIDE_REGION,
                reason: "is in that part of the window",
            },
            Preference {
                is_met: has_a_menu.then(|| element.is(State::InPopup)),
                penalty: penalty::OUTSIDE_OPEN_MENU,
                reason: "is in the open menu",
            },
            Preference {
                is_met: self.is_near_the_hint(element),
                penalty: penalty::FAR_FROM_HINT,
                reason: "is near the hint",
            },
            Preference {
                is_met: is_any_field.then(|| element.is(State::Focused) && element.is(State::Editable)),
                penalty: penalty::UNFOCUSED_FIELD,
                reason: "has the focus",
            },
        ]
    }

    /// The sum of the penalties for the preferences that the element does not meet.
    pub fn penalty(&self, element: &Element, region: Option<Region>) -> f64 {
        let preferences = self.preferences(element, region);
        preferences.iter().filter(|it| it.is_met == Some(false)).map(|it| it.penalty).sum()
    }

    /// The ranking reason that callers see: what speaks for the element, and then any doubt.
    pub fn reason(&self, scored: &Scored) -> String {
        let element = self.element(scored);
        let Scored { unmatched, context, .. } = scored;
        let mut parts = Vec::new();
        if let Some(basis) = scored.basis {
            parts.push(basis);
        } else if scored.is_named() {
            parts.push(label_reason(scored));
        }
        if context.tokens & unmatched.content_words != 0 {
            parts.push("context matches");
        }
        if unmatched.ordinal.is_some() {
            parts.push("has that place in the order");
        }
        parts.push(scored.role.reason);
        if element.fingerprint.is_some() {
            parts.push("was found in pixels");
        }
        for preference in self.preferences(element, unmatched.region) {
            if preference.is_met == Some(true) {
                parts.push(preference.reason);
            }
        }
        let reason = parts.join(", ");
        match scored.doubt {
            Some(doubt) => format!("{reason}, unsure: {}", doubt.describe()),
            None => reason,
        }
    }
}

fn label_reason(scored: &Scored) -> &'static str {
    if !scored.is_complete() {
        return "label is part of the instruction";
    }
    if scored.fit.coverage < coverage::WHOLE {
        return "label contains the instruction";
    }
    match scored.fit.kind {
        MatchKind::Same => "label matches",
        MatchKind::Synonym => "label means the same",
        MatchKind::Typo | MatchKind::Remote | MatchKind::Faint => "label is spelled alike",
    }
}
