//! The command line.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand};
use foreclick_proto::{
    options::{Act, Action, Query, Read, Scene, Screenshot, Target, Wait, seconds},
    v1 as pb,
};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::service::Manager;

/// Operate desktop apps safely: what you see highlighted and approve is what gets done.
#[derive(Parser)]
#[command(version, after_help = "Start with `foreclick setup --enable-exec --service`.")]
pub struct Arguments {
    /// Print one JSON document, errors too
    #[arg(long, global = true)]
    pub json: bool,
    /// Act as the client that this token names (see `foreclick token`)
    #[arg(long, global = true, env = "FORECLICK_TOKEN", hide_env_values = true, value_name = "TOKEN")]
    pub client_token: Option<String>,
    /// Work on this desktop (see `foreclick desktop`), or confine a grant or a token to it [default: main, your own]
    #[arg(long, global = true, env = "FORECLICK_DESKTOP", value_name = "NAME")]
    pub desktop: Option<String>,
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Write the configuration and the keys; what exists is kept
    Setup {
        /// Let approved actions run
        #[arg(long)]
        enable_exec: bool,
        /// Leave the desktop's accessibility setting and GNOME's extensions as they are
        #[arg(long)]
        keep_desktop: bool,
        /// Also start it, now and at each login, as `service install` does
        #[arg(long)]
        service: bool,
    },
    /// Start the daemon and the web control plane in the background
    Up,
    /// End them
    Down,
    /// Run them with each desktop session
    #[command(subcommand)]
    Service(ServiceCommand),
    /// Serve an agent over the Model Context Protocol, on standard input and output
    Mcp,
    /// Say whether an action could run now, and if not, why
    Status,
    /// Check everything that Foreclick depends on
    Doctor {
        #[command(flatten)]
        options: crate::doctor::Options,
    },
    /// Give agents a desktop of their own, so that you can keep working (Linux)
    #[command(subcommand)]
    Desktop(crate::desktop::Command),
    /// List the open windows
    Windows,
    /// Measure how apps can be controlled; it changes nothing
    Survey {
        /// [default: every app that has a window]
        #[arg(value_name = "APP")]
        apps: Vec<String>,
    },
    /// List an app's menu commands, for `do --menu`
    Menu(Target),
    /// List what an app exports to be called by name, for `do --script`
    Scripts(Target),
    /// Show what is in a window
    Scene(Outline),
    /// Print the whole text of a document, a page, a terminal, a list or a table
    Read(Read),
    /// Save a picture of a window or a control, with what is sensitive blanked
    Screenshot {
        #[command(flatten)]
        options: Screenshot,
        /// The PNG file to write
        file: PathBuf,
    },
    /// Rank a window's controls
    Find(Query),
    /// Wait until a control or a window appears, goes or has a value
    Wait(Wait),
    /// Find a control, highlight it, wait for approval, act and verify
    Do(Box<Act>),
    /// Run a list of steps that is approved once, by itself or for each row of a sheet
    Plan(crate::plan::Options),
    /// List what plans, jobs and agents have done; show, resume, report or save one
    #[command(args_conflicts_with_subcommands = true)]
    Runs {
        #[command(subcommand)]
        command: Option<crate::runs::Command>,
        /// Runs to a page, from 1 to 1000 [default: 20]
        #[arg(long)]
        limit: Option<u32>,
        /// Continue from an earlier page
        #[arg(long)]
        cursor: Option<String>,
    },
    /// Run an allowed program, with no shell, once that is approved
    Run {
        /// Give it a terminal, and what you type
        #[arg(long)]
        tty: bool,
        #[command(flatten)]
        program: Program,
    },
    /// The same cycle, step by step
    #[command(subcommand)]
    Session(SessionCommand),
    #[command(flatten)]
    Person(PersonCommand),
    /// Open the console in a browser of its own, signed in
    Console(ConsoleOptions),
    /// Halt all input, and refuse every action until `resume`
    Stop,
    /// Show, check, export or back up the record of actions and refusals
    #[command(args_conflicts_with_subcommands = true)]
    Audit {
        #[command(subcommand)]
        command: Option<AuditCommand>,
        #[command(flatten)]
        filter: AuditFilter,
        /// Records to a page, from 1 to 1000
        #[arg(long)]
        limit: Option<u32>,
        /// Continue from an earlier page
        #[arg(long)]
        cursor: Option<u64>,
    },
    /// Print the completions for a shell
    Completions { shell: clap_complete::Shell },
    /// Connect standard input and output to the daemon, for the Node SDK on Windows
    #[command(hide = true)]
    Relay,
    /// Write the man pages into a folder
    #[command(hide = true)]
    Manual { folder: PathBuf },
}

#[derive(Subcommand)]
pub enum ServiceCommand {
    /// Start Foreclick now, and at each login
    Install {
        /// [default: what this session has]
        #[arg(long, value_name = "MANAGER")]
        with: Option<Manager>,
        /// Only show the files and the commands
        #[arg(long)]
        dry_run: bool,
    },
    /// End it and remove the service. The configuration and the audit record stay
    Uninstall,
    /// Say whether the service is installed, and whether the daemon runs
    Status,
}

#[derive(Subcommand)]
pub enum PersonCommand {
    /// Show the question that waits for you
    Approvals,
    /// Say yes to it
    Approve {
        /// The id on the screen; with it, no other question can take your yes
        id: Option<String>,
        /// Approve another of the numbered controls instead
        #[arg(long, value_name = "NUMBER")]
        pick: Option<u32>,
        /// Also allow this client in this app for a while
        #[arg(long)]
        grant: bool,
        /// Also say yes to this control from now on, where a rule or a grant allows its app
        #[arg(long, conflicts_with = "grant")]
        always: bool,
        /// The code in the question on the screen [default: ask for it]
        #[arg(long)]
        code: Option<String>,
    },
    /// Say no to it
    Deny { id: Option<String> },
    /// Let a client do harmless actions in an app without asking; with no app, list the grants and answers
    Grant {
        #[arg(long)]
        app: Option<String>,
        /// [default: local]
        #[arg(long, requires = "app")]
        client: Option<String>,
        /// Only these action types
        #[arg(long = "action", requires = "app", value_delimiter = ',')]
        actions: Vec<String>,
        /// How long, such as 90s or 2h [default: 10m]
        #[arg(long = "for", requires = "app", value_parser = seconds, value_name = "TIME")]
        ttl_secs: Option<u32>,
        /// Also end after this many actions
        #[arg(long, requires = "app")]
        uses: Option<u32>,
    },
    /// End a grant, or an answer that you gave from now on
    Revoke {
        #[arg(required_unless_present = "all", conflicts_with = "all")]
        id: Option<String>,
        /// End every grant and answer
        #[arg(long)]
        all: bool,
    },
    /// Let a client read unmasked text for a while
    Unmask {
        /// [default: local]
        #[arg(long)]
        client: Option<String>,
        /// How long, up to 1h; 0 ends it
        #[arg(long = "for", value_parser = seconds, default_value = "5m", value_name = "TIME")]
        ttl_secs: u32,
    },
    /// Lift a stop
    Resume,
    /// Put the saved configuration in force; if it permits more, you are asked
    Reload,
    /// Print a new bearer token for a named client
    Token {
        #[arg(default_value = "default")]
        name: String,
        /// Void all of this client's tokens instead
        #[arg(long)]
        revoke: bool,
    },
}

#[derive(Subcommand)]
pub enum SessionCommand {
    /// Read the window and rank candidates
    Propose {
        #[command(flatten)]
        query: Query,
        /// Only the element that has the keyboard focus
        #[arg(long)]
        focused: bool,
        /// How long the session lasts, from 30s to 1h [default: 5m]
        #[arg(long, value_parser = seconds, value_name = "TIME")]
        ttl: Option<u32>,
    },
    /// Outline candidates on the screen
    Highlight {
        #[command(flatten)]
        session: SessionKey,
        /// Only these [default: all that are eligible]
        #[arg(long = "candidate", value_delimiter = ',', value_name = "ID")]
        candidates: Vec<String>,
    },
    /// Wait for the decision, and print the ticket
    Confirm {
        #[command(flatten)]
        session: SessionKey,
        #[arg(long, value_name = "ID")]
        candidate: String,
        #[command(flatten)]
        action: Box<Action>,
        /// How long the ticket lasts, from 5s to 5m [default: 30s]
        #[arg(long, value_parser = seconds, value_name = "TIME")]
        ttl: Option<u32>,
    },
    /// Spend the ticket
    Execute {
        #[command(flatten)]
        session: SessionKey,
        /// The JSON that confirm printed, or - to read it from standard input
        #[arg(long)]
        ticket: String,
    },
    /// Show the session
    Show(SessionKey),
    /// End the session
    Cancel(SessionKey),
    /// Follow the session's events until it ends
    Events {
        #[command(flatten)]
        session: SessionKey,
        /// Start after this event
        #[arg(long, default_value_t = 0, value_name = "EVENT_ID")]
        after: u64,
    },
}

#[derive(Subcommand)]
pub enum AuditCommand {
    /// Look for edits, gaps and truncation
    Verify,
    /// Write the records as JSON Lines, oldest first
    Export(AuditFilter),
    /// Sign future records with a new key
    RotateKey,
    /// Write the records, their keys and their head to one new private file
    Backup { file: PathBuf },
    /// Replace the record with a backup, and set the present one aside
    Restore { file: PathBuf },
}

#[derive(Args)]
pub struct Opening {
    /// A browser of the Chromium or Firefox family [default: the first that is installed]
    #[arg(long, env = "FORECLICK_BROWSER", value_name = "PROGRAM")]
    pub browser: Option<PathBuf>,
    /// Print the one-time link instead, for a browser on another machine
    #[arg(long)]
    pub print: bool,
}

#[derive(Args)]
pub struct ConsoleOptions {
    #[command(flatten)]
    pub opening: Opening,
    /// Sign every console out instead
    #[arg(long, conflicts_with = "print")]
    pub logout: bool,
}

#[derive(Args)]
pub struct AuditFilter {
    /// Such as executed, refused or grant
    #[arg(long)]
    pub event: Option<String>,
    #[arg(long)]
    pub client: Option<String>,
    #[arg(long)]
    pub app: Option<String>,
    /// A session id, or its start
    #[arg(long)]
    pub session: Option<String>,
    /// A UTC time or date, or how long ago, such as 2h
    #[arg(long, value_name = "TIME")]
    pub since: Option<String>,
}

#[derive(Args)]
pub struct SessionKey {
    pub id: String,
    /// The capability token that propose printed
    #[arg(long, env = "FORECLICK_SESSION_TOKEN", hide_env_values = true)]
    pub token: String,
}

#[derive(Args, Deserialize, JsonSchema)]
pub struct Outline {
    #[command(flatten)]
    #[serde(flatten)]
    pub scene: Scene,
    /// Give each control's box, as X,Y,WIDTH,HEIGHT from the window's corner
    #[arg(long)]
    #[serde(default)]
    pub boxes: bool,
}

#[derive(Args, Deserialize, JsonSchema)]
pub struct Program {
    /// A folder in a workspace [default: the first workspace, or with none an empty folder]
    #[arg(long, value_name = "FOLDER")]
    pub cwd: Option<String>,
    /// End it after this long [default: exec.command_secs]
    #[arg(long = "timeout", value_parser = seconds, value_name = "TIME")]
    pub timeout_secs: Option<u32>,
    /// The program, then each of its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "PROGRAM")]
    pub command: Vec<String>,
}

impl From<Program> for pb::RunRequest {
    fn from(Program { cwd, timeout_secs, command }: Program) -> Self {
        let mut words = command.into_iter();
        Self {
            program: words.next().unwrap_or_default(),
            arguments: words.collect(),
            folder: cwd,
            timeout_secs,
            ..Self::default()
        }
    }
}
