//! The words of an instruction that tell where in a long page to look.

use crate::{
    Query, filled,
    lexicon::{LEXICON, Meaning},
    phrase::Phrase,
    places::numbered_row,
    privacy::Masking,
    scene::skim::Places,
    words::each_word,
};

pub struct Clues {
    stems: Vec<String>,
    masking: Masking,
}

impl Clues {
    /// `None` if the instruction counts, which takes every row.
    pub fn of(query: &Query, masking: Masking) -> Option<Self> {
        let words = filled(&query.naming()?, &query.variables);
        let tokens = Phrase::new(&words, masking)?.tokens;
        let counts = tokens.iter().any(|token| token.has(|it| matches!(it, Meaning::Ordinal(_))));
        if counts || numbered_row::parse(&words).is_some() {
            return None;
        }
        let named = tokens.iter().filter(|token| token.is_content_word());
        let stems: Vec<String> =
            named.filter_map(|token| LEXICON.stems(&token.text).last()).map(str::to_owned).collect();
        (!stems.is_empty()).then_some(Self { stems, masking })
    }

    /// Which of the texts have each word. A masked value is found only whole, as in ranking.
    pub fn places<'a>(&self, texts: impl Iterator<Item = &'a str>) -> Places {
        let mut places = vec![Vec::new(); self.stems.len()];
        let mut buffer = String::new();
        for (place, text) in texts.enumerate() {
            each_word(text, self.masking, &mut buffer, |word| {
                let is_only_whole =
                    word.text.starts_with(|first: char| first == ' ' || first.is_ascii_digit());
                for (stem, found) in self.stems.iter().zip(&mut places) {
                    let has_it = if is_only_whole { word.text == stem } else { word.text.contains(stem) };
                    if has_it && found.last() != Some(&place) {
                        found.push(place);
                    }
                }
            });
        }
        places.retain(|found| !found.is_empty());
        places
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn places(instruction: &str) -> Option<Vec<Vec<usize>>> {
        let mut texts: Vec<String> = (0..700).map(|number| format!("Order {number}\nArchive")).collect();
        texts.extend(["김하늘 고객", "kim@example.com"].map(String::from));
        let clues = Clues::of(&Query::of(instruction).unwrap(), Masking::Strict)?;
        Some(clues.places(texts.iter().map(String::as_str)))
    }

    #[test]
    fn a_number_is_found_whole_a_name_without_its_particle_and_a_count_not_at_all() {
        assert_eq!(places("Archive in the Order 62 row").unwrap().last().unwrap(), &[62]);
        assert_eq!(places("김하늘의 Archive").unwrap()[0], [700]);
        assert_eq!((places("the last Archive"), places("Order in row 62")), (None, None));
    }

    #[test]
    fn a_part_of_a_masked_value_gives_no_place() {
        assert!(places("example").unwrap().is_empty());
        assert_eq!(places("kim@example.com").unwrap(), [[701]]);
    }
}
