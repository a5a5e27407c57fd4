//! Asking the person, on their own screen, about what would happen on another desktop.

use std::sync::Arc;

use super::Approvals;
use crate::{
    Reason, Result,
    call::Call,
    ports::{Caption, CloseUp, Highlights, Outline},
    prompt::{Prompt, PromptKind},
    scheduler::InputLock,
};

impl Approvals {
    /// The approvals of the person's own desktop.
    pub(super) fn main(&self) -> &Self {
        self.main.as_ref().map_or(self, Arc::as_ref)
    }

    /// A question from another desktop takes the input lock of the person's too. So only one shows at a time, and
    /// nothing is sent to their screen while it does.
    pub(super) async fn lock_persons_screen(&self, call: &Call) -> Result<Option<InputLock>> {
        let Some(main) = &self.main else { return Ok(None) };
        let lock = main.scheduler.lock_input_unqueued(&call.stop).await?;
        let lock = main.scheduler.give_way_to_tickets(lock).await?;
        lock.note_question();
        Ok(Some(lock))
    }

    /// Whether the question goes to the console alone, since the person has no screen.
    pub(super) async fn goes_without_a_screen(&self, prompt: &Prompt) -> bool {
        let can = match prompt.kind {
            PromptKind::Action | PromptKind::Plan | PromptKind::Pictures => self.main.is_some(),
            // Nobody is in the console yet.
            PromptKind::Console => false,
            PromptKind::Grant
            | PromptKind::Resume
            | PromptKind::Unmask
            | PromptKind::Policy
            | PromptKind::Desktop
            | PromptKind::Token => true,
        };
        can && self.main().ports.focus.desktop().await.is_err_and(|it| it.reason == Reason::NoDisplay)
    }

    /// Outlines the target on its own desktop, and puts the caption with a picture of it in a corner of the person's.
    pub(super) async fn show_from_afar(
        &self,
        owner: &str,
        prompt: &Prompt,
        outlines: Vec<Outline>,
        mut caption: Caption,
    ) -> Result<()> {
        self.overlay
            .spotlight(owner, Highlights { outlines: outlines.clone(), ..Highlights::default() })
            .await?;
        if !prompt.is_on_a_screen {
            return Ok(());
        }
        let desktop = self.ports.focus.desktop().await?;
        if let Some(window) = prompt.subject.as_ref().and_then(|it| desktop.current(it.binding.window()?)) {
            // A minimised window has none, and the words still say what is asked.
            let picture = self.ports.camera.capture(window).await.ok();
            caption.close_up = picture.and_then(|picture| CloseUp::of(&picture, &outlines));
        }
        let main = self.main();
        let their_work = main.ports.focus.current_focus().await?.map(|window| window.bounds);
        let keep_clear = Some(their_work.unwrap_or_default());
        main.overlay
            .spotlight(owner, Highlights { outlines: Vec::new(), caption: Some(caption), keep_clear })
            .await
    }

    /// Takes such a caption away.
    pub(super) async fn clear_persons_screen(&self, owner: &str) {
        if let Some(main) = &self.main {
            main.overlay.remove(owner).await;
        }
    }
}
