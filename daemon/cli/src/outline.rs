//! A scene as an outline that costs a model few tokens.
//!
//! Containers that say nothing are left out, neighbours of one role share a line, and so does a row.

use std::collections::HashMap;

use foreclick_proto::{Role, Word, v1 as pb};

use crate::output::{QUOTED_CHARS, quoted, quoted_up_to};

/// Without a label, these say nothing that their children do not.
const SCAFFOLDING: [Role; 11] = [
    Role::Group,
    Role::ScrollArea,
    Role::ScrollBar,
    Role::Separator,
    Role::Unknown,
    Role::Image,
    Role::MenuBar,
    Role::ToolBar,
    Role::TabList,
    Role::StatusBar,
    Role::Text,
];

/// These share a line with what is in them.
const ON_ONE_LINE: [Role; 4] = [Role::Row, Role::ListItem, Role::Tab, Role::ComboBox];

const NOTED_STATES: [&str; 8] =
    ["focused", "checked", "mixed", "selected", "expanded", "password", "offscreen", "truncated"];

fn has(element: &pb::Element, state: &str) -> bool {
    element.state.iter().any(|held| held == state)
}

fn is_one_of(element: &pb::Element, roles: &[Role]) -> bool {
    roles.iter().any(|role| role.as_str() == element.role)
}

/// What is selected in a field, or where its caret is.
fn selection(element: &pb::Element) -> Option<String> {
    let pb::TextRange { start, end } = element.selection?;
    let part = |start: u32, end: u32| -> String {
        element.value().chars().take(end as usize).skip(start as usize).collect()
    };
    match start {
        _ if start < end => Some(format!("selection {}", quoted(&part(start, end)))),
        _ if element.value().is_empty() => None,
        0 => Some("caret at start".to_owned()),
        _ if start as usize >= element.value().chars().count() => Some("caret at end".to_owned()),
        _ => Some(format!("caret after {}", quoted(&part(start.saturating_sub(20), start)))),
    }
}

/// How many characters of its label are shown.
fn room_for(element: &pb::Element) -> usize {
    // What a dialog asks is in its last words.
    let is_a_question = is_one_of(element, &[Role::Text]) && element.label.contains('?');
    if is_a_question { 4 * QUOTED_CHARS } else { QUOTED_CHARS }
}

/// Everything but the role. With `frame`, the window's box, that includes its own box.
fn details(element: &pb::Element, frame: Option<pb::Rect>) -> String {
    let own = element.bbox_abs.unwrap_or_default();
    let place = match frame {
        _ if own.width == 0 => None,
        Some(frame) => Some(format!(
            "{},{},{},{}",
            own.x.saturating_sub(frame.x),
            own.y.saturating_sub(frame.y),
            own.width,
            own.height
        )),
        None => is_one_of(element, &[Role::Canvas]).then(|| format!("{}x{}", own.width, own.height)),
    };
    let selection = selection(element);
    let mut notes: Vec<&str> = NOTED_STATES.into_iter().filter(|state| has(element, state)).collect();
    // GTK says so of a page that shows, if its notebook has no row of tabs.
    if is_one_of(element, &[Role::Tab]) && has(element, "selected") {
        notes.retain(|state| *state != "offscreen");
    }
    notes.extend(selection.as_deref());
    if !has(element, "enabled") {
        notes.push("disabled");
    }
    if matches!(element.source.as_str(), "ocr" | "template") {
        notes.push(&element.source);
    }
    notes.extend(place.as_deref());
    let label = if element.label.is_empty() && (element.value.is_some() || element.r#ref.is_some()) {
        String::new()
    } else {
        quoted_up_to(&element.label, room_for(element))
    };
    let value = element.value.as_deref().map(|value| format!("={}", quoted(value))).unwrap_or_default();
    let notes = if notes.is_empty() { String::new() } else { format!("[{}]", notes.join(",")) };
    element.r#ref().to_owned() + &label + &value + &notes
}

pub fn describe(element: &pb::Element) -> String {
    format!("{} {}", element.role, details(element, None))
}

struct Item<'a> {
    element: &'a pb::Element,
    inner: Vec<Item<'a>>,
}

type Children<'a> = HashMap<&'a str, Vec<&'a pb::Element>>;

fn items<'a>(children: &Children<'a>, parent: &'a pb::Element, outer_label: &str) -> Vec<Item<'a>> {
    let mut found = Vec::new();
    for &element in children.get(parent.element_id.as_str()).into_iter().flatten() {
        let label = element.label.as_str();
        let is_a_cell = is_one_of(element, &[Role::Cell]);
        let is_empty_cell = is_a_cell && element.text_masked.is_empty() && element.r#ref.is_none();
        let is_blank_in_a_sheet =
            is_a_cell && element.value.as_deref() == Some("") && !has(element, "focused");
        let is_blank_paragraph = is_one_of(element, &[Role::TextField])
            && is_one_of(parent, &[Role::Document])
            && parent.value.is_none()
            && element.text_masked.is_empty()
            && !has(element, "focused");
        let is_a_swatch = is_one_of(element, &[Role::Canvas])
            && label.is_empty()
            && is_one_of(parent, &[Role::ListItem, Role::Button, Role::ToggleButton]);
        let says_nothing = is_empty_cell
            || is_a_swatch
            || is_blank_paragraph
            || is_blank_in_a_sheet
            || (is_one_of(element, &SCAFFOLDING) && outer_label.contains(label));
        let inner = items(children, element, if says_nothing { outer_label } else { label });
        // A cell or a wrapper takes the name of the control in it.
        let wraps = |only: &Item| {
            only.element.label == label
                && (is_one_of(element, &[Role::Cell, Role::Group]) || only.element.role == element.role)
        };
        if says_nothing || matches!(&inner[..], [only] if wraps(only)) {
            found.extend(inner);
        } else {
            found.push(Item { element, inner });
        }
    }
    found
}

/// Leaves, with the role said once for each run of it.
fn runs(leaves: &[Item], frame: Option<pb::Rect>) -> Vec<String> {
    let run = |run: &[Item]| {
        let details: Vec<String> = run.iter().map(|item| details(item.element, frame)).collect();
        format!("{} {}", run[0].element.role, details.join(" "))
    };
    // GTK's tables have no rows, so only their places tell which cells belong together.
    let starts_a_row = |one: &pb::Element, next: &pb::Element| {
        let (above, below) = (one.bbox_abs.unwrap_or_default(), next.bbox_abs.unwrap_or_default());
        is_one_of(next, &[Role::Cell]) && below.x < above.x && below.y > above.y
    };
    let goes_on = |one: &Item, next: &Item| {
        one.element.role == next.element.role && !starts_a_row(one.element, next.element)
    };
    leaves.chunk_by(goes_on).map(run).collect()
}

fn write(items: &[Item], depth: usize, frame: Option<pb::Rect>, lines: &mut Vec<String>) {
    let indent = " ".repeat(depth);
    for run in items.chunk_by(|one, next| one.inner.is_empty() && next.inner.is_empty()) {
        let Item { element, inner } = &run[0];
        if inner.is_empty() {
            lines.extend(runs(run, frame).into_iter().map(|line| format!("{indent}{line}")));
            continue;
        }
        let head = format!(
            "{indent}{}",
            format!("{} {}", element.role, details(element, frame)).replacen(
                " \"\"",
                "",
                usize::from(element.label.is_empty())
            )
        );
        if is_one_of(element, &ON_ONE_LINE) && inner.iter().all(|item| item.inner.is_empty()) {
            let cells = runs(inner, frame).join(" ");
            lines.push(format!("{head}: {}", cells.strip_prefix("cell ").unwrap_or(&cells)));
        } else {
            lines.push(head);
            write(inner, depth + 1, frame, lines);
        }
    }
}

pub fn lines(scene: &pb::Scene, boxes: bool) -> Vec<String> {
    let focus = scene.focus.clone().unwrap_or_default();
    let frame = focus.bounds.filter(|_| boxes);
    let mut lines =
        vec![format!("{} {} scene {}", focus.app_name, quoted(&focus.window_title), scene.scene_id)];
    if let Some(since) = &scene.since {
        let informative =
            scene.elements.iter().filter(|it| !it.label.is_empty() || !is_one_of(it, &SCAFFOLDING));
        let changed: Vec<Item> = informative.map(|element| Item { element, inner: Vec::new() }).collect();
        lines.push(format!(
            "since {since}: {} new or changed, {} gone",
            changed.len(),
            scene.removed_element_ids.len()
        ));
        write(&changed, 0, frame, &mut lines);
    } else if let Some((root, rest)) = scene.elements.split_first() {
        let mut children = Children::new();
        rest.iter().for_each(|element| children.entry(element.parent_id()).or_default().push(element));
        write(&items(&children, root, ""), 0, frame, &mut lines);
    }
    let is_cut = |it: &pb::Element| {
        it.label.chars().count() > room_for(it) || it.value().chars().count() > QUOTED_CHARS
    };
    if scene.elements.iter().skip(1).any(is_cut) {
        lines.push("Texts that end in … are cut. `read` gives them whole.".to_owned());
    }
    lines
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn runs_and_rows_share_a_line_and_what_says_nothing_is_left_out() {
        let parts = [
            (0, "window", "Orders"),
            (0, "tool_bar", ""),
            (1, "button", "Save"),
            (2, "text", "Save"),
            (1, "button", ""),
            (0, "table", ""),
            (5, "row", ""),
            (6, "cell", "Apples"),
            (7, "text", "Apples"),
            (6, "cell", "Archive"),
            (9, "button", "Archive"),
        ];
        let element = |(id, (parent, role, label)): (usize, (usize, &str, &str))| pb::Element {
            element_id: id.to_string(),
            parent_id: Some(parent.to_string()),
            role: role.into(),
            label: label.into(),
            text_masked: label.into(),
            state: vec!["enabled".into()],
            ..pb::Element::default()
        };
        let scene = pb::Scene {
            elements: parts.into_iter().enumerate().map(element).collect(),
            ..pb::Scene::default()
        };
        assert_eq!(
            lines(&scene, false)[1..],
            [r#"button "Save" """#, "table", r#" row: "Apples" button "Archive""#]
        );
    }
}
