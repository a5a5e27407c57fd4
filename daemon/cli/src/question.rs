//! The question on the screen: showing it, and answering it from a terminal.

use std::{
    io::{self, IsTerminal},
    time::{Duration, Instant},
};

use foreclick_proto::{
    Reason,
    client::Approver,
    v1::{self as pb, Error},
};
use tokio::{sync::oneshot, time::sleep};

use crate::{Result, output::note};

const POLL: Duration = Duration::from_millis(200);

fn takes(approval: &pb::Approval, channel: &str) -> bool {
    approval.channels.iter().any(|open| open == channel)
}

/// For a call that may be waiting for the person, and does not say so.
pub async fn with_a_reminder<T>(call: impl Future<Output = T>) -> T {
    let reminder = tokio::spawn(async {
        sleep(Duration::from_millis(1_500)).await;
        note("If a caption is on the screen, this is waiting for the approval that it asks for.");
    });
    let answer = call.await;
    reminder.abort();
    answer
}

/// On standard error, for a command that waits.
pub fn tell(approval: &pb::Approval) {
    describe(approval).iter().for_each(|line| note(line));
}

pub fn describe(approval: &pb::Approval) -> Vec<String> {
    let mut lines = vec![format!("{} asks: {}", approval.client, approval.summary)];
    let mut detail = |name: &str, text: &str| {
        if !text.is_empty() {
            lines.push(format!("  {name:8} {text}"));
        }
    };
    detail("Desktop", approval.desktop());
    detail("Text", &approval.text.as_ref().map(|text| format!("\"{text}\"")).unwrap_or_default());
    approval.facts.iter().for_each(|fact| detail(&fact.heading, &fact.text));
    for (step, number) in approval.steps.iter().zip(1..) {
        detail(&format!("{number}."), step);
    }
    detail("Changed", &approval.changed);
    detail("Context", &approval.context);
    detail("Applies to", &approval.applies_to);
    detail("Risk", &approval.risks.join(", "));
    for (choice, number) in approval.choices.iter().zip(1..) {
        detail(&format!("{} {number}", if number == approval.number { ">" } else { " " }), choice);
    }
    let has = |channel: &str| takes(approval, channel);
    let mut ways = Vec::new();
    if has("keys") {
        ways.push(format!("press {} ({} denies)", approval.approve_key, approval.deny_key));
    }
    if has("terminal") {
        ways.push(format!("run `foreclick approve {}` in another terminal", approval.approval_id));
    } else if has("code") {
        ways.push("do as the caption on the screen says".to_owned());
    }
    if has("console") {
        ways.push("answer in `foreclick console`".to_owned());
    }
    lines.push(format!("To approve, {}.", ways.join(", or ")));
    lines
}

/// For a command that permits more: tells of its question once that shows, and takes the code right here.
pub fn attend(daemon: &Approver) {
    let mut daemon = daemon.clone();
    tokio::spawn(async move {
        let approval = loop {
            sleep(POLL).await;
            let is_a_commands =
                |it: &pb::Approval| !["action", "plan", "pictures"].contains(&it.kind.as_str());
            if let Some(approval) = pending(&mut daemon).await.ok().filter(is_a_commands) {
                break approval;
            }
        };
        tell(&approval);
        while let Some(code) = ask_for_the_code(&approval).await {
            match decide(&mut daemon, &approval.approval_id, "approve", 0, &Some(code)).await {
                Ok(_) => return,
                Err(error) => note(&format!("{}. {}", error.message, error.hint)),
            }
        }
    });
}

/// `None` if it needs no code, or nobody is there to type it.
async fn ask_for_the_code(approval: &pb::Approval) -> Option<String> {
    if takes(approval, "terminal") || !takes(approval, "code") || !io::stdin().is_terminal() {
        return None;
    }
    note("Type the code that the question on the screen shows, then Enter.");
    let (typed, line) = oneshot::channel();
    // The runtime would wait for a thread of its own to end, and the person may answer with a key instead.
    std::thread::spawn(|| {
        typed.send(io::stdin().lines().map_while(io::Result::ok).find(|it| !it.trim().is_empty()))
    });
    line.await.ok()?
}

pub async fn approve(
    daemon: &mut Approver,
    id: Option<String>,
    pick: Option<u32>,
    decision: &str,
    mut code: Option<String>,
) -> Result<pb::DecideResponse> {
    if code.is_none()
        && let Ok(approval) = pending(daemon).await
    {
        code = ask_for_the_code(&approval).await;
    }
    let mut id = match id {
        Some(id) => id,
        // A code fits only the question that the person saw.
        None if code.is_some() => pending(daemon).await?.approval_id,
        None => the_one_meant(daemon).await?,
    };
    if let Some(number) = pick {
        id = pick_another(daemon, &id, number, &code).await?;
    }
    decide(daemon, &id, decision, 0, &code).await
}

pub async fn deny(daemon: &mut Approver, id: Option<String>) -> Result<pb::DecideResponse> {
    let id = match id {
        Some(id) => id,
        None => pending(daemon).await?.approval_id,
    };
    decide(daemon, &id, "deny", 0, &None).await
}

async fn pending(daemon: &mut Approver) -> Result<pb::Approval> {
    let listed = daemon.list_approvals(pb::ListApprovalsRequest {}).await?.into_inner();
    listed.approvals.into_iter().next().ok_or_else(|| {
        Error::new(
            Reason::NotFound,
            "nothing is waiting for approval",
            "It may have timed out; the caller has to ask again.",
        )
    })
}

/// Without an id, the question on the screen, unless it may not be the one that the person saw.
async fn the_one_meant(daemon: &mut Approver) -> Result<String> {
    let approval = pending(daemon).await?;
    if !approval.replaced_unanswered || !takes(&approval, "terminal") {
        return Ok(approval.approval_id);
    }
    Err(Error::new(
        Reason::WrongState,
        format!("the question has just changed, and is now: {}", approval.summary),
        format!("If you mean this one, run `foreclick approve {}`.", approval.approval_id),
    ))
}

/// Returns the id of the question about the picked control.
async fn pick_another(daemon: &mut Approver, id: &str, number: u32, code: &Option<String>) -> Result<String> {
    let session_id = decide(daemon, id, "pick", number, code).await?.approval.unwrap_or_default().session_id;
    let deadline = Instant::now() + Duration::from_secs(1);
    loop {
        match pending(daemon).await {
            Ok(next) if next.session_id == session_id && next.number == number => return Ok(next.approval_id),
            _ if Instant::now() >= deadline => {
                return Err(Error::new(
                    Reason::CandidateInvalid,
                    format!("control {number} cannot take this action"),
                    "See `foreclick approvals`.",
                ));
            }
            _ => sleep(Duration::from_millis(10)).await,
        }
    }
}

async fn decide(
    daemon: &mut Approver,
    id: &str,
    decision: &str,
    number: u32,
    code: &Option<String>,
) -> Result<pb::DecideResponse> {
    let request = pb::DecideRequest {
        approval_id: id.to_owned(),
        decision: decision.to_owned(),
        number,
        code: code.clone(),
    };
    Ok(daemon.decide(request).await?.into_inner())
}
