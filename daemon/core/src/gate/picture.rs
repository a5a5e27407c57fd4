//! Pictures for clients. Unless the configuration allows them all, the person is asked for each app.

use std::sync::Arc;

use super::Gate;
use crate::{
    Result,
    approvals::Approved,
    audit::{AuditEvent, Entry},
    call::{Call, Caller, Purpose},
    deadline::Deadline,
    desktop::{App, WindowSelector},
    disclosure::views::Reply,
    prompt::{Prompt, PromptKind},
    reader::{Picture, PictureRequest},
    text::quote,
};

impl Gate {
    pub async fn screenshot(self: &Arc<Self>, caller: &Caller, request: PictureRequest) -> Reply<Picture> {
        let call = self.calls.begin(caller, Purpose::Request);
        call.describe_window(&request.window);
        call.describe(|about| about.action = PromptKind::Pictures.to_string());
        let gate = self.clone();
        let work = |call: Arc<Call>| async move {
            let selector = gate.reader.window_for(&call, &request.window, &request.query)?;
            let window = gate.reader.resolve(&call, &selector).await?;
            gate.get_leave_for_pictures(&call, &window.app).await?;
            // It may have moved while the person was deciding.
            let window = gate.reader.resolve(&call, &WindowSelector::Window(window.id)).await?;
            let picture = gate.reader.screenshot(&call, &window, &request).await?;
            call.stop.check_may_read()?;
            Ok(picture)
        };
        call.run_to_its_end(work).await
    }

    /// Keeps a picture of the target for reports, if the person wants those. An action never fails for the lack of one.
    pub(super) async fn keep_picture(&self, call: &Call, approved: &Approved) {
        let wanted =
            approved.binding().as_control().filter(|_| self.policy.config_or_default().audit.pictures);
        let Some(control) = wanted.filter(|_| !approved.subject().may_be_secret()) else { return };
        let kept = async {
            let image = self.reader.picture_around(call, &control.window, control.element.visible).await?;
            self.health.audit.keep_picture(&approved.subject().session_id, image).await
        };
        if let Err(error) = Box::pin(kept).await {
            tracing::warn!(reason = %error.reason, "a step has no picture");
        }
    }

    async fn get_leave_for_pictures(&self, call: &Call, app: &App) -> Result<()> {
        let config = self.policy.config().await?;
        if config.privacy.screenshots || self.policy.pictures.cover(call.client(), app) {
            return Ok(());
        }
        let life = config.approval.grant_secs.duration();
        let summary =
            format!("Take pictures of {} for {} min", quote(&app.name), life.as_secs().div_ceil(60));
        let prompt = Prompt::new(PromptKind::Pictures, call.client(), summary.clone(), &config.approval);
        let approver = self.approvals.ask_alone(call, prompt).await?.to_string();
        let entry =
            Entry { approver, app: app.name.clone(), detail: summary, ..call.entry(AuditEvent::Grant) };
        let recorded = self.recorder.record(entry).await?;
        self.policy.pictures.add(call.stop.clone(), app.clone(), Deadline::after(&self.clock, life), recorded)
    }
}
