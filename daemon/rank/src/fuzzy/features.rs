//! The features of a fuzzy match, and the linear model that weighs them.
//!
//! The weights are in `weights.toml`, which `rank::tests::fit` writes. They are fitted together and features
//! overlap, so the sign of one weight alone says little.

use std::{collections::HashMap, sync::LazyLock};

/// Each feature's weight, in log odds against no control at all, in the order of [`Feature::ALL`].
static WEIGHTS: LazyLock<Vec<f32>> = LazyLock::new(|| {
    let by_name: HashMap<String, f32> =
        toml::from_str(include_str!("../../weights.toml")).expect("built-in weights are valid");
    // A new feature has no weight until the next fit.
    Feature::ALL.iter().map(|feature| by_name.get(&format!("{feature:?}")).copied().unwrap_or(0.0)).collect()
});

macro_rules! features {
    ($($(#[$doc:meta])* $name:ident,)*) => {
        /// A measurable fact that speaks for or against a control.
        #[derive(Clone, Copy, Debug)]
        pub enum Feature {
            $($(#[$doc])* $name,)*
        }

        impl Feature {
            pub const ALL: &[Self] = &[$(Self::$name,)*];
        }
    };
}

features! {
    // Words of the instruction that the label has, each by how closely.
    Named,
    HasContentWord,
    HasVagueWord,
    /// A word that the grammar knows, such as a verb.
    HasGrammarWord,
    HasRoleWord,
    /// How far each content word is from being the same.
    Distance,
    /// The distance of the words in capitals or quotes.
    DistanceOfName,
    /// The distance of the words in quotes alone.
    DistanceOfQuotation,
    /// `DistanceOfName` for a label that is in another script than the words.
    DistanceOfTranslatedName,
    /// Neither the label nor the instruction has a content word left.
    WholeAndComplete,
    AllDistant,
    ShareExplained,
    WordAround,
    /// All that it has is the likes of "select", and the instruction goes on.
    OnlyGesture,
    OnlyContext,
    HasTheCommand,

    // Words of the instruction that nothing explains, each one.
    MissesWord,
    MissesName,
    MissesNumber,
    /// A missed number where the control is a field, so that it may be the value to be set.
    MissesNumberInField,
    MissesUnknownWord,
    MissesHint,
    MissesSyllable,
    MissesPartOfWord,
    MissesVagueWord,
    MissesOtherLabel,
    MissesOtherText,

    // Words of the instruction that nothing explains, once for all of them.
    /// A word is missed after "click", which the label itself usually follows.
    MissesAfterClick,
    MissesAfterCheck,
    /// The instruction is written as a label is.
    MissesInLabelStyle,
    MissesWithItsKind,
    MissesWithWholeLabel,
    MissesEveryContentWord,
    /// It has a part of a term of several words.
    CutsTerm,
    MissesOrdinal,
    /// A vague word stands next to one of the label.
    MissesVagueNeighbour,
    MissesRow,
    /// Another control has the same label, so the missed word may tell them apart.
    MissesWithTwins,
    /// The label only has words that say where the control is.
    MissesOutsideContext,

    // Words of the label that the instruction lacks.
    LacksWord,
    LacksVagueWord,
    LacksFirstWord,
    LacksButMissesNothing,
    LacksAndMisses,
    LacksPartOfTerm,
    DiffersInOneWord,
    Contradicts,

    // What names it, if not its label.
    ByValue,
    ByCaption,
    ByCaptionOfLabelledButton,
    ByKind,
    OnlyOneOfKind,

    // The control.
    RoleFit,
    OtherKind,
    NoControl,
    Caption,
    Button,
    CheckBox,
    Tab,
    InMenuBar,
    Disabled,
    OutsideOpenMenu,
    OutsideRegion,
    HeaderForCommand,
    SwitchForSwitching,
    OtherLanguage,
    SureByLabel,
    /// Matching by label left no word over.
    CompleteByLabel,
    BestByLabel,

    // The instruction.
    /// The logarithm of its number of words. A long one has words to spare.
    Length,
    Article,
    Negated,
    /// A negation rules out other words than those of the label.
    BesideNegation,
    Frame,
    /// The text to be entered has the shape of the present value.
    TextLikeValue,
    TextUnlikeValue,

    // A control that matches by its kind and its surroundings, with no label.
    Unnamed,
    UnnamedScore,
    UnnamedBest,
    UnnamedCounted,
    UnnamedSure,
}

/// The value of every feature for one control.
#[derive(Clone)]
pub struct Features(pub [f32; Feature::ALL.len()]);

impl Default for Features {
    fn default() -> Self {
        Self([0.0; Feature::ALL.len()])
    }
}

impl Features {
    pub fn add(&mut self, feature: Feature, amount: impl Into<f32>) {
        self.0[feature as usize] += amount.into();
    }

    pub fn log_odds(&self) -> f64 {
        self.0.iter().zip(WEIGHTS.iter()).map(|(amount, weight)| amount * weight).sum::<f32>().into()
    }
}
