//! Reading a document, a list or a table whole, page by page.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
    time::Duration,
};

use tokio::time::Instant;

use super::Reader;
use crate::{
    Reason, Result,
    call::Call,
    crypto::random_hex,
    desktop::{Window, WindowSelector},
    disclosure::Masked,
    lock,
    passage::{Passage, Reading, cells::CellRange},
    privacy,
    rank::Query,
    scene::{Element, Handle, Role, Scene, State, walk::Extent},
    target::Outcome,
    text::{quote, words},
};

/// Agents' hosts cut a result that is much longer.
const PAGE_BYTES: usize = 24_000;
const MAX_TEXT_BYTES: usize = 2 << 20;

/// What the texts that have further pages may hold in all, and for how long.
const MAX_KEPT_BYTES: usize = 8 << 20;
const LIFE: Duration = Duration::from_secs(15 * 60);

const ONLY_IN_VIEW: &str =
    "the app draws this text itself, so only what is in view was read, from its pixels; scroll for the rest";

pub struct TextRequest {
    pub window: WindowSelector,
    pub query: Query,
    pub range: Option<CellRange>,
    pub cursor: Option<String>,
}

#[derive(Debug)]
pub struct TextView {
    pub text: Masked,
    pub next: Option<String>,
    pub warnings: Vec<Masked>,
}

/// A text as it was read, so that its pages fit together whatever the app does meanwhile. It is unmasked.
struct Text {
    id: String,
    client: String,
    window: Window,
    read_at: Instant,
    markdown: String,
    warnings: Vec<String>,
}

/// Oldest first.
#[derive(Default)]
pub(crate) struct KeptTexts(Mutex<Vec<Arc<Text>>>);

impl KeptTexts {
    fn keep(&self, text: Arc<Text>) {
        let mut kept = lock(&self.0);
        let client = text.client.clone();
        kept.push(text);
        while kept.iter().map(|it| it.markdown.len()).sum::<usize>() > MAX_KEPT_BYTES {
            let own = kept[..kept.len() - 1].iter().position(|it| it.client == client);
            kept.remove(own.unwrap_or(0));
        }
    }

    /// The text, and where in it the cursor is.
    fn get(&self, client: &str, cursor: &str) -> Result<(Arc<Text>, usize)> {
        self.sweep();
        let found = cursor.trim().split_once('-').and_then(|(id, start)| {
            let text = lock(&self.0).iter().find(|it| it.id == id && it.client == client)?.clone();
            Some((text, start.parse().ok()?))
        });
        found.ok_or_else(|| {
            Reason::NotFound.error(
                format!(
                    "this client has no text for the cursor {}; each is kept for 15 minutes",
                    quote(cursor)
                ),
                "Read it again from its start.",
            )
        })
    }

    pub fn forget(&self, client: &str) {
        lock(&self.0).retain(|it| it.client != client);
    }

    pub fn sweep(&self) {
        lock(&self.0).retain(|it| it.read_at.elapsed() < LIFE);
    }
}

/// Whether the app may hold more of it than it shows.
fn holds_a_text(element: &Element) -> bool {
    let is_a_long_field =
        element.role == Role::TextField && (element.is(State::MultiLine) || element.is(State::Truncated));
    let is_a_container =
        matches!(element.role, Role::Document | Role::Terminal | Role::Table | Role::Tree | Role::List);
    (is_a_long_field || is_a_container) && !element.is(State::Password) && element.fingerprint.is_none()
}

/// The outermost of those within `scope`.
fn texts_in<'a>(scene: &'a Scene, scope: &'a Element) -> Vec<&'a Element> {
    let is_outermost = move |it: &&Element| {
        let mut outer = scene.lineage(it).skip(1).take_while(|outer| scene.is_within(outer, scope));
        !outer.any(holds_a_text)
    };
    scene.subtree(scope).iter().filter(|it| holds_a_text(it)).filter(is_outermost).collect()
}

/// What a person would call the window's text. A form or a dialog has none, and is read as a whole.
fn main_text(scene: &Scene) -> &Element {
    let is_large = |it: &&Element| 8 * it.visible.area() > scene.window.bounds.area();
    // A mail program is itself a page, with the mail as a page in it.
    let is_a_frame = |page: &Element| {
        page.value.as_deref().is_some_and(|it| {
            it.starts_with("chrome:") && it.ends_with(".xhtml")
                || ["about:3pane", "about:message"].contains(&it)
        })
    };
    let is_content = |it: &&Element| {
        holds_a_text(it)
            && !is_a_frame(it)
            && scene.lineage(it).skip(1).all(|outer| !holds_a_text(outer) || is_a_frame(outer))
    };
    let is_prose = |it: &Element| matches!(it.role, Role::Document | Role::TextField | Role::Terminal);
    // Such as a pane for messages, beside an editor that the tree does not tell of.
    let is_idle =
        |it: &&Element| it.value.as_deref() == Some("") && 3 * it.visible.area() < scene.window.bounds.area();
    let texts = scene.elements().iter().filter(is_large).filter(is_content).filter(|it| !is_idle(it));
    let main = texts.max_by_key(|it| (is_prose(it), it.visible.area()));
    let is_drawn = |it: &&Element| it.role == Role::Canvas;
    let drawn: Vec<&Element> = scene.elements().iter().filter(is_large).filter(is_drawn).collect();
    let main = match (main, &drawn[..]) {
        (Some(text), _)
            if is_prose(text) || drawn.iter().all(|it| it.visible.area() < text.visible.area()) =>
        {
            main
        }
        (_, [only]) => Some(*only),
        _ => None,
    };
    main.filter(|_| scene.root().role != Role::Dialog).unwrap_or(scene.root())
}

/// Whether the words only say what kind of text it is, as "the mail" does.
fn names_the_main_text(instruction: &str) -> bool {
    const WORDS: &str = "the this a whole main read of document page text body mail email message content contents article terminal sheet \
        spreadsheet editor 문서 본문 페이지 메일 내용 전체 터미널 시트";
    words(instruction).iter().all(|word| WORDS.split(' ').any(|known| known == word))
}

/// The grid of a spreadsheet.
fn sheet_in<'a>(scene: &'a Scene, scope: &'a Element) -> Result<&'a Element> {
    let is_a_cell = |it: &Element| it.role == Role::Cell && it.value.is_some();
    let sheets =
        scene.subtree(scope).iter().filter(|it| it.role == Role::Table && scene.children(it).any(is_a_cell));
    sheets.max_by_key(|sheet| sheet.visible.area()).ok_or_else(|| {
        Reason::NoMatch.error(
            format!("{} tells of no cells with addresses", scene.window.describe()),
            "Leave `range` out, to read what it shows.",
        )
    })
}

impl Reader {
    /// `scrolling` reads a text that its app tells only as it is scrolled through, if that may be done.
    pub(crate) async fn read_page<F: Future<Output = Result<Option<Reading>>>>(
        &self,
        call: &Call,
        request: &TextRequest,
        scrolling: impl Fn(Window, Handle) -> F,
    ) -> Outcome<TextView> {
        let (text, start) = match &request.cursor {
            Some(cursor) => self.texts.get(call.client(), cursor)?,
            None => (Arc::new(self.read_text(call, request, scrolling).await?), 0),
        };
        self.policy.config().await?;
        self.policy.check_may_read(&text.window.app, Some(&text.window))?;
        call.discloser.begin_read(&text.window.app.name).await?;
        let masker = call.masker();
        let (page, next) = masker.page(&text.markdown, start, PAGE_BYTES);
        if next.is_some() && request.cursor.is_none() {
            self.texts.keep(text.clone());
        }
        Ok(TextView {
            text: page,
            next: next.map(|start| format!("{}-{start}", text.id)),
            warnings: text.warnings.iter().map(|warning| masker.text(warning)).collect(),
        })
    }

    async fn read_text<F: Future<Output = Result<Option<Reading>>>>(
        &self,
        call: &Call,
        request: &TextRequest,
        scrolling: impl Fn(Window, Handle) -> F,
    ) -> Outcome<Text> {
        let TextRequest { window, query, range, .. } = request;
        let window = self.resolve(call, &self.window_for(call, window, query)?).await?;
        let tree = self.read(call, &window, &Extent::Recent).await?;
        let (mut scene, scope) = if query.names_nothing() {
            let scene = self.scene_reader().made_legible(tree).await?;
            let main = if range.is_some() { scene.root() } else { main_text(&scene) };
            (scene.clone(), main.clone())
        } else {
            self.text_called(call, tree, query).await?
        };
        let scope = if range.is_some() { sheet_in(&scene, &scope)?.clone() } else { scope };
        if scope.role == Role::Canvas {
            scene = self.scene_reader().add_pixels(&scene).await?;
        } else if scope.role == Role::Window && query.names_nothing() && !scene.has_pixels() {
            // Its text may be in a pane that the tree leaves blank.
            scene = self.scene_reader().add_pixels(&scene).await.unwrap_or(scene);
        }

        let mut whole = HashMap::new();
        let mut warnings = Vec::new();
        // Only the scene of a task bar is without the titles of denied apps.
        for part in texts_in(&scene, &scope).into_iter().filter(|_| !window.is_dock) {
            let finder = &self.ports.finder;
            let mut reading = None;
            if finder.must_scroll(&window, part).await? {
                reading = scrolling(window.clone(), part.handle.clone()).await?;
            }
            if reading.is_none() {
                reading = finder.read_whole(&window, part, range.as_ref()).await?;
            }
            if let Some(reading) = reading {
                whole.insert(part.handle.clone(), reading.passage);
                warnings.extend(reading.warnings);
            }
        }
        if !whole.contains_key(&scope.handle) {
            if range.is_some() {
                return Err(Reason::Unsupported
                    .error("this system cannot read cells by their address", "Leave `range` out.")
                    .into());
            }
            if scene.has_tree() && !scene.has_pixels() && scope.role != Role::Canvas {
                scene = self.scene_reader().read_tree(&window, &Extent::Everything).await?;
            }
            warnings.extend(scene.warnings.iter().map(ToString::to_string));
            if scope.role == Role::Canvas || scene.found_in_pixels().any(|it| scene.is_within(it, &scope)) {
                warnings.push(ONLY_IN_VIEW.to_owned());
            }
            let is_cut = |it: &Element| {
                it.is(State::Truncated) && !scene.lineage(it).any(|it| whole.contains_key(&it.handle))
            };
            if scene.subtree(&scope).iter().any(is_cut) {
                warnings.push("a field has more text than its app has told; scroll to the rest".to_owned());
            }
        }
        let mut markdown =
            Passage::of(&scene, &scope, &|element| whole.get(&element.handle).cloned()).markdown();
        if markdown.len() > MAX_TEXT_BYTES {
            markdown.truncate(markdown.floor_char_boundary(MAX_TEXT_BYTES));
            markdown.truncate(privacy::unfinished(&markdown));
            warnings.push(format!("only the first {} MiB of the text are given", MAX_TEXT_BYTES >> 20));
        }
        let client = call.client().to_owned();
        Ok(Text { id: random_hex(4), client, window, read_at: Instant::now(), markdown, warnings })
    }

    /// A document or a list is named as any control is, though no action would be for it.
    async fn text_called(
        &self,
        call: &Call,
        tree: Arc<Scene>,
        query: &Query,
    ) -> Outcome<(Arc<Scene>, Element)> {
        if query.role == Some(Role::Window) {
            return Ok((tree.clone(), tree.root().clone()));
        }
        if let Some(words) = query.instruction.as_ref().filter(|_| query.role.is_none()) {
            for role in [Role::Document, Role::Table, Role::Tree, Role::List] {
                let named =
                    call.discloser.rank_by_label(&tree, &Query { role: Some(role), ..query.clone() })?;
                if let Some(best) = named.first().filter(|it| it.is_literal && !it.element.label.is_empty()) {
                    return Ok((tree.clone(), best.element.clone()));
                }
            }
            if names_the_main_text(words) {
                return Ok((tree.clone(), main_text(&tree).clone()));
            }
        }
        self.the_one(call, tree, query).await
    }
}
