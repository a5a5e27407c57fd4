//! Gathers the clues about one control.

use super::{
    clues::{Clue, Evidence},
    kinship::NEAR,
    names::{By, Name},
    shape::Shape,
    wording::Wording,
};
use crate::{
    action::ActionType,
    rank::{
        lexicon::Relation,
        phrase::{Tokens, each_bit},
        places::{region_holds, whole},
        reading::{Reading, Scored},
        words::is_hangul,
    },
    scene::{Element, Role, State},
};

/// What the whole window has of the instruction, outside its title.
#[derive(Default)]
pub struct Elsewhere {
    pub in_any_text: Tokens,
    /// As the whole label of a control.
    pub as_a_label: Tokens,
}

pub struct Case<'a> {
    pub reading: &'a Reading<'a>,
    pub wording: &'a Wording,
    pub terms: &'a [Tokens],
    pub elsewhere: &'a Elsewhere,
    pub name: &'a Name,
    pub scored: &'a Scored,
}

fn count(tokens: Tokens) -> f32 {
    tokens.count_ones() as f32
}

impl Case<'_> {
    pub fn evidence(&self) -> Evidence {
        let mut evidence = Evidence::default();
        self.add_shared_words(&mut evidence);
        self.add_missed_words(&mut evidence);
        self.add_lacking_words(&mut evidence);
        self.add_control(&mut evidence);
        self.add_instruction(&mut evidence);
        evidence
    }

    fn strength(&self, place: usize) -> f32 {
        self.name.overlap.strengths[place]
    }

    fn shared(&self) -> Tokens {
        self.scored.fit.tokens & self.wording.content
    }

    fn element(&self) -> &Element {
        &self.reading.scene.elements()[self.name.position]
    }

    /// The words that it shares are in another script than its label.
    fn is_translated(&self) -> bool {
        let is_korean = |place: usize| self.reading.phrase.tokens[place].text.starts_with(is_hangul);
        each_bit(self.shared()).all(|place| is_korean(place) != self.element().label.contains(is_hangul))
    }

    fn missed(&self) -> Tokens {
        self.scored.rest.telling & !self.scored.context.tokens
    }

    fn add_shared_words(&self, evidence: &mut Evidence) {
        let (wording, Scored { rest, context, .. }, shared) = (self.wording, self.scored, self.shared());
        let closeness =
            |tokens: Tokens| each_bit(shared & tokens).map(|place| self.strength(place)).sum::<f32>();
        let distance = |tokens: Tokens| count(shared & tokens) - closeness(tokens);
        let of_the_grammar = !(wording.telling | wording.vague);
        evidence.add(Clue::Named, true);
        evidence.add(Clue::HasTellingWord, closeness(wording.telling));
        evidence.add(Clue::HasVagueWord, closeness(wording.vague));
        evidence.add(Clue::HasGrammarWord, closeness(of_the_grammar));
        evidence.add(Clue::HasRoleWord, closeness(of_the_grammar & wording.role_words));
        evidence.add(Clue::Distance, distance(wording.telling));
        let of_a_name =
            if self.is_translated() { Clue::DistanceOfTranslatedName } else { Clue::DistanceOfName };
        evidence.add(of_a_name, distance(wording.telling & wording.names));
        evidence.add(Clue::DistanceOfQuotation, distance(wording.quoted) * f32::from(!self.is_translated()));
        let overlap = &self.name.overlap;
        evidence.add(
            Clue::WholeAndComplete,
            shared != 0 && self.missed() == 0 && overlap.lacking == 0 && !overlap.lacks_a_vague_word,
        );
        evidence.add(Clue::AllDistant, shared & self.name.overlap.at_least(NEAR) == 0);
        let explained =
            wording.weight(shared, |place| self.strength(place)) + wording.weight(context.tokens, |_| 0.7);
        evidence.add(Clue::ShareExplained, explained / wording.weight(shared | rest.open, |_| 1.0).max(0.01));
        evidence.add(
            Clue::WordAround,
            count(context.tokens & rest.telling) * f32::from(context.distance.is_none()),
        );
        evidence.add(Clue::OnlyRoleWord, shared != 0 && shared & !wording.role_words == 0);
        evidence.add(Clue::OnlyGesture, shared & !wording.gestures == 0 && rest.open != 0);
        evidence.add(Clue::OnlyContext, shared & !self.reading.phrase.context == 0);
        evidence.add(Clue::HasTheCommand, shared & wording.verb & wording.commands != 0);
    }

    fn add_missed_words(&self, evidence: &mut Evidence) {
        let (wording, rest, missed, shared) = (self.wording, &self.scored.rest, self.missed(), self.shared());
        let element = &self.reading.scene.elements()[self.name.position];
        let cuts = |term: &Tokens| term & shared != 0 && term & rest.open != 0;
        evidence.add(Clue::CutsTerm, self.terms.iter().any(cuts));
        evidence.add(Clue::MissesOrdinal, rest.ordinal.is_some());
        let vague = rest.open & !rest.telling & !self.scored.context.tokens & !wording.light;
        evidence.add(Clue::MissesVagueWord, count(vague));
        evidence.add(Clue::MissesVagueNeighbour, vague & (shared << 1 | shared >> 1) != 0);
        let has_the_label = |clause: &&Tokens| **clause & shared != 0;
        let own_clauses = wording.clauses.iter().filter(has_the_label).fold(0, |all, clause| all | clause);
        let apart = if shared == 0 { 0 } else { missed & !own_clauses & !wording.names & !wording.numbers };
        evidence.add(Clue::MissesInOtherClause, count(apart));
        let missed = missed & !apart;
        if missed == 0 {
            return;
        }
        let context = self.reading.phrase.context;
        evidence.add(Clue::MissesRow, missed & context != 0 && rest.relation >= Some(Relation::Row));
        evidence.add(Clue::MissesWithTwins, self.name.has_twins);
        evidence
            .add(Clue::MissesOutsideContext, shared != 0 && shared & !context == 0 && missed & !context != 0);
        let words = missed & !wording.numbers;
        let for_numbers =
            if element.role.is_field() { Clue::MissesNumberInField } else { Clue::MissesNumber };
        evidence.add(for_numbers, count(missed & wording.numbers));
        evidence.add(Clue::MissesWord, count(words));
        evidence.add(Clue::MissesName, count(missed & wording.names));
        evidence.add(Clue::MissesUnknownWord, count(words & wording.unknown));
        evidence.add(Clue::MissesHint, count(words & wording.hints));
        evidence.add(Clue::MissesSyllable, count(missed & wording.syllables));
        evidence.add(Clue::MissesPartOfWord, count(missed & wording.glued));
        let Elsewhere { in_any_text, as_a_label } = self.elsewhere;
        evidence.add(Clue::MissesOtherLabel, count(missed & as_a_label));
        evidence.add(Clue::MissesOtherText, count(missed & in_any_text & !as_a_label));
        evidence.add(Clue::MissesAfterClick, rest.verbs.contains(&ActionType::Click));
        evidence.add(Clue::MissesAfterCheck, rest.verbs.contains(&ActionType::Check));
        evidence.add(Clue::MissesInLabelStyle, wording.is_in_label_style);
        evidence.add(Clue::MissesWithItsKind, rest.roles.contains(&element.role));
        evidence.add(Clue::MissesEveryTellingWord, shared & wording.telling == 0);
        let is_whole = self.name.overlap.lacking == 0;
        evidence.add(if is_whole { Clue::MissesWithWholeLabel } else { Clue::LacksAndMisses }, true);
        let before = (shared & shared.wrapping_neg()).wrapping_sub(1);
        let is_its_object = missed & if wording.is_verb_last { !before } else { before } == 0;
        let is_a_command = is_whole && self.name.by == By::Label && shared & !wording.commands == 0;
        evidence.add(Clue::CommandWithObject, is_a_command && is_its_object && element.role.is_pressable());
    }

    fn add_lacking_words(&self, evidence: &mut Evidence) {
        let overlap = &self.name.overlap;
        let lacking = overlap.lacking + u32::from(overlap.lacks_a_vague_word);
        evidence.add(Clue::LacksWord, overlap.lacking.min(3) as f32);
        evidence.add(Clue::LacksVagueWord, overlap.lacks_a_vague_word);
        evidence.add(Clue::LacksFirstWord, overlap.lacks_its_first_word);
        evidence.add(Clue::LacksButMissesNothing, overlap.lacking > 0 && self.missed() == 0);
        evidence.add(Clue::LacksPartOfTerm, overlap.breaks_a_term);
        evidence.add(Clue::DiffersInOneWord, overlap.has_another_word && lacking == 1);
        evidence.add(Clue::Contradicts, overlap.contradicted & !self.scored.context.tokens != 0);
    }

    fn add_control(&self, evidence: &mut Evidence) {
        let (scene, position, rest) = (self.reading.scene, self.name.position, &self.scored.rest);
        let elements = scene.elements();
        let (element, kind) = (&elements[position], elements[whole(scene, position)].role);
        match self.name.by {
            By::Label => {}
            By::Value => evidence.add(Clue::ByValue, true),
            By::Caption => {
                evidence.add(Clue::ByCaption, true);
                evidence.add(
                    Clue::ByCaptionOfLabelledButton,
                    !element.label.is_empty() && !element.role.is_field(),
                );
            }
            By::Kind { is_the_only_one } => {
                evidence.add(Clue::ByKind, true);
                evidence.add(Clue::OnlyOneOfKind, is_the_only_one);
            }
        }
        evidence.add(Clue::RoleFit, self.scored.role.score as f32);
        evidence.add(
            Clue::OtherKind,
            !(rest.roles.is_empty() || rest.roles_are_vague || rest.roles.contains(&kind)),
        );
        evidence.add(Clue::NoControl, !kind.is_actionable());
        evidence.add(Clue::Caption, self.name.is_a_caption);
        evidence.add(Clue::Button, matches!(element.role, Role::Button | Role::ToggleButton));
        evidence.add(Clue::CheckBox, matches!(element.role, Role::CheckBox | Role::RadioButton));
        evidence.add(Clue::Tab, element.role == Role::Tab);
        let is_in_the_bar = elements[scene.parent_position(position)].role == Role::MenuBar;
        evidence.add(Clue::InMenuBar, is_in_the_bar && !rest.roles.contains(&Role::MenuItem));
        evidence.add(Clue::Disabled, !element.is(State::Enabled));
        match rest.region {
            Some(region) => evidence.add(Clue::OutsideRegion, !region_holds(scene, region, element)),
            None => {
                evidence.add(Clue::OutsideOpenMenu, scene.window.menu_open() && !element.is(State::InPopup))
            }
        }
        let has_a_command = self.wording.commands & !self.shared() != 0;
        evidence.add(Clue::HeaderForCommand, element.role == Role::Header && has_a_command);
        let switches = rest.verbs.iter().any(|verb| matches!(verb, ActionType::Check | ActionType::Uncheck));
        evidence.add(Clue::SwitchForSwitching, switches && element.is_checkable());
        evidence.add(Clue::OtherLanguage, self.wording.is_verb_last != element.label.contains(is_hangul));
    }

    fn add_instruction(&self, evidence: &mut Evidence) {
        evidence.add(Clue::Length, self.wording.length);
        evidence.add(Clue::Article, self.wording.has_an_article);
        evidence.add(Clue::Negated, self.scored.rest.is_negated);
        evidence.add(
            Clue::BesideNegation,
            self.wording.ruled_out != 0 && self.wording.ruled_out & self.shared() == 0,
        );
        if let Some(split) = &self.reading.split {
            evidence.add(Clue::Frame, true);
            evidence.add(Clue::LooseFrame, split.is_loose);
        }
        add_value(evidence, self.reading, self.element());
    }
}

/// A number replaces a number, and a path a path.
pub fn add_value(evidence: &mut Evidence, reading: &Reading, element: &Element) {
    let shapes =
        reading.split.as_ref().and_then(|split| Shape::of(&split.text)).zip(Shape::of_value(element));
    if let Some((new, old)) = shapes {
        evidence.add(Clue::TextLikeValue, new == old && new != Shape::Words);
        evidence.add(Clue::TextUnlikeValue, (new == Shape::Words) != (old == Shape::Words));
    }
}
