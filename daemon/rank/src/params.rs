//! The hand-set scores and thresholds. The fitted weights are in `fuzzy/weights.toml`.
//!
//! Counts and distances in pixels stay beside the code that they bound.

/// Candidates whose scores differ by less than this fit about equally well.
pub const CLOSE: f64 = 0.05;

/// The step to which scores are rounded.
pub const STEP: f64 = 1e-3;

/// [`CLOSE`] for rounded scores, so that a difference of exactly that much is not close.
pub const CLOSE_WHEN_ROUNDED: f64 = CLOSE - 1e-6;

/// The weights of a score's parts, which add up to 1.
pub mod weight {
    pub const TEXT: f64 = 0.62;
    pub const ROLE: f64 = 0.25;
    pub const SOURCE: f64 = 0.06;
    pub const CONFIDENCE: f64 = 0.05;
    pub const FOCUSED_WINDOW: f64 = 0.02;
}

/// The source part of a score, for elements that no app or system has reported.
pub mod trust {
    pub const TEMPLATE: f64 = 0.75;
    pub const OCR: f64 = 0.5;
}

/// What is taken off a score.
pub mod penalty {
    use super::CLOSE;

    pub const OUTSIDE_REGION: f64 = 0.07;
    pub const OUTSIDE_OPEN_MENU: f64 = 0.06;
    pub const FAR_FROM_HINT: f64 = 0.1;
    pub const UNFOCUSED_FIELD: f64 = 0.06;
    /// For a label that adds words to another control's exact match. The two remain rivals.
    pub const LONGER_LABEL: f64 = CLOSE / 2.0;
    /// For a control that another beats outright. The two are rivals no more.
    pub const OUTDONE: f64 = 2.0 * CLOSE;
}

/// The least that keeps a match by label among the candidates.
pub mod minimum {
    /// The share of the instruction that is explained. Below it, the instruction is about something else.
    pub const EXPLAINED: f64 = 0.55;
    /// That share, multiplied by the label's coverage.
    pub const EXPLAINED_AND_COVERED: f64 = 0.45;
    /// The score of a match in doubt. Below it, one is more often wrong than right.
    pub const SCORE: f64 = 0.6;
    /// The score of a partly matched label on the wrong kind of control.
    pub const SCORE_OF_WRONG_ROLE: f64 = SCORE + 0.1;
}

/// Thresholds on the share of a label that the instruction has.
pub mod coverage {
    /// All of it, but for rounding.
    pub const EXACT: f64 = 0.999;
    /// All but a shortcut in brackets.
    pub const NEARLY_EXACT: f64 = 0.93;
    /// Enough for the fuzzy matcher to take a word for another control's label.
    pub const OTHER_LABEL: f64 = 0.9;
    /// All but a filler word. A label with less is never a sure match.
    pub const WHOLE: f64 = 0.87;
    /// Enough for a text near a control to count as named in full.
    pub const WHOLE_CONTEXT: f64 = 0.8;
    /// Enough for a word such as "above" to belong to the label, and not to name a place.
    pub const MOST: f64 = 0.6;
    /// Enough for a label to be the anchor of "next to".
    pub const ANCHOR: f64 = 0.5;
}

/// What it costs to leave a word of the instruction unexplained.
pub mod cost {
    pub const VAGUE: f64 = 0.12;
    pub const WORD: f64 = 1.0;
    /// A number that differs is another thing altogether.
    pub const NUMBER: f64 = 3.0;
    /// The share of its cost that a verb's object is let off, as "drawing" is in "save the drawing".
    pub const OBJECT_DISCOUNT: f64 = 0.6;
}

/// What counts towards the explained share of an instruction, on the scale of [`cost`].
pub mod credit {
    /// The least for a word that the label has.
    pub const MATCHED_WORD: f64 = 0.8;
    /// For a whole label with a rare word or the right role, which bears more of a stray word beside it.
    pub const DISTINCTIVE_LABEL: f64 = 0.4;
}

/// How much of a label each kind of word is.
pub mod label_word {
    pub const FULL: f64 = 1.0;
    /// For the fuzzy matcher only, as "File" in "Save File".
    pub const VAGUE: f64 = 0.7;
    pub const LIGHT: f64 = 0.5;
    pub const SYMBOL: f64 = 0.5;
    pub const FILLER: f64 = 0.3;
    pub const IN_BRACKETS: f64 = 0.05;
}

/// The factors of the text part of a score.
pub mod text {
    pub const SYNONYM: f64 = 0.9;
    pub const TYPO: f64 = 0.88;
    pub const REMOTE: f64 = 0.8;
    /// A label gets `ANY_COVERAGE`, and its share of `BY_COVERAGE`.
    pub const ANY_COVERAGE: f64 = 0.45;
    pub const BY_COVERAGE: f64 = 0.55;
    pub const CAPTION_ONLY: f64 = 0.9;
    pub const ROLE_ONLY: f64 = 0.76;
    pub const REORDERED: f64 = 0.9;
    pub const ONLY_VAGUE_WORDS: f64 = 0.88;
    /// The label has words that are about another control, or that are to be typed.
    pub const NOT_THE_TARGET: f64 = 0.6;
    pub const PARTIAL_CONTEXT: f64 = 0.9;
    pub const WEAK_CONTEXT: f64 = 0.9;
    pub const NEEDS_CONTEXT: f64 = 0.97;
    pub const SELECT_WITHOUT_COMBO_BOX: f64 = 0.75;
    pub const FRAME: f64 = 0.95;
}

/// The role part of a score. Most are priors, for an instruction that names no kind of control.
pub mod role_score {
    pub const ASKED_FOR: f64 = 1.0;
    pub const WINDOW: f64 = 0.8;
    pub const CONTROL: f64 = 0.8;
    pub const ITEM: f64 = 0.65;
    pub const HEADER_OR_ROW: f64 = 0.55;
    pub const READ_ONLY_FIELD: f64 = 0.55;
    pub const NO_CONTROL: f64 = 0.2;
    /// The factor on the prior of a role that the instruction rules out.
    pub const WRONG_FACTOR: f64 = 0.2;
    /// The penalty for a role that only passes for the one that is named.
    pub const SECOND_BEST_PENALTY: f64 = 0.05;
}

/// The numbers of a match by place.
pub mod place {
    /// Scores, without the control's base score.
    pub const SURE_SCORE: f64 = 0.72;
    pub const UNSURE_SCORE: f64 = 0.62;
    /// The share of the window within which two controls are equally far into a corner.
    pub const CORNER_MARGIN: f64 = 0.005;
    /// The weight of height in finding a corner: people take the outermost row first, and then look along it.
    pub const VERTICAL_WEIGHT: f64 = 2.0;
    /// The share of the window's width from which a list is the main one.
    pub const MAIN_LIST_WIDTH: f64 = 0.4;
}

/// How similar each form of a word is to the word, for the fuzzy matcher. Along a chain, they multiply.
pub mod strength {
    pub const INFLECTED: f32 = 0.97;
    pub const SYNONYM: f32 = 0.9;
    pub const CONJUGATED: f32 = 0.9;
    pub const SPREAD_OUT: f32 = 0.9;
    pub const TYPO: f32 = 0.9;
    pub const ONE_SYLLABLE: f32 = 0.8;
    pub const LOAN_WORD: f32 = 0.75;
    pub const PART: f32 = 0.7;
    pub const SAME_FAMILY: f32 = 0.7;
    pub const HINT: f32 = 0.65;
    pub const SAME_START: f32 = 0.55;
    pub const SHORT_TYPO: f32 = 0.5;
    pub const HINTED_AT: f32 = 0.4;
    pub const FELLOW_HINT: f32 = 0.3;
    /// The words exclude each other, as "next" and "previous" do.
    pub const CONTRARY: f32 = -1.0;
    /// The factor on a distant match if a closer one has taken one of its words.
    pub const SECOND_CHOICE: f32 = 0.5;
    /// The strength of a word that lies around a control and is not in its label.
    pub const IN_CONTEXT: f32 = 0.7;

    /// The threshold for being the same word.
    pub const SAME: f32 = 0.95;
    /// The threshold for meaning the same.
    pub const NEAR: f32 = 0.8;
    /// The threshold at which a label takes a verb or a role word away from the grammar.
    pub const OVERRIDES_GRAMMAR: f32 = 0.76;
    /// The threshold for counting as matched at all.
    pub const MATCHED: f32 = 0.5;
}

/// How log odds become a score. With a control's base score, it goes from 0.6 at even odds towards 0.8.
pub mod odds {
    pub const EVEN_SCORE: f64 = 0.47;
    pub const SCORE_RANGE: f64 = 0.2;
    /// The log odds that reach half of the range.
    pub const HALF_WAY: f64 = 3.0;
    /// The factor that makes a feature of a score by label.
    pub const FEATURE_SCALE: f32 = 10.0;
}

/// How much of an instruction each kind of word is, for the fuzzy matcher.
pub mod instruction_word {
    pub const CONTENT: f32 = 1.0;
    pub const GRAMMAR: f32 = 0.5;
    pub const VAGUE: f32 = 0.3;
    /// The least for a whole instruction, since shares are divided by it.
    pub const MIN_TOTAL: f32 = 0.01;
}
