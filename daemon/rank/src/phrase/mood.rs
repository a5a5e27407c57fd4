//! Words that make an instruction other than an order: negations and questions.

use super::{Phrase, Token, Tokens, each_bit, span};
use crate::{
    lexicon::{LEXICON, Meaning},
    words::is_hangul,
};

const MAX_QUESTION_TOKENS: usize = 3;

fn negates(token: &Token) -> bool {
    token.has(|it| *it == Meaning::Negation)
}

impl Phrase {
    /// Marks the words that negate the verb after them.
    ///
    /// 안 is "not" in 저장 안 해 and 저장 안해, and "inside" in 목록 안의 and 칸 안 오른쪽.
    pub(super) fn find_negations_of_verbs(&mut self) {
        for place in 0..self.tokens.len() {
            let may_be_a_verb = |next: &Token| {
                next.text.starts_with(is_hangul)
                    && !next.has(|it| {
                        matches!(it, Meaning::Roles(_) | Meaning::Relation { .. } | Meaning::Ordinal(_))
                    })
            };
            let has_a_verb = |joined: &str| match joined {
                "" => self.tokens.get(place + 1).is_some_and(may_be_a_verb),
                joined => LEXICON.is_ending(joined) && !LEXICON.is_particle(joined),
            };
            let token = &self.tokens[place];
            let mut joined = LEXICON.negations_of_verbs.iter().filter_map(|it| token.text.strip_prefix(it));
            if !token.is_quoted && joined.any(has_a_verb) {
                self.tokens[place].meanings = vec![&Meaning::Negation];
                self.tokens[place].cost = 0.0;
            }
        }
    }

    /// What a negation rules out, with itself: the rest of its clause, on the side where its language has that.
    pub fn ruled_out(&self) -> Tokens {
        let mut ruled_out = 0;
        let mut start = 0;
        for clause in self.tokens.chunk_by(|token, _| !token.ends_a_clause) {
            for (at, token) in clause.iter().enumerate().filter(|(_, it)| negates(it)) {
                let reach = if LEXICON.negations_of_verbs.contains(&token.text) {
                    let before = clause[..at].iter().rposition(|it| LEXICON.is_conjunction(&it.text));
                    before.map_or(0, |conjunction| conjunction + 1)..clause.len().min(at + 2)
                } else if token.text.starts_with(is_hangul) {
                    0..at + 1
                } else {
                    at..clause.len()
                };
                ruled_out |= span(reach) << start;
            }
            start += clause.len();
        }
        ruled_out
    }

    /// Whether a word that the label may have matched has a question's ending, as 저장했어요 has for 저장.
    pub fn asks_in_a_word_of(&self, label: &str) -> bool {
        let mut words = each_bit(self.question).map(|place| &self.tokens[place].text);
        words.any(|word| word.starts_with(is_hangul) && !label.contains(word))
    }

    /// The token that makes it a question, at the end of the phrase where its language has the verb.
    pub(super) fn find_question(&self) -> Tokens {
        let count = self.tokens.len();
        let at_the_end = |length: usize| {
            let words = self.joined(count - length, length)?;
            LEXICON.questions.iter().any(|it| words.ends_with(it)).then_some(count - 1)
        };
        let at_the_start =
            |length: usize| LEXICON.questions.contains(&self.joined(0, length)?).then_some(length - 1);
        let ends_in_hangul = self.tokens.last().is_some_and(|last| last.text.starts_with(is_hangul));
        (1..=MAX_QUESTION_TOKENS.min(count))
            .find_map(|length| if ends_in_hangul { at_the_end(length) } else { at_the_start(length) })
            .filter(|place| !self.tokens[*place].is_quoted)
            .map_or(0, |place| 1 << place)
    }
}
