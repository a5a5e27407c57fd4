//! The first step: find the candidates, and open a session on them.

use std::{sync::Arc, time::Duration};

use tokio::time::{Instant, sleep};

use super::Gate;
use crate::{
    Reason, Result,
    action::{Action, ActionType},
    binding::{Contents, FOCUS_LAG, FOCUS_POLL},
    call::{Call, Caller, Purpose},
    desktop::{Window, WindowSelector},
    disclosure::views::Reply,
    passage::cells::cell_name,
    rank::Query,
    reader::menus_called,
    scene::{Accepts, Role, Scene, Warning, walk::Extent},
    sessions::{ReadingId, Session, SessionView},
    target::{CLIPBOARD, Candidate, Found, Target},
    within,
};

const DEFAULT_LIFE_SECS: u32 = 300;

/// LibreOffice starts to update its tool bars 300 ms after a change.
const TOOL_BAR_LAG: Duration = Duration::from_millis(450);
/// Firefox keeps the buttons of some dialogs disabled for a second.
const ENABLING: Duration = Duration::from_millis(1_500);
const RESTORING_ROUND: Duration = Duration::from_millis(100);
const MAX_RESTORING_ROUNDS: usize = 10;
const MAX_TOOL_BAR_ROUNDS: usize = 4;

#[derive(Clone, Debug)]
pub struct Proposal {
    pub window: WindowSelector,
    pub query: Query,
    pub ttl_secs: Option<u32>,
    /// Raise the window first, since only then does it tell which control has the focus.
    pub needs_focus: bool,
}

#[derive(Debug)]
pub struct Proposed {
    pub session: SessionView,
    pub capability_token: String,
}

impl Gate {
    pub async fn propose(&self, caller: &Caller, proposal: &Proposal) -> Reply<Proposed> {
        let call = self.calls.begin(caller, Purpose::Request);
        call.describe_window(&proposal.window);
        let found = async {
            let mut found = self.find(&call, proposal, None).await?;
            if let Some(scene) = &found.scene {
                self.reader.number(&call, scene, &mut found.candidates);
            }
            Ok((found, ReadingId::new(&*self.clock)))
        };
        let session = call.finish(self.open_session(&call, proposal.ttl_secs, found).await).await?;
        Ok(Proposed { session: session.view(&call.masker()), capability_token: session.token.clone() })
    }

    /// Opens a session on what a proposal finds, or on the menu or the script that `action` names.
    pub(super) async fn open_proposed(
        &self,
        call: &Call,
        proposal: &Proposal,
        action: Option<&Action>,
    ) -> Result<Arc<Session>> {
        let found = async { Ok((self.find(call, proposal, action).await?, ReadingId::new(&*self.clock))) };
        self.open_session(call, proposal.ttl_secs, found).await
    }

    pub(super) async fn open_session(
        &self,
        call: &Call,
        ttl_secs: Option<u32>,
        found: impl Future<Output = Result<(Found, ReadingId)>>,
    ) -> Result<Arc<Session>> {
        let life =
            Duration::from_secs(within("session_ttl_secs", ttl_secs, 30..=3_600, DEFAULT_LIFE_SECS)?.into());
        self.policy.ticket_key()?;
        let slot = self.sessions.reserve(call.client())?;
        let (mut found, reading) = found.await?;
        found.scene = found.scene.map(|scene| self.reader.recent.share(scene));
        self.sessions.open(call, slot, found, reading, life)
    }

    async fn find(&self, call: &Call, proposal: &Proposal, action: Option<&Action>) -> Result<Found> {
        let Proposal { window, query, .. } = proposal;
        if let Some(action) = action {
            action.check_goes_with(query)?;
        }
        match action {
            Some(Action::ReadClipboard | Action::SetClipboard(_)) => {
                let candidate = Candidate::certain(Target::Clipboard, "is the clipboard");
                Ok(Found::not_running(vec![candidate], CLIPBOARD.clone()))
            }
            _ if let Some(reference) = query.reference => {
                let scene = match self.read_for(call, proposal).await {
                    Err(error)
                        if error.reason == Reason::NotFound
                            && self.reader.window_for(call, window, query).is_ok() =>
                    {
                        return Err(
                            Reason::SceneDrift.drift(format!("the window of @{reference} has closed"))
                        );
                    }
                    scene => scene?,
                };
                let mut found = self
                    .reader
                    .follow(call, reference, scene, Some(action.unwrap_or(&Action::Click)))
                    .await?;
                found.turn_to_rows(query.action);
                Ok(found)
            }
            Some(Action::Script(name, _)) => self.reader.find_script(call, window, name).await,
            Some(Action::Menu(path)) => {
                let in_window = async {
                    let scene = self.read_for(call, proposal).await?;
                    Ok(Found::in_scene(menus_called(call, &scene, path)?, scene))
                };
                self.reader.or_exported_menu(call, window, path, in_window.await).await
            }
            _ => {
                let in_window = self.find_control(call, proposal, action).await;
                self.reader.or_launchable(call, window, query, in_window).await
            }
        }
    }

    async fn find_control(&self, call: &Call, proposal: &Proposal, action: Option<&Action>) -> Result<Found> {
        let scene = self.read_for(call, proposal).await?;
        if !(proposal.needs_focus && proposal.query.names_nothing()) {
            return self.search(call, scene, proposal).await;
        }
        let chooser = scene.elements().iter().rfind(|it| it.accepts == Accepts::Path);
        let (control, reason) = match (proposal.query.action, scene.focused()) {
            _ if action.is_some_and(Action::defaults_to_the_window) => (scene.root(), "is the window"),
            (Some(ActionType::SetValue), focused)
                if let Some(chooser) = chooser
                    && !focused.is_some_and(|it| it.role.is_field()) =>
            {
                (chooser, "is the file chooser")
            }
            (Some(ActionType::Scroll), _) => (scene.main_pane(), "is the largest part that scrolls"),
            (_, Some(focused)) => (focused, "has the focus"),
            (_, None) => (scene.root(), "no control in it has the focus"),
        };
        Ok(Found::one_control(control, reason, &scene))
    }

    /// Searches as for any reader, after what only an action is worth: scrolling to a cell, and a short wait.
    async fn search(&self, call: &Call, mut scene: Arc<Scene>, proposal: &Proposal) -> Result<Found> {
        let query = &proposal.query;
        if let Some(place) = query.cell_address().filter(|place| scene.way_to_cell(*place).is_some())
            && !scene
                .elements()
                .iter()
                .any(|it| it.role != Role::Cell && it.label == cell_name(place.0, place.1))
        {
            scene = Box::pin(self.executor.reveal_cell(call, scene, place)).await?;
        }
        let has_just_acted = self.ports.activity.has_just_acted();
        let patience = Instant::now() + ENABLING;
        loop {
            let mut found = self.reader.search(call, scene.clone(), query).await?;
            found.turn_to_rows(query.action);
            if found.candidates[0].target.is_enabled() || !has_just_acted || Instant::now() >= patience {
                return Ok(found);
            }
            sleep(ENABLING / 10).await;
            let window = self.reader.resolve(call, &WindowSelector::Window(scene.window.id)).await?;
            scene = self.reader.scene_reader().read_tree(&window, &Extent::Whole).await?;
        }
    }

    /// Reads the proposal's window, after raising it if only then can it tell what is needed.
    async fn read_for(&self, call: &Call, proposal: &Proposal) -> Result<Arc<Scene>> {
        let selector = self.reader.window_for(call, &proposal.window, &proposal.query)?;
        let window = self.reader.resolve(call, &selector).await?;
        let should_raise = (proposal.needs_focus || window.minimized) && !window.takes_input();
        if !(should_raise && self.executor.raise_if_free(call, &window).await?) {
            let scene = self.read_at_rest(call, &window, proposal).await?;
            // A browser that is covered may never publish its page.
            let is_asleep = scene.warnings.contains(&Warning::PageNotPublished) && !window.takes_input();
            if !(is_asleep && self.executor.raise_if_free(call, &window).await?) {
                return Ok(scene);
            }
        }
        let (was_minimized, selector) = (window.minimized, WindowSelector::Window(window.id));
        let mut window = self.reader.resolve(call, &selector).await?;
        // It may fly to its place.
        for _ in 0..if was_minimized { MAX_RESTORING_ROUNDS } else { 0 } {
            sleep(RESTORING_ROUND).await;
            let earlier = std::mem::replace(&mut window, self.reader.resolve(call, &selector).await?);
            if window.bounds == earlier.bounds {
                break;
            }
        }
        let mut scene = self.reader.read(call, &window, &Extent::Whole).await?;
        let patience = Instant::now() + FOCUS_LAG;
        while scene.has_tree() && scene.focused().is_none() && Instant::now() < patience {
            sleep(FOCUS_POLL).await;
            scene = self.reader.read(call, &window, &Extent::Whole).await?;
        }
        Ok(scene)
    }

    /// An office app brings its tool bars up to date on a timer. A command that is bound sooner after our last
    /// action would take that for drift.
    async fn read_at_rest(&self, call: &Call, window: &Window, proposal: &Proposal) -> Result<Arc<Scene>> {
        let has_just_acted = self.ports.activity.has_just_acted();
        let mut scene = self.reader.read(call, window, &Extent::Whole).await?;
        let is_an_office_app = scene.elements().iter().any(|it| it.role == Role::Document && !it.is_a_page());
        let is_a_text = matches!(proposal.query.action, Some(ActionType::TypeText | ActionType::SetValue));
        if !has_just_acted || !is_an_office_app || is_a_text {
            return Ok(scene);
        }
        for _ in 0..MAX_TOOL_BAR_ROUNDS {
            sleep(TOOL_BAR_LAG).await;
            let earlier = Contents::new(scene.clone(), scene.root());
            scene = self.reader.scene_reader().read_tree(window, &Extent::Whole).await?;
            if earlier.differences(&scene).is_empty() {
                break;
            }
        }
        Ok(scene)
    }
}
