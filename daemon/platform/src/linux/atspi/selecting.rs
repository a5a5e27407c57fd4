//! Selecting words in a text, or putting the caret beside them.

use std::{ops::Range, time::Duration};

use foreclick_core::{
    Result,
    action::{Phrase, Side},
    scene::Handle,
};
use futures_util::{FutureExt, future::BoxFuture};
use tokio::time::{Instant, sleep};

use super::{App, Control, Toolkit, app::TEXT, paragraphs::CHILD, parts::Part};

const MAX_DEPTH: usize = 12;

/// A page tells of its selection late.
const PATIENCE: Duration = Duration::from_secs(2);
const POLL: Duration = Duration::from_millis(15);

/// A node, and the offsets of a phrase in its own text.
type Place = (Handle, Range<i32>);

impl App {
    /// Qt counts in UTF-16 units, and the others in characters.
    pub(super) fn offsets_in(&self, text: &str) -> i32 {
        (if self.toolkit == Toolkit::Qt { text.encode_utf16().count() } else { text.chars().count() }) as i32
    }

    /// Each place that has the phrase, in reading order. `run` keeps to that stretch between the node's children.
    fn places<'a>(
        &'a self,
        node: Handle,
        phrase: &'a str,
        run: Option<usize>,
        depth: usize,
    ) -> BoxFuture<'a, Result<Vec<Place>>> {
        async move {
            let (text, _) = self.text(&node).await?.unwrap_or_default();
            let goes_deeper =
                run.is_none() && depth < MAX_DEPTH && self.toolkit.is_browser() && text.contains(CHILD);
            let mut places = Vec::new();
            let mut start = 0;
            for (number, stretch) in text.split(CHILD).enumerate() {
                for (byte, _) in stretch.match_indices(phrase).filter(|_| run.is_none_or(|run| run == number))
                {
                    let first = start + self.offsets_in(&stretch[..byte]);
                    places.push((node.clone(), first..first + self.offsets_in(phrase)));
                }
                start += self.offsets_in(stretch) + 1;
                if goes_deeper && let Some(child) = self.embedded(&node, number).await? {
                    places.extend(self.places(child, phrase, None, depth + 1).await?);
                }
            }
            Ok(places)
        }
        .boxed()
    }
}

impl Control<'_> {
    /// True once the app tells of that selection.
    pub async fn select(&self, phrase: &Phrase) -> Result<bool> {
        let app = self.app;
        let (whole, run) = match Part::named_by(self.node) {
            Some((paragraph, Part::Run(number))) => (paragraph, Some(number)),
            _ => (app.node_of(self.node).await?, None),
        };
        let places = app.places(whole, &phrase.text, run, 0).await?;
        // A place that runs across a link is not among these, so another would be taken for the one that is meant.
        if phrase.count.is_some_and(|count| count != places.len()) {
            return Ok(false);
        }
        let Some((node, range)) = places.get(phrase.occurrence.unwrap_or(1) - 1) else { return Ok(false) };
        let wanted = match phrase.caret {
            None => range.clone(),
            Some(Side::Before) => range.start..range.start,
            Some(Side::After) => range.end..range.end,
        };
        Control { node, ..*self }.set_selection(wanted).await
    }

    /// An empty range is the caret.
    async fn set_selection(&self, wanted: Range<i32>) -> Result<bool> {
        let Control { app, node, .. } = *self;
        self.change(TEXT, "SetCaretOffset", &wanted.end).await?;
        let has_one = app.call::<i32>(node, TEXT, "GetNSelections", &()).await? > Some(0);
        if wanted.is_empty() && has_one && !app.toolkit.is_browser() {
            self.change(TEXT, "RemoveSelection", &0).await?;
            self.change(TEXT, "SetCaretOffset", &wanted.end).await?;
        } else if !wanted.is_empty()
            && (has_one || !self.change(TEXT, "AddSelection", &(wanted.start, wanted.end)).await?)
        {
            self.change(TEXT, "SetSelection", &(0, wanted.start, wanted.end)).await?;
        }
        let patience = Instant::now() + PATIENCE;
        while app.selection(node).await? != Some(wanted.start as u32..wanted.end as u32) {
            if Instant::now() >= patience {
                return Ok(false);
            }
            sleep(POLL).await;
        }
        Ok(true)
    }
}
