//! Core types to and from their wire form.

use foreclick_core::{
    self as core, Result,
    action::Action,
    approval::{Choice, Prompt},
    audit::{Entry, Record},
    desktop::Window,
    gate::{Execution, Picture, SceneView, SessionView, ShownWindow, StepResult, Waited},
    geometry::Rect,
    policy::grants::Grant,
    privacy::Masking,
    rank::Candidate,
    scene::Element,
    ticket::Ticket,
    verify::Change,
};
use foreclick_proto::v1 as pb;
use tonic::{Response, Status};

pub type Reply<T> = std::result::Result<Response<T>, Status>;

pub fn reply<T>(result: Result<T>) -> Reply<T> {
    result.map(Response::new).map_err(status)
}

pub fn status(failure: core::Error) -> Status {
    let mut failure = error(failure);
    // It travels in a header, and stock clients refuse more than 8 KiB of those.
    while prost::Message::encoded_len(&failure) > 4_000 && failure.candidates.pop().is_some() {}
    failure.message = core::text::clip(&failure.message, 350);
    failure.hint = core::text::clip(&failure.hint, 350);
    failure.into()
}

pub fn reason(reason: core::Reason) -> foreclick_proto::Reason {
    foreclick_proto::Word::from_name(reason.as_str()).unwrap_or(foreclick_proto::Reason::Internal)
}

pub fn error(error: core::Error) -> pb::Error {
    pb::Error {
        dispatched: error.dispatched.map(|dispatched| dispatched.to_string()),
        step: error.step.map(u32::from),
        candidates: error.candidates.iter().map(|rival| candidate(rival, None)).collect(),
        ..pb::Error::new(reason(error.reason), error.message, error.hint)
    }
}

pub fn names<T: ToString>(items: impl IntoIterator<Item = T>) -> Vec<String> {
    items.into_iter().map(|item| item.to_string()).collect()
}

pub fn rect(Rect { x, y, width, height }: Rect) -> pb::Rect {
    pb::Rect { x, y, width, height }
}

pub fn window(ShownWindow { window, readable }: &ShownWindow) -> pb::Window {
    pb::Window {
        readable: *readable,
        dock: window.is_dock,
        window_id: window.id.to_string(),
        app_name: window.app.name.clone(),
        window_title: window.title.clone(),
        pid: window.process.pid,
        bounds: Some(rect(window.bounds)),
        focused: window.focused,
        modal: window.modal,
        minimized: window.minimized,
        program: window.app.program.clone(),
    }
}

pub fn focus(window: &Window) -> pb::Focus {
    pb::Focus {
        app_name: window.app.name.clone(),
        window_title: window.title.clone(),
        pid: window.process.pid,
        bounds: Some(rect(window.bounds)),
        focus_hash: window.focus_hash(),
        window_id: window.id.to_string(),
    }
}

fn element(element: &Element, window: Option<&Window>) -> pb::Element {
    let fractions = window.map(|window| element.bounds.fractions_of(window.bounds));
    pb::Element {
        element_id: element.id(),
        parent_id: element.parent.as_ref().map(|parent| parent.element_id()),
        role: element.role.to_string(),
        label: element.label.clone(),
        value: element.value.clone(),
        text_masked: element.text().to_owned(),
        state: names(element.states.iter()),
        source: element.source.to_string(),
        confidence: element.confidence,
        bbox_abs: Some(rect(element.bounds)),
        bbox_norm: fractions.map(|[x, y, width, height]| pb::NormalizedRect { x, y, width, height }),
    }
}

pub fn candidate(candidate: &Candidate, window: Option<&Window>) -> pb::Candidate {
    pb::Candidate {
        element: Some(element(&candidate.element, window)),
        score: candidate.score,
        ranking_reason: candidate.reason.clone(),
        eligible: candidate.is_eligible(),
        candidate_id: candidate.element.id(),
        loose: candidate.loose,
        action_type: candidate.implied.as_ref().map(|implied| implied.0.to_string()),
    }
}

pub fn scene(SceneView { id, captured_at, scene, since }: &SceneView) -> pb::Scene {
    let (all, shown) = (scene.elements(), |each| element(each, Some(&scene.window)));
    let difference = since.as_ref().map(|(_, difference)| difference);
    pb::Scene {
        scene_id: id.clone(),
        focus: Some(focus(&scene.window)),
        elements: match difference {
            Some(difference) => difference.changed.iter().map(|position| shown(&all[*position])).collect(),
            None => all.iter().map(shown).collect(),
        },
        warnings: scene.warnings.clone(),
        captured_at: captured_at.to_string(),
        since: since.as_ref().map(|(id, _)| id.clone()),
        removed_element_ids: difference
            .iter()
            .flat_map(|it| &it.removed)
            .map(|gone| gone.element_id())
            .collect(),
    }
}

pub fn picture(Picture { image, blanked, view }: Picture) -> Result<pb::GetPictureResponse> {
    let (bounds, mut png) = (image.bounds(), Vec::new());
    let mut encoder =
        png::Encoder::new(&mut png, bounds.width.cast_unsigned(), bounds.height.cast_unsigned());
    encoder.set_color(png::ColorType::Rgb);
    encoder.set_compression(png::Compression::Fast);
    let written =
        encoder.write_header().and_then(|mut writer| writer.write_image_data(image.pixels().as_flattened()));
    written.map_err(core::Error::internal)?;
    let blanked = blanked.into_iter().map(rect).collect();
    Ok(pb::GetPictureResponse { png, bounds: Some(rect(bounds)), blanked, scene: Some(scene(&view)) })
}

pub fn session(view: SessionView) -> pb::Session {
    let window = &view.scene.scene.window;
    pb::Session {
        state: view.state.to_string(),
        scene: Some(scene(&view.scene)),
        focus: Some(focus(window)),
        candidates: view.candidates.iter().map(|each| candidate(each, Some(window))).collect(),
        created_at: view.created_at.to_string(),
        updated_at: view.updated_at.to_string(),
        expires_at: view.expires_at.to_string(),
        session_id: view.id,
        selected_element_id: view.selected,
    }
}

fn change(change: &Change) -> pb::Change {
    let aspect = |side: &Option<Element>| side.as_ref().and_then(|element| change.aspect(element));
    pb::Change {
        kind: change.kind.to_string(),
        element_id: change.element().id(),
        role: change.element().role.to_string(),
        label: change.element().label.clone(),
        before: aspect(&change.before),
        after: aspect(&change.after).or_else(|| change.after.as_ref()?.value.clone()),
    }
}

pub fn milliseconds(time: std::time::Duration) -> u32 {
    u32::try_from(time.as_millis()).unwrap_or(u32::MAX)
}

fn result(execution: &Execution) -> pb::ActionResult {
    pb::ActionResult {
        effect: execution.effect.to_string(),
        changes: execution.changes.iter().map(change).collect(),
        new_windows: execution.new_windows.iter().map(window).collect(),
        elapsed_ms: milliseconds(execution.elapsed),
        dispatch_ms: execution.until_input.as_micros() as f64 / 1e3,
        reply: execution.reply.clone(),
    }
}

pub fn execution(execution: &Execution, view: SessionView) -> pb::ExecuteResponse {
    let outcome = pb::Outcome {
        session: Some(session(view)),
        succeeded: true,
        dispatched: execution.dispatched.to_string(),
    };
    pb::ExecuteResponse { result: Some(result(execution)), outcome: Some(outcome) }
}

pub fn waited(Waited { window: shown, found, elapsed }: &Waited) -> pb::WaitResponse {
    let element =
        found.as_ref().map(|found| element(&found.element, shown.as_ref().map(|shown| &shown.window)));
    pb::WaitResponse { element, window: shown.as_ref().map(window), elapsed_ms: milliseconds(*elapsed) }
}

pub fn step(number: usize, ran: &StepResult) -> pb::StepResult {
    let step = pb::StepResult { step: number as u32, ..pb::StepResult::default() };
    match ran {
        StepResult::Acted(execution, session) => pb::StepResult {
            result: Some(result(execution)),
            session_id: Some(session.id().to_owned()),
            ..step
        },
        StepResult::Waited(it) => pb::StepResult { waited: Some(waited(it)), ..step },
    }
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

pub fn approval(prompt: &Prompt, masking: Masking) -> pb::Approval {
    let mut approval = pb::Approval {
        approval_id: prompt.id.clone(),
        kind: prompt.kind.to_string(),
        client: prompt.client.clone(),
        summary: masking.text(&prompt.summary),
        steps: prompt.steps.iter().map(|step| masking.text(step)).collect(),
        armed: prompt.armed,
        replaced_unanswered: prompt.replaced_unanswered,
        expires_at: prompt.expires_at.to_string(),
        channels: names(&prompt.settings.channels.0),
        approve_key: prompt.settings.keys.approve.to_string(),
        deny_key: prompt.settings.keys.deny.to_string(),
        grant_secs: prompt.settings.grant_secs.0,
        ..pb::Approval::default()
    };
    if let Some(subject) = &prompt.subject {
        let binding = &subject.binding;
        approval.session_id = subject.session_id.clone();
        approval.app_name = binding.window.app.name.clone();
        approval.window_title = masking.text(&binding.window.title);
        approval.context = masking.text(&core::text::clip(&binding.context.summary(), 2_000));
        approval.text = subject.text().map(|text| masking.text(text));
        approval.detail = subject.detail().map(|detail| masking.text(&detail));
        approval.risks = names(&binding.risks);
        approval.choices = subject.choices.iter().map(|choice| masking.text(&choice.describe())).collect();
        approval.window_id =
            if binding.window.is_stand_in() { String::new() } else { binding.window.id.to_string() };
        approval.action_type = binding.action.action_type().to_string();
        if let Action::Key(chord) = &binding.action {
            approval.key = Some(chord.to_string());
        }
        let others = (1..).zip(subject.choices.iter().cloned());
        let own = (subject.number > subject.choices.len()).then(|| (subject.number, Choice::of(binding)));
        let control = |(number, Choice { element, context }): (usize, Choice)| pb::Control {
            number: number as u32,
            element_id: element.id(),
            role: element.role.to_string(),
            label: masking.text(&core::text::clip(&core::text::plain(&element.label), 200)),
            context: masking.text(&core::text::clip(&context, 200)),
        };
        approval.controls = others.chain(own).map(control).collect();
        approval.number = subject.number as u32;
        approval.grantable = subject.grantable;
    }
    approval
}

pub fn grant(grant: Grant) -> pb::Grant {
    let Grant { id, client, app, actions, expires_at, uses_left } = grant;
    pb::Grant {
        grant_id: id,
        client,
        app,
        actions: names(actions),
        expires_at: expires_at.to_string(),
        uses_left,
    }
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
    }
}

#[cfg(test)]
mod tests {
    use foreclick_core::Reason;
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
