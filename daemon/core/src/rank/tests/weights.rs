//! Sets the weights in `gist/clues.rs` to those under which the tuning instructions' answers are most likely.
//!
//! `cargo test -p foreclick-core --lib -- --ignored --nocapture rank::tests::weights`

use std::{fs, path::Path};

use super::labelled::{FREE, PLAIN, labelled};
use crate::{
    privacy::Masking,
    rank::{
        Query,
        choice::{Way, by_label, way},
        gist::{
            clues::{Evidence, WEIGHTS},
            weigh,
        },
        labels::Labels,
        reading::Reading,
    },
};

const STEPS: usize = 400;
const RATE: f32 = 0.6;

/// How much a large weight is doubted.
const SHRINKAGE: f32 = 0.3;

/// The clues that there are, by their places.
type Clues = Vec<(usize, f32)>;

/// Each control that may be meant, and whether it is. Where none is, the instruction has no answer.
type Trial = Vec<(Clues, bool)>;

fn clues(evidence: &Evidence) -> Clues {
    evidence.0.iter().copied().enumerate().filter(|(_, amount)| *amount != 0.0).collect()
}

fn trials() -> Vec<Trial> {
    let mut trials = Vec::new();
    // Most instructions are plain, so those count twice.
    for it in [PLAIN, PLAIN, FREE].into_iter().flat_map(|wording| labelled("tuning", wording)) {
        let labels = Labels::of(&it.scene, Masking::Standard);
        for (instruction, answers) in &it.instructions {
            let query = Query::of(instruction).unwrap();
            let readings = Reading::all(&it.scene, &query, Masking::Standard);
            let (found, mut trial) = (by_label(&readings, &labels), Trial::new());
            if matches!(way(&readings, &labels, &found), Way::Gist) {
                weigh(&readings, &labels, &found, &mut |(scored, _), evidence| {
                    trial.push((clues(&evidence), answers.contains(&scored.position)))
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

/// Of the logarithm of the chance of a right answer, where choosing nothing has odds of 1.
fn add_slope(trial: &Trial, weights: &[f32], slope: &mut [f32]) {
    let odds_of =
        |clues: &Clues| clues.iter().map(|(at, amount)| f64::from(weights[*at] * amount)).sum::<f64>().exp();
    let odds: Vec<f64> = trial.iter().map(|(clues, _)| odds_of(clues)).collect();
    let all = 1.0 + odds.iter().sum::<f64>();
    let right: f64 =
        odds.iter().zip(trial).filter(|(_, (_, is_right))| *is_right).map(|(odds, _)| odds).sum();
    for (odds, (clues, is_right)) in odds.iter().zip(trial) {
        let surprise = (if *is_right { odds / right } else { 0.0 } - odds / all) as f32;
        clues.iter().for_each(|(at, amount)| slope[*at] += surprise * amount);
    }
}

/// By gradient ascent with momentum, where each weight's step shrinks with the slopes that it has had.
fn fitted(trials: &[Trial]) -> Vec<f32> {
    let [mut weights, mut speeds, mut squares] = [0.0; 3].map(|start: f32| vec![start; WEIGHTS.len()]);
    for _ in 0..STEPS {
        let mut slope: Vec<f32> = weights.iter().map(|weight| -SHRINKAGE * weight).collect();
        trials.iter().for_each(|trial| add_slope(trial, &weights, &mut slope));
        for (at, slope) in slope.iter().enumerate() {
            squares[at] += slope * slope;
            speeds[at] = 0.9 * speeds[at] + slope / squares[at].sqrt().max(1e-6);
            weights[at] += RATE * speeds[at];
        }
    }
    weights
}

#[test]
#[ignore = "rewrites a source file"]
fn fit() {
    let file = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/rank/gist/clues.rs");
    let mut source = fs::read_to_string(&file).unwrap();
    for ((clue, old), new) in WEIGHTS.iter().zip(fitted(&trials())) {
        let line = |weight: f32| format!("    {clue:?} = {:.2},", weight + 0.0);
        assert!(source.contains(&line(*old)) && new.is_finite(), "{clue:?}");
        source = source.replace(&line(*old), &line((new * 100.0).round() / 100.0));
    }
    fs::write(file, source).unwrap();
}
