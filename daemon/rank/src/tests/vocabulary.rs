//! Mistakes in the language files that would otherwise pass unseen.

use std::collections::BTreeSet;

use crate::language::{LANGUAGES, lines};

#[test]
fn every_line_of_a_thesaurus_has_a_concept_of_its_own_and_its_parts_in_order() {
    for (_, thesaurus) in LANGUAGES {
        let mut concepts = BTreeSet::new();
        for line in lines(thesaurus) {
            let (concept, words) = line.split_once(':').unwrap();
            let dividers: String = words.matches(['|', '~']).collect();
            assert!(concepts.insert(concept), "twice: {line}");
            assert!(["", "|", "~", "|~"].contains(&dividers.as_str()), "{line}");
            assert!(!words.trim_matches([' ', '|', '~']).is_empty(), "{line}");
        }
    }
}
