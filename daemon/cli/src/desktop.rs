//! `foreclick desktop`: the desktops that agents have to themselves.

use clap::Subcommand;
use foreclick_proto::{
    Reason, novnc,
    v1::{self as pb, Error},
};

use crate::{
    Cli, Result,
    arguments::Opening,
    console,
    output::{note, quoted, table},
};

#[derive(Subcommand)]
pub enum Command {
    /// Start one. It runs until it is stopped, whatever becomes of the daemon
    Start {
        name: String,
        /// [default: 1600x1000]
        #[arg(long, value_name = "WIDTHxHEIGHT")]
        size: Option<String>,
    },
    /// List those that are running
    List,
    /// Watch one in the console, where you can also take it over
    Show {
        name: String,
        #[command(flatten)]
        opening: Opening,
    },
    /// Ask its apps to close, and end it if all do
    Stop {
        name: String,
        /// End the apps that do not close, and lose their unsaved work
        #[arg(long)]
        force: bool,
    },
}

fn names(apps: &[String]) -> String {
    apps.iter().map(|app| quoted(app)).collect::<Vec<_>>().join(", ")
}

fn describe(desktops: &[pb::Desktop]) -> Vec<String> {
    if desktops.is_empty() {
        return vec!["No desktops. `foreclick desktop start NAME` starts one.".to_owned()];
    }
    let row = |it: &pb::Desktop| {
        let holder = if it.taken_over { "you" } else { "agents" };
        [it.name.clone(), format!("{}x{}", it.width, it.height), holder.to_owned(), names(&it.apps)]
    };
    table(
        [["DESKTOP", "SIZE", "USED BY", "APPS"].map(String::from)]
            .into_iter()
            .chain(desktops.iter().map(row)),
    )
}

/// A name that is mistyped would otherwise show only when something fails to apply.
pub async fn note_if_not_running(cli: &Cli) {
    let Some(name) = cli.desktop.as_ref().filter(|_| !cli.output.json) else { return };
    let there = Cli { client_token: None, ..cli.clone() };
    let status = async { Result::Ok(there.automation().await?.get_status(pb::GetStatusRequest {}).await?) };
    if status.await.is_err_and(|error| error.reason == Reason::NotFound.to_string()) {
        note(&format!("No desktop called {} is running now.", quoted(name)));
    }
}

pub async fn run(cli: &Cli, command: Command) -> Result<()> {
    let mut daemon = cli.approver().await?;
    match command {
        Command::Start { name, size } => {
            let started = daemon.start_desktop(pb::StartDesktopRequest { name, size }).await?.into_inner();
            cli.output.print(&started, |started| {
                let name = started.desktop.as_ref().map_or("", |it| &it.name);
                vec![format!("The desktop {name} is running. Use it with --desktop {name}, and watch it with `foreclick desktop show {name}`.")]
            });
        }
        Command::List => {
            let listed = daemon.list_desktops(pb::ListDesktopsRequest {}).await?;
            cli.output.print(listed.get_ref(), |listed| describe(&listed.desktops));
        }
        Command::Show { name, opening } => {
            if name.trim().eq_ignore_ascii_case("main") {
                let cause = "main is your own desktop, which the console does not show";
                return Err(Error::new(
                    Reason::BadRequest,
                    cause,
                    "Take a name from `foreclick desktop list`.",
                ));
            }
            // The daemon says what is wrong with the name.
            let there = Cli { desktop: Some(name.clone()), client_token: None, ..cli.clone() };
            there.automation().await?.get_status(pb::GetStatusRequest {}).await?;
            if novnc::folder().is_none() {
                let hint = "On Debian or Ubuntu, run `sudo apt install novnc`.";
                return Err(Error::new(
                    Reason::Unsupported,
                    "the console needs noVNC to show a desktop",
                    hint,
                ));
            }
            console::open(cli, opening, &format!("/desktops/{}", name.trim().to_ascii_lowercase())).await?;
        }
        Command::Stop { name, force } => {
            crate::question::attend(&daemon);
            let stopped = daemon.stop_desktop(pb::StopDesktopRequest { name: name.clone(), force }).await?;
            cli.output.print(stopped.get_ref(), |stopped| match &stopped.ended[..] {
                [] => vec![format!("The desktop {name} has ended.")],
                ended => vec![format!(
                    "The desktop {name} has ended, and so has what did not close: {}.",
                    names(ended)
                )],
            });
        }
    }
    Ok(())
}
