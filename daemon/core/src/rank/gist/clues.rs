//! What speaks for or against a control that the words only resemble, and how much.
//!
//! A weight is in log odds against no control at all. `rank::tests::weights` sets them from the tuning
//! instructions.

macro_rules! clues {
    ($($(#[$doc:meta])* $name:ident = $weight:literal,)*) => {
        #[derive(Clone, Copy, Debug)]
        pub enum Clue {
            $($(#[$doc])* $name,)*
        }

        pub const WEIGHTS: &[(Clue, f32)] = &[$((Clue::$name, $weight),)*];
    };
}

clues! {
    // Words of the instruction that the label has, each by how closely.
    Named = -4.11,
    HasTellingWord = 1.31,
    HasVagueWord = 1.39,
    /// One that the grammar gives a job, such as a verb.
    HasGrammarWord = 1.14,
    HasRoleWord = -0.86,
    /// How far each telling word is from being the same.
    Distance = 1.77,
    /// The same for a word in capitals or quotes.
    DistanceOfName = -4.47,
    /// What quotes change about that.
    DistanceOfQuotation = 1.74,
    /// In place of that, where the label is in another script.
    DistanceOfTranslatedName = -2.19,
    /// Neither the label nor the instruction has a telling word left.
    WholeAndComplete = 0.37,
    AllDistant = -0.14,
    ShareExplained = 0.92,
    WordAround = 0.52,
    OnlyRoleWord = -0.03,
    /// All that it has is the likes of "select", and the instruction goes on.
    OnlyGesture = -0.95,
    OnlyContext = -0.29,
    HasTheCommand = -1.01,
    /// A command alone, and the instruction adds what it is for, as "delete the draft" does.
    CommandWithObject = 0.00,

    // Words of the instruction that nothing explains, each one.
    MissesWord = 0.14,
    MissesName = -1.49,
    MissesNumber = -1.73,
    /// It may be the value to be set.
    MissesNumberInField = 0.63,
    MissesUnknownWord = 0.70,
    MissesHint = 1.06,
    MissesSyllable = 0.42,
    MissesPartOfWord = -0.78,
    MissesVagueWord = -0.19,
    /// In place of the others, where its clause has none of the label.
    MissesInOtherClause = 0.00,
    MissesOtherLabel = -0.77,
    MissesOtherText = -0.87,

    // The same, once for all of them.
    /// Who says "click" goes on to give the label.
    MissesAfterClick = -1.92,
    MissesAfterCheck = -3.47,
    /// The instruction is written as a label is.
    MissesInLabelStyle = -1.35,
    MissesWithItsKind = 0.13,
    MissesWithWholeLabel = -0.46,
    MissesEveryTellingWord = -0.26,
    /// It has a part of a term of several words.
    CutsTerm = -1.62,
    MissesOrdinal = -0.11,
    /// A vague word stands next to one of the label.
    MissesVagueNeighbour = -0.10,
    MissesRow = -0.58,
    /// Another control has the same label, so the missed word may tell them apart.
    MissesWithTwins = -1.97,
    /// The label only has words that say where the control is.
    MissesOutsideContext = -0.16,

    // Words of the label that the instruction lacks.
    LacksWord = -1.04,
    LacksVagueWord = -0.56,
    LacksFirstWord = 0.55,
    LacksButMissesNothing = -0.36,
    LacksAndMisses = -0.50,
    LacksPartOfTerm = -1.03,
    DiffersInOneWord = -1.93,
    Contradicts = -0.73,

    // What names it, if not its label.
    ByValue = -1.76,
    ByCaption = -0.83,
    ByCaptionOfLabelledButton = -1.78,
    ByKind = 1.46,
    OnlyOneOfKind = 1.72,

    // The control.
    RoleFit = 0.96,
    OtherKind = -2.40,
    NoControl = -2.07,
    Caption = -2.50,
    Button = 0.88,
    CheckBox = 1.06,
    Tab = -0.15,
    InMenuBar = -2.13,
    Disabled = -1.12,
    OutsideOpenMenu = -0.23,
    OutsideRegion = -1.80,
    HeaderForCommand = 0.53,
    SwitchForSwitching = -0.33,
    OtherLanguage = 0.23,
    SureByLabel = 1.41,
    /// Matching by label left no word over.
    CompleteByLabel = 1.20,
    BestByLabel = 1.37,

    // The instruction.
    /// The logarithm of its number of words. A long one has words to spare.
    Length = 2.13,
    Article = -0.10,
    Negated = 1.03,
    /// A negation rules out other words than those of the label.
    BesideNegation = 2.58,
    Frame = 1.86,
    LooseFrame = -0.02,
    /// The text to be entered has the shape of the present value.
    TextLikeValue = 1.74,
    TextUnlikeValue = -3.09,

    // A control that matches by its kind and its surroundings, with no label.
    Unnamed = -1.05,
    UnnamedScore = 1.57,
    UnnamedBest = 1.90,
    UnnamedCounted = 0.08,
    UnnamedSure = 0.32,
}

/// How much of each clue there is.
#[derive(Clone)]
pub struct Evidence(pub [f32; WEIGHTS.len()]);

impl Default for Evidence {
    fn default() -> Self {
        Self([0.0; WEIGHTS.len()])
    }
}

impl Evidence {
    pub fn add(&mut self, clue: Clue, amount: impl Into<f32>) {
        self.0[clue as usize] += amount.into();
    }

    pub fn log_odds(&self) -> f64 {
        self.0.iter().zip(WEIGHTS).map(|(amount, (_, weight))| amount * weight).sum::<f32>().into()
    }
}
