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
    Named = -3.36,
    HasTellingWord = 1.42,
    HasVagueWord = 1.34,
    /// One that the grammar gives a job, such as a verb.
    HasGrammarWord = 0.98,
    HasRoleWord = -0.89,
    /// How far each telling word is from being the same.
    Distance = 1.56,
    /// The same for a word in capitals or quotes.
    DistanceOfName = -5.25,
    AllDistant = -0.02,
    ShareExplained = 0.64,
    WordAround = 0.52,
    OnlyRoleWord = 0.03,
    /// All that it has is the likes of "select", and the instruction goes on.
    OnlyGesture = -0.46,
    OnlyContext = -0.13,
    HasTheCommand = -1.28,
    /// A command alone, and the instruction adds what it is for, as "delete the draft" does.
    CommandWithObject = 0.38,

    // Words of the instruction that nothing explains, each one.
    MissesWord = 0.03,
    MissesName = -1.38,
    MissesNumber = -1.78,
    /// It may be the value to be set.
    MissesNumberInField = 0.96,
    MissesUnknownWord = 0.81,
    MissesHint = 1.12,
    MissesSyllable = 0.02,
    MissesPartOfWord = -0.57,
    MissesOtherLabel = -0.92,
    MissesOtherText = -0.80,

    // The same, once for all of them.
    /// Who says "click" goes on to give the label.
    MissesAfterClick = -2.02,
    MissesAfterCheck = -3.16,
    /// The instruction is written as a label is.
    MissesInLabelStyle = -1.33,
    MissesWithItsKind = 0.02,
    MissesWithWholeLabel = -0.96,
    MissesEveryTellingWord = -0.18,
    CutsTerm = -1.63,

    // Words of the label that the instruction lacks.
    LacksWord = -0.82,
    LacksVagueWord = -0.55,
    LacksFirstWord = 0.65,
    LacksButMissesNothing = -0.95,
    LacksAndMisses = -1.23,
    LacksPartOfTerm = -0.84,
    DiffersInOneWord = -1.44,
    Contradicts = -0.52,

    // What names it, if not its label.
    ByValue = -1.62,
    ByCaption = -0.72,
    ByCaptionOfLabelledButton = -1.09,
    ByKind = -0.24,
    OnlyOneOfKind = 2.33,

    // The control.
    RoleFit = 1.10,
    OtherKind = -2.19,
    NoControl = -1.96,
    Caption = -2.13,
    Button = 0.70,
    CheckBox = 0.94,
    Tab = -0.18,
    InMenuBar = -1.99,
    Disabled = -1.11,
    OutsideOpenMenu = -0.37,
    OutsideRegion = -1.61,
    HeaderForCommand = 0.64,
    SwitchForSwitching = -0.19,
    OtherLanguage = 0.27,
    SureByLabel = 0.89,
    BestByLabel = 1.63,

    // The instruction.
    /// The logarithm of its number of words. A long one has words to spare.
    Length = 1.98,
    Article = -0.30,
    Negated = 1.16,
    Frame = 2.21,
    LooseFrame = -1.78,
    NumberForNumberField = -0.78,

    // A control that matches by its kind and its surroundings, with no label.
    Unnamed = -1.37,
    UnnamedScore = 1.94,
    UnnamedBest = 1.52,
    UnnamedCounted = 1.40,
    UnnamedSure = 0.30,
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
