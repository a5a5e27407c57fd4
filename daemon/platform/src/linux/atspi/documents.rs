//! Reads a document whole, with what is scrolled out of view. No box is asked for, so it is far quicker than a scene.

use std::{
    collections::HashMap,
    sync::{
        Mutex,
        atomic::{AtomicUsize, Ordering},
    },
};

use atspi::{Role as Native, State as NativeState};
use foreclick_core::{
    Result, lock,
    passage::{Passage, Reading, cells::CellRange},
    scene::{Handle, Role},
};
use futures_util::{FutureExt, StreamExt, TryStreamExt, future::BoxFuture, stream};

use super::{
    App, Toolkit,
    ahead::Question,
    app::{ACCESSIBLE, HYPERTEXT, TEXT, handle},
    paragraphs::CHILD,
    roles::{NativeStates, neutral_role, tidy_name},
};

const MAX_NODES: usize = 60_000;
const MAX_DEPTH: usize = 128;
const MAX_CHARS: i32 = 2_000_000;

/// Of one node's children. More would only wait in the queue to the app.
pub(super) const AT_ONCE: usize = 32;

/// One reading of one document.
pub(super) struct Document<'a> {
    pub app: &'a App,
    nodes_left: AtomicUsize,
    warnings: Mutex<Vec<String>>,
}

/// What is known of a node before its text is read.
struct Head {
    native: Option<Native>,
    role: Role,
    states: NativeStates,
}

impl App {
    pub async fn read_whole(&self, node: &Handle, cells: Option<&CellRange>) -> Result<Reading> {
        if self.is_a_writers_document(node).await? {
            return self.read_in_view(node).await;
        }
        let document =
            Document { app: self, nodes_left: AtomicUsize::new(MAX_NODES), warnings: Mutex::default() };
        let passage = match cells {
            Some(cells) => document.cells(node, cells).await?,
            None => document.passage(node.clone(), 0).await?,
        };
        let warnings = std::mem::take(&mut *lock(&document.warnings));
        Ok(Reading { passage, warnings })
    }

    /// The child that a text's placeholder of this number stands for.
    pub(super) async fn embedded(&self, node: &Handle, number: usize) -> Result<Option<Handle>> {
        if self.toolkit == Toolkit::Gecko {
            return self.child_at(node, number).await;
        }
        let link = self.call(node, HYPERTEXT, "GetLink", &(number as i32)).await?.and_then(handle);
        let Some(link) = link else { return Ok(None) };
        Ok(self.call(&link, "org.a11y.atspi.Hyperlink", "GetObject", &0).await?.and_then(handle))
    }

    pub(super) async fn heading_level(&self, heading: &Handle) -> Result<usize> {
        Ok(self.attributes(heading).await?.get("level").and_then(|level| level.parse().ok()).unwrap_or(1))
    }

    pub(super) async fn attributes(&self, node: &Handle) -> Result<HashMap<String, String>> {
        Ok(self.ask(node, Question::Attributes).await?.unwrap_or_default())
    }
}

impl Document<'_> {
    pub fn warn(&self, warning: String) {
        let mut warnings = lock(&self.warnings);
        if !warnings.contains(&warning) {
            warnings.push(warning);
        }
    }

    /// `None` for a node that has no text, as opposed to an empty one. A terminal's latest lines matter most.
    async fn text(&self, node: &Handle, from_the_end: bool) -> Result<Option<String>> {
        let Some(length) = self.app.text_length(node).await? else { return Ok(None) };
        if length > MAX_CHARS {
            self.warn(format!("a text has {length} characters, of which {MAX_CHARS} are read"));
        }
        let start = if from_the_end { (length - MAX_CHARS).max(0) } else { 0 };
        match length {
            ..=0 => Ok(Some(String::new())),
            _ => self.app.call(node, TEXT, "GetText", &(start, length.min(start + MAX_CHARS))).await,
        }
    }

    async fn name(&self, node: &Handle, role: Role) -> Result<String> {
        Ok(tidy_name(self.app.name(node).await?.unwrap_or_default(), role, self.app.toolkit))
    }

    async fn head(&self, node: &Handle) -> Result<Option<Head>> {
        let (role, states) =
            tokio::try_join!(self.app.call::<u32>(node, ACCESSIBLE, "GetRole", &()), self.app.states(node))?;
        let toolkit = self.app.toolkit;
        // Only in a document do all toolkits agree that what is scrolled away is still visible.
        let is_there =
            states.is_visible(toolkit) || states.is_showing(toolkit) || states.has(NativeState::Transient);
        Ok(role.filter(|_| is_there || self.app.is_libreoffice).map(|role| Head {
            native: Native::try_from(role).ok(),
            role: neutral_role(role, states, toolkit),
            states,
        }))
    }

    pub fn passage(&self, node: Handle, depth: usize) -> BoxFuture<'_, Result<Passage>> {
        async move {
            let has_room = self.nodes_left.fetch_update(Ordering::Relaxed, Ordering::Relaxed, |left| left.checked_sub(1)).is_ok();
            if !has_room || depth > MAX_DEPTH {
                self.warn(format!("parts are left out, as it has over {MAX_NODES} nodes or {MAX_DEPTH} levels; read a part of it"));
                return Ok(Passage::empty());
            }
            let Some(head) = self.head(&node).await? else { return Ok(Passage::empty()) };
            match head.role {
                Role::ScrollBar | Role::Separator | Role::ToolTip | Role::Menu => Ok(Passage::empty()),
                Role::Terminal => Ok(Passage::paragraph(self.text(&node, true).await?.unwrap_or_default())),
                Role::Table | Role::Tree if !self.app.toolkit.is_browser() && let Some(table) = self.table(&node, depth).await? => Ok(table),
                role if role.is_field() && !self.is_prose(&head) => self.field(&node, &head).await,
                role if role.is_pressable() && role != Role::Link => {
                    Ok(Passage::control(role, &self.name(&node, role).await?, head.states.has(NativeState::Checked)))
                }
                _ => self.container(&node, &head, depth).await,
            }
        }
        .boxed()
    }

    fn is_prose(&self, head: &Head) -> bool {
        head.role == Role::TextField
            && head.native != Some(Native::PasswordText)
            && (head.states.has(NativeState::MultiLine)
                || matches!(head.native, Some(Native::Paragraph | Native::Heading)))
    }

    async fn field(&self, node: &Handle, head: &Head) -> Result<Passage> {
        let label = self.name(node, head.role).await?;
        let is_secret = head.native == Some(Native::PasswordText)
            || (self.app.toolkit == Toolkit::Gtk4 && self.app.shows_dots(node).await?);
        let value = match head.role {
            _ if is_secret => None,
            Role::Slider => Some(self.app.number(node).await?.map(|it| it.to_string()).unwrap_or_default()),
            Role::ComboBox if !head.states.has(NativeState::Editable) => {
                Some(self.app.choice(node, &self.app.children(node).await?).await?.unwrap_or_default())
            }
            _ => Some(self.text(node, false).await?.unwrap_or_default().replace(CHILD, "")),
        };
        Ok(Passage::Field { label, value })
    }

    pub async fn all(&self, nodes: Vec<Handle>, depth: usize) -> Result<Vec<Passage>> {
        stream::iter(nodes).map(|node| self.passage(node, depth + 1)).buffered(AT_ONCE).try_collect().await
    }

    /// Its text with its children in their places, or else its children, or else its name.
    async fn parts(&self, node: &Handle, head: &Head, depth: usize) -> Result<Vec<Passage>> {
        let text = self.text(node, false).await?.unwrap_or_default();
        let count = text.matches(CHILD).count();
        if self.app.toolkit.is_browser() && count > 0 {
            let child = async |number| match self.app.embedded(node, number).await? {
                Some(child) => self.passage(child, depth + 1).await,
                None => Ok(Passage::empty()),
            };
            let children: Vec<Passage> =
                stream::iter(0..count).map(child).buffered(AT_ONCE).try_collect().await?;
            let stretches = text.split(CHILD).map(|stretch| Passage::Text(stretch.to_owned()));
            return Ok(stretches
                .zip(children.into_iter().chain([Passage::empty()]))
                .flat_map(<[Passage; 2]>::from)
                .collect());
        }
        if !text.is_empty() {
            return Ok(vec![Passage::Text(text.replace(CHILD, ""))]);
        }
        let may_be_endless =
            head.states.has(NativeState::ManagesDescendants) && self.app.child_count(node).await? > MAX_NODES;
        if may_be_endless {
            self.warn("a list has too many items to be read; scroll to them".to_owned());
            return Ok(Vec::new());
        }
        let children = self.app.children(node).await?;
        if !children.is_empty() || self.is_prose(head) || head.native == Some(Native::Paragraph) {
            return self.all(children, depth).await;
        }
        let name = self.name(node, head.role).await?;
        let is_a_picture = head.role == Role::Image && !name.is_empty();
        Ok(vec![Passage::Text(if is_a_picture { format!("![{name}]") } else { name })])
    }

    async fn container(&self, node: &Handle, head: &Head, depth: usize) -> Result<Passage> {
        let mut parts = self.parts(node, head, depth).await?;
        let is_in_a_page = self.app.toolkit.is_browser();
        Ok(match head.role {
            _ if head.native == Some(Native::Heading) => {
                Passage::Heading(self.app.heading_level(node).await?, parts)
            }
            Role::ListItem | Role::TreeItem => {
                if let Some(Passage::Text(first)) = parts.first_mut() {
                    *first = first.trim_start_matches(['•', '◦', '▪', '■', ' ']).to_owned();
                }
                Passage::Item(parts)
            }
            Role::TextField if head.native != Some(Native::Paragraph) => {
                Passage::Editor { label: self.name(node, head.role).await?, parts }
            }
            Role::Row => Passage::Table(vec![parts.into_iter().filter(|part| !part.is_a_gap()).collect()]),
            Role::Table | Role::Tree => Passage::with_rows_joined(parts),
            Role::Link | Role::Image | Role::Text if is_in_a_page && head.native != Some(Native::Caption) => {
                Passage::Span(parts)
            }
            // A page says how it lays each part out.
            Role::Group if is_in_a_page && head.native != Some(Native::Paragraph) => {
                let is_inline =
                    self.app.attributes(node).await?.get("display").is_some_and(|it| it == "inline");
                if is_inline { Passage::Span(parts) } else { Passage::Block(parts) }
            }
            _ => Passage::Block(parts),
        })
    }
}
