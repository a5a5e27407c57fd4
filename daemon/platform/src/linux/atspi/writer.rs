//! A document of LibreOffice Writer, which tells only of the paragraphs that are in view.
//!
//! Each paragraph names the next, but asking for that spoils it: one that is made out of view claims to stay there,
//! and may be empty for good. So a document is read by paging through it.

use std::collections::HashSet;

use atspi::Role as Native;
use foreclick_core::{
    Result,
    passage::{Passage, Reading, cells::cell_place},
    permit::Permit,
    scene::Handle,
};
use futures_util::{
    FutureExt,
    future::{BoxFuture, try_join_all},
};

use super::{App, Control, app::TEXT, control::ACTION, paragraphs::CHILD};

/// About 250 pages, which take ten seconds.
const MAX_SCREENS: usize = 500;
const MAX_DEPTH: usize = 8;
const MAX_PASSES: usize = 2;

/// The actions of a scroll bar, by their numbers.
#[derive(Clone, Copy)]
enum Step {
    LineDown = 1,
    PageUp = 2,
    PageDown = 3,
}

struct Paragraph {
    text: String,
    /// For a heading.
    level: Option<usize>,
    /// For one in a table: its cell, and that cell's row.
    cell: Option<(Handle, i32)>,
}

fn passage_of(paragraphs: Vec<Paragraph>) -> Passage {
    let mut parts: Vec<Passage> = Vec::new();
    let mut previous: Option<(Handle, i32)> = None;
    for Paragraph { text, level, cell } in paragraphs {
        match (parts.last_mut(), cell.as_ref().zip(previous.as_ref())) {
            (Some(Passage::Table(rows)), Some((cell, previous))) => {
                rows.extend((cell.1 != previous.1).then(Vec::new));
                let Some(row) = rows.last_mut() else { continue };
                match row.last_mut() {
                    Some(Passage::Text(earlier)) if cell == previous => *earlier += &format!(" {text}"),
                    _ => row.push(Passage::Text(text)),
                }
            }
            _ if cell.is_some() => parts.push(Passage::Table(vec![vec![Passage::Text(text)]])),
            _ if let Some(level) = level => parts.push(Passage::Heading(level, vec![Passage::Text(text)])),
            // A paragraph that runs over a page's end is told as two.
            (Some(Passage::Block(earlier)), _) if goes_on(earlier, &text) => {
                earlier.push(Passage::Text(text))
            }
            _ => parts.push(Passage::paragraph(text)),
        }
        previous = cell;
    }
    Passage::Block(parts)
}

fn goes_on(earlier: &[Passage], next: &str) -> bool {
    let breaks_off = |words: &str| words.ends_with(' ') && !words.trim_end().ends_with(['.', '!', '?', ':']);
    !next.is_empty() && matches!(earlier.last(), Some(Passage::Text(words)) if breaks_off(words))
}

impl App {
    /// Writer keeps the lines of only a few hundred paragraphs, and has no text for the others. This makes it lay one out.
    pub(super) async fn lay_out(&self, paragraph: &Handle) -> Result<()> {
        let middle = self.extents(paragraph).await?.center();
        self.call::<i32>(paragraph, TEXT, "GetOffsetAtPoint", &(middle.x, middle.y, self.coordinates()))
            .await
            .map(drop)
    }

    pub async fn is_a_writers_document(&self, node: &Handle) -> Result<bool> {
        Ok(self.is_libreoffice && self.native_role(node).await? == Some(Native::DocumentText))
    }

    /// The paragraphs within `node` that are in view and not among those `seen`.
    fn paragraphs<'a>(
        &'a self,
        node: Handle,
        cell: Option<(Handle, i32)>,
        seen: &'a HashSet<Handle>,
        depth: usize,
    ) -> BoxFuture<'a, Result<Vec<(Handle, Paragraph)>>> {
        async move {
            let role = if seen.contains(&node) { None } else { self.native_role(&node).await? };
            let cell = match role {
                None | Some(Native::Header | Native::Footer) => return Ok(Vec::new()),
                Some(Native::Paragraph | Native::Heading) => {
                    self.lay_out(&node).await?;
                    let text: Option<String> = self.call(&node, TEXT, "GetText", &(0, -1)).await?;
                    let level = if role == Some(Native::Heading) {
                        Some(self.heading_level(&node).await?)
                    } else {
                        None
                    };
                    return Ok(vec![(
                        node,
                        Paragraph { text: text.unwrap_or_default().replace(CHILD, ""), level, cell },
                    )]);
                }
                Some(Native::TableCell) if cell.is_none() => self
                    .name(&node)
                    .await?
                    .as_deref()
                    .and_then(cell_place)
                    .map(|(row, _)| (node.clone(), row)),
                _ => cell,
            };
            let children = if depth < MAX_DEPTH { self.children(&node).await? } else { Vec::new() };
            let inner =
                children.into_iter().map(|child| self.paragraphs(child, cell.clone(), seen, depth + 1));
            Ok(try_join_all(inner).await?.into_iter().flatten().collect())
        }
        .boxed()
    }

    pub(super) async fn read_in_view(&self, document: &Handle) -> Result<Reading> {
        let found = self.paragraphs(document.clone(), None, &HashSet::new(), 0).await?;
        let warning = "only what is in view is read, since Writer tells the rest only as it is scrolled; that needs execution to be available, and no other action under way";
        Ok(Reading {
            passage: passage_of(found.into_iter().map(|(_, it)| it).collect()),
            warnings: vec![warning.to_owned()],
        })
    }

    async fn vertical_bar(&self, document: &Handle) -> Result<Option<Handle>> {
        let Some(pane) = self.parent(document).await? else { return Ok(None) };
        for node in self.children(&pane).await? {
            if self.native_role(&node).await? == Some(Native::ScrollBar)
                && self.states(&node).await?.has(atspi::State::Vertical)
            {
                return Ok(Some(node));
            }
        }
        Ok(None)
    }

    /// Pages through the document from its top, and back to where it was. `None` if it has no scroll bar.
    pub async fn read_scrolling(&self, document: &Handle, permit: &Permit) -> Result<Option<Reading>> {
        let Some(bar) = self.vertical_bar(document).await? else { return Ok(None) };
        let bar = Control { app: self, node: &bar, permit };
        let start = bar.position().await?;
        let mut reading = None;
        for _ in 0..MAX_PASSES {
            let (paragraphs, mut warnings) = self.page_through(document, &bar).await?;
            // While Writer is still laying a document out, a screen can come up empty.
            bar.step_while(Step::PageUp, |_| true).await?;
            let top = self.paragraphs(document.clone(), None, &HashSet::new(), 0).await?;
            let starts_alike = top.len() <= paragraphs.len()
                && top.iter().zip(&paragraphs).all(|((_, now), earlier)| now.text == earlier.text);
            if !starts_alike {
                warnings.push(
                    "the document changed while it was read, so parts may be missing; read it again"
                        .to_owned(),
                );
            }
            reading = Some(Reading { passage: passage_of(paragraphs), warnings });
            if starts_alike {
                break;
            }
        }
        bar.step_while(Step::PageDown, |position| position < start).await?;
        bar.step_while(Step::PageUp, |position| position > start).await?;
        bar.step_while(Step::LineDown, |position| position < start).await?;
        Ok(reading)
    }

    /// The paragraphs from the top on, and warnings.
    async fn page_through(
        &self,
        document: &Handle,
        bar: &Control<'_>,
    ) -> Result<(Vec<Paragraph>, Vec<String>)> {
        bar.step_while(Step::PageUp, |_| true).await?;
        let mut seen = HashSet::new();
        let mut paragraphs = Vec::new();
        for _ in 0..MAX_SCREENS {
            for (node, paragraph) in self.paragraphs(document.clone(), None, &seen, 0).await? {
                seen.insert(node);
                paragraphs.push(paragraph);
            }
            if !bar.step(Step::PageDown).await? {
                return Ok((paragraphs, Vec::new()));
            }
        }
        Ok((
            paragraphs,
            vec![format!("only the first {MAX_SCREENS} screens are read; zoom out to read more")],
        ))
    }
}

impl Control<'_> {
    async fn position(&self) -> Result<f64> {
        Ok(self.app.number(self.node).await?.unwrap_or_default())
    }

    /// False if the bar has not moved.
    async fn step(&self, step: Step) -> Result<bool> {
        let before = self.position().await?;
        self.change(ACTION, "DoAction", &(step as i32)).await?;
        Ok(self.position().await? != before)
    }

    async fn step_while(&self, step: Step, is_short: impl Fn(f64) -> bool) -> Result<()> {
        for _ in 0..2 * MAX_SCREENS {
            if !is_short(self.position().await?) || !self.step(step).await? {
                break;
            }
        }
        Ok(())
    }
}
