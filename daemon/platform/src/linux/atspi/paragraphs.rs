//! Firefox's text. A paragraph holds it all, with one placeholder character for each child.

use std::time::Duration;

use foreclick_core::{
    Result,
    geometry::Rect,
    scene::{
        Handle, Role, State, States,
        walk::{Node, Scope},
    },
};

use tokio::time::{Instant, sleep};

use super::{Nodes, app::TEXT, parts::Part};

pub(super) const CHILD: char = '\u{fffc}';

/// Firefox begins to measure its text when it is first asked, and until then has no box for it.
const MEASURING: Duration = Duration::from_secs(3);
const POLL: Duration = Duration::from_millis(25);

impl Nodes<'_> {
    /// Makes a container of nothing but text a text, and puts the text of any other among its children.
    pub(super) async fn add_runs(&self, own: &Handle, node: &mut Node) -> Result<()> {
        let Some((text, _)) = self.app.text(own).await? else { return Ok(()) };
        if node.children.is_empty() && !text.contains(CHILD) {
            if !text.trim().is_empty() && (node.name.is_empty() || node.name.trim() == text.trim()) {
                node.name = text;
                node.role =
                    if matches!(node.role, Role::Group | Role::StatusBar) { Role::Text } else { node.role };
            }
            return Ok(());
        }
        let mut children = std::mem::take(&mut node.children).into_iter();
        for (number, run) in text.split(CHILD).enumerate() {
            node.children.extend(
                (!run.trim().is_empty())
                    .then(|| Part::Run(number).of(own))
                    .into_iter()
                    .chain(children.next()),
            );
        }
        node.children.extend(children);
        Ok(())
    }

    pub(super) async fn run(&self, paragraph: &Handle, number: usize, scope: Scope) -> Result<Option<Node>> {
        let (text, _) = self.app.text(paragraph).await?.unwrap_or_default();
        let Some(run) = text.split(CHILD).nth(number) else { return Ok(None) };
        let before: usize = text.split(CHILD).take(number).map(|earlier| earlier.chars().count() + 1).sum();
        let start = (before + run.chars().count() - run.trim_start().chars().count()) as i32;
        let range = (start, start + run.trim().chars().count() as i32, self.app.coordinates());
        let first_asked = *self.app.asked_for_text_boxes.get_or_init(Instant::now);
        let extents = loop {
            let extents: Option<(i32, i32, i32, i32)> =
                self.app.call(paragraph, TEXT, "GetRangeExtents", &range).await?;
            let extents =
                extents.map(|(x, y, width, height)| Rect::new(x, y, width, height)).unwrap_or_default();
            if !extents.is_empty() || first_asked.elapsed() >= MEASURING {
                break extents;
            }
            sleep(POLL).await;
        };
        // Unlike its other boxes, these are in pixels.
        let bounds = self.of_window.in_pixels(self.densities[0]).to_screen(extents);
        let is_wanted = scope.even_offscreen || !bounds.intersection(scope.view).is_empty();
        Ok(is_wanted
            .then(|| Node::leaf(Role::Text, run.to_owned(), States::from_iter([State::Enabled]), bounds)))
    }
}
