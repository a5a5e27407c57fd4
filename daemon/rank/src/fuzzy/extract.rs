//! Gathers the features about one control.

use super::{
    features::{Feature, Features},
    names::{By, Name},
    shape::Shape,
    token_classes::TokenClasses,
};
use crate::{
    ActionType,
    interpretation::{Interpretation, Scored},
    lexicon::Relation,
    params::{
        instruction_word,
        strength::{IN_CONTEXT, NEAR},
    },
    phrase::{Tokens, each_bit},
    places::{owning_control, region_holds},
    scene::{Element, Role, State},
    words::is_hangul,
};

/// What the whole window has of the instruction, outside its title.
#[derive(Default)]
pub struct WindowWords {
    pub in_any_text: Tokens,
    /// The tokens that are the whole label of a control.
    pub as_a_label: Tokens,
}

/// The inputs for the features of one control.
pub struct Extractor<'a> {
    pub interpretation: &'a Interpretation<'a>,
    pub classes: &'a TokenClasses,
    pub terms: &'a [Tokens],
    pub window_words: &'a WindowWords,
    pub name: &'a Name,
    pub scored: &'a Scored,
}

fn count(tokens: Tokens) -> f32 {
    tokens.count_ones() as f32
}

impl Extractor<'_> {
    pub fn features(&self) -> Features {
        let mut features = Features::default();
        self.add_shared_words(&mut features);
        self.add_missed_words(&mut features);
        self.add_lacking_words(&mut features);
        self.add_control(&mut features);
        self.add_instruction(&mut features);
        features
    }

    fn strength(&self, place: usize) -> f32 {
        self.name.overlap.strengths[place]
    }

    fn shared(&self) -> Tokens {
        self.scored.fit.tokens & self.classes.non_filler
    }

    fn element(&self) -> &Element {
        &self.interpretation.scene.elements()[self.name.position]
    }

    /// Whether the words that it shares are in another script than its label.
    fn is_translated(&self) -> bool {
        let is_korean = |place: usize| self.interpretation.phrase.tokens[place].text.starts_with(is_hangul);
        each_bit(self.shared()).all(|place| is_korean(place) != self.element().label.contains(is_hangul))
    }

    fn missed(&self) -> Tokens {
        self.scored.unmatched.content_words & !self.scored.context.tokens
    }

    fn add_shared_words(&self, features: &mut Features) {
        let classes = self.classes;
        let Scored { unmatched, context, .. } = self.scored;
        let shared = self.shared();
        let closeness =
            |tokens: Tokens| each_bit(shared & tokens).map(|place| self.strength(place)).sum::<f32>();
        let distance = |tokens: Tokens| count(shared & tokens) - closeness(tokens);
        let of_the_grammar = !(classes.content_words | classes.vague);
        features.add(Feature::Named, true);
        features.add(Feature::HasContentWord, closeness(classes.content_words));
        features.add(Feature::HasVagueWord, closeness(classes.vague));
        features.add(Feature::HasGrammarWord, closeness(of_the_grammar));
        features.add(Feature::HasRoleWord, closeness(of_the_grammar & classes.role_words));
        features.add(Feature::Distance, distance(classes.content_words));
        let of_a_name =
            if self.is_translated() { Feature::DistanceOfTranslatedName } else { Feature::DistanceOfName };
        features.add(of_a_name, distance(classes.content_words & classes.names));
        features
            .add(Feature::DistanceOfQuotation, distance(classes.quoted) * f32::from(!self.is_translated()));
        let overlap = &self.name.overlap;
        features.add(
            Feature::WholeAndComplete,
            shared != 0 && self.missed() == 0 && overlap.lacking == 0 && !overlap.lacks_a_vague_word,
        );
        features.add(Feature::AllDistant, shared & self.name.overlap.at_least(NEAR) == 0);
        let explained = classes.weight(shared, |place| self.strength(place))
            + classes.weight(context.tokens, |_| IN_CONTEXT);
        features.add(
            Feature::ShareExplained,
            explained
                / classes.weight(shared | unmatched.to_explain, |_| 1.0).max(instruction_word::MIN_TOTAL),
        );
        features.add(
            Feature::WordAround,
            count(context.tokens & unmatched.content_words) * f32::from(context.distance.is_none()),
        );

        features.add(Feature::OnlyGesture, shared & !classes.gestures == 0 && unmatched.to_explain != 0);
        features.add(Feature::OnlyContext, shared & !self.interpretation.phrase.context == 0);
        features.add(Feature::HasTheCommand, shared & classes.verb & classes.commands != 0);
    }

    fn add_missed_words(&self, features: &mut Features) {
        let classes = self.classes;
        let unmatched = &self.scored.unmatched;
        let missed = self.missed();
        let shared = self.shared();
        let element = &self.interpretation.scene.elements()[self.name.position];
        let cuts = |term: &Tokens| term & shared != 0 && term & unmatched.to_explain != 0;
        features.add(Feature::CutsTerm, self.terms.iter().any(cuts));
        features.add(Feature::MissesOrdinal, unmatched.ordinal.is_some());
        let vague =
            unmatched.to_explain & !unmatched.content_words & !self.scored.context.tokens & !classes.light;
        features.add(Feature::MissesVagueWord, count(vague));
        features.add(Feature::MissesVagueNeighbour, vague & (shared << 1 | shared >> 1) != 0);
        // Words in a clause that has none of the label are about something else, and do not count.
        let has_the_label = |clause: &&Tokens| **clause & shared != 0;
        let own_clauses = classes.clauses.iter().filter(has_the_label).fold(0, |all, clause| all | clause);
        let apart = if shared == 0 { 0 } else { missed & !own_clauses & !classes.names & !classes.numbers };

        let missed = missed & !apart;
        if missed == 0 {
            return;
        }
        let context = self.interpretation.phrase.context;
        features.add(Feature::MissesRow, missed & context != 0 && unmatched.relation >= Some(Relation::Row));
        features.add(Feature::MissesWithTwins, self.name.has_twins);
        features.add(
            Feature::MissesOutsideContext,
            shared != 0 && shared & !context == 0 && missed & !context != 0,
        );
        let words = missed & !classes.numbers;
        let for_numbers =
            if element.role.is_field() { Feature::MissesNumberInField } else { Feature::MissesNumber };
        features.add(for_numbers, count(missed & classes.numbers));
        features.add(Feature::MissesWord, count(words));
        features.add(Feature::MissesName, count(missed & classes.names));
        features.add(Feature::MissesUnknownWord, count(words & classes.unknown));
        features.add(Feature::MissesHint, count(words & classes.hints));
        features.add(Feature::MissesSyllable, count(missed & classes.syllables));
        features.add(Feature::MissesPartOfWord, count(missed & classes.glued));
        let WindowWords { in_any_text, as_a_label } = self.window_words;
        features.add(Feature::MissesOtherLabel, count(missed & as_a_label));
        features.add(Feature::MissesOtherText, count(missed & in_any_text & !as_a_label));
        features.add(Feature::MissesAfterClick, unmatched.verbs.contains(&ActionType::Click));
        features.add(Feature::MissesAfterCheck, unmatched.verbs.contains(&ActionType::Check));
        features.add(Feature::MissesInLabelStyle, classes.is_in_label_style);
        features.add(Feature::MissesWithItsKind, unmatched.roles.contains(&element.role));
        features.add(Feature::MissesEveryContentWord, shared & classes.content_words == 0);
        let is_whole = self.name.overlap.lacking == 0;
        features.add(if is_whole { Feature::MissesWithWholeLabel } else { Feature::LacksAndMisses }, true);
    }

    fn add_lacking_words(&self, features: &mut Features) {
        let overlap = &self.name.overlap;
        let lacking = overlap.lacking + u32::from(overlap.lacks_a_vague_word);
        features.add(Feature::LacksWord, overlap.lacking.min(3) as f32);
        features.add(Feature::LacksVagueWord, overlap.lacks_a_vague_word);
        features.add(Feature::LacksFirstWord, overlap.lacks_its_first_word);
        features.add(Feature::LacksButMissesNothing, overlap.lacking > 0 && self.missed() == 0);
        features.add(Feature::LacksPartOfTerm, overlap.breaks_a_term);
        features.add(Feature::DiffersInOneWord, overlap.has_another_word && lacking == 1);
        features.add(Feature::Contradicts, overlap.contradicted & !self.scored.context.tokens != 0);
    }

    fn add_control(&self, features: &mut Features) {
        let scene = self.interpretation.scene;
        let position = self.name.position;
        let unmatched = &self.scored.unmatched;
        let elements = scene.elements();
        let element = &elements[position];
        let kind = elements[owning_control(scene, position)].role;
        match self.name.by {
            By::Label => {}
            By::Value => features.add(Feature::ByValue, true),
            By::Caption => {
                features.add(Feature::ByCaption, true);
                features.add(
                    Feature::ByCaptionOfLabelledButton,
                    !element.label.is_empty() && !element.role.is_field(),
                );
            }
            By::Kind { is_the_only_one } => {
                features.add(Feature::ByKind, true);
                features.add(Feature::OnlyOneOfKind, is_the_only_one);
            }
        }
        features.add(Feature::RoleFit, self.scored.role.score as f32);
        features.add(
            Feature::OtherKind,
            !(unmatched.roles.is_empty() || unmatched.roles_are_vague || unmatched.roles.contains(&kind)),
        );
        features.add(Feature::NoControl, !kind.is_actionable());
        features.add(Feature::Caption, self.name.is_a_caption);
        features.add(Feature::Button, matches!(element.role, Role::Button | Role::ToggleButton));
        features.add(Feature::CheckBox, matches!(element.role, Role::CheckBox | Role::RadioButton));
        features.add(Feature::Tab, element.role == Role::Tab);
        let is_in_the_bar = elements[scene.parent_position(position)].role == Role::MenuBar;
        features.add(Feature::InMenuBar, is_in_the_bar && !unmatched.roles.contains(&Role::MenuItem));
        features.add(Feature::Disabled, !element.is(State::Enabled));
        match unmatched.region {
            Some(region) => features.add(Feature::OutsideRegion, !region_holds(scene, region, element)),
            None => features
                .add(Feature::OutsideOpenMenu, scene.window.menu_open() && !element.is(State::InPopup)),
        }
        let has_a_command = self.classes.commands & !self.shared() != 0;
        features.add(Feature::HeaderForCommand, element.role == Role::Header && has_a_command);
        let switches =
            unmatched.verbs.iter().any(|verb| matches!(verb, ActionType::Check | ActionType::Uncheck));
        features.add(Feature::SwitchForSwitching, switches && element.is_checkable());
        features.add(Feature::OtherLanguage, self.classes.is_verb_last != element.label.contains(is_hangul));
    }

    fn add_instruction(&self, features: &mut Features) {
        features.add(Feature::Length, self.classes.length);
        features.add(Feature::Article, self.classes.has_an_article);
        features.add(Feature::Negated, self.scored.unmatched.is_negated);
        features.add(
            Feature::BesideNegation,
            self.classes.ruled_out != 0 && self.classes.ruled_out & self.shared() == 0,
        );
        features.add(Feature::Frame, self.interpretation.frame.is_some());
        add_value(features, self.interpretation, self.element());
    }
}

/// Adds whether the text to enter has the shape of the element's value: a number replaces a number.
pub fn add_value(features: &mut Features, interpretation: &Interpretation, element: &Element) {
    let shapes =
        interpretation.frame.as_ref().and_then(|frame| Shape::of(&frame.text)).zip(Shape::of_value(element));
    if let Some((new, old)) = shapes {
        features.add(Feature::TextLikeValue, new == old && new != Shape::Words);
        features.add(Feature::TextUnlikeValue, (new == Shape::Words) != (old == Shape::Words));
    }
}
