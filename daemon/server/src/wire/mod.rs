//! Replies in their wire form. It takes only the core's views, whose text is masked already.

pub mod apps;

use std::time::Duration;

use foreclick_core::{
    Word,
    audit::{Entry, Record},
    desktops::DesktopView,
    disclosure::Masked,
    disclosure::views::{
        self, CandidateView, ChangeView, ControlView, ElementView, ErrorView, ExecutionView, PromptView,
        SceneView, WindowView,
    },
    gate::{Acted, StepResult},
    geometry::Rect,
    grant::{Grant, StandingAnswer},
    health::{self, Finding},
    image::Image,
    reader::{FoundView, Picture, TextView, Waited},
    sessions::{Event, SessionView},
    text::clip,
    ticket::Ticket,
};
use foreclick_proto::v1 as pb;
use tonic::{Response, Status};

pub type Reply<T> = Result<Response<T>, Status>;

pub fn reply<T>(result: views::Reply<T>) -> Reply<T> {
    result.map(Response::new).map_err(status)
}

pub fn status(failure: ErrorView) -> Status {
    let mut failure = error(failure);
    // It travels in a header, and stock clients refuse more than 8 KiB of those.
    while prost::Message::encoded_len(&failure) > 4_000 && failure.candidates.pop().is_some() {}
    failure.message = clip(&failure.message, 350);
    failure.hint = clip(&failure.hint, 350);
    failure.into()
}

pub fn error(error: ErrorView) -> pb::Error {
    pb::Error {
        dispatched: error.dispatched.map(|dispatched| dispatched.to_string()),
        step: error.step.map(u32::from),
        candidates: candidates(error.candidates, None),
        ..pb::Error::new(error.reason, error.message, error.hint)
    }
}

fn names<T: ToString>(items: impl IntoIterator<Item = T>) -> Vec<String> {
    items.into_iter().map(|item| item.to_string()).collect()
}

fn milliseconds(time: Duration) -> u32 {
    u32::try_from(time.as_millis()).unwrap_or(u32::MAX)
}

pub fn rect(Rect { x, y, width, height }: Rect) -> pb::Rect {
    pb::Rect { x, y, width, height }
}

pub fn daemon_status(status: health::Status) -> pb::GetStatusResponse {
    let blocked = status.blocked.as_ref();
    pb::GetStatusResponse {
        exec_enabled: status.exec_enabled,
        exec_available: blocked.is_none(),
        blocked_reason: blocked.map(|error| error.reason.to_string()),
        blocked_message: blocked.map(|error| error.message.to_string()),
        blocked_hint: blocked.map(|error| error.hint.to_string()),
        bind_address: status.bind_address.map(|address| address.to_string()),
        allowed_commands: status.allowed_commands,
        workspaces: names(status.workspaces),
        stopped: status.stopped,
        config_warning: status.config_warning.map(|error| format!("{}. {}", error.message, error.hint)),
        version: env!("CARGO_PKG_VERSION").to_owned(),
        pid: std::process::id(),
        active_sessions: status.active_sessions as u32,
        approval_pending: status.approval_pending,
        approval_channels: names(status.channels),
        masking: status.masking.as_str().to_owned(),
    }
}

pub fn check(Finding { name, outcome }: Finding) -> pb::Check {
    pb::Check::new(name, outcome.map(Into::into).map_err(error))
}

pub fn window(window: WindowView) -> pb::Window {
    pb::Window {
        readable: window.readable,
        dock: window.is_dock,
        window_id: window.id.unwrap_or_default().to_string(),
        app_name: window.app_name,
        window_title: window.title.into(),
        pid: window.pid,
        bounds: Some(rect(window.bounds)),
        focused: window.focused,
        modal: window.modal,
        minimized: window.minimized,
        program: window.program,
    }
}

fn focus(window: WindowView) -> pb::Focus {
    pb::Focus {
        app_name: window.app_name,
        window_title: window.title.into(),
        pid: window.pid,
        bounds: Some(rect(window.bounds)),
        focus_hash: window.focus_hash,
        window_id: window.id.unwrap_or_default().to_string(),
    }
}

/// `frame` is its window's box, if that is known.
fn element(element: ElementView, frame: Option<Rect>) -> pb::Element {
    let fractions = frame.map(|frame| element.bounds.fractions_of(frame));
    let text =
        if element.label.is_empty() { element.value.as_deref().unwrap_or_default() } else { &element.label };
    pb::Element {
        text_masked: text.to_owned(),
        element_id: element.id,
        parent_id: element.parent_id,
        role: element.role.to_string(),
        label: element.label.into(),
        value: element.value.map(Into::into),
        state: names(element.states.iter()),
        source: element.source.to_string(),
        confidence: element.confidence,
        r#ref: element.reference.map(|number| format!("@{number}")),
        selection: element.selection.map(|range| pb::TextRange { start: range.start, end: range.end }),
        bbox_abs: Some(rect(element.bounds)),
        bbox_norm: fractions.map(|[x, y, width, height]| pb::NormalizedRect { x, y, width, height }),
    }
}

fn candidates(candidates: Vec<CandidateView>, frame: Option<Rect>) -> Vec<pb::Candidate> {
    let convert = |candidate: CandidateView| pb::Candidate {
        candidate_id: candidate.element.id.clone(),
        element: Some(element(candidate.element, frame)),
        score: candidate.score,
        ranking_reason: candidate.reason.into(),
        eligible: candidate.eligible,
        loose: candidate.loose,
        context: candidate.context.into(),
        action_type: candidate.action_type.map(|action| action.to_string()),
    };
    candidates.into_iter().map(convert).collect()
}

pub fn found(found: FoundView) -> pb::FindResponse {
    pb::FindResponse {
        candidates: candidates(found.candidates, Some(found.window.bounds)),
        focus: Some(focus(found.window)),
        warnings: names(found.warnings),
    }
}

pub fn text(TextView { text, next, warnings }: TextView) -> pb::ReadResponse {
    pb::ReadResponse { text: text.into(), next, warnings: names(warnings) }
}

pub fn scene(scene: SceneView) -> pb::Scene {
    let frame = Some(scene.window.bounds);
    pb::Scene {
        scene_id: scene.id,
        focus: Some(focus(scene.window)),
        elements: scene.elements.into_iter().map(|each| element(each, frame)).collect(),
        warnings: names(scene.warnings),
        captured_at: scene.captured_at.to_string(),
        since: scene.since,
        removed_element_ids: scene.removed_ids,
    }
}

pub fn png(image: &Image) -> Result<Vec<u8>, png::EncodingError> {
    let (mut png, size) = (Vec::new(), image.bounds());
    let mut encoder = png::Encoder::new(&mut png, size.width.cast_unsigned(), size.height.cast_unsigned());
    encoder.set_color(png::ColorType::Rgb);
    encoder.set_compression(png::Compression::Fast);
    encoder.write_header()?.write_image_data(image.pixels().as_flattened())?;
    Ok(png)
}

pub async fn picture(
    Picture { image, bounds, blanked, scene: view, .. }: Picture,
) -> Result<pb::GetPictureResponse, Status> {
    let encode = move || png(&image);
    let png = tokio::task::spawn_blocking(encode).await.map_err(crate::internal)?.map_err(crate::internal)?;
    let blanked = blanked.into_iter().map(rect).collect();
    Ok(pb::GetPictureResponse { png, bounds: Some(rect(bounds)), blanked, scene: Some(scene(view)) })
}

pub fn session(view: SessionView) -> pb::Session {
    let window = view.scene.window.clone();
    pb::Session {
        state: view.state.to_string(),
        scene: Some(scene(view.scene)),
        candidates: candidates(view.candidates, Some(window.bounds)),
        focus: Some(focus(window)),
        created_at: view.created_at.to_string(),
        updated_at: view.updated_at.to_string(),
        expires_at: view.expires_at.to_string(),
        session_id: view.id,
        selected_element_id: view.selected,
    }
}

pub fn session_event(session_id: &str, event: Event) -> pb::SessionEvent {
    pb::SessionEvent {
        event_id: event.id,
        event_type: format!("gui_session.{}", event.name),
        session_id: session_id.to_owned(),
        state: event.state.to_string(),
        reason: event.reason.map(|reason| reason.to_string()),
        at: event.at.to_string(),
    }
}

fn change(change: ChangeView) -> pb::Change {
    pb::Change {
        kind: change.kind.to_string(),
        element_id: change.element_id,
        role: change.role.to_string(),
        label: change.label.into(),
        before: change.before.map(Into::into),
        after: change.after.map(Into::into),
    }
}

fn result(execution: ExecutionView) -> pb::ActionResult {
    pb::ActionResult {
        effect: execution.effect.to_string(),
        changes: execution.changes.into_iter().map(change).collect(),
        new_windows: execution.new_windows.into_iter().map(window).collect(),
        elapsed_ms: milliseconds(execution.elapsed),
        dispatch_ms: execution.until_input.as_micros() as f64 / 1e3,
        reply: execution.reply.map(Into::into),
        control: Some(element(execution.control, execution.frame)),
        opened: execution.opened.map(scene),
        more_changes: execution.more_changes as u32,
    }
}

pub fn acted(Acted { execution, session: view }: Acted) -> pb::ExecuteResponse {
    let outcome = pb::Outcome {
        session: Some(session(view)),
        succeeded: true,
        dispatched: execution.dispatched.to_string(),
    };
    pb::ExecuteResponse { result: Some(result(execution)), outcome: Some(outcome) }
}

pub fn waited(waited: Waited) -> pb::WaitResponse {
    let frame = waited.window.as_ref().map(|window| window.bounds);
    pb::WaitResponse {
        element: waited.element.map(|found| element(found, frame)),
        window: waited.window.map(window),
        elapsed_ms: milliseconds(waited.elapsed),
    }
}

pub fn step(number: usize, ran: StepResult) -> pb::StepResult {
    let step = pb::StepResult { step: number as u32, ..pb::StepResult::default() };
    match ran {
        StepResult::Acted { execution, session_id } => {
            pb::StepResult { result: Some(result(*execution)), session_id: Some(session_id), ..step }
        }
        StepResult::Waited(it) => pb::StepResult { waited: Some(waited(*it)), ..step },
        StepResult::Value(value) => pb::StepResult { value: Some(value.into()), ..step },
    }
}

pub fn facts(facts: Vec<(String, Masked)>) -> Vec<pb::Fact> {
    facts.into_iter().map(|(heading, text)| pb::Fact { heading, text: text.into() }).collect()
}

/// The two ticket types have the same fields.
macro_rules! convert_ticket {
    ($name:ident, $from:path, $to:path) => {
        pub fn $name(ticket: $from) -> $to {
            let $from {
                ticket_id,
                session_id,
                scene_id,
                element_id,
                focus_hash,
                action_hash,
                issued_at,
                expires_at,
                nonce,
                signature,
            } = ticket;
            $to {
                ticket_id,
                session_id,
                scene_id,
                element_id,
                focus_hash,
                action_hash,
                issued_at,
                expires_at,
                nonce,
                signature,
            }
        }
    };
}

convert_ticket!(ticket, Ticket, pb::Ticket);
convert_ticket!(read_ticket, pb::Ticket, Ticket);

pub fn approval(prompt: PromptView) -> pb::Approval {
    let approval = pb::Approval {
        approval_id: prompt.id,
        kind: prompt.kind.to_string(),
        client: prompt.client,
        desktop: prompt.desktop.unless_main(),
        summary: prompt.summary.into(),
        facts: facts(prompt.facts),
        steps: names(prompt.steps),
        armed: prompt.armed,
        replaced_unanswered: prompt.replaced_unanswered,
        expires_at: prompt.expires_at.to_string(),
        channels: names(&prompt.settings.channels.0),
        approve_key: prompt.settings.keys.approve.to_string(),
        deny_key: prompt.settings.keys.deny.to_string(),
        grant_secs: prompt.settings.grant_secs.0,
        ..pb::Approval::default()
    };
    let Some(subject) = prompt.subject else { return approval };
    pb::Approval {
        session_id: subject.session_id,
        app_name: subject.app_name,
        window_id: subject.window_id.map(|id| id.to_string()).unwrap_or_default(),
        window_title: subject.window_title.into(),
        action_type: subject.action_type.to_string(),
        key: subject.key.map(|chord| chord.to_string()),
        text: subject.text.map(Into::into),
        detail: subject.detail.map(Into::into),
        context: subject.context.into(),
        applies_to: subject.applies_to.into(),
        changed: subject.changed.into(),
        risks: names(subject.risks),
        choices: names(subject.choices),
        controls: subject.controls.into_iter().map(control).collect(),
        number: subject.number as u32,
        grantable: subject.offer.app,
        rememberable: subject.offer.control,
        ..approval
    }
}

fn control(control: ControlView) -> pb::Control {
    pb::Control {
        number: control.number as u32,
        element_id: control.element_id,
        role: control.role.to_string(),
        label: control.label.into(),
        context: control.context.into(),
    }
}

pub fn desktop(DesktopView { name, size, is_taken_over, apps, environment }: DesktopView) -> pb::Desktop {
    let unset =
        environment.iter().filter(|(_, value)| value.is_none()).map(|(name, _)| format!("--unset={name}"));
    let set = environment.iter().filter_map(|(name, value)| Some(format!("{name}={}", value.as_ref()?)));
    pb::Desktop {
        name: name.into(),
        width: size.width,
        height: size.height,
        taken_over: is_taken_over,
        apps,
        environment: unset.chain(set).collect(),
    }
}

pub fn grant(grant: Grant) -> pb::Grant {
    let Grant { id, client, app, actions, expires_at, uses_left, desktop, program: _ } = grant;
    pb::Grant {
        grant_id: id,
        client,
        app,
        actions: names(actions),
        expires_at: expires_at.to_string(),
        uses_left,
        desktop: desktop.map(Into::into),
    }
}

pub fn answer(
    StandingAnswer { id, client, app, control, given_at, .. }: StandingAnswer,
) -> pb::StandingAnswer {
    pb::StandingAnswer { answer_id: id, client, app, control, given_at: given_at.to_string() }
}

pub fn record(Record { link, at, key_id, entry }: Record) -> pb::AuditRecord {
    let Entry {
        event,
        client,
        approver,
        session_id,
        app,
        target,
        action,
        reason,
        effect,
        dispatched,
        detail,
        desktop,
        run,
        row,
        step,
        instruction,
        value,
        facts,
    } = entry;
    let (seq, mac, at) = (link.seq, link.mac, at.to_string());
    pb::AuditRecord {
        seq,
        at,
        event,
        client,
        approver,
        session_id,
        app,
        target,
        action,
        reason,
        effect,
        dispatched,
        detail,
        key_id,
        mac,
        desktop,
        run_id: run,
        row: row.parse().ok(),
        step: step.parse().ok(),
        instruction,
        value,
        facts,
    }
}

#[cfg(test)]
mod tests {
    use foreclick_core::{Reason, Word};
    use foreclick_proto::ErrorClass;

    #[test]
    fn every_reason_has_a_status_code_of_its_own_class() {
        for reason in Reason::ALL {
            assert_eq!(
                ErrorClass::of(reason.as_str()) == ErrorClass::Internal,
                *reason == Reason::Internal,
                "{reason}"
            );
        }
    }
}
