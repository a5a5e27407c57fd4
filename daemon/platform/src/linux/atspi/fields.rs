//! A field's text and selection. A rich editor has only a placeholder for each of its paragraphs.

use std::ops::Range;

use atspi::Role as Native;
use foreclick_core::{Result, gestures::FieldText, scene::Handle};
use futures_util::{
    FutureExt,
    future::{BoxFuture, try_join_all},
};

use super::{
    App, Toolkit,
    app::{ACCESSIBLE, TEXT},
    paragraphs::CHILD,
    values::MAX_VALUE_CHARS,
};

const MAX_DEPTH: usize = 12;

/// Of one container. The text after them counts as cut off.
const MAX_PARTS: usize = 200;

/// A stretch of a rich editor's text.
#[derive(Default)]
struct Part {
    text: String,
    is_cut: bool,
    is_a_block: bool,
    /// In characters from its start.
    caret: Option<usize>,
}

impl App {
    /// With whether there is more.
    pub async fn field_text(&self, field: &Handle, has_a_caret: bool) -> Result<Option<(FieldText, bool)>> {
        let selection = async { if has_a_caret { self.selection(field).await } else { Ok(None) } };
        let (Some((text, is_cut)), selection) = tokio::try_join!(self.text(field), selection)? else {
            return Ok(None);
        };
        if !(self.toolkit.is_browser() && text.contains(CHILD)) {
            return Ok(Some((FieldText { text, selection }, is_cut)));
        }
        let whole = self.expanded(field, text, has_a_caret, 0).await?;
        let is_cut = is_cut || whole.is_cut || whole.text.chars().count() > MAX_VALUE_CHARS as usize;
        let text: String = whole.text.trim_end_matches('\n').chars().take(MAX_VALUE_CHARS as usize).collect();
        // A selection across paragraphs is known only by the placeholders that it covers.
        let caret = whole.caret.map(|at| at as u32..at as u32);
        Ok(Some((FieldText { text, selection: selection.filter(|it| !it.is_empty()).or(caret) }, is_cut)))
    }

    pub(super) async fn caret(&self, node: &Handle) -> Result<Option<u32>> {
        Ok(self.property::<i32>(node, TEXT, "CaretOffset").await?.and_then(|at| at.try_into().ok()))
    }

    pub(super) async fn selection(&self, node: &Handle) -> Result<Option<Range<u32>>> {
        let (caret, count) =
            tokio::try_join!(self.caret(node), self.call::<i32>(node, TEXT, "GetNSelections", &()))?;
        if count > Some(0)
            && let Some((one @ 0.., other @ 0..)) =
                self.call::<(i32, i32)>(node, TEXT, "GetSelection", &0).await?
        {
            return Ok(Some(one.min(other) as u32..one.max(other) as u32));
        }
        Ok(caret.map(|at| at..at))
    }

    /// The node's text, with each placeholder replaced by the text of its child.
    async fn expanded(&self, node: &Handle, text: String, has_a_caret: bool, depth: usize) -> Result<Part> {
        let caret = if has_a_caret { self.caret(node).await?.map(|at| at as usize) } else { None };
        if !text.contains(CHILD) {
            return Ok(Part { text, caret, ..Part::default() });
        }
        let children = if depth < MAX_DEPTH { self.children(node).await? } else { Vec::new() };
        let reading =
            children.into_iter().take(MAX_PARTS).map(|child| self.part(child, caret.is_some(), depth + 1));
        let mut parts = try_join_all(reading).await?.into_iter().flatten();
        let mut whole = Part::default();
        for (offset, character) in text.chars().enumerate() {
            let part = match character {
                CHILD => parts.next().unwrap_or(Part { is_cut: true, ..Part::default() }),
                _ => Part { text: character.into(), ..Part::default() },
            };
            if part.is_a_block && !whole.text.is_empty() && !whole.text.ends_with('\n') {
                whole.text.push('\n');
            }
            if caret == Some(offset) {
                whole.caret = Some(whole.text.chars().count() + part.caret.unwrap_or(0));
            }
            whole.text.push_str(&part.text);
            if part.is_a_block && !part.text.ends_with('\n') {
                whole.text.push('\n');
            }
            whole.is_cut |= part.is_cut;
            if whole.is_cut {
                break;
            }
        }
        if caret.is_some() && whole.caret.is_none() {
            whole.caret = Some(whole.text.chars().count());
        }
        Ok(whole)
    }

    /// `None` for a child whose text its parent has already.
    fn part(&self, child: Handle, has_a_caret: bool, depth: usize) -> BoxFuture<'_, Result<Option<Part>>> {
        async move {
            let role: Option<u32> = self.call(&child, ACCESSIBLE, "GetRole", &()).await?;
            let role = role.and_then(|role| Native::try_from(role).ok());
            if self.toolkit == Toolkit::Chromium
                && role == Some(Native::Static)
                && self.child_count(&child).await? == 0
            {
                return Ok(None);
            }
            if role == Some(Native::PasswordText) {
                return Ok(Some(Part::default()));
            }
            let (text, is_cut) = self.text(&child).await?.unwrap_or_default();
            let part = self.expanded(&child, text, has_a_caret, depth).await?;
            let is_a_block = matches!(
                role,
                Some(
                    Native::Paragraph
                        | Native::Section
                        | Native::Heading
                        | Native::ListItem
                        | Native::BlockQuote
                        | Native::TableCell
                )
            );
            Ok(Some(Part { is_cut: is_cut || part.is_cut, is_a_block, ..part }))
        }
        .boxed()
    }
}
