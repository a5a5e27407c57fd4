//! foreclick: an ordinary client of the daemon.

mod acting;
mod arguments;
mod audit;
#[cfg_attr(unix, path = "background/unix.rs")]
#[cfg_attr(windows, path = "background/windows.rs")]
mod background;
mod browser;
mod console;
mod desktop;
mod doctor;
mod job;
mod lifecycle;
mod manual;
mod mcp;
mod outline;
mod output;
mod person;
mod plan;
mod plan_file;
mod question;
mod reading;
mod relay;
mod run;
mod runs;
mod service;
mod setup;
mod sheet;
mod survey;
#[cfg_attr(unix, path = "terminal/unix.rs")]
#[cfg_attr(windows, path = "terminal/windows.rs")]
mod terminal;
mod web;

use std::process::ExitCode;

use clap::Parser;
use foreclick_proto::{
    Reason,
    client::{Approver, Automation, Connection, Credential, Jobs},
    home::Home,
    v1::Error,
};

use arguments::{Arguments, Command, PersonCommand};
use output::Output;

type Result<T> = std::result::Result<T, Error>;

/// What every command works with.
#[derive(Clone)]
struct Cli {
    home: Home,
    output: Output,
    client_token: Option<String>,
    desktop: Option<String>,
}

impl Cli {
    fn credential(&self) -> Result<Credential> {
        let credential = Credential::bearer(self.client_token.as_deref().filter(|token| !token.is_empty()))?;
        credential.on_desktop(self.desktop.as_deref())
    }

    async fn automation(&self) -> Result<Automation> {
        let credential = self.credential()?;
        Ok(Connection::open(&self.home).await?.automation_with(credential))
    }

    async fn jobs(&self) -> Result<Jobs> {
        Ok(Connection::open(&self.home).await?.jobs_with(self.credential()?))
    }

    async fn approver(&self) -> Result<Approver> {
        Connection::open(&self.home).await?.approver()
    }

    async fn run(&self, command: Command) -> Result<ExitCode> {
        match command {
            Command::Setup { enable_exec, keep_desktop, service } => {
                setup::run(self, enable_exec, keep_desktop, service).await?
            }
            Command::Service(command) => service::run(self, command).await?,
            Command::Mcp => mcp::serve(self).await?,
            Command::Relay => relay::run(self).await?,
            Command::Completions { shell } => manual::completions(shell),
            Command::Manual { folder } => manual::pages(&folder)?,
            Command::Screenshot { options, file } => reading::screenshot(self, options, &file).await?,
            Command::Up => lifecycle::up(self).await?,
            Command::Down => lifecycle::down(self).await?,
            Command::Status => lifecycle::status(self).await?,
            Command::Doctor { options } => return doctor::run(self, options).await,
            Command::Windows => reading::windows(self).await?,
            Command::Survey { apps } => {
                self.output.print(&survey::survey(self, apps).await?, survey::describe_survey)
            }
            Command::Menu(target) => {
                self.output.print(&survey::menu(self, target).await?, survey::describe_menu)
            }
            Command::Scripts(target) => {
                self.output.print(&survey::scripts(self, target).await?, survey::describe_scripts)
            }
            Command::Run { tty, program } => return run::run(self, program, tty).await,
            Command::Scene(outline) => reading::scene(self, outline).await?,
            Command::Read(read) => reading::read(self, read).await?,
            Command::Find(query) => reading::find(self, query).await?,
            Command::Wait(wait) => reading::wait(self, wait.into()).await?,
            Command::Plan(options) => return plan::run(self, options).await,
            Command::Runs { command: Some(command), .. } => return runs::run(self, command).await,
            Command::Runs { command: None, limit, cursor } => runs::list(self, limit, cursor).await?,
            Command::Do(act) => acting::act(self, *act).await?,
            Command::Session(command) => acting::session(self, command).await?,
            Command::Person(command) => {
                let names_a_desktop =
                    matches!(command, PersonCommand::Grant { .. } | PersonCommand::Token { .. });
                person::run(self, command).await?;
                if names_a_desktop {
                    desktop::note_if_not_running(self).await;
                }
            }
            Command::Console(options) => console::run(self, options).await?,
            Command::Desktop(command) => desktop::run(self, command).await?,
            Command::Stop => person::stop(self).await?,
            Command::Audit { command: Some(command), .. } => return audit::run(self, command).await,
            Command::Audit { command: None, filter, limit, cursor } => {
                audit::list(self, filter, limit, cursor).await?
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    let Arguments { json, client_token, desktop, command } = match Arguments::try_parse() {
        Ok(arguments) => arguments,
        Err(error) if error.use_stderr() && std::env::args_os().any(|argument| argument == "--json") => {
            let message = error.to_string();
            let problem = message.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ");
            return Output { json: true }.fail(&Error::new(
                Reason::BadRequest,
                problem,
                "See `foreclick --help`.",
            ));
        }
        Err(error) => error.exit(),
    };
    let output = Output { json };
    let finished = async { Cli { home: Home::locate()?, output, client_token, desktop }.run(command).await };
    finished.await.unwrap_or_else(|error| output.fail(&error))
}
