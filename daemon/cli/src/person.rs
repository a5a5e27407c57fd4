//! The person's commands: answers, grants, stop and resume.

use std::time::{Duration, Instant};

use foreclick_proto::{
    Reason,
    client::{Approver, Connection},
    home::file_error,
    v1::{self as pb, Error},
};

use crate::{
    Cli, Result,
    arguments::PersonCommand,
    output::{note, quoted, table},
};

/// On standard error, for a command that waits.
pub fn tell(approval: &pb::Approval) {
    describe(approval).iter().for_each(|line| crate::output::note(line));
}

pub fn describe(approval: &pb::Approval) -> Vec<String> {
    let mut lines = vec![format!("{} asks: {}", approval.client, approval.summary)];
    let mut detail = |name: &str, text: &str| {
        if !text.is_empty() {
            lines.push(format!("  {name:8} {text}"));
        }
    };
    detail("Text", &approval.text.as_ref().map(|text| format!("\"{text}\"")).unwrap_or_default());
    for (step, number) in approval.steps.iter().zip(1..) {
        detail(&format!("{number}."), step);
    }
    detail("Context", &approval.context);
    detail("Risk", &approval.risks.join(", "));
    for (choice, number) in approval.choices.iter().zip(1..) {
        detail(&format!("{} {number}", if number == approval.number { ">" } else { " " }), choice);
    }
    let has = |channel: &str| approval.channels.iter().any(|open| open == channel);
    let mut ways = Vec::new();
    if has("keys") {
        ways.push(format!("press {} ({} denies)", approval.approve_key, approval.deny_key));
    }
    if has("terminal") {
        ways.push(format!("run `foreclick approve {}` in another terminal", approval.approval_id));
    }
    if has("console") {
        ways.push("answer in `foreclick console`".to_owned());
    }
    lines.push(format!("To approve, {}.", ways.join(", or ")));
    lines
}

fn describe_grants(grants: &[pb::Grant]) -> Vec<String> {
    let rows = grants.iter().map(|grant| {
        let actions = if grant.actions.is_empty() { "any".to_owned() } else { grant.actions.join(",") };
        let uses = grant.uses_left.map_or_else(|| "any".to_owned(), |uses| uses.to_string());
        [
            grant.grant_id.clone(),
            grant.client.clone(),
            quoted(&grant.app),
            actions,
            uses,
            grant.expires_at.clone(),
        ]
    });
    let heading = ["GRANT", "CLIENT", "APP", "ACTIONS", "USES", "UNTIL"].map(String::from);
    if grants.is_empty() {
        vec!["No grants.".to_owned()]
    } else {
        table(std::iter::once(heading).chain(rows))
    }
}

fn say(line: &str) -> Vec<String> {
    vec![line.to_owned()]
}

/// For a command that may have to wait for the person's key.
pub fn remind_of_question() {
    tokio::spawn(async {
        tokio::time::sleep(Duration::from_millis(1_500)).await;
        note("Waiting; if a question is on the screen, answer it with the keyboard.");
    });
}

pub async fn run(cli: &Cli, command: PersonCommand) -> Result<()> {
    let mut daemon = cli.approver().await?;
    let output = cli.output;
    remind_of_question();
    match command {
        PersonCommand::Approvals => {
            output.print(daemon.list_approvals(pb::ListApprovalsRequest {}).await?.get_ref(), |listed| {
                listed.approvals.first().map_or_else(|| say("Nothing is waiting for approval."), describe)
            })
        }
        PersonCommand::Approve { id, pick, grant } => {
            let mut id = match id {
                Some(id) => id,
                None => the_one_meant(&mut daemon).await?,
            };
            if let Some(number) = pick {
                id = pick_another(&mut daemon, id, number).await?;
            }
            decide(cli, &mut daemon, id, if grant { "grant" } else { "approve" }).await?;
        }
        PersonCommand::Deny { id } => {
            let id = match id {
                Some(id) => id,
                None => pending(&mut daemon).await?.approval_id,
            };
            decide(cli, &mut daemon, id, "deny").await?;
        }
        PersonCommand::Grant { app: None, .. } => {
            output.print(daemon.list_grants(pb::ListGrantsRequest {}).await?.get_ref(), |listed| {
                describe_grants(&listed.grants)
            });
        }
        PersonCommand::Grant { app: Some(app), client, actions, ttl_secs, uses } => {
            let created =
                daemon.create_grant(pb::CreateGrantRequest { client, app, actions, ttl_secs, uses }).await?;
            output.print(created.get_ref(), |created| describe_grants(created.grant.as_slice()));
        }
        PersonCommand::Revoke { id, all: _ } => {
            let revoked = daemon.revoke_grant(pb::RevokeGrantRequest { grant_id: id }).await?;
            output
                .print(revoked.get_ref(), |reply| vec![format!("Grants revoked: {}.", reply.revoked.len())]);
        }
        PersonCommand::Unmask { client, ttl_secs } => output
            .print(daemon.unmask(pb::UnmaskRequest { client, ttl_secs }).await?.get_ref(), |reply| {
                vec![format!("{} reads unmasked text until {}.", reply.client, reply.expires_at)]
            }),
        PersonCommand::Resume => {
            output.print(daemon.resume(pb::ResumeRequest {}).await?.get_ref(), |_| say("Resumed."))
        }
        PersonCommand::Reload => output.print(daemon.reload(pb::ReloadRequest {}).await?.get_ref(), |_| {
            say("The saved configuration is in force.")
        }),
        PersonCommand::Token { name, revoke: false } => {
            output.print(
                daemon.issue_token(pb::IssueTokenRequest { client: name }).await?.get_ref(),
                |issued| say(&issued.token),
            );
        }
        PersonCommand::Token { name, revoke: true } => {
            let revoked = daemon.revoke_tokens(pb::RevokeTokensRequest { client: name }).await?;
            output.print(revoked.get_ref(), |reply| vec![format!("Tokens revoked: {}.", reply.revoked)]);
        }
    }
    Ok(())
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
    if !approval.replaced_unanswered {
        return Ok(approval.approval_id);
    }
    Err(Error::new(
        Reason::WrongState,
        format!("the question has just changed, and is now: {}", approval.summary),
        format!("If you mean this one, run `foreclick approve {}`.", approval.approval_id),
    ))
}

/// Returns the id of the question about the picked control.
async fn pick_another(daemon: &mut Approver, approval_id: String, number: u32) -> Result<String> {
    let picked =
        daemon.decide(pb::DecideRequest { approval_id, decision: "pick".to_owned(), number }).await?;
    let session_id = picked.into_inner().approval.unwrap_or_default().session_id;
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
            _ => tokio::time::sleep(Duration::from_millis(10)).await,
        }
    }
}

async fn decide(cli: &Cli, daemon: &mut Approver, approval_id: String, decision: &str) -> Result<()> {
    let decided =
        daemon.decide(pb::DecideRequest { approval_id, decision: decision.to_owned(), number: 0 }).await?;
    cli.output.print(decided.get_ref(), |decided| {
        let summary = decided.approval.as_ref().map_or("", |approval| &approval.summary);
        vec![format!("{}: {summary}", if decision == "deny" { "Denied" } else { "Approved" })]
    });
    Ok(())
}

/// Needs no credential and no daemon, so that nothing can stand in its way.
pub async fn stop(cli: &Cli) -> Result<()> {
    let told = async {
        Result::Ok(
            Connection::open(&cli.home).await?.automation(None)?.stop(pb::StopRequest {}).await?.into_inner(),
        )
    };
    let stopped = match tokio::time::timeout(Duration::from_secs(1), told).await {
        Ok(Ok(stopped)) => stopped,
        _ => {
            cli.home.prepare()?;
            cli.home
                .set_stopped(true)
                .map_err(|error| file_error("keep the stop in", &cli.home.state_dir, &error))?;
            pb::StopResponse {
                stopped: true,
                warning: Some("no daemon answered; it will find the stop before its next action".to_owned()),
            }
        }
    };
    cli.output.print(&stopped, |stopped| {
        let warning = stopped.warning.iter().map(|warning| format!("warning: {warning}"));
        say("Stopped. Tickets and grants are void; `foreclick resume` lifts the stop.")
            .into_iter()
            .chain(warning)
            .collect()
    });
    Ok(())
}
