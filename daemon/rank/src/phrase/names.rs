//! Words that the grammar knows, but that stand where only a name can.

use super::{Phrase, Token, each_bit};
use crate::{
    ActionType,
    lexicon::{Intent, LEXICON, Meaning, Relation},
    params::cost::{VAGUE, WORD},
    scene::Role,
    words::{is_hangul, joined},
};

impl Phrase {
    /// Marks capitalised words as names.
    ///
    /// "Files" in "Find in Files" is a part of a label, and "file" in "save the file" need not be.
    pub(super) fn mark_capitalised_names(&mut self, instruction: &str) {
        let is_capitalised =
            |word: &&str| word.starts_with(char::is_uppercase) && word.contains(char::is_lowercase);
        let names: Vec<String> = instruction
            .split_whitespace()
            .skip(usize::from(!instruction.contains(is_hangul)))
            .filter(is_capitalised)
            .map(joined)
            .collect();
        for token in self.tokens.iter_mut().filter(|token| names.contains(&token.text) && !token.is_aside) {
            token.is_name = true;
            let is_vague = token.has(|it| *it == Meaning::Vague);
            let keeps_its_meaning = |it: &Meaning| {
                !(is_vague || matches!(it, Meaning::Light | Meaning::Verb(_) | Meaning::Direction(_)))
            };
            if !token.has(keeps_its_meaning)
                && !token.has(|it| *it == Meaning::Verb(ActionType::Click))
                && !token.meanings.is_empty()
            {
                token.treat_as_name();
            }
        }
    }

    /// Marks a vague Korean word before "menu" or "tab" as a name.
    ///
    /// 도구 is vague in 펜 도구, and a name in 도구 메뉴. Hangul has no capitals to say so.
    pub(super) fn mark_menu_and_tab_names(&mut self) {
        for place in 1..self.tokens.len() {
            let before = &self.tokens[place - 1];
            let is_a_region =
                |length| self.joined(place - 1, length).is_some_and(|words| LEXICON.region(&words).is_some());
            if matches!(self.tokens[place].roles(), Some([Role::MenuItem] | [Role::Tab]))
                && before.meanings == [&Meaning::Vague]
                && before.text.starts_with(is_hangul)
                && self.meanings(place - 1, 2).is_empty()
                && !(is_a_region(1) || is_a_region(2))
            {
                self.tokens[place - 1].treat_as_name();
            }
        }
    }

    /// Makes a name of a verb beside "click".
    ///
    /// In "click Insert Table", the verb is "click", so "Insert" has to be found on the screen.
    pub(super) fn demote_second_verbs(&mut self) {
        let clicks = |token: &Token| {
            token.has(|it| {
                matches!(
                    it,
                    Meaning::Verb(ActionType::Click | ActionType::DoubleClick | ActionType::RightClick)
                )
            })
        };
        let Some(click) = self.tokens.iter().position(clicks) else { return };
        let has_a_sequel = |it: &Meaning| {
            matches!(
                it,
                Meaning::Verb(ActionType::TypeText | ActionType::SetValue) | Meaning::Intent(Intent::Quit)
            )
        };
        for (_, token) in self.tokens.iter_mut().enumerate().filter(|(place, _)| place.abs_diff(click) == 1) {
            if token.has(has_a_sequel)
                && !token.has(|it| matches!(it, Meaning::Roles(_)))
                && !LEXICON.is_ending(&token.text)
            {
                token.treat_as_name();
            }
        }
    }

    /// Makes names of the words that a spatial relation governs, as Settings in "the button next to Settings".
    pub(super) fn give_relations_an_object(&mut self) {
        let is_spatial = self
            .tokens
            .iter()
            .any(|token| token.relation().is_some_and(|(relation, _)| relation >= Relation::Near));
        if !is_spatial || each_bit(self.context).any(|place| self.tokens[place].cost > VAGUE) {
            return;
        }
        let is_a_kind = |token: &Token| token.has(|it| matches!(it, Meaning::Roles(_)));
        // One role word names a kind of thing, and two are a label.
        let spares_kinds = each_bit(self.context).filter(|place| is_a_kind(&self.tokens[*place])).count() < 2;
        for place in each_bit(self.context & !self.filler) {
            let token = &mut self.tokens[place];
            let has_a_grammar_role = token.has(|it| {
                matches!(
                    it,
                    Meaning::Relation { .. } | Meaning::Ordinal(_) | Meaning::Verb(ActionType::Scroll)
                )
            });
            if !(has_a_grammar_role || (spares_kinds && is_a_kind(token))) {
                token.treat_as_name();
            }
        }
    }

    /// The same words, where one that is out of its usual place is taken for a noun. That is often so, and
    /// never certain.
    pub fn by_position(&self) -> Self {
        let mut phrase = Self { tokens: self.tokens.clone(), ..*self };
        let has_a_row = self.tokens_where(Token::is_content_word).count_ones() > 1;
        let non_filler: Vec<usize> = each_bit(self.non_filler()).collect();
        for (at, place) in non_filler.iter().enumerate() {
            let own = &self.tokens[*place];
            let token = &mut phrase.tokens[*place];
            let is_only = |test: fn(&Meaning) -> bool| {
                !own.meanings.is_empty() && own.meanings.iter().all(|it| test(it))
            };
            let goes_with =
                |other: usize| self.tokens.get(other).is_some_and(|it| it.meanings == own.meanings);
            let is_alone = !goes_with(place + 1) && !goes_with(place.wrapping_sub(1));
            if is_alone && !only_points(own) {
                if self.verb() == 1 << place {
                    // "Create a folder" is about creating.
                    token.cost = if LEXICON.is_command(&own.text) { WORD } else { own.cost };
                } else if is_only(|it| matches!(it, Meaning::Verb(verb) if *verb != ActionType::Uncheck)) {
                    token.treat_as_name();
                }
            }
            if !has_a_row && is_only(|it| matches!(it, Meaning::Relation { relation: Relation::Row, .. })) {
                token.treat_as_name();
            }
            // As in "open links in the background" and "the tab width".
            let is_plural = own.text.is_ascii() && LEXICON.meanings(&own.text).next().is_none();
            let qualifies_the_next = non_filler.get(at + 1).is_some_and(|next| {
                self.tokens[*next].is_content_word() && (self.context & 1 << next == 0 || self.is_verb_last())
            });
            if is_alone
                && own.roles().is_some()
                && ((is_plural && own.text.ends_with('s')) || qualifies_the_next)
            {
                token.meanings = vec![&Meaning::Vague];
                token.cost = VAGUE;
            }
        }
        phrase
    }
}

/// Whether it is a verb such as "click" or "open", which leaves it to another word to say what for.
fn only_points(token: &Token) -> bool {
    use ActionType::{Check, Click, DoubleClick, RightClick, Select};
    token.has(|it| {
        matches!(
            it,
            Meaning::Verb(Click | Check | Select | DoubleClick | RightClick)
                | Meaning::Intent(Intent::Launch)
        )
    })
}
