//! `do`, and the same cycle step by step.

use std::io::{self, Read};

use foreclick_proto::{
    Dispatched, Reason, SCHEMA_VERSION, Word,
    home::decode_text,
    options::Act,
    v1::{self as pb, Error, act_response::Update},
};
use serde::Serialize;
use serde_json::json;

use crate::{
    Cli, Result,
    arguments::{SessionCommand, SessionKey},
    output::{json_line, print_lines, quoted},
    question, reading,
};

#[derive(Serialize)]
struct Versioned<'a, T> {
    schema_version: &'static str,
    #[serde(flatten)]
    body: &'a T,
}

fn print<T: Serialize>(cli: &Cli, body: &T, describe: impl FnOnce(&T) -> Vec<String>) {
    cli.output.print(&Versioned { schema_version: SCHEMA_VERSION, body }, |_| describe(body));
}

pub async fn act(cli: &Cli, Act { query, action }: Act) -> Result<()> {
    print(cli, &perform(cli, query.into(), action.into(), question::tell).await?, describe_execution);
    Ok(())
}

/// The whole cycle.
pub async fn perform(
    cli: &Cli,
    query: pb::Query,
    action: pb::Action,
    on_question: impl Fn(&pb::Approval),
) -> Result<pb::ExecuteResponse> {
    if query.instruction.is_none()
        && query.target_role.is_none()
        && query.r#ref.is_none()
        && action == pb::Action::default()
    {
        return Err(Error::new(
            Reason::BadRequest,
            "there is nothing to do",
            "Give an instruction or a reference, or a text, a key, a menu, a script or an action.",
        ));
    }
    let request = pb::ActRequest { query: Some(query), action: Some(action) };
    let mut updates = cli.automation().await?.act(request).await?.into_inner();
    // Only the daemon's own errors know how much input went out.
    let unknown = |error: Error| error.or_dispatched(Dispatched::Unknown);
    loop {
        let message = updates.message().await.map_err(|status| unknown(status.into()))?;
        match message.and_then(|message| message.update) {
            Some(Update::Waiting(approval)) => on_question(&approval),
            Some(Update::Finished(finished)) => return Ok(*finished),
            None => return Err(unknown(Error::ended_early())),
        }
    }
}

pub fn describe_execution(execution: &pb::ExecuteResponse) -> Vec<String> {
    if execution.outcome.as_ref().is_some_and(|outcome| outcome.dispatched == Dispatched::None.as_str()) {
        let control = execution.result.iter().flat_map(|result| &result.control).map(describe_control);
        return std::iter::once("It is as you asked, and no input was needed.".to_owned())
            .chain(control)
            .collect();
    }
    describe_result(&execution.result.clone().unwrap_or_default())
}

pub fn describe_result(result: &pb::ActionResult) -> Vec<String> {
    let verdict = match result.effect.as_str() {
        "verified" => "verified",
        "no_effect" => "it had no effect",
        _ if result.changes.is_empty() && result.new_windows.is_empty() => {
            "nothing was seen to change, so its effect is unknown"
        }
        _ => "its effect could not be verified",
    };
    let mut lines = vec![format!("Done in {} ms; {verdict}.", result.elapsed_ms)];
    lines.extend(result.control.iter().map(describe_control));
    if let Some(reply) = &result.reply {
        lines.push(format!("  it answers: {reply}"));
    }
    for window in &result.new_windows {
        lines.push(format!("  new window {} ({})", quoted(&window.window_title), window.window_id));
    }
    let opened = result.opened.iter().flat_map(|scene| &scene.elements);
    let is_in_the_outline = |change: &pb::Change| opened.clone().any(|it| it.element_id == change.element_id);
    let says_nothing =
        |it: &pb::Change| it.kind.ends_with("appeared") && it.label.is_empty() && it.after.is_none();
    let changes: Vec<&pb::Change> =
        result.changes.iter().filter(|it| !is_in_the_outline(it) && !says_nothing(it)).collect();
    let is_alike = |one: &&pb::Change, next: &&pb::Change| {
        (&one.kind, &one.role, &one.before, &one.after) == (&next.kind, &next.role, &next.before, &next.after)
    };
    lines.extend(changes.chunk_by(is_alike).map(describe_changes));
    if result.more_changes > 0 {
        lines.push(format!(
            "  {} further changes are not listed; the scene has the window as it now is",
            result.more_changes
        ));
    }
    lines.extend(result.opened.iter().flat_map(describe_opened));
    lines
}

pub fn describe_opened(scene: &pb::Scene) -> Vec<String> {
    [vec!["New in view:".to_owned()], reading::describe_scene(scene, false)].concat()
}

fn describe_control(control: &pb::Element) -> String {
    let mut line = format!("  acted on {}", control.role);
    if !control.label.is_empty() {
        line += &format!(" {}", quoted(&control.label));
    }
    if let Some(value) = &control.value {
        let words = if control.source == "ocr" { "which OCR now reads as" } else { "now" };
        line += &format!(", {words} {}", quoted(value));
    }
    for state in control
        .state
        .iter()
        .filter(|state| ["checked", "mixed", "selected", "expanded"].contains(&state.as_str()))
    {
        line += &format!(", {state}");
    }
    line
}

/// As in "now selected, no longer enabled".
fn describe_states(before: &str, after: &str) -> String {
    let only_in = |states: &str, others: &str, words: &str| {
        let is_its_own = |state: &&str| others.split_whitespace().all(|other| other != *state);
        let own: Vec<&str> = states.split_whitespace().filter(is_its_own).collect();
        (!own.is_empty()).then(|| format!("{words} {}", own.join(" and ")))
    };
    let parts = [only_in(after, before, "now"), only_in(before, after, "no longer")];
    parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
}

/// One line for changes that differ only in whose they are.
fn describe_changes(alike: &[&pb::Change]) -> String {
    let change = alike[0];
    let named = alike.iter().filter(|it| !it.label.is_empty() && !["title", "label"].contains(&&*it.kind));
    let label: String = named.map(|it| format!(" {}", quoted(&it.label))).collect();
    let how = match (&change.before, &change.after) {
        (Some(before), Some(after)) if change.kind == "state" => {
            return format!("  {}{label} {}", change.role, describe_states(before, after));
        }
        (Some(before), Some(after)) => {
            // In a long text, start where the two differ.
            let same = before.chars().zip(after.chars()).take_while(|(old, new)| old == new).count();
            let shown = |text: &str| {
                if same > 50 {
                    quoted(&format!("…{}", String::from_iter(text.chars().skip(same - 15))))
                } else {
                    quoted(text)
                }
            };
            format!(": {} → {}", shown(before), shown(after))
        }
        (None, Some(value)) => format!(": {}", quoted(value)),
        _ => String::new(),
    };
    format!("  {}{label} {}{how}", change.role, change.kind.replace('_', " "))
}

fn describe_session(session: &Option<pb::Session>) -> Vec<String> {
    let session = session.clone().unwrap_or_default();
    let app = session.focus.unwrap_or_default().app_name;
    [
        vec![format!("Session {} in {app} is {}.", session.session_id, session.state)],
        session
            .candidates
            .iter()
            .zip(reading::candidates(&session.candidates))
            .map(|(it, line)| format!("{}  {line}", it.candidate_id))
            .collect(),
    ]
    .concat()
}

pub async fn session(cli: &Cli, command: SessionCommand) -> Result<()> {
    let mut daemon = cli.automation().await?;
    match command {
        SessionCommand::Propose { query, focused, ttl } => {
            let request = pb::ProposeRequest {
                query: Some(query.into()),
                session_ttl_secs: ttl,
                focused_element: focused,
            };
            print(cli, daemon.propose(request).await?.get_ref(), |proposed| {
                let id = proposed.session.as_ref().map_or("", |session| &session.session_id);
                let next =
                    format!("Next: foreclick session highlight {id} --token {}", proposed.capability_token);
                [describe_session(&proposed.session), vec![next]].concat()
            });
        }
        SessionCommand::Highlight { session: SessionKey { id, token }, candidates } => {
            let request =
                pb::HighlightRequest { session_id: id, capability_token: token, candidate_ids: candidates };
            print(cli, daemon.highlight(request).await?.get_ref(), |reply| describe_session(&reply.session));
        }
        SessionCommand::Confirm { session: SessionKey { id, token }, candidate, action, ttl } => {
            let request = pb::ConfirmRequest {
                session_id: id,
                capability_token: token,
                candidate_id: candidate,
                action: Some((*action).into()),
                ticket_ttl_secs: ttl,
            };
            let confirmed = question::with_a_reminder(daemon.confirm(request)).await;
            print(cli, confirmed?.get_ref(), |confirmed| vec![json_line(&confirmed.ticket)]);
        }
        SessionCommand::Execute { session: SessionKey { id, token }, ticket } => {
            let request = pb::ExecuteRequest {
                session_id: id,
                capability_token: token,
                ticket: Some(read_ticket(ticket)?),
            };
            print(cli, daemon.execute(request).await?.get_ref(), describe_execution);
        }
        SessionCommand::Show(SessionKey { id, token }) => {
            let request = pb::GetSessionRequest { session_id: id, capability_token: token };
            print(cli, daemon.get_session(request).await?.get_ref(), |reply| {
                describe_session(&reply.session)
            });
        }
        SessionCommand::Cancel(SessionKey { id, token }) => {
            let request = pb::CancelSessionRequest { session_id: id, capability_token: token };
            print(cli, daemon.cancel_session(request).await?.get_ref(), |reply| {
                describe_session(&reply.session)
            });
        }
        SessionCommand::Events { session: SessionKey { id, token }, after } => {
            let request =
                pb::WatchSessionRequest { session_id: id, capability_token: token, after_event_id: after };
            let mut stream = daemon.watch_session(request).await?.into_inner();
            let mut events = Vec::new();
            while let Some(event) = stream.message().await?.and_then(|message| message.event) {
                if !cli.output.json {
                    print_lines(vec![
                        format!("{} {} {} {}", event.event_id, event.at, event.event_type, event.reason())
                            .trim_end()
                            .to_owned(),
                    ]);
                }
                events.push(event);
            }
            print(cli, &json!({ "events": events }), |_| Vec::new());
        }
    }
    Ok(())
}

/// Takes the ticket alone, or all that `--json session confirm` printed.
fn read_ticket(argument: String) -> Result<pb::Ticket> {
    let invalid = |cause: String| {
        Error::new(
            Reason::BadRequest,
            format!("the ticket cannot be read: {cause}"),
            "Pass what `session confirm` printed.",
        )
    };
    let text = if argument == "-" {
        let mut bytes = Vec::new();
        io::stdin().read_to_end(&mut bytes).map_err(|error| invalid(error.to_string()))?;
        decode_text(&bytes).ok_or_else(|| invalid("it is not text".to_owned()))?
    } else {
        argument
    };
    let document: serde_json::Value = serde_json::from_str(text.trim_start_matches('\u{feff}'))
        .map_err(|error| invalid(error.to_string()))?;
    serde_json::from_value(document.get("ticket").unwrap_or(&document).clone())
        .map_err(|error| invalid(error.to_string()))
}
