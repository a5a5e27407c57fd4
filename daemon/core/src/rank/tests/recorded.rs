//! How often the first candidate is right, for labelled instructions over real apps.

use super::labelled::{FREE, Labelled, PLAIN, labelled};
use crate::{
    privacy::Masking,
    rank::{Query, rank, rivals},
    scene::Element,
};

struct Trial {
    is_korean: bool,
    has_answer: bool,
    /// The first candidate is right, or there is none where none is.
    is_right: bool,
    /// It would be acted on without a person.
    is_sure: bool,
    score: Option<f64>,
}

fn trials(set: &str, wording: &str) -> Vec<Trial> {
    let mut trials = Vec::new();
    for Labelled { name, scene, instructions } in labelled(set, wording) {
        for (instruction, answers) in &instructions {
            let answers: Vec<&Element> =
                answers.iter().map(|position| &scene.elements()[*position]).collect();
            let ranked = rank(&scene, &Query::of(instruction).unwrap(), Masking::Standard);
            let trial = Trial {
                is_korean: instruction.contains(crate::rank::words::is_hangul),
                has_answer: !answers.is_empty(),
                is_right: ranked
                    .first()
                    .map_or(answers.is_empty(), |first| answers.contains(&&first.element)),
                is_sure: matches!(rivals(&ranked), [only] if !only.loose),
                score: ranked.first().map(|first| first.score),
            };
            // Those of the other set are not shown, so that nobody tunes on them.
            if set == "tuning" && !trial.is_right {
                let found: Vec<String> = ranked
                    .iter()
                    .take(2)
                    .map(|it| format!("{} {} ({})", it.element.describe(), it.score, it.reason))
                    .collect();
                let sure = if trial.is_sure { "SURE " } else { "" };
                println!(
                    "{sure}{name}: {instruction}: wanted {:?}, found {found:?}",
                    answers.first().map(|it| it.describe())
                );
            }
            trials.push(trial);
        }
    }
    trials
}

/// Prints the figures, and returns the shares that are right and confidently wrong.
fn report(set: &str, wording: &str) -> (f64, f64) {
    let trials = trials(set, wording);
    let row = |name: &str, belongs: &dyn Fn(&Trial) -> bool| {
        let count = |test: &dyn Fn(&Trial) -> bool| {
            trials.iter().filter(|trial| belongs(trial) && test(trial)).count()
        };
        let (all, right, sure, wrong) = (
            count(&|_| true),
            count(&|it| it.is_right),
            count(&|it| it.is_sure),
            count(&|it| it.is_sure && !it.is_right),
        );
        let share = |part: usize| part as f64 / all.max(1) as f64;
        println!(
            "| {name} | {all} | {right} ({:.1}%) | {sure} | {wrong} ({:.1}%) |",
            100.0 * share(right),
            100.0 * share(wrong)
        );
        (share(right), share(wrong))
    };
    println!(
        "\n| {set}/*.{wording} | Instructions | First is right | Sure | Sure and wrong |\n|---|---|---|---|---|"
    );
    let all = row("All", &|_| true);
    row("English", &|it| !it.is_korean);
    row("Korean", &|it| it.is_korean);
    row("No right answer", &|it| !it.has_answer);
    for (low, high) in [(0.9, 1.01), (0.8, 0.9), (0.7, 0.8)] {
        row(&format!("Score from {low}"), &|it| it.score.is_some_and(|score| (low..high).contains(&score)));
    }
    row("Lower score", &|it| it.score.is_some_and(|score| score < 0.7));
    row("No candidate", &|it| it.score.is_none());
    all
}

#[test]
fn plain_instructions_that_it_was_tuned_on() {
    let (right, wrong) = report("tuning", PLAIN);
    assert!(right >= 0.98 && wrong <= 0.01);
}

#[test]
fn free_instructions_that_it_was_tuned_on() {
    let (right, wrong) = report("tuning", FREE);
    assert!(right >= 0.8 && wrong <= 0.01);
}

#[test]
fn plain_instructions_for_apps_that_it_was_not_tuned_on() {
    let (right, wrong) = report("held-out", PLAIN);
    assert!(right >= 0.95 && wrong <= 0.01);
}

#[test]
fn free_instructions_for_apps_that_it_was_not_tuned_on() {
    let (right, wrong) = report("held-out", FREE);
    assert!(right >= 0.75 && wrong <= 0.01);
}
