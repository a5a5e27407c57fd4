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
    Named = -3.51,
    HasTellingWord = 1.39,
    HasVagueWord = 1.36,
    /// One that the grammar gives a job, such as a verb.
    HasGrammarWord = 1.00,
    HasRoleWord = -0.79,
    /// How far each telling word is from being the same.
    Distance = 1.58,
    /// The same for a word in capitals or quotes.
    DistanceOfName = -5.26,
    AllDistant = -0.04,
    ShareExplained = 0.98,
    WordAround = 0.48,
    OnlyRoleWord = -0.10,
    /// All that it has is the likes of "select", and the instruction goes on.
    OnlyGesture = -0.52,
    OnlyContext = -0.16,
    HasTheCommand = -1.30,
    /// A command alone, and the instruction adds what it is for, as "delete the draft" does.
    CommandWithObject = 0.55,

    // Words of the instruction that nothing explains, each one.
    MissesWord = 0.05,
    MissesName = -1.27,
    MissesNumber = -1.77,
    /// It may be the value to be set.
    MissesNumberInField = 1.00,
    MissesUnknownWord = 0.85,
    MissesHint = 1.13,
    MissesSyllable = 0.02,
    MissesPartOfWord = -0.58,
    MissesOrdinal = 0.08,
    MissesOtherLabel = -0.82,
    MissesOtherText = -0.79,

    // The same, once for all of them.
    /// Who says "click" goes on to give the label.
    MissesAfterClick = -1.96,
    MissesAfterCheck = -3.18,
    /// The instruction is written as a label is.
    MissesInLabelStyle = -1.35,
    MissesWithItsKind = -0.01,
    MissesWithWholeLabel = -1.04,
    MissesEveryTellingWord = -0.20,
    CutsTerm = -1.60,

    // Words of the label that the instruction lacks.
    LacksWord = -0.83,
    LacksVagueWord = -0.60,
    LacksFirstWord = 0.66,
    LacksButMissesNothing = -1.06,
    LacksAndMisses = -1.34,
    LacksPartOfTerm = -0.79,
    DiffersInOneWord = -1.46,
    Contradicts = -0.55,

    // What names it, if not its label.
    ByValue = -1.62,
    ByCaption = -0.71,
    ByCaptionOfLabelledButton = -1.07,
    ByKind = -0.12,
    OnlyOneOfKind = 2.35,

    // The control.
    RoleFit = 1.08,
    OtherKind = -2.30,
    NoControl = -2.00,
    Caption = -2.10,
    Button = 0.74,
    CheckBox = 0.96,
    Tab = -0.14,
    InMenuBar = -1.98,
    Disabled = -1.17,
    OutsideOpenMenu = -0.38,
    OutsideRegion = -1.74,
    HeaderForCommand = 0.81,
    SwitchForSwitching = -0.19,
    OtherLanguage = 0.31,
    SureByLabel = 0.88,
    BestByLabel = 1.56,

    // The instruction.
    /// The logarithm of its number of words. A long one has words to spare.
    Length = 2.05,
    Article = -0.31,
    Negated = 0.97,
    BesideNegation = 2.11,
    Frame = 2.31,
    LooseFrame = -1.85,
    NumberForNumberField = -0.78,

    // A control that matches by its kind and its surroundings, with no label.
    Unnamed = -1.13,
    UnnamedScore = 1.76,
    UnnamedBest = 1.58,
    UnnamedCounted = 0.82,
    UnnamedSure = 0.17,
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
