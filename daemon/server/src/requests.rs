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
    reader::{PictureRequest, TextRequest},
};
use foreclick_proto::v1 as pb;

pub fn read_query(query: Option<pb::Query>) -> Result<(WindowSelector, Query)> {
    let query = query.unwrap_or_default();
    let hint = query.hint_rect.map(|hint| Rect::new(hint.x, hint.y, hint.width, hint.height));
    let window = WindowSelector::new(query.app_name, query.window_id.as_deref())?;
    let role = query.target_role.as_deref();
    let read = Query::new(query.instruction, role, hint, query.min_confidence, query.max_candidates)?;
    let read = if query.exact && query.r#ref.is_none() { read.exactly()? } else { read };
    Ok((window, read.or_reference(query.r#ref.as_deref())?))
}

pub fn read_action(action: Option<pb::Action>) -> Result<Option<Action>> {
    let given = required("action", action)?;
    let request = ActionRequest {
        action_type: given.action_type,
        text: given.text,
        key: given.key,
        menu: given.menu,
        to: given.to,
        direction: given.direction,
        amount: given.amount,
        script: given.script,
        at: given.at,
        to_at: given.to_at,
        to_window: given.to_window,
        via: given.via,
        hold: given.hold,
        caret: given.caret,
        occurrence: given.occurrence,
    };
    request.parse()
}

pub fn read_text(pb::ReadRequest { query, range, cursor }: pb::ReadRequest) -> Result<TextRequest> {
    let (window, query) = read_query(query)?;
    Ok(TextRequest { window, query, range: range.as_deref().map(str::parse).transpose()?, cursor })
}

pub fn read_picture(request: pb::ScreenshotRequest) -> Result<PictureRequest> {
    let pb::ScreenshotRequest { app_name, window_id, control, region, zoom, marks } = request;
    let (window, query) =
        read_query(Some(pb::Query { instruction: control, app_name, window_id, ..pb::Query::default() }))?;
    PictureRequest::new(window, query, region.as_deref(), zoom, marks)
}

pub fn read_condition(query: &Query, condition: Option<pb::Condition>) -> Result<Condition> {
    let pb::Condition { gone, value, timeout_secs } = condition.unwrap_or_default();
    Condition::new(query, gone, value, timeout_secs)
}

pub fn read_step(pb::Step { query, action, wait, may_do_nothing }: pb::Step) -> Result<Step> {
    let (window, query) = read_query(query)?;
    let work = match (read_action(Some(action.unwrap_or_default()))?, wait) {
        (action, None) => Work::Act { action, may_do_nothing },
        (None, wait) => Work::Wait(read_condition(&query, wait)?),
        _ => return Err(Reason::BadRequest.error("the step both acts and waits", "Make two steps of it.")),
    };
    Ok(Step { window, query, work })
}

pub fn read_plan(steps: Vec<pb::Step>) -> Result<Plan> {
    Plan::new(
        steps
            .into_iter()
            .enumerate()
            .map(|(index, step)| read_step(step).map_err(|error| error.in_step(index)))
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
