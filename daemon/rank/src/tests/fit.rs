//! Fits `fuzzy/weights.toml`: finds the weights under which the tuning instructions' answers are most likely.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::Path,
};

use super::labelled::{FREE, PLAIN, labelled};
use crate::{
    Query,
    fuzzy::{
        extract_features,
        features::{Feature, Features},
    },
    interpretation::Interpretation,
    labels::Labels,
    privacy::Masking,
    strategy::{Strategy, by_label, choose},
};

const STEPS: usize = 400;
const RATE: f32 = 0.6;

const MOMENTUM: f32 = 0.9;

/// The strength of the L2 penalty on large weights.
const SHRINKAGE: f32 = 0.3;

/// The features that are not zero, each with its index.
type Sparse = Vec<(usize, f32)>;

/// Each control that may be meant, and whether it is. Where none is, the instruction has no answer.
type Trial = Vec<(Sparse, bool)>;

fn sparse(features: &Features) -> Sparse {
    features.0.iter().copied().enumerate().filter(|(_, amount)| *amount != 0.0).collect()
}

fn trials() -> Vec<Trial> {
    let mut trials = Vec::new();
    // Most instructions are plain, so those count twice.
    for it in [PLAIN, PLAIN, FREE].into_iter().flat_map(|wording| labelled("tuning", wording)) {
        let labels = Labels::of(&it.scene, Masking::Standard);
        for (instruction, answers) in &it.instructions {
            let query = Query::of(instruction).unwrap();
            let interpretations = Interpretation::all(&it.scene, &query, Masking::Standard);
            let (found, mut trial) = (by_label(&interpretations, &labels), Trial::new());
            if matches!(choose(&interpretations, &labels, &found), Strategy::Fuzzy) {
                extract_features(&interpretations, &labels, &found, &mut |(scored, _), features| {
                    trial.push((sparse(&features), answers.contains(&scored.position)))
                });
            }
            // No weight can find an answer that is not among them.
            if answers.is_empty() || trial.iter().any(|(_, is_right)| *is_right) {
                trials.push(trial);
            }
        }
    }
    trials
}

/// Adds the gradient of the log likelihood of a right answer, where choosing nothing has odds of 1.
fn add_slope(trial: &Trial, weights: &[f32], slope: &mut [f32]) {
    let odds_of = |features: &Sparse| {
        features.iter().map(|(at, amount)| f64::from(weights[*at] * amount)).sum::<f64>().exp()
    };
    let odds: Vec<f64> = trial.iter().map(|(features, _)| odds_of(features)).collect();
    let all = 1.0 + odds.iter().sum::<f64>();
    let right: f64 =
        odds.iter().zip(trial).filter(|(_, (_, is_right))| *is_right).map(|(odds, _)| odds).sum();
    for (odds, (features, is_right)) in odds.iter().zip(trial) {
        let surprise = (if *is_right { odds / right } else { 0.0 } - odds / all) as f32;
        features.iter().for_each(|(at, amount)| slope[*at] += surprise * amount);
    }
}

/// The weights that AdaGrad with momentum finds.
fn fitted(trials: &[Trial]) -> Vec<f32> {
    let [mut weights, mut speeds, mut squares] = [0.0; 3].map(|start: f32| vec![start; Feature::ALL.len()]);
    for _ in 0..STEPS {
        let mut slope: Vec<f32> = weights.iter().map(|weight| -SHRINKAGE * weight).collect();
        trials.iter().for_each(|trial| add_slope(trial, &weights, &mut slope));
        for (at, slope) in slope.iter().enumerate() {
            squares[at] += slope * slope;
            speeds[at] = MOMENTUM * speeds[at] + slope / squares[at].sqrt().max(1e-6);
            weights[at] += RATE * speeds[at];
        }
    }
    weights
}

/// The file's path in its package.
const FILE: &str = "weights.toml";

#[test]
#[ignore = "rewrites the weights"]
fn fit_weights() {
    let mut text =
        "# Fitted to the tuning instructions. The ignored test `fit_weights` rewrites this file.\n"
            .to_owned();
    for (feature, weight) in Feature::ALL.iter().zip(fitted(&trials())) {
        assert!(weight.is_finite(), "{feature:?}");
        text += &format!("{feature:?} = {weight:.2}\n");
    }
    fs::write(Path::new(env!("CARGO_MANIFEST_DIR")).join(FILE), text).unwrap();
}

#[test]
fn the_file_has_a_weight_for_each_feature_and_no_other() {
    let text = fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(FILE)).unwrap();
    let weights: BTreeMap<String, f32> = toml::from_str(&text).unwrap();
    let features: BTreeSet<String> = Feature::ALL.iter().map(|feature| format!("{feature:?}")).collect();
    assert_eq!(weights.into_keys().collect::<BTreeSet<_>>(), features, "Run the ignored test `fit_weights`.");
}
