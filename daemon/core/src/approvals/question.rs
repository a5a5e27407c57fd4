//! Showing one question, and waiting for the person's answer.

use std::{sync::Arc, time::Duration};

use tokio::time::{Instant, sleep, sleep_until};

use super::{Approvals, Response};
use crate::{
    Error, Reason, Result,
    binding::Places,
    call::Call,
    config::Channel,
    desktop::Desktop,
    geometry::Rect,
    ports::{Caption, Highlights, Outline},
    prompt::{Answer, Prompt, Subject},
    scene::Scene,
    scheduler::InputLock,
};

/// How often the countdown is repainted and the target looked at again.
const REFRESH: Duration = Duration::from_millis(250);

/// The time for each further page of a long caption.
const PAGE_TIME: Duration = Duration::from_secs(15);

/// What a question puts on the overlay.
pub(super) struct Question {
    pub prompt: Prompt,
    /// Whose layer of the overlay it takes.
    pub owner: String,
    /// The outlines of the controls that can be picked instead.
    pub others: Vec<Outline>,
}

/// How a question has ended, if not in an error.
pub(super) enum Ending {
    /// With a yes or a pick.
    Answered(Response),
    Changed(Changed),
}

/// The window no longer holds what the person was shown.
pub(super) struct Changed {
    pub scene: Arc<Scene>,
    pub what: String,
    /// For where the person is not asked again.
    pub error: Error,
}

/// Withdraws the question and gives its keys back, however the wait for it ends.
struct Posted<'a> {
    approvals: &'a Approvals,
    owner: String,
}

impl Drop for Posted<'_> {
    fn drop(&mut self) {
        self.approvals.pending.withdraw();
        self.approvals.recorder.note_change();
        self.approvals.hotkeys.set_question(None);
        if std::thread::panicking() {
            let hotkeys = self.approvals.hotkeys.clone();
            let [own, persons] = [self.approvals, self.approvals.main()].map(|it| it.overlay.clone());
            let owner = self.owner.clone();
            tokio::spawn(
                async move { tokio::join!(hotkeys.apply(), own.remove(&owner), persons.remove(&owner)) },
            );
        }
    }
}

impl Approvals {
    /// A no is an error, and `withdrawn` ends the question early.
    /// The caption stays up for its owner to replace or remove.
    pub(super) async fn ask(
        &self,
        call: &Call,
        lock: &InputLock,
        mut question: Question,
        withdrawn: impl Future<Output = Error>,
    ) -> Result<Ending> {
        if self.main.is_some() {
            question.prompt.settings.keys = question.prompt.settings.keys.beside_their_work();
        }
        question.prompt.desktop = self.policy.desktop.clone();
        question.prompt.is_on_a_screen = !self.goes_without_a_screen(&question.prompt).await;
        if question.prompt.usable_settings().channels.0.is_empty() {
            return Err(Reason::NoDisplay.error(
                "the person has no screen, and approval.channels lists only ways to answer on one",
                "They can add \"console\" to it.",
            ));
        }
        let settings = question.prompt.settings.clone();
        let time = settings.timeout_secs.duration() + PAGE_TIME * (question.prompt.pages().len() as u32 - 1);
        let deadline = Instant::now() + time;
        question.prompt.expires_at = self.clock.now() + time;
        question.prompt.keys_can_approve = self.hotkeys.can_approve().await;
        lock.note_question();
        call.tell_of_question(&question.prompt);

        let response = self.pending.post(question.prompt.clone());
        let posted = Posted { approvals: self, owner: question.owner.clone() };
        self.recorder.note_change();
        if settings.channels.has(Channel::Keys) && question.prompt.is_on_a_screen {
            self.hotkeys.set_question(Some(settings.keys));
            self.hotkeys.apply().await;
        }
        let answered = async {
            tokio::select! {
                biased;
                error = withdrawn => Err(error),
                response = response => response.map(Ending::Answered).map_err(Error::internal),
                () = sleep_until(deadline) => Err(Reason::ApprovalTimeout.error(
                    format!("nobody answered within {} s", time.as_secs()),
                    "No answer means no. Tell the person what you need, then try again.",
                )),
                changed = self.keep_showing(question, deadline) => changed.map(Ending::Changed),
            }
        };
        let answered = call.stop.unless_interrupted(answered).await;
        drop(posted);
        self.hotkeys.apply().await;

        let ending = answered??;
        if let Ending::Answered(response) = &ending
            && response.answer == Answer::Deny
        {
            let cause = match response.channel {
                Channel::Code => "too many wrong codes were given".to_owned(),
                channel => format!("the person said no ({channel})"),
            };
            return Err(Reason::ApprovalDenied.error(cause, "Do not try this again unless they ask for it."));
        }
        Ok(ending)
    }

    /// Keeps the outlines on their controls, until the window's contents change. It fails once a control is no
    /// longer what was asked about.
    async fn keep_showing(&self, question: Question, deadline: Instant) -> Result<Changed> {
        let Question { mut prompt, owner, mut others } = question;
        let mut next_turn = Instant::now() + PAGE_TIME;
        let mut places = prompt.subject.as_ref().map(|subject| subject.binding.places()).unwrap_or_default();
        let mut console: Option<Rect> = None;
        loop {
            // A page that turned by itself could make a key that was meant to turn it approve.
            if !prompt.approves_by_key() && Instant::now() >= next_turn {
                next_turn = Instant::now() + PAGE_TIME;
                self.pending.turn_page();
            }
            prompt.turns = self.pending.turns();
            let mut outlines = prompt.subject.as_ref().map(|it| it.outlines(places)).unwrap_or_default();
            outlines.extend(others.iter().cloned());
            if let Some(console) = console {
                // Over the console, an outline would seem to mark a part of it.
                outlines.retain(|outline| outline.bounds.intersection(console).is_empty());
            }
            let caption = Caption::asking(&prompt, deadline - Instant::now(), self.policy.language());
            if self.main.is_some() {
                self.show_from_afar(&owner, &prompt, outlines, caption).await?;
            } else if prompt.is_on_a_screen {
                let highlights = Highlights { outlines, caption: Some(caption), keep_clear: console };
                self.overlay.spotlight(&owner, highlights).await?;
            }
            self.pending.note_painted(prompt.turns);
            sleep(REFRESH).await;
            if !prompt.is_on_a_screen && prompt.subject.is_none() {
                continue;
            }

            let desktop = self.ports.focus.desktop().await?;
            console = desktop.focused().filter(|window| window.is_console()).map(|window| window.bounds);
            let Some(subject) = &prompt.subject else { continue };
            let Some((now, scene)) = self.locate(subject, &desktop).await? else { continue };
            if let Some(changed) = self.changed_in(subject, scene).await? {
                return Ok(changed);
            }
            if now != places {
                self.pending.disarm();
                places = now;
                // They may now be on the wrong controls.
                others.clear();
            }
        }
    }

    /// Looks at the window once more, for right before a question and right after its yes.
    pub(super) async fn look_again(&self, subject: &Subject) -> Result<Option<Changed>> {
        if subject.binding.contents().is_none() {
            return Ok(None);
        }
        match self.locate(subject, &self.ports.focus.desktop().await?).await? {
            Some((_, scene)) => self.changed_in(subject, scene).await,
            None => Ok(None),
        }
    }

    async fn changed_in(&self, subject: &Subject, scene: Option<Arc<Scene>>) -> Result<Option<Changed>> {
        let Some((contents, scene)) = subject.binding.contents().zip(scene) else { return Ok(None) };
        let differences = contents.differences(&scene);
        let Some(first) = differences.first() else { return Ok(None) };
        // No yes is taken until it is known whether that is harmless.
        self.pending.disarm();
        let reader = self.policy.scene_reader(&self.ports);
        match contents.excuse(&differences, scene.clone(), &reader).await {
            Err(error) if error.reason == Reason::SceneDrift => {
                let what = contents.describe(first, &scene);
                // What the watch has outlasted is no use for binding, and the control must still be the same.
                let (_, latest) = subject.binding.track(&self.ports.focus.desktop().await?, &reader).await?;
                let mut scene = latest.unwrap_or(scene);
                if subject.binding.was_found_in_pixels() {
                    scene = reader.read_like(&scene, &scene.window).await?;
                }
                Ok(Some(Changed { scene, what, error }))
            }
            excused => excused.map(|()| None),
        }
    }

    /// Where the subject is now, with the reading that says so. `None` if that cannot be seen, in which case the probe before the input tells.
    async fn locate(
        &self,
        subject: &Subject,
        desktop: &Desktop,
    ) -> Result<Option<(Places, Option<Arc<Scene>>)>> {
        if let Some(control) = subject.binding.as_control()
            && control.was_found_in_pixels()
            && self.ports.camera.sees_the_overlay()
        {
            // The question would blink at each look.
            control.find_window(desktop)?;
            return Ok(None);
        }
        match subject.binding.track(desktop, &self.policy.scene_reader(&self.ports)).await {
            Ok(tracked) => Ok(Some(tracked)),
            // A busy app may well be back by the time the person answers.
            Err(error) if error.reason == Reason::AppUnresponsive => Ok(None),
            Err(error) => Err(error),
        }
    }
}
