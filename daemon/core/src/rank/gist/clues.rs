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
    Named = -4.02,
    HasTellingWord = 1.32,
    HasVagueWord = 1.45,
    /// One that the grammar gives a job, such as a verb.
    HasGrammarWord = 1.19,
    HasRoleWord = -0.81,
    /// How far each telling word is from being the same.
    Distance = 1.73,
    /// The same for a word in capitals or quotes.
    DistanceOfName = -4.52,
    DistanceOfQuotation = 1.72,
    DistanceOfTranslatedName = -2.19,
    WholeAndComplete = 0.43,
    AllDistant = -0.15,
    ShareExplained = 0.78,
    WordAround = 0.52,
    OnlyRoleWord = 0.27,
    /// All that it has is the likes of "select", and the instruction goes on.
    OnlyGesture = -1.01,
    OnlyContext = -0.10,
    HasTheCommand = -0.99,
    /// A command alone, and the instruction adds what it is for, as "delete the draft" does.
    CommandWithObject = 0.02,

    // Words of the instruction that nothing explains, each one.
    MissesWord = 0.14,
    MissesName = -1.50,
    MissesNumber = -1.72,
    /// It may be the value to be set.
    MissesNumberInField = 0.61,
    MissesUnknownWord = 0.69,
    MissesHint = 1.06,
    MissesSyllable = 0.42,
    MissesPartOfWord = -0.77,
    MissesOrdinal = 0.17,
    MissesVagueWord = -0.12,
    MissesVagueNeighbour = -0.17,
    MissesInOtherClause = -0.01,
    MissesRow = -0.57,
    MissesWithTwins = -1.99,
    MissesOutsideContext = -0.35,
    MissesOtherLabel = -0.76,
    MissesOtherText = -0.87,

    // The same, once for all of them.
    /// Who says "click" goes on to give the label.
    MissesAfterClick = -1.89,
    MissesAfterCheck = -3.48,
    /// The instruction is written as a label is.
    MissesInLabelStyle = -1.33,
    MissesWithItsKind = 0.12,
    MissesWithWholeLabel = -0.45,
    MissesEveryTellingWord = -0.33,
    CutsTerm = -1.60,

    // Words of the label that the instruction lacks.
    LacksWord = -1.04,
    LacksVagueWord = -0.56,
    LacksFirstWord = 0.60,
    LacksButMissesNothing = -0.25,
    LacksAndMisses = -0.52,
    LacksPartOfTerm = -1.07,
    DiffersInOneWord = -1.88,
    Contradicts = -0.69,

    // What names it, if not its label.
    ByValue = -1.73,
    ByCaption = -0.84,
    ByCaptionOfLabelledButton = -1.70,
    ByKind = 1.31,
    OnlyOneOfKind = 1.76,

    // The control.
    RoleFit = 0.88,
    OtherKind = -2.45,
    NoControl = -2.12,
    Caption = -2.48,
    Button = 0.89,
    CheckBox = 1.05,
    Tab = -0.14,
    InMenuBar = -2.11,
    Disabled = -1.14,
    OutsideOpenMenu = -0.29,
    OutsideRegion = -1.84,
    HeaderForCommand = 0.59,
    SwitchForSwitching = -0.32,
    OtherLanguage = 0.23,
    SureByLabel = 1.45,
    CompleteByLabel = 1.23,
    BestByLabel = 1.36,

    // The instruction.
    /// The logarithm of its number of words. A long one has words to spare.
    Length = 2.11,
    Article = -0.09,
    Negated = 1.04,
    BesideNegation = 2.56,
    Frame = 1.89,
    LooseFrame = -0.04,
    TextLikeValue = 1.73,
    TextUnlikeValue = -3.11,

    // A control that matches by its kind and its surroundings, with no label.
    Unnamed = -1.30,
    UnnamedScore = 1.63,
    UnnamedBest = 1.85,
    UnnamedCounted = 0.72,
    UnnamedSure = 0.65,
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
