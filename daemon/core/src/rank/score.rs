//! Scores every element by how well its label has the instruction's words, or ones that mean the same.

use std::{cell::LazyCell, rc::Rc};

use foldhash::{HashMap, HashMapExt, HashSet};

use super::{
    CLOSE,
    context::{Explained, Surroundings},
    labels::{Fit, Labels, Likeness},
    lexicon::{Intent, Relation},
    phrase::{Rest, Tokens, each_bit},
    places::region_holds,
    reading::{Reading, Scored},
};
use crate::{
    action::ActionType,
    scene::{Element, Role, State},
};

/// With [`Reading::standing`], the parts of a score add up to 1.
const TEXT: f64 = 0.62;
const ROLE: f64 = 0.25;

const CAPTION_REACH_PX: i32 = 300;

/// Below this share of the instruction, it is about something else.
const MIN_EXPLAINED: f64 = 0.55;

/// Below this, a loose match is more often wrong than right.
const MIN_SCORE: f64 = 0.6;

impl Reading<'_> {
    pub fn score(&self, labels: &Labels) -> Vec<Scored> {
        let fits = labels.fits(&self.phrase);
        let of = |position: usize| labels.of_elements[position].map(|text| fits[text]);
        let count = self.scene.elements().len();
        // Most instructions have no words besides a label, and never need these.
        let surroundings =
            LazyCell::new(|| Surroundings::new(self.scene, (0..count).map(of), self.phrase.tokens.len()));
        let explain = |position: usize, rest: &Rest| {
            if rest.open == 0 { Explained::default() } else { surroundings.explain(position, rest) }
        };
        let (mut rests, mut scored) = (HashMap::new(), Vec::new());
        let unnamed = Rc::new(self.phrase.rest(0));
        for (position, element) in self.scene.elements().iter().enumerate() {
            let [label, value] = of(position);
            let shows_its_value = matches!(element.role, Role::Cell | Role::ComboBox) && self.split.is_none();
            let fit = if label.tokens == 0 && shows_its_value { value } else { label };
            let named = (fit.tokens != 0 && self.can_be_named(position)).then(|| {
                let rest = rests.entry(fit.tokens).or_insert_with(|| Rc::new(self.phrase.rest(fit.tokens)));
                self.judge(position, fit, rest, &explain)
            });
            let by_kind = || {
                self.is_of_the_kind(element, &unnamed)
                    .then(|| self.judge(position, Fit::default(), &unnamed, &explain))
            };
            match (named.flatten(), by_kind().flatten()) {
                (Some(named), Some(by_kind)) if named.score > by_kind.score => scored.push(named),
                (_, Some(only)) | (Some(only), None) => scored.push(only),
                (None, None) => {}
            }
        }
        self.compare(&mut scored);
        self.count_off(&mut scored);
        scored
    }

    /// Whether the words could mean it without naming it, as "the second field" does.
    fn is_of_the_kind(&self, element: &Element, rest: &Rest) -> bool {
        let is_a_pane = element.role.scrolls() || element.parent.is_none();
        match self.query.role {
            Some(role) => element.role == role,
            None if self.query.instruction.is_none() => element.role.is_actionable(),
            None if rest.verbs.contains(&ActionType::Scroll) && rest.roles.is_empty() => {
                element.handle == self.scene.main_pane().handle
            }
            None if self.phrase.tokens.is_empty() => self.split.is_some() && element.is(State::Focused),
            None if is_a_pane => {
                // "Make the window fill the screen" is no wish to activate it.
                let is_for_a_pane =
                    |verb: &ActionType| !matches!(verb, ActionType::SetValue | ActionType::TypeText);
                rest.roles.contains(&element.role)
                    && rest.telling == 0
                    && (rest.verbs.iter().any(is_for_a_pane) || !rest.intents.is_empty())
            }
            None if rest.roles.contains(&Role::Document) => {
                element.role == Role::TextField && element.is(State::MultiLine)
            }
            None => {
                // A caption on the same line may be all the name that a control has.
                let may_have_a_caption = if element.label.is_empty() {
                    element.role.is_field() || element.role.is_pressable()
                } else {
                    element.role.is_field() && self.split.is_some()
                };
                let may_have_a_header =
                    element.role == Role::Cell && rest.relation.is_some() && rest.telling.count_ones() > 1;
                rest.roles.contains(&element.role)
                    || (rest.telling != 0 && may_have_a_caption)
                    || may_have_a_header
            }
        }
    }

    fn judge(
        &self,
        position: usize,
        fit: Fit,
        rest: &Rc<Rest>,
        explain: &impl Fn(usize, &Rest) -> Explained,
    ) -> Option<Scored> {
        let (element, phrase) = (&self.scene.elements()[position], &self.phrase);
        // "Do not ask again" can be about a check box, but it is no wish to press anything.
        if (rest.is_negated && element.role != Role::CheckBox) || !self.admits(element) {
            return None;
        }
        let context = explain(position, rest);
        let own: f64 = each_bit(fit.tokens & !phrase.filler)
            .map(|token| phrase.tokens[token].cost.clamp(0.8, 1.0))
            .sum();
        // A rare word, or the right kind of control, bears more of a stray word beside it.
        let is_rare = each_bit(fit.tokens).any(|token| phrase.tokens[token].is_rare);
        let support = if fit.coverage > 0.87
            && (is_rare || (rest.roles.contains(&element.role) && !rest.roles_are_vague))
        {
            0.4
        } else {
            0.0
        };
        let (known, unknown) =
            (own.max(0.8) + support + phrase.cost(context.tokens), rest.open & !context.tokens);
        let (explained, is_complete) = (
            known / (known + phrase.cost(unknown) - 0.6 * phrase.cost(unknown & rest.object)),
            unknown & rest.telling == 0,
        );
        let is_named = fit.tokens != 0;
        let has_a_caption = !is_named
            && context.partly == 0
            && if element.role == Role::Cell {
                context.has_header
            } else {
                context.distance.is_some_and(|distance| distance < CAPTION_REACH_PX)
            };
        let is_kind_named = rest.roles.contains(&element.role)
            || self.query.role.is_some()
            || (self.split.is_some() && context.distance.is_none_or(|distance| distance < CAPTION_REACH_PX));
        // "The Tools menu" is not just any menu.
        let lacks_a_name = !is_named
            && rest.telling == 0
            && rest.open != 0
            && rest.ordinal.is_none()
            && matches!(element.role, Role::MenuItem | Role::Tab | Role::Link | Role::Header);
        // "New Folder" is not "New Tab".
        let has_another_word = fit.gaps
            & rest.nouns
            & !context.tokens
            & !(phrase.context
                & !rest.telling
                & if fit.tokens & phrase.context == 0 { Tokens::MAX } else { 0 })
            != 0;
        if lacks_a_name
            || has_another_word
            || (!is_named && rest.telling != 0 && !is_kind_named && !has_a_caption)
        {
            return None;
        }
        if !is_complete && (!is_named || explained < MIN_EXPLAINED || explained * fit.coverage < 0.45) {
            return None;
        }
        let is_only_context = is_named && self.is_only_context(element, fit, rest);
        let is_all_of_it = (fit.tokens | phrase.filler).count_ones() as usize == phrase.tokens.len();
        let misses_the_frame = self.ignores_a_frame
            && !is_all_of_it
            && rest.open != 0
            && !(element.role.is_option() || element.role.is_pressable());
        let likeness = [1.0, 0.9, 0.88, 0.8, 0.8][fit.likeness as usize];
        let share = |applies: bool, share: f64| if applies { share } else { 1.0 };
        let text = if is_named {
            likeness * (0.45 + 0.55 * fit.coverage)
        } else if phrase.tokens.is_empty() {
            1.0
        } else if has_a_caption && (element.label.is_empty() || context.has_header) {
            0.9
        } else {
            0.76
        } * explained
            * share(fit.is_reordered, 0.9)
            * share(
                is_named
                    && !rest.roles.contains(&element.role)
                    && !is_all_of_it
                    && each_bit(fit.tokens).all(|token| {
                        phrase.tokens[token].is_vague()
                            || (phrase.tokens[token].cost == 0.0 && rest.intents.contains(&Intent::Settings))
                    }),
                0.88,
            )
            * share(is_only_context || misses_the_frame, 0.6)
            * share(context.partly != 0, 0.9)
            * share(context.is_weak, 0.9)
            * share(context.tokens & rest.telling != 0, 0.97)
            * share(
                self.split.as_ref().is_some_and(|split| {
                    split.action == ActionType::Select && element.role != Role::ComboBox
                }),
                0.75,
            )
            * share(self.split.is_some(), 0.95);
        let role = self.role_fit(position, rest);
        let unmet: f64 = self
            .circumstances(element, rest.region)
            .iter()
            .filter(|(holds, ..)| *holds == Some(false))
            .map(|(_, cost, _)| cost)
            .sum();
        let score = TEXT * text + ROLE * role.score + self.standing(element) - unmet;
        // Among records, a slip of one letter is another record.
        let is_a_record = matches!(element.role, Role::Cell | Role::ListItem | Role::TreeItem | Role::Text);
        let is_loose = !is_complete
            || (is_named && (fit.coverage < 0.87 || fit.is_reordered))
            || fit.likeness > if is_a_record { Likeness::Synonym } else { Likeness::Typo }
            || is_only_context
            || misses_the_frame
            || context.is_weak
            || rest.is_negated
            || rest.is_a_question
            || phrase.asks_in_a_word_of(&element.label)
            || rest.region.is_some_and(|region| !region_holds(self.scene, region, element))
            || (!is_named && element.role == Role::Cell && rest.relation > Some(Relation::Near))
            || (!is_named && (unknown != 0 || rest.region.is_some()) && rest.ordinal.is_some())
            || (!is_named && context.distance.is_some() && context.partly != 0)
            || role.is_wrong;
        let is_poor = is_loose
            && score + unmet < if role.is_wrong && fit.coverage < 0.87 { MIN_SCORE + 0.1 } else { MIN_SCORE };
        (!is_poor).then(|| Scored {
            position,
            score,
            is_loose,
            fit,
            rest: rest.clone(),
            context,
            role,
            basis: None,
        })
    }

    /// In "the button next to Save", Save is not the button. A field's own label does lie next to it.
    fn is_only_context(&self, element: &Element, fit: Fit, rest: &Rest) -> bool {
        let has_its_label_beside = (element.role.is_field()
            || matches!(element.role, Role::CheckBox | Role::RadioButton))
            && (rest.roles.is_empty() || rest.roles.contains(&element.role));
        fit.tokens & !self.phrase.filler & !self.phrase.context == 0
            && (rest.telling & !self.phrase.context != 0
                || (rest.nouns & !self.phrase.context != 0 && !element.role.is_field())
                || rest.intents.contains(&Intent::Quit)
                || rest.ordinal.is_some() && !element.role.is_field() && rest.telling == 0
                || rest.relation > Some(Relation::Near)
                || (rest.relation == Some(Relation::Near) && rest.telling == 0 && !has_its_label_beside))
    }

    /// What one candidate's merits say about the others.
    fn compare(&self, scored: &mut Vec<Scored>) {
        let twin = |it: &Scored| (it.fit.tokens, self.scene.elements()[it.position].role);
        let mut twins = HashMap::<(Tokens, Role), (usize, i32)>::new();
        for it in scored.iter().filter(|it| it.rest.telling != 0) {
            let (count, nearest) = twins.entry(twin(it)).or_insert((0, i32::MAX));
            *count += 1;
            if it.context.tokens & it.rest.telling == it.rest.telling {
                *nearest = it.context.distance.unwrap_or(0).min(*nearest);
            }
        }
        let mut sure: Vec<Tokens> = scored.iter().filter(|it| !it.is_loose).map(|it| it.fit.tokens).collect();
        sure.sort_unstable();
        sure.dedup();
        let is_exact =
            |it: &&Scored| !it.is_loose && it.fit.coverage > 0.999 && it.fit.likeness == Likeness::Same;
        let exact: HashSet<Tokens> = scored.iter().filter(is_exact).map(|it| it.fit.tokens).collect();
        scored.retain_mut(|it| {
            // "Replace All" is that button, and not the box "Replace all in".
            let says_more = it.fit.coverage < 0.93 && exact.contains(&it.fit.tokens);
            it.score -= CLOSE / 2.0 * f64::from(u8::from(says_more));
            let (own, (count, nearest)) =
                (it.fit.tokens, if it.rest.telling == 0 { (0, 0) } else { twins[&twin(it)] });
            let is_farther =
                it.context.distance.is_some_and(|distance| distance > nearest) && it.rest.ordinal.is_none();
            let is_a_part = own != 0 && sure.iter().any(|other| other & own == own && *other != own);
            it.score -= 2.0 * CLOSE * f64::from(u8::from(is_farther) + u8::from(is_a_part));
            it.is_loose |= is_farther;
            // The words that were to tell it from its twins do not fit it.
            count < 2 || it.fit.coverage < 0.87 || it.rest.telling & !it.context.tokens == 0
        });
    }

    /// Keeps, of the best, the one that an ordinal names. They are counted as a person reads.
    fn count_off(&self, scored: &mut Vec<Scored>) {
        // In "the second tab", that word is no label, even where a button is called Tabs.
        let is_of_a_kind = |it: &Scored| it.rest.ordinal.is_some() && it.fit.tokens == 0 && it.rest.open == 0;
        if let Some(kind) = scored.iter().find(|it| is_of_a_kind(it)).map(|it| it.rest.roles) {
            let role = |it: &Scored| self.scene.elements()[it.position].role;
            scored.retain(|it| it.rest.ordinal.is_none() || is_of_a_kind(it) || kind.contains(&role(it)));
        }
        let counted = || scored.iter().filter(|it| it.rest.ordinal.is_some());
        let Some(best) = counted().max_by(|one, other| one.score.total_cmp(&other.score)) else { return };
        let mut line: Vec<&Element> = counted()
            .filter(|it| best.score - it.score < CLOSE)
            .map(|it| &self.scene.elements()[it.position])
            .collect();
        // A combo box and the field in it are one.
        line.dedup_by(|inner, outer| self.scene.is_within(inner, outer));
        line.sort_by_key(|element| super::reading_order(element));
        for level in line.chunk_by_mut(|one, next| {
            one.bounds.center().y.abs_diff(next.bounds.center().y) * 2 < one.bounds.height.unsigned_abs()
        }) {
            level.sort_by_key(|element| element.bounds.x);
        }
        // "The second item above Paste" is counted from Paste, though some would count from the top.
        let from_an_anchor = best.rest.relation.filter(|it| *it > Relation::Near && best.context.tokens != 0);
        let (goes_back, is_from_the_end) =
            (matches!(from_an_anchor, Some(Relation::Left | Relation::Above)), best.rest.ordinal < Some(0));
        if goes_back && !is_from_the_end {
            line.reverse();
        }
        let place = best.rest.ordinal.and_then(|place| {
            usize::try_from(if place < 0 { line.len() as i32 + place } else { place - 1 }).ok()
        });
        let chosen = place.and_then(|place| line.get(place)).map(|element| &element.handle);
        // Nothing is the last of one, so that word may be a part of a label that is not here.
        let is_the_only_one = line.len() == 1 && best.rest.ordinal == Some(-1) && best.fit.tokens != 0;
        // The line has only what is within an anchor's reach, so its end may not be the last.
        let is_doubtful = is_the_only_one || goes_back || (from_an_anchor.is_some() && is_from_the_end);
        scored.retain_mut(|it| {
            it.is_loose |= is_doubtful && it.rest.ordinal.is_some();
            it.rest.ordinal.is_none() || Some(&self.scene.elements()[it.position].handle) == chosen
        });
    }
}
