//! A text with its structure, as it is read whole, and its form in light Markdown.

pub mod cells;
#[cfg(test)]
mod tests;

use crate::{
    privacy::names_a_password,
    scene::{Element, Role, Scene, State},
};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Passage {
    /// Words that go on in their line.
    Text(String),
    /// A control that holds a value, which is `None` for a password.
    Field {
        label: String,
        value: Option<String>,
    },
    /// A field of several lines. Its label only tells whether it holds a password.
    Editor {
        label: String,
        parts: Vec<Self>,
    },
    /// Parts that go on in their line.
    Span(Vec<Self>),
    /// Parts that have their lines to themselves.
    Block(Vec<Self>),
    /// Of this level, from 1.
    Heading(usize, Vec<Self>),
    Item(Vec<Self>),
    /// Rows, of which the first is taken for the header.
    Table(Vec<Vec<Self>>),
}

/// An invisible mark where the texts of two elements touch. They may be one word or two, and masking tries both.
/// It is taken out after masking.
pub const SEAM: char = '\u{2063}';

/// What an adapter has read, with what it had to leave out.
#[derive(Clone, Debug)]
pub struct Reading {
    pub passage: Passage,
    pub warnings: Vec<String>,
}

impl Passage {
    pub fn empty() -> Self {
        Self::Span(Vec::new())
    }

    pub fn paragraph(text: String) -> Self {
        Self::Block(vec![Self::Text(text)])
    }

    /// A button or a box, in brackets.
    pub fn control(role: Role, label: &str, is_checked: bool) -> Self {
        Self::Text(match role {
            Role::CheckBox | Role::RadioButton => format!("[{}] {label}", if is_checked { 'x' } else { ' ' }),
            _ if label.is_empty() => String::new(),
            _ => format!("[{label}]"),
        })
    }

    /// As a scene has the element. `whole` gives what has been read whole, in place of the scene's part of it.
    pub fn of(scene: &Scene, element: &Element, whole: &impl Fn(&Element) -> Option<Self>) -> Self {
        if let Some(passage) = whole(element) {
            return passage;
        }
        let label = || element.label.clone();
        let children: Vec<&Element> = scene.children(element).collect();
        let mut parts: Vec<Self> = children.iter().map(|child| Self::of(scene, child, whole)).collect();
        if parts.iter().all(|part| part.line().is_empty()) && element.parent.is_some() {
            parts = vec![Self::Text(element.value.clone().unwrap_or_else(label))];
        }
        match element.role {
            Role::ScrollBar | Role::ToolTip | Role::MenuBar => Self::empty(),
            Role::TextField if element.is(State::MultiLine) && !element.is(State::Password) => {
                Self::paragraph(element.value.clone().unwrap_or_default())
            }
            role if role.is_field() => {
                let label = if element.named_by.is_some() { String::new() } else { label() };
                let value = (!element.is(State::Password)).then(|| element.value.clone().unwrap_or_default());
                Self::Block(vec![Self::Field { label, value }])
            }
            role if role.is_pressable() && role != Role::Link => {
                Self::Block(vec![Self::control(role, &element.label, element.is(State::Checked))])
            }
            Role::Heading => Self::Heading(2, parts),
            Role::ListItem | Role::TreeItem => Self::Item(parts),
            Role::Table if children.iter().any(|child| child.role == Role::Row) => {
                Self::Table(parts.into_iter().map(Self::into_parts).collect())
            }
            _ => Self::Block(parts),
        }
    }

    /// Whether it is only the space between two parts.
    pub fn is_a_gap(&self) -> bool {
        *self == Self::empty() || matches!(self, Self::Text(words) if words.trim().is_empty())
    }

    /// Makes one table of those that follow each other, as a page's rows do in any number of groups.
    pub fn with_rows_joined(parts: Vec<Self>) -> Self {
        let mut joined: Vec<Self> = Vec::new();
        let mut waiting: Vec<Self> = parts.into_iter().rev().collect();
        while let Some(part) = waiting.pop() {
            match (part, joined.last_mut()) {
                (part, _) if part.is_a_gap() => {}
                (Self::Block(inner), _) if inner.iter().any(|it| matches!(it, Self::Table(_))) => {
                    waiting.extend(inner.into_iter().rev())
                }
                (Self::Table(rows), Some(Self::Table(earlier))) => earlier.extend(rows),
                (part, _) => joined.push(part),
            }
        }
        Self::Block(joined)
    }

    fn into_parts(self) -> Vec<Self> {
        match self {
            Self::Span(parts) | Self::Block(parts) | Self::Heading(_, parts) | Self::Item(parts) => parts,
            other => vec![other],
        }
    }

    pub fn markdown(&self) -> String {
        let mut writer = Writer::default();
        writer.write(self);
        writer.text.trim_end().to_owned()
    }

    /// All of it on one line.
    fn line(&self) -> String {
        Writer::default().line_of(std::slice::from_ref(self))
    }
}

#[derive(Default)]
struct Writer {
    text: String,
    /// How many items of lists it is in.
    depth: usize,
    /// The line has only an item's mark so far.
    is_after_a_mark: bool,
    /// The last words may be the label of a password.
    follows_a_password_label: bool,
}

impl Writer {
    fn end_line(&mut self) {
        if !self.text.is_empty() && !self.text.ends_with('\n') && !self.is_after_a_mark {
            self.text.push('\n');
        }
    }

    /// A blank line sets headings and tables off.
    fn leave_a_line(&mut self) {
        self.end_line();
        if self.text.ends_with('\n') && !self.text.ends_with("\n\n") {
            self.text.push('\n');
        }
    }

    fn push(&mut self, words: &str) {
        if !words.trim().is_empty() {
            self.is_after_a_mark = false;
            self.follows_a_password_label = words.len() < 200 && names_a_password(words);
        }
        if self.text.ends_with(char::is_alphanumeric) && words.starts_with(char::is_alphanumeric) {
            self.text.push(SEAM);
        }
        self.text.push_str(words);
    }

    fn holds_a_password(&self, label: &str) -> bool {
        if label.is_empty() { self.follows_a_password_label } else { names_a_password(label) }
    }

    fn line_of(&mut self, parts: &[Passage]) -> String {
        let mut inner = Self { follows_a_password_label: self.follows_a_password_label, ..Self::default() };
        inner.write_all(parts);
        self.follows_a_password_label = inner.follows_a_password_label;
        inner.text.split_whitespace().collect::<Vec<_>>().join(" ")
    }

    fn write_all(&mut self, parts: &[Passage]) {
        parts.iter().for_each(|part| self.write(part));
    }

    fn write(&mut self, passage: &Passage) {
        match passage {
            Passage::Text(words) => self.push(words),
            Passage::Editor { label, .. } if self.holds_a_password(label) => {
                self.write(&Passage::Field { label: label.clone(), value: None })
            }
            Passage::Field { label, value } => {
                let value =
                    value.as_deref().filter(|_| !self.holds_a_password(label)).unwrap_or("(a password)");
                let is_named_already = self.text.trim_end_matches([' ', ':', '\n']).ends_with(label.as_str());
                self.push(&if is_named_already {
                    format!("[{value}]")
                } else {
                    format!("[{label}: {value}]")
                });
                self.follows_a_password_label = false;
            }
            Passage::Span(parts) => self.write_all(parts),
            Passage::Block(parts) | Passage::Editor { parts, .. } => {
                self.end_line();
                self.write_all(parts);
                self.end_line();
            }
            Passage::Heading(level, parts) => {
                let line = self.line_of(parts);
                self.leave_a_line();
                self.push(&format!("{} {line}", "#".repeat((*level).clamp(1, 6))));
                self.leave_a_line();
            }
            Passage::Item(parts) => {
                self.is_after_a_mark = false;
                self.end_line();
                self.text += &format!("{}- ", "  ".repeat(self.depth));
                self.is_after_a_mark = true;
                self.depth += 1;
                self.write_all(parts);
                self.depth -= 1;
                self.is_after_a_mark = false;
                self.end_line();
            }
            Passage::Table(rows) => self.write_table(rows),
        }
    }

    fn write_table(&mut self, rows: &[Vec<Passage>]) {
        self.leave_a_line();
        for (index, row) in rows.iter().filter(|row| !row.is_empty()).enumerate() {
            let cells: Vec<String> =
                row.iter().map(|cell| self.line_of(std::slice::from_ref(cell)).replace('|', "\\|")).collect();
            self.text += &format!("| {} |\n", cells.join(" | "));
            if index == 0 {
                self.text += &format!("|{}\n", " --- |".repeat(cells.len()));
            }
        }
        self.is_after_a_mark = false;
        self.leave_a_line();
    }
}
