//! The ranker's results for labelled instructions over real apps.
//!
//! Only the tuning set is asserted on. A test on the held-out set would select changes by it, and so tune to it.

use std::{fs, path::PathBuf};

use super::labelled::{FREE, Labelled, PLAIN, folder, labelled};
use crate::{Query, privacy::Masking, rank, rivals, words::is_hangul};

/// The outcome of one instruction.
struct Trial {
    window: String,
    instruction: String,
    has_answer: bool,
    /// The position of the first candidate in the scene.
    first: Option<usize>,
    /// The first candidate is right, or there is none where none is.
    is_right: bool,
    /// It would be acted on without a person.
    is_sure: bool,
    score: Option<f64>,
}

fn trials(set: &str, wording: &str) -> Vec<Trial> {
    let mut trials = Vec::new();
    for Labelled { name, scene, instructions } in labelled(set, wording) {
        for (instruction, answers) in instructions {
            let ranked = rank(&scene, &Query::of(&instruction).unwrap(), Masking::Standard);
            let best = ranked.first();
            let first = best.and_then(|best| scene.elements().iter().position(|it| *it == best.element));
            trials.push(Trial {
                window: name.clone(),
                instruction,
                has_answer: !answers.is_empty(),
                first,
                is_right: first.map_or(answers.is_empty(), |first| answers.contains(&first)),
                is_sure: matches!(rivals(&ranked), [only] if !only.loose),
                score: best.map(|best| best.score),
            });
        }
    }
    trials
}

fn snapshot_file(wording: &str) -> PathBuf {
    folder().join("tuning-results").with_extension(wording)
}

/// One line for each tuning instruction. Scores are left out, so that only a change of outcome shows.
fn snapshot(wording: &str) -> Vec<String> {
    let line = |trial: &Trial| {
        let first = trial.first.map_or("-".to_owned(), |first| first.to_string());
        let verdict = if trial.is_right { "right" } else { "wrong" };
        let certainty = if trial.is_sure { "sure" } else { "unsure" };
        format!("{}\t{}\t{first}\t{verdict}\t{certainty}", trial.window, trial.instruction)
    };
    trials("tuning", wording).iter().map(line).collect()
}

fn assert_matches_snapshot(wording: &str) {
    let recorded = fs::read_to_string(snapshot_file(wording)).unwrap();
    let current = snapshot(wording);
    let changes: Vec<String> = (recorded.lines().zip(&current))
        .filter(|(old, new)| old != new)
        .map(|(old, new)| format!("- {old}\n+ {new}\n"))
        .collect();
    let advice = "If that is intended, run the ignored test `write_snapshot` and commit the result.";
    assert_eq!(recorded.lines().count(), current.len(), "The instructions have changed. {advice}");
    assert!(changes.is_empty(), "{}The results have changed. {advice}", changes.concat());
}

#[test]
fn plain_tuning_instructions_match_the_snapshot() {
    assert_matches_snapshot(PLAIN);
}

#[test]
fn free_tuning_instructions_match_the_snapshot() {
    assert_matches_snapshot(FREE);
}

#[test]
#[ignore = "rewrites the snapshot"]
fn write_snapshot() {
    for wording in [PLAIN, FREE] {
        fs::write(snapshot_file(wording), snapshot(wording).join("\n") + "\n").unwrap();
        print_totals("tuning", wording);
    }
}

/// Prints totals and never a single miss, so that nobody tunes on one.
#[test]
#[ignore = "a report for releases"]
fn held_out_report() {
    for wording in [PLAIN, FREE] {
        print_totals("held-out", wording);
    }
}

fn print_totals(set: &str, wording: &str) {
    let trials = trials(set, wording);
    assert!(!trials.is_empty(), "{set} has no instructions");
    let row = |name: &str, belongs: &dyn Fn(&Trial) -> bool| {
        let members: Vec<&Trial> = trials.iter().filter(|trial| belongs(trial)).collect();
        let all = members.len();
        let right = members.iter().filter(|it| it.is_right).count();
        let sure = members.iter().filter(|it| it.is_sure).count();
        let wrong = members.iter().filter(|it| it.is_sure && !it.is_right).count();
        let percent = |part: usize| 100.0 * part as f64 / all.max(1) as f64;
        println!(
            "| {name} | {all} | {right} ({:.1}%) | {sure} | {wrong} ({:.1}%) |",
            percent(right),
            percent(wrong)
        );
    };
    println!("\n| {set}/*.{wording} | Instructions | First is right | Sure | Sure and wrong |");
    println!("|---|---|---|---|---|");
    row("All", &|_| true);
    row("English", &|it| !it.instruction.contains(is_hangul));
    row("Korean", &|it| it.instruction.contains(is_hangul));
    row("No right answer", &|it| !it.has_answer);
    for (low, high) in [(0.9, f64::INFINITY), (0.8, 0.9), (0.7, 0.8)] {
        row(&format!("Score from {low}"), &|it| it.score.is_some_and(|score| (low..high).contains(&score)));
    }
    row("Lower score", &|it| it.score.is_some_and(|score| score < 0.7));
    row("No candidate", &|it| it.score.is_none());
}
