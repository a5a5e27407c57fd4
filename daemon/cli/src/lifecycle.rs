//! Starting, ending and questioning the daemon.

use std::{
    fs,
    path::Path,
    process::{Child, Command, Stdio},
    time::{Duration, Instant},
};

use foreclick_proto::{
    Reason,
    client::Connection,
    home::{Home, SECRET_VARIABLES, open_log, sibling_program},
    transport::{is_claimed, socket_path},
    v1::{self as pb, Error},
};
use serde_json::json;
use tokio::time::sleep;

use crate::{
    Cli, Result, background,
    output::{note, table},
    web,
};

pub const PATIENCE: Duration = Duration::from_secs(15);
pub const POLL: Duration = Duration::from_millis(10);

pub async fn up(cli: &Cli) -> Result<()> {
    if Connection::open(&cli.home).await.is_err() {
        start(&cli.home, &[]).await?;
    }
    // The command line works without it.
    if let Err(error) = web::ensure_running(&cli.home).await {
        note(&format!("warning: {}. {}", error.message, error.hint));
    }
    status(cli).await
}

pub async fn start(home: &Home, arguments: &[&str]) -> Result<()> {
    socket_path(home)?;
    home.prepare()?;
    let failed = |cause: String| {
        Error::new(
            Reason::DaemonUnreachable,
            format!("the daemon did not start: {cause}"),
            "Run `foreclickd` in a terminal to see why.",
        )
    };
    let mut daemon = spawn("foreclickd", arguments, &home.log_file())
        .map_err(|error| failed(format!("{error}; foreclickd must be beside foreclick")))?;
    let deadline = Instant::now() + PATIENCE;
    while Connection::open(home).await.is_err() {
        // If another `up` won the lock, its daemon will do.
        if daemon.try_wait().is_ok_and(|exit| exit.is_some()) && !is_claimed(home) {
            return Err(failed(last_words(&home.log_file())));
        }
        if Instant::now() >= deadline {
            return Err(failed(format!("no answer within {} s", PATIENCE.as_secs())));
        }
        sleep(POLL).await;
    }
    Ok(())
}

/// Why a program that was started by [`spawn`] has exited.
pub fn last_words(log: &Path) -> String {
    fs::read_to_string(log).unwrap_or_default().lines().last().unwrap_or("it exited").to_owned()
}

/// Starts one of Foreclick's programs in the background.
pub fn spawn(program: &str, arguments: &[&str], log: &Path) -> std::io::Result<Child> {
    // On a full disk the daemon runs without a log, and can still explain and stop.
    let log = open_log(log).map_or_else(|_| Stdio::null(), Stdio::from);
    let path = sibling_program(program)?;
    let mut command = Command::new(&path);
    // It must not keep the caller's folder in use, and nobody else may put files in its own.
    command.args(arguments).current_dir(path.parent().unwrap_or(&path));
    if program != "foreclickd" {
        for name in SECRET_VARIABLES {
            command.env_remove(name);
        }
    }
    command.envs(Home::chosen().map(|root| ("FORECLICK_HOME", root)));
    background::start(command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(log))
}

/// Returns whether the daemon was running.
pub async fn end(cli: &Cli) -> Result<bool> {
    let was_running = is_claimed(&cli.home);
    web::end(&cli.home).await?;
    if was_running {
        let asked = async { Ok::<_, Error>(cli.approver().await?.shutdown(pb::ShutdownRequest {}).await?) };
        // One that is already ending no longer answers.
        if let Err(error) = asked.await
            && error.reason() != Reason::DaemonUnreachable
        {
            return Err(error);
        }
    }
    let deadline = Instant::now() + PATIENCE;
    while is_claimed(&cli.home) {
        if Instant::now() >= deadline {
            return Err(Error::new(
                Reason::Busy,
                "the daemon has not ended yet",
                "Run `foreclick down` again, or end the process foreclickd.",
            ));
        }
        sleep(POLL).await;
    }
    Ok(was_running)
}

pub async fn down(cli: &Cli) -> Result<()> {
    let was_running = end(cli).await?;
    let said = if was_running { "The daemon has ended." } else { "The daemon was not running." };
    cli.output.print(&json!({ "running": false, "was_running": was_running }), |_| vec![said.to_owned()]);
    Ok(())
}

pub async fn status(cli: &Cli) -> Result<()> {
    let status = cli.automation().await?.get_status(pb::GetStatusRequest {}).await?.into_inner();
    cli.output.print(&status, |status| {
        let execution = match &status.blocked_reason {
            None => "available".to_owned(),
            Some(reason) => format!("blocked: {} ({reason})", status.blocked_message()),
        };
        let waiting = if status.approval_pending { "; a question is waiting" } else { "" };
        let rows = [
            ("Daemon", format!("running (pid {}, version {})", status.pid, status.version)),
            ("Execution", execution),
            ("", status.blocked_hint().to_owned()),
            ("Approval", format!("by {}{waiting}", status.approval_channels.join(", "))),
            (
                "Web",
                status
                    .bind_address
                    .as_ref()
                    .map(|address| format!("http://{address}; `foreclick console` opens it"))
                    .unwrap_or_default(),
            ),
            ("Commands", status.allowed_commands.join(", ")),
            ("Workspaces", status.workspaces.join(", ")),
            ("Masking", status.masking.clone()),
            ("Warning", status.config_warning().to_owned()),
        ];
        table(
            rows.into_iter().filter(|(_, text)| !text.is_empty()).map(|(name, text)| [name.to_owned(), text]),
        )
    });
    Ok(())
}
