//! One word of an instruction.

use crate::{
    frames,
    lexicon::{LEXICON, Meaning, Relation},
    params::cost::{VAGUE, WORD},
    privacy::Masking,
    scene::Role,
    words::{Kind, each_word, is_hangul},
};

/// A word of an instruction, with what the grammar makes of it.
#[derive(Clone, Debug, Default)]
pub struct Token {
    pub text: String,
    pub is_quoted: bool,
    pub is_aside: bool,
    pub is_name: bool,
    /// No space lies between it and the token before, as in "notes.txt".
    pub is_glued: bool,
    pub is_punctuation: bool,
    /// A comma or the like follows it.
    pub ends_a_clause: bool,
    /// The meanings of the longest known phrase that it is in.
    pub meanings: Vec<&'static Meaning>,
    /// What it costs to leave it unexplained.
    pub cost: f64,
    /// No language file has it.
    pub is_rare: bool,
}

/// All of the words of an instruction, without their meanings.
pub fn tokens(instruction: &str, masking: Masking) -> Vec<Token> {
    let mut tokens = Vec::<Token>::new();
    let mut buffer = String::new();
    let mut add = |text: &str, is_quoted: bool, follows_a_quote: bool| {
        let mut is_first = true;
        let mut is_in_a_chunk = false;
        each_word(text, masking, &mut buffer, |word| {
            let is_glued = word.is_glued || (follows_a_quote && std::mem::take(&mut is_first));
            let is_punctuation = word.kind == Kind::Punctuation;
            let is_a_particle =
                is_glued && word.text.starts_with(is_hangul) && LEXICON.is_particle(word.text);
            let is_alone = text.split_whitespace().any(|chunk| {
                chunk.contains(word.text)
                    && !chunk.contains(char::is_alphanumeric)
                    && (chunk == word.text || !chunk.ends_with(['.', ',', '!', '?']))
            });
            let texts = match without_role_word(word.text) {
                _ if is_punctuation && !is_alone => vec![],
                Some((noun, role)) if !is_quoted => vec![noun, role],
                _ => vec![word.text],
            };
            if matches!(word.text, "," | ";" | "—")
                && let Some(last) = tokens.last_mut()
            {
                last.ends_a_clause = true;
            }
            is_in_a_chunk &= word.is_glued;
            tokens.extend(texts.into_iter().map(|text| Token {
                text: text.to_owned(),
                is_glued: std::mem::replace(&mut is_in_a_chunk, true) && !text.starts_with(is_hangul),
                is_quoted: is_quoted && !is_a_particle,
                is_aside: word.is_aside,
                is_punctuation: is_punctuation || is_a_particle,
                ..Token::default()
            }));
        });
    };
    let chunks = frames::chunks(instruction);
    for run in chunks.chunk_by(|one, next| one.quoted.is_none() && next.quoted.is_none()) {
        match run[0].quoted {
            Some((inside, after)) => {
                add(inside, true, false);
                add(after, false, true);
            }
            None => add(&run.iter().map(|chunk| chunk.whole).collect::<Vec<_>>().join(" "), false, false),
        }
    }

    tokens
}

/// The noun and the role word of a Korean compound, such as 주소란에.
fn without_role_word(word: &str) -> Option<(&str, &str)> {
    if !word.starts_with(is_hangul)
        || LEXICON.stems(word).any(|stem| LEXICON.meanings(stem).next().is_some() && stem.len() > 3)
    {
        return None;
    }
    let is_role = |rest: &str| {
        LEXICON.inflected_meanings(rest).iter().any(|meaning| matches!(meaning, Meaning::Roles(_)))
    };
    word.char_indices().skip(2).map(|(at, _)| word.split_at(at)).find(|(_, rest)| is_role(rest))
}

impl Token {
    pub fn has(&self, test: impl Fn(&Meaning) -> bool) -> bool {
        self.meanings.iter().any(|meaning| test(meaning))
    }

    /// The kinds of control that it can name.
    pub fn roles(&self) -> Option<&'static [Role]> {
        self.meanings
            .iter()
            .find_map(|it| if let Meaning::Roles(roles) = it { Some(&roles[..]) } else { None })
    }

    /// Drops its meanings, so that something on the screen has to have it.
    pub fn treat_as_name(&mut self) {
        self.meanings.clear();
        self.cost = WORD;
    }

    /// Whether it is a word that names something, rather than grammar or a vague word.
    pub fn is_content_word(&self) -> bool {
        self.cost > VAGUE
    }

    pub fn is_vague(&self) -> bool {
        self.cost == VAGUE
    }

    /// The relation that it expresses, and whether it follows what it relates to.
    pub fn relation(&self) -> Option<(Relation, bool)> {
        let of = |meaning: &Meaning| match meaning {
            Meaning::Relation { relation, follows_its_object } => Some((*relation, *follows_its_object)),
            _ => None,
        };
        // Or that of its particle.
        let particles =
            LEXICON.stems(&self.text).skip(1).flat_map(|stem| LEXICON.meanings(&self.text[stem.len()..]));
        self.meanings.iter().copied().chain(particles).filter_map(of).max()
    }
}
