//! Callers' requests, as the core's types.

use foreclick_core::{
    Reason, Result,
    action::{Action, ActionRequest},
    apps::command::{self, Feed, Size, Terminal},
    desktop::WindowSelector,
    gate::Proposal,
    geometry::Rect,
    plan::{Condition, Plan, Step, Work},
    rank::Query,
};
use foreclick_proto::v1 as pb;

pub fn read_query(query: Option<pb::Query>) -> Result<(WindowSelector, Query)> {
    let query = query.unwrap_or_default();
    let hint = query.hint_rect.map(|hint| Rect::new(hint.x, hint.y, hint.width, hint.height));
    let window = WindowSelector::new(query.app_name, query.window_id.as_deref())?;
    let role = query.target_role.as_deref();
    let read = Query::new(query.instruction, role, hint, query.min_confidence, query.max_candidates)?;
    Ok((window, if query.exact { read.exactly()? } else { read }))
}

pub fn read_action(action: Option<pb::Action>) -> Result<Option<Action>> {
    let pb::Action { action_type, text, key, menu, to, direction, amount, script } =
        required("action", action)?;
    ActionRequest { action_type, text, key, menu, to, direction, amount, script }.parse()
}

pub fn read_condition(query: &Query, condition: Option<pb::Condition>) -> Result<Condition> {
    let pb::Condition { gone, value, timeout_secs } = condition.unwrap_or_default();
    Condition::new(query, gone, value, timeout_secs)
}

pub fn read_plan(steps: Vec<pb::Step>) -> Result<Plan> {
    let read = |pb::Step { query, action, wait, may_do_nothing }| {
        let (window, query) = read_query(query)?;
        let work = match (read_action(Some(action.unwrap_or_default()))?, wait) {
            (action, None) => Work::Act { action, may_do_nothing },
            (None, wait) => Work::Wait(read_condition(&query, wait)?),
            _ => {
                return Err(Reason::BadRequest.error("the step both acts and waits", "Make two steps of it."));
            }
        };
        Ok(Step { window, query, work })
    };
    Plan::new(
        steps
            .into_iter()
            .enumerate()
            .map(|(index, step)| read(step).map_err(|error| error.in_step(index)))
            .collect::<Result<_>>()?,
    )
}

pub fn read_proposal(request: pb::ProposeRequest) -> Result<Proposal> {
    let (window, query) = read_query(request.query)?;
    if request.focused_element && !query.names_nothing() {
        return Err(Reason::BadRequest
            .error("focused_element takes no instruction and no role", "Give one or the other."));
    }
    Ok(Proposal { window, query, ttl_secs: request.session_ttl_secs, needs_focus: request.focused_element })
}

fn read_size(pb::TerminalSize { columns, rows }: pb::TerminalSize) -> Result<Size> {
    Size::new(columns, rows)
}

/// The command, and its timeout in seconds.
pub fn read_run(request: pb::RunRequest) -> Result<(command::Request, Option<u32>)> {
    let pb::RunRequest { program, arguments, folder, timeout_secs, terminal, terminal_type } = request;
    let terminal = terminal.map(|size| Terminal::new(read_size(size)?, terminal_type)).transpose()?;
    Ok((command::Request { program, arguments, folder, terminal }, timeout_secs))
}

/// The new size comes first, so that what is typed meets it.
pub fn read_feeds(input: Vec<u8>, resize: Option<pb::TerminalSize>) -> Result<Vec<Feed>> {
    let mut feeds = Vec::new();
    if let Some(size) = resize {
        feeds.push(Feed::Resize(read_size(size)?));
    }
    feeds.push(Feed::input(input)?);
    Ok(feeds)
}

pub fn required<T>(field: &str, value: Option<T>) -> Result<T> {
    value.ok_or_else(|| {
        Reason::BadRequest.error(format!("the request has no {field}"), format!("Add the field `{field}`."))
    })
}
