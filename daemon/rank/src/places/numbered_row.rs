//! A cell by its column's header and its row's number: "Quantity in row 2". An empty cell has no other name.

use crate::{
    Candidate, Implied, Query,
    context::is_level,
    is_same_label,
    literal::certain,
    scene::{Element, Role, Scene, State},
};

/// In English and in Korean.
pub const ORDINALS: [(&str, &str); 10] = [
    ("first", "첫"),
    ("second", "두"),
    ("third", "세"),
    ("fourth", "네"),
    ("fifth", "다섯"),
    ("sixth", "여섯"),
    ("seventh", "일곱"),
    ("eighth", "여덟"),
    ("ninth", "아홉"),
    ("tenth", "열"),
];

/// The column's words, and the row from 1.
pub fn parse(words: &str) -> Option<(String, usize)> {
    let lower = words.to_lowercase().replace(['"', '“', '”', ','], " ");
    let words: Vec<&str> = lower.split_whitespace().collect();
    let ordinal = |word: &str| {
        ORDINALS.iter().position(|(english, korean)| [*english, *korean].contains(&word)).map(|it| it + 1)
    };
    let (column, row) = match words[..] {
        [ref column @ .., "in" | "of", "row", number] | ["row", number, ref column @ ..] => {
            (column, number.parse().ok()?)
        }
        [ref column @ .., "in" | "of", "the", nth, "row"] | [nth, "번째", "행" | "행의", ref column @ ..] => {
            (column, ordinal(nth)?)
        }
        [number, ref column @ ..] => {
            (column, number.trim_end_matches('의').strip_suffix('행')?.parse().ok()?)
        }
        [] => return None,
    };
    let column = match column {
        ["the", name @ .., "cell" | "column"]
        | [name @ .., "cell" | "column" | "셀" | "칸"]
        | ["the", name @ ..]
        | name => name,
    };
    (!column.is_empty() && row > 0).then(|| (column.join(" "), row))
}

fn cell_in<'a>(scene: &'a Scene, header: &'a Element, row: usize) -> Option<&'a Element> {
    let table = scene.lineage(header).find(|it| matches!(it.role, Role::Table | Role::Tree))?;
    let parts = scene.subtree(table);
    let is_in_the_column = |it: &&Element| {
        it.role == Role::Cell && (header.bounds.x..header.bounds.right()).contains(&it.bounds.center().x)
    };
    let mut cells: Vec<&Element> = parts.iter().filter(is_in_the_column).collect();
    cells.dedup_by(|inner, outer| scene.is_within(inner, outer));
    let is_a_row_number = |it: &&Element| {
        it.role == Role::Header && !is_level(it.bounds, header.bounds) && it.label.parse::<usize>().is_ok()
    };
    let mut numbers = parts.iter().filter(is_a_row_number).peekable();
    if numbers.peek().is_some() {
        let number = numbers.find(|it| it.label == row.to_string())?;
        return cells.into_iter().find(|it| is_level(it.bounds, number.bounds));
    }
    // Rows can be counted only where none may have been scrolled out of the scene.
    let around = scene.lineage(table).nth(1).filter(|it| it.role == Role::ScrollArea).unwrap_or(table);
    let scrolls = |it: &Element| {
        it.role == Role::ScrollBar && !it.is(State::Offscreen) && it.bounds.height > it.bounds.width
    };
    let first = cells.first()?;
    let starts_at_its_header = first.bounds.y - header.bounds.bottom() < first.bounds.height;
    let is_whole = starts_at_its_header && !scene.subtree(around).iter().any(scrolls);
    cells.get(row - 1).copied().filter(|_| is_whole)
}

/// The cell in each table that has that column, or the only field in it.
pub fn find(scene: &Scene, query: &Query) -> Vec<Candidate> {
    let Some((column, row)) = query.naming().filter(|_| !query.is_exact).as_deref().and_then(parse) else {
        return Vec::new();
    };
    let headers =
        scene.elements().iter().filter(|it| it.role == Role::Header && is_same_label(&it.label, &column));
    let control = |cell| {
        let fields: Vec<&Element> =
            scene.subtree(cell).iter().filter(|it| it.role.is_field() || it.role == Role::CheckBox).collect();
        if let [only] = fields[..] { only } else { cell }
    };
    let implied = query.text_to_enter().map(|(action, text)| Implied(action, Some(text)));
    let found = headers.filter_map(|header| cell_in(scene, header, row)).map(control);
    let found = found.filter(|it| query.role.is_none_or(|role| role == it.role));
    found
        .map(|it| Candidate { implied: implied.clone(), ..certain(it, "is in that column and row") })
        .take(query.limit)
        .collect()
}
