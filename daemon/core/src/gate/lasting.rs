//! An approved action as the record keeps it, with a name for its control that holds on a fresh start of the app.

use serde_json::{Value, json};

use crate::{
    action::{Action, Phrase},
    binding::context::Anchors,
    call::Call,
    facts::Facts,
    prompt::{Choices, Subject},
    rank::{self, ORDINALS, Query},
    risk::{FORESEEABLE, Risk, of_words},
    scene::{Element, Role, Scene, State},
    target::Target,
};

/// As much of a typed text as the record has.
const MAX_TEXT_CHARS: usize = 500;

/// What a report needs.
pub(super) fn facts_of(subject: &Subject) -> Facts {
    let (action, target) = (subject.binding.action(), subject.binding.target());
    let argument = action.text().map(str::to_owned).or_else(|| subject.detail()).unwrap_or_default();
    let may_be_typed =
        action.text().is_some() || matches!(&action, Action::Key(chord) if chord.is_a_character());
    let is_withheld = (may_be_typed && subject.may_be_secret()) || argument.chars().count() > MAX_TEXT_CHARS;
    Facts {
        action: action.action_type().to_string(),
        argument: if is_withheld { String::new() } else { argument },
        is_withheld,
        role: target.role().to_string(),
        label: crate::text::clip(target.label(), MAX_TEXT_CHARS),
        ..Facts::default()
    }
}

fn by_words(words: &str) -> Option<Query> {
    Query::of(words).ok()
}

/// Other names to try, the more lasting first.
fn other_names(scene: &Scene, control: &Element) -> Vec<Option<Query>> {
    let kind = control.role.to_string().replace('_', " ");
    let is_above = |it: &&Element| {
        it.role == Role::Header
            && it.bounds.y < control.bounds.y
            && (it.bounds.x..it.bounds.x + it.bounds.width).contains(&control.bounds.center().x)
    };
    let is_a_cell = control.role == Role::Cell;
    let column = scene.elements().iter().rfind(is_above).filter(|_| is_a_cell).map(|header| &header.label);
    let label = column.unwrap_or(&control.label);
    let rows = Anchors::choose(scene, control).context(scene, control).row;
    let mut names: Vec<String> = rows.iter().take(2).map(|row| format!("{label} in the {row} row")).collect();
    if column.is_some() {
        let above = scene.elements().iter().filter(|it| {
            it.role == Role::Cell && it.bounds.x == control.bounds.x && it.bounds.y < control.bounds.y
        });
        names.insert(0, format!("{label} in row {}", above.count() + 1));
    }
    let twins = scene
        .elements()
        .iter()
        .filter(|it| it.role == control.role && it.label == control.label && !it.is(State::Offscreen));
    let place = twins.take_while(|it| it.handle != control.handle).count();
    names.extend(ORDINALS.get(place).map(|(ordinal, _)| format!("the {ordinal} {} {kind}", control.label)));
    let by_label = by_words(&control.label).and_then(|it| it.exactly().ok());
    let by_role = by_words("").map(|it| Query { role: Some(control.role), ..it });
    let mut queries: Vec<_> =
        names.iter().map(|name| by_words(name).map(|it| Query { role: Some(control.role), ..it })).collect();
    // A cell's label is its content, which a fresh start may not have.
    queries.insert(if is_a_cell { queries.len() } else { 0 }, by_label.or(by_role));
    queries
}

/// A query that finds this control, and no other.
fn lasting_name(call: &Call, scene: &Scene, control: &Element, said: Option<&Query>) -> Option<Query> {
    let has_its_label = |it: &&Element| it.role == control.role && it.label == control.label;
    if control.role != Role::Cell
        && !control.label.is_empty()
        && scene.elements().iter().filter(has_its_label).count() == 1
    {
        return Some(Query { role: Some(control.role), ..by_words(&control.label)?.exactly().ok()? });
    }
    let finds_it = |query: &Query| {
        let ranked = call.discloser.rank(scene, query).unwrap_or_default();
        matches!(rank::rivals(&ranked), [only] if !only.loose && only.element.handle == control.handle)
    };
    let said = said.filter(|it| it.instruction.is_some()).map(|it| Query {
        instruction: it.without_any_text(),
        hint: None,
        ..it.clone()
    });
    said.filter(finds_it).or_else(|| other_names(scene, control).into_iter().flatten().find(finds_it))
}

/// The action under the keys of a plan file. `said` is how the caller has named its control.
pub(super) fn plan_step(
    call: &Call,
    choices: &Choices,
    subject: &Subject,
    said: Option<&Query>,
) -> Vec<(&'static str, Value)> {
    let (action, pointing) = (subject.binding.action(), choices.action.pointing());
    let mut keys = vec![("action", json!(action.action_type().to_string()))];
    let mut name = |words: &str| keys.extend([("do", json!(words)), ("exact", json!(true))]);
    match (&choices.candidates[subject.number - 1].target, &choices.scene) {
        (Target::Program(_), _) => return Vec::new(),
        (Target::App(installed), _) => name(&installed.name),
        _ if matches!(action, Action::Menu(_)) || said.is_some_and(Query::names_nothing) => {}
        (Target::Control(control), Some(scene)) if control.parent.is_some() => {
            match lasting_name(call, scene, control, said) {
                Some(Query { instruction, role, is_exact, .. }) => {
                    let is_counted = |words: &String| {
                        ORDINALS.iter().any(|(it, _)| words.starts_with(&format!("the {it} ")))
                    };
                    keys.push(("counted", json!(instruction.as_ref().is_some_and(is_counted))));
                    keys.extend([
                        ("do", json!(instruction)),
                        ("role", json!(role.map(|it| it.to_string()))),
                        ("exact", json!(is_exact)),
                    ]);
                }
                None => keys.extend([
                    ("do", json!(control.label)),
                    ("role", json!(control.role.to_string())),
                    ("unsure", json!(true)),
                ]),
            }
        }
        _ => {}
    }
    let is_withheld = facts_of(subject).is_withheld;
    keys.extend(action.text().filter(|_| !is_withheld).map(|text| ("text", json!(text))));
    match choices.action.unrefined() {
        Action::Key(chord) if !is_withheld => keys.push(("key", json!(chord.to_string()))),
        Action::Script(script, _) => keys.push(("script", json!(script))),
        Action::Scroll(direction, amount) => {
            keys.extend([("direction", json!(direction.to_string())), ("amount", json!(amount))])
        }
        Action::SelectText(Phrase { text, caret, occurrence, .. }) => {
            keys.extend([
                ("text", json!(text)),
                ("caret", json!(caret.map(|it| it.to_string()))),
                ("occurrence", json!(occurrence)),
            ]);
        }
        _ => {}
    }
    match &action {
        Action::Menu(path) => keys.push(("menu", json!(path.join(" > ")))),
        Action::Select(Some(option)) => keys.push(("text", json!(option))),
        _ => {}
    }
    if let Some((end, scene)) = choices.destination.as_ref().zip(choices.scene.as_ref()) {
        let scene = end.elsewhere.as_ref().unwrap_or(scene);
        let named = other_names(scene, &end.element).into_iter().flatten().find_map(|it| it.instruction);
        keys.extend([
            ("to", json!(named)),
            ("to_window", json!(end.elsewhere.as_ref().map(|it| &it.window.app.name))),
        ]);
    }
    // A job's question shows by itself what a step's own words say.
    let said = [action.labels(), &[subject.binding.target().label().to_owned()]].concat();
    let is_unforeseen = |risk: &Risk| {
        FORESEEABLE.contains(risk)
            && action != Action::CloseWindow
            && !said.iter().any(|it| of_words(it).contains(risk))
    };
    let via: Vec<String> = pointing.via.iter().map(ToString::to_string).collect();
    keys.extend([
        ("at", json!(pointing.at.map(|it| it.to_string()))),
        ("to_at", json!(pointing.to_at.map(|it| it.to_string()))),
        ("via", json!(via.join(" "))),
        ("hold", json!(pointing.held.names())),
        ("risky", json!(subject.binding.risks().iter().any(is_unforeseen))),
    ]);
    keys
}
