//! The person's commands: answers, grants, stop and resume.

use std::time::Duration;

use foreclick_proto::{client::Connection, home::file_error, v1 as pb};

use crate::{
    Cli, Result,
    arguments::PersonCommand,
    output::{note, quoted, table},
    question,
};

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
            grant.desktop.clone().unwrap_or_else(|| "any".to_owned()),
        ]
    });
    let heading = ["GRANT", "CLIENT", "APP", "ACTIONS", "USES", "UNTIL", "DESKTOP"].map(String::from);
    if grants.is_empty() {
        vec!["No grants.".to_owned()]
    } else {
        table(std::iter::once(heading).chain(rows))
    }
}

fn describe_answers(answers: &[pb::StandingAnswer]) -> Vec<String> {
    if answers.is_empty() {
        return Vec::new();
    }
    let heading = ["ANSWER", "CLIENT", "APP", "YES FROM NOW ON TO"].map(String::from);
    let rows = answers
        .iter()
        .map(|it| [it.answer_id.clone(), it.client.clone(), quoted(&it.app), it.control.clone()]);
    [vec![String::new()], table(std::iter::once(heading).chain(rows))].concat()
}

fn print_decision(cli: &Cli, decided: &pb::DecideResponse) {
    cli.output.print(decided, |decided| {
        let summary = decided.approval.as_ref().map_or("", |approval| &approval.summary);
        vec![format!("{}: {summary}", if decided.decision == "deny" { "Denied" } else { "Approved" })]
    });
}

fn say(line: &str) -> Vec<String> {
    vec![line.to_owned()]
}

pub async fn run(cli: &Cli, command: PersonCommand) -> Result<()> {
    let mut daemon = cli.approver().await?;
    let output = cli.output;
    if !matches!(command, PersonCommand::Approve { .. } | PersonCommand::Deny { .. }) {
        question::attend(&daemon);
    }
    match command {
        PersonCommand::Approvals => {
            output.print(daemon.list_approvals(pb::ListApprovalsRequest {}).await?.get_ref(), |listed| {
                listed
                    .approvals
                    .first()
                    .map_or_else(|| say("Nothing is waiting for approval."), question::describe)
            })
        }
        PersonCommand::Approve { id, pick, grant, always, code } => {
            let decision = match (grant, always) {
                (true, _) => "grant",
                (_, true) => "always",
                _ => "approve",
            };
            print_decision(cli, &question::approve(&mut daemon, id, pick, decision, code).await?);
        }
        PersonCommand::Deny { id } => print_decision(cli, &question::deny(&mut daemon, id).await?),
        PersonCommand::Grant { app: None, .. } => {
            output.print(daemon.list_grants(pb::ListGrantsRequest {}).await?.get_ref(), |listed| {
                [describe_grants(&listed.grants), describe_answers(&listed.answers)].concat()
            });
        }
        PersonCommand::Grant { app: Some(app), client, actions, ttl_secs, uses } => {
            let created = daemon
                .create_grant(pb::CreateGrantRequest {
                    client,
                    app,
                    actions,
                    ttl_secs,
                    uses,
                    desktop: cli.desktop.clone(),
                })
                .await?;
            output.print(created.get_ref(), |created| describe_grants(created.grant.as_slice()));
        }
        PersonCommand::Revoke { id, all: _ } => {
            let revoked = daemon.revoke_grant(pb::RevokeGrantRequest { grant_id: id }).await?;
            output.print(revoked.get_ref(), |reply| {
                let mut lines = vec![format!("Grants revoked: {}.", reply.revoked.len())];
                if !reply.revoked_answers.is_empty() {
                    lines.push(format!("Answers revoked: {}.", reply.revoked_answers.len()));
                }
                lines
            });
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
                daemon
                    .issue_token(pb::IssueTokenRequest { client: name, desktop: cli.desktop.clone() })
                    .await?
                    .get_ref(),
                |issued| say(&issued.token),
            );
            if let Some(desktop) = cli.desktop.as_ref().filter(|_| !output.json) {
                note(&format!("It works only on the desktop {desktop}."));
            }
        }
        PersonCommand::Token { name, revoke: true } => {
            let revoked = daemon.revoke_tokens(pb::RevokeTokensRequest { client: name }).await?;
            output.print(revoked.get_ref(), |reply| vec![format!("Tokens revoked: {}.", reply.revoked)]);
        }
    }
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
