//! The second step: bring the candidates into view, and outline them.

use std::{sync::Arc, time::Duration};

use tokio::time::{Instant, sleep, timeout};

use super::Gate;
use crate::{
    Reason, Result,
    binding::{Contents, FOCUS_POLL},
    call::{Call, Caller, Purpose},
    desktop::{Desktop, Surface, Window},
    disclosure::views::Reply,
    geometry::Rect,
    overlay::Overlay,
    prompt::candidate_outlines,
    scene::{Element, State, walk::Extent},
    sessions::{Session, SessionKey, SessionState, SessionView},
    target::{Candidate, Outcome},
};

/// How long a window manager shows which workspace it has gone to.
const WORKSPACE_NOTICE: Duration = Duration::from_millis(1_500);

impl Gate {
    pub async fn highlight(
        self: &Arc<Self>,
        caller: &Caller,
        key: SessionKey,
        candidate_ids: Vec<String>,
    ) -> Reply<SessionView> {
        let gate = self.clone();
        let work = |call: Arc<Call>| async move {
            let session = gate.open_for_reading(&call, &key).await?;
            session.check_can_become(SessionState::Highlighted)?;
            let positions = session.positions_of(&candidate_ids, &call.masker())?;
            gate.show_candidates(&call, &session, &positions).await?;
            Ok(session.view(&call.masker()))
        };
        self.calls.begin(caller, Purpose::Request).run_to_its_end(work).await
    }

    /// Outlines the candidates at `positions`, numbered in that order.
    pub(super) async fn show_candidates(
        &self,
        call: &Call,
        session: &Arc<Session>,
        positions: &[usize],
    ) -> Outcome<()> {
        session.highlight(positions)?;
        let shown = async {
            self.bring_into_view(call, session, positions[0]).await?;
            let all = session.candidates();
            let candidates: Vec<Candidate> =
                positions.iter().map(|position| all[*position].clone()).collect();
            Ok(self.overlay.add(&session.id, candidate_outlines(&session.id, &candidates)).await?)
        };
        self.or_end(call, session, Box::pin(shown)).await?;
        tokio::spawn(clear_when_over(self.overlay.clone(), session.clone()));
        Ok(())
    }

    async fn bring_into_view(&self, call: &Call, session: &Session, first: usize) -> Result<()> {
        let Some(window) = &session.app.window else { return Ok(()) };
        let candidates = session.candidates();
        let target = &candidates[first].target;
        if window.is_unplaced && target.as_control().is_some() {
            return Err(Reason::Unsupported.error(
                "this desktop does not tell where its windows are, so no control can be outlined or pressed",
                "Use `do --menu` or `do --script`, which need no place. `foreclick doctor` says more.",
            ));
        }
        if window.hides_the_overlay {
            return Err(Reason::Unsupported.error(
                format!(
                    "the system draws {} over the outline, so nothing in it can be shown or done",
                    window.describe()
                ),
                "Launch an app by its name, or activate another window.",
            ));
        }
        let desktop = self.ports.focus.desktop().await?;
        let Some(window) = desktop.current(window).filter(|window| !window.is_unplaced) else {
            return Ok(());
        };
        if self.bring_to_front(call, &desktop, window, target.outline()).await? {
            session.note_presented();
        }
        match target.as_control() {
            Some(control) => self.scroll_into_view(call, session, window, control).await,
            None => Ok(()),
        }
    }

    /// Raises the window if it is not in front, and says whether it now is.
    async fn bring_to_front(
        &self,
        call: &Call,
        desktop: &Desktop,
        window: &Window,
        outline: Rect,
    ) -> Result<bool> {
        let middle = if outline.is_empty() { window.bounds.center() } else { outline.center() };
        let is_covered =
            matches!(self.ports.focus.surface_at(middle).await?, Surface::Window(top) if top != window.id);
        if window.is_dock || (window.focused && !is_covered) {
            return Ok(true);
        }
        if desktop.blocking_modal(window).is_some() {
            return Ok(false);
        }
        let was_raised = self.executor.raise_if_free(call, window).await?;
        let is_anothers_popup =
            |surface| matches!(surface, Surface::Popup { pid } if pid != window.process.pid);
        let patience = Instant::now() + WORKSPACE_NOTICE;
        while was_raised
            && is_anothers_popup(self.ports.focus.surface_at(middle).await?)
            && Instant::now() < patience
        {
            call.stop.unless_interrupted(sleep(FOCUS_POLL)).await?;
        }
        Ok(was_raised)
    }

    async fn scroll_into_view(
        &self,
        call: &Call,
        session: &Session,
        window: &Window,
        control: &Element,
    ) -> Result<()> {
        let Some(found_in) = session.scene() else { return Ok(()) };
        let has_hidden_rivals = session.candidates().iter().any(|other| other.target.is_offscreen());
        let in_view = if control.is(State::Offscreen) {
            Some(self.executor.reveal(call, found_in.clone(), control).await?)
        } else if control.fingerprint.is_none() && has_hidden_rivals {
            // A probe reads only what is in view, so the binding must be made from the same.
            Some(self.reader.read(call, window, &Extent::Whole).await?)
        } else {
            None
        };
        let latest = in_view.as_ref().unwrap_or(&found_in);
        let cleared = match latest.get(&control.handle).filter(|now| !now.is(State::Offscreen)) {
            Some(now) => Box::pin(self.executor.make_room_for(call, latest, now)).await?,
            None => None,
        };
        let Some(in_view) = cleared.or(in_view) else { return Ok(()) };
        // The binding is made from the newer reading, so what was selected must not have changed on the way.
        let contents = Contents::new(found_in, control).after_our_own_move();
        if let Some(change) = contents.choices_changed(&in_view).first() {
            return Err(contents.drift(change, &in_view));
        }
        session.move_to(self.reader.recent.share(in_view));
        self.sessions.make_room(session);
        Ok(())
    }
}

async fn clear_when_over(overlay: Arc<Overlay>, session: Arc<Session>) {
    while timeout(session.deadline.time_left() + Duration::from_millis(1), session.ended()).await.is_err() {
        session.expire_if_due();
    }
    overlay.remove(&session.id).await;
}
