//! Scores every element by how well its label has the instruction's words, or ones that mean the same.

use std::{cell::LazyCell, rc::Rc};

use foldhash::{HashMap, HashMapExt};

use super::{
    certainty, compare,
    context::{ContextMatch, Surroundings},
    interpretation::{Interpretation, Scored},
    labels::{LabelMatch, Labels, MatchKind},
    lexicon::{Intent, Relation},
    params::{cost, coverage, credit, minimum, text, weight},
    phrase::{UnmatchedTokens, each_bit},
};
use crate::{
    ActionType,
    scene::{Element, Role, State},
};

const CAPTION_REACH_PX: i32 = 300;

impl Interpretation<'_> {
    /// The elements that match by label, or by role and surroundings.
    pub fn score(&self, labels: &Labels) -> Vec<Scored> {
        let fits = labels.fits(&self.phrase);
        let fits_of = |position: usize| labels.of_elements[position].map(|text| fits[text]);
        let count = self.scene.elements().len();
        // Most instructions have no words besides a label, and never need these.
        let surroundings = LazyCell::new(|| {
            Surroundings::new(self.scene, (0..count).map(fits_of), self.phrase.tokens.len())
        });
        let explain = |position: usize, unmatched: &UnmatchedTokens| {
            if unmatched.to_explain == 0 {
                ContextMatch::default()
            } else {
                surroundings.explain(position, unmatched)
            }
        };
        let all_unmatched = Rc::new(self.phrase.unmatched(0));
        let mut unmatched_by_tokens = HashMap::new();
        let mut scored = Vec::new();
        for (position, element) in self.scene.elements().iter().enumerate() {
            let [label, value] = fits_of(position);
            let shows_its_value = matches!(element.role, Role::Cell | Role::ComboBox) && self.frame.is_none();
            let fit = if label.tokens == 0 && shows_its_value { value } else { label };
            let mut by_name = None;
            if fit.tokens != 0 && self.can_be_named(position) {
                let unmatched = unmatched_by_tokens
                    .entry(fit.tokens)
                    .or_insert_with(|| Rc::new(self.phrase.unmatched(fit.tokens)));
                by_name = self.score_element(position, fit, unmatched, &explain);
            }
            let mut by_role = None;
            if self.matches_by_role(element, &all_unmatched) {
                by_role = self.score_element(position, LabelMatch::default(), &all_unmatched, &explain);
            }
            match (by_name, by_role) {
                (Some(by_name), Some(by_role)) if by_name.score > by_role.score => scored.push(by_name),
                (_, Some(only)) | (Some(only), None) => scored.push(only),
                (None, None) => {}
            }
        }
        compare::demote_outdone(self.scene, &mut scored);
        compare::apply_ordinal(self.scene, &mut scored);
        scored
    }

    /// Whether the words could mean the element without naming it, as "the second field" does.
    fn matches_by_role(&self, element: &Element, unmatched: &UnmatchedTokens) -> bool {
        if let Some(role) = self.query.role {
            return element.role == role;
        }
        if self.query.instruction.is_none() {
            return element.role.is_actionable();
        }
        if unmatched.verbs.contains(&ActionType::Scroll) && unmatched.roles.is_empty() {
            return element.handle == self.scene.main_pane().handle;
        }
        if self.phrase.tokens.is_empty() {
            return self.frame.is_some() && element.is(State::Focused);
        }
        if element.role.scrolls() || element.parent.is_none() {
            // "Make the window fill the screen" is no wish to activate it.
            let is_for_a_pane =
                |verb: &ActionType| !matches!(verb, ActionType::SetValue | ActionType::TypeText);
            return unmatched.roles.contains(&element.role)
                && unmatched.content_words == 0
                && (unmatched.verbs.iter().any(is_for_a_pane) || !unmatched.intents.is_empty());
        }
        if unmatched.roles.contains(&Role::Document) {
            return element.role == Role::TextField && element.is(State::MultiLine);
        }
        // A caption on the same line may be all the name that a control has.
        let may_have_a_caption = if element.label.is_empty() {
            element.role.is_field() || element.role.is_pressable()
        } else {
            element.role.is_field() && self.frame.is_some()
        };
        let may_have_a_header = element.role == Role::Cell
            && unmatched.relation.is_some()
            && unmatched.content_words.count_ones() > 1;
        unmatched.roles.contains(&element.role)
            || (unmatched.content_words != 0 && may_have_a_caption)
            || may_have_a_header
    }

    /// The element's score and doubt, or `None` if it is no candidate.
    fn score_element(
        &self,
        position: usize,
        fit: LabelMatch,
        unmatched: &Rc<UnmatchedTokens>,
        explain: &impl Fn(usize, &UnmatchedTokens) -> ContextMatch,
    ) -> Option<Scored> {
        let element = &self.scene.elements()[position];
        // "Do not ask again" can be about a check box, but it is no wish to press anything.
        if unmatched.is_negated && element.role != Role::CheckBox {
            return None;
        }
        if !self.admits(element) {
            return None;
        }
        let mut scored = Scored {
            position,
            score: 0.0,
            doubt: None,
            fit,
            unmatched: unmatched.clone(),
            context: explain(position, unmatched),
            role: self.role_fit(position, unmatched),
            basis: None,
        };
        let explained = self.explained_share(&scored);
        if self.is_about_another_control(&scored, explained) {
            return None;
        }
        let penalty = self.penalty(element, unmatched.region);
        scored.score = weight::TEXT * self.text_score(&scored, explained)
            + weight::ROLE * scored.role.score
            + self.base_score(element)
            - penalty;
        scored.doubt = certainty::of_label_match(self, &scored);
        let is_partial_and_wrong = scored.role.is_wrong && fit.coverage < coverage::WHOLE;
        let min_score = if is_partial_and_wrong { minimum::SCORE_OF_WRONG_ROLE } else { minimum::SCORE };
        if !scored.is_sure() && scored.score + penalty < min_score {
            return None;
        }
        Some(scored)
    }

    /// The share of the instruction, from 0 to 1, that the element's label and surroundings account for.
    fn explained_share(&self, scored: &Scored) -> f64 {
        let phrase = &self.phrase;
        let Scored { fit, unmatched, context, .. } = scored;
        let in_label: f64 = each_bit(fit.tokens & !phrase.filler)
            .map(|token| phrase.tokens[token].cost.clamp(credit::MATCHED_WORD, cost::WORD))
            .sum();
        let has_a_rare_word = each_bit(fit.tokens).any(|token| phrase.tokens[token].is_rare);
        let has_the_role = unmatched.roles.contains(&self.element(scored).role) && !unmatched.roles_are_vague;
        let mut known = in_label.max(credit::MATCHED_WORD);
        if fit.coverage > coverage::WHOLE && (has_a_rare_word || has_the_role) {
            known += credit::DISTINCTIVE_LABEL;
        }
        known += phrase.cost(context.tokens);
        let unknown = scored.unexplained();
        let discount = cost::OBJECT_DISCOUNT * phrase.cost(unknown & unmatched.object);
        known / (known + phrase.cost(unknown) - discount)
    }

    /// Whether the words rule the element out, whatever its score would be.
    fn is_about_another_control(&self, scored: &Scored, explained: f64) -> bool {
        if self.has_another_word(scored) {
            return true;
        }
        if scored.is_named() {
            let explains_too_little = explained < minimum::EXPLAINED
                || explained * scored.fit.coverage < minimum::EXPLAINED_AND_COVERED;
            return !scored.is_complete() && explains_too_little;
        }
        if !scored.is_complete() {
            return true;
        }
        let role = self.element(scored).role;
        let Scored { unmatched, context, .. } = scored;
        if unmatched.content_words == 0 {
            // "The Tools menu" is not just any menu.
            return unmatched.to_explain != 0
                && unmatched.ordinal.is_none()
                && matches!(role, Role::MenuItem | Role::Tab | Role::Link | Role::Header);
        }
        let is_role_named = unmatched.roles.contains(&role)
            || self.query.role.is_some()
            || (self.frame.is_some() && context.distance.is_none_or(|distance| distance < CAPTION_REACH_PX));
        !is_role_named && !self.has_a_caption(scored)
    }

    /// Whether the instruction has a noun where the label has another word: "New Folder" is not "New Tab".
    fn has_another_word(&self, scored: &Scored) -> bool {
        let Scored { fit, unmatched, context, .. } = scored;
        let mut in_gaps = fit.gaps & unmatched.nouns & !context.tokens;
        if fit.tokens & self.phrase.context == 0 {
            let vague_context = self.phrase.context & !unmatched.content_words;
            in_gaps &= !vague_context;
        }
        in_gaps != 0
    }

    /// Whether a text beside the element, or its column's header, stands in for its label.
    fn has_a_caption(&self, scored: &Scored) -> bool {
        let context = &scored.context;
        if context.partly != 0 {
            return false;
        }
        if self.element(scored).role == Role::Cell {
            return context.has_header;
        }
        context.distance.is_some_and(|distance| distance < CAPTION_REACH_PX)
    }

    /// The text part of the score, from 0 to 1.
    fn text_score(&self, scored: &Scored, explained: f64) -> f64 {
        let Scored { fit, unmatched, context, .. } = scored;
        let selects = self.frame.as_ref().is_some_and(|frame| frame.action == ActionType::Select);
        let factors = [
            (fit.is_reordered, text::REORDERED),
            (self.has_only_vague_words(scored), text::ONLY_VAGUE_WORDS),
            (self.is_only_context(scored) || self.ignores_the_frame(scored), text::NOT_THE_TARGET),
            (context.partly != 0, text::PARTIAL_CONTEXT),
            (context.is_weak, text::WEAK_CONTEXT),
            (context.tokens & unmatched.content_words != 0, text::NEEDS_CONTEXT),
            (selects && self.element(scored).role != Role::ComboBox, text::SELECT_WITHOUT_COMBO_BOX),
            (self.frame.is_some(), text::FRAME),
        ];
        let mut score = self.name_score(scored) * explained;
        for (applies, factor) in factors {
            if applies {
                score *= factor;
            }
        }
        score
    }

    /// How well the words name the element, from 0 to 1.
    fn name_score(&self, scored: &Scored) -> f64 {
        if scored.is_named() {
            let closeness = match scored.fit.kind {
                MatchKind::Same => 1.0,
                MatchKind::Synonym => text::SYNONYM,
                MatchKind::Typo => text::TYPO,
                MatchKind::Remote | MatchKind::Faint => text::REMOTE,
            };
            return closeness * (text::ANY_COVERAGE + text::BY_COVERAGE * scored.fit.coverage);
        }
        if self.phrase.tokens.is_empty() {
            return 1.0;
        }
        if self.has_a_caption(scored) && (self.element(scored).label.is_empty() || scored.context.has_header)
        {
            return text::CAPTION_ONLY;
        }
        text::ROLE_ONLY
    }

    /// Whether the label has every word of the instruction but its filler.
    fn has_every_word(&self, scored: &Scored) -> bool {
        self.phrase.non_filler() & !scored.fit.tokens == 0
    }

    /// Whether the label has only the likes of "file", from an instruction that says more.
    fn has_only_vague_words(&self, scored: &Scored) -> bool {
        let is_about_settings = scored.unmatched.intents.contains(&Intent::Settings);
        let is_vague = |place: usize| {
            let token = &self.phrase.tokens[place];
            token.is_vague() || (token.cost == 0.0 && is_about_settings)
        };
        scored.is_named()
            && !scored.unmatched.roles.contains(&self.element(scored).role)
            && !self.has_every_word(scored)
            && each_bit(scored.fit.tokens).all(is_vague)
    }

    /// Whether the match takes for a name words that a frame, such as "type … into …", reads otherwise.
    pub fn ignores_the_frame(&self, scored: &Scored) -> bool {
        let role = self.element(scored).role;
        self.ignores_a_frame
            && !self.has_every_word(scored)
            && scored.unmatched.to_explain != 0
            && !(role.is_option() || role.is_pressable())
    }

    /// Whether the label has only words that say where the control is, as in "the button next to Save".
    pub fn is_only_context(&self, scored: &Scored) -> bool {
        let role = self.element(scored).role;
        let unmatched = &scored.unmatched;
        let outside_context = !self.phrase.context;
        if !scored.is_named() || scored.fit.tokens & !self.phrase.filler & outside_context != 0 {
            return false;
        }
        if unmatched.content_words & outside_context != 0 {
            return true;
        }
        if unmatched.nouns & outside_context != 0 && !role.is_field() {
            return true;
        }
        if unmatched.intents.contains(&Intent::Quit) {
            return true;
        }
        if unmatched.ordinal.is_some() && !role.is_field() && unmatched.content_words == 0 {
            return true;
        }
        if unmatched.relation == Some(Relation::Near) {
            // A field's own label does lie next to it.
            let has_its_label_beside = (role.is_field()
                || matches!(role, Role::CheckBox | Role::RadioButton))
                && (unmatched.roles.is_empty() || unmatched.roles.contains(&role));
            return unmatched.content_words == 0 && !has_its_label_beside;
        }
        unmatched.relation > Some(Relation::Near)
    }
}
