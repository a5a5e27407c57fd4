//! `foreclick service`: Foreclick starts with the desktop session.

mod managers;

use std::{fmt, fs, io, path::Path, process::Command, time::Instant};

use clap::ValueEnum;
use foreclick_proto::{
    Reason,
    client::Connection,
    home::{file_error, ignore_missing, sibling_program},
    transport::is_claimed,
    v1::Error,
};
use managers::{Service, Surroundings, WITH_WEB};
use serde::Serialize;
use serde_json::json;
use tokio::time::sleep;

use crate::{
    Cli, Result,
    arguments::ServiceCommand,
    lifecycle::{self, PATIENCE, POLL},
    output::table,
};

const PROGRAMS: [&str; 4] = ["foreclick", "foreclickd", "foreclick-overlay", "foreclick-web"];

#[derive(Clone, Copy, PartialEq, Serialize, ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum Manager {
    Systemd,
    Autostart,
    Launchd,
    Task,
}

impl fmt::Display for Manager {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Systemd => "systemd",
            Self::Autostart => "XDG autostart",
            Self::Launchd => "launchd",
            Self::Task => "Task Scheduler",
        })
    }
}

const OF_THIS_SYSTEM: &[Manager] = if cfg!(windows) {
    &[Manager::Task]
} else if cfg!(target_os = "macos") {
    &[Manager::Launchd]
} else {
    &[Manager::Systemd, Manager::Autostart]
};

fn execute(words: &[impl AsRef<str>]) -> Result<()> {
    let words: Vec<&str> = words.iter().map(AsRef::as_ref).collect();
    let cause = match Command::new(words[0]).args(&words[1..]).output() {
        Ok(ran) if ran.status.success() => return Ok(()),
        Ok(ran) => String::from_utf8_lossy(&ran.stderr).trim().to_owned(),
        Err(error) => error.to_string(),
    };
    Err(Error::new(
        Reason::Unsupported,
        format!("`{}` failed: {cause}", words.join(" ")),
        "Run this inside your desktop session, or start Foreclick yourself with `foreclick up`.",
    ))
}

/// Many desktops run beside systemd and never tell it of their session.
fn usual_manager() -> Manager {
    let knows_the_session =
        || execute(&["systemctl", "--user", "is-active", "graphical-session.target"]).is_ok();
    match OF_THIS_SYSTEM[0] {
        Manager::Systemd if !knows_the_session() => Manager::Autostart,
        manager => manager,
    }
}

fn installed(around: &Surroundings) -> Vec<(Manager, Service)> {
    let all = OF_THIS_SYSTEM.iter().filter_map(|manager| Some((*manager, around.service(*manager).ok()?)));
    all.filter(|(_, service)| service.files[0].path.exists()).collect()
}

fn remove(service: &Service) -> Result<()> {
    // A service that is not running, or that a failed installation left behind, must be removable too.
    service.stop.iter().for_each(|command| _ = execute(command));
    let deadline = Instant::now() + PATIENCE;
    while Instant::now() < deadline && service.while_loaded.iter().any(|command| execute(command).is_ok()) {
        std::thread::sleep(10 * POLL);
    }
    let removal = |path: &Path, removed: io::Result<()>| {
        ignore_missing(removed).map_err(|error| file_error("remove", path, &error))
    };
    service.files.iter().try_for_each(|file| removal(&file.path, fs::remove_file(&file.path)))?;
    service.bundle.iter().try_for_each(|bundle| removal(bundle, fs::remove_dir_all(bundle)))
}

fn put_in_place(service: &Service) -> Result<()> {
    let write = |path: &Path, how: &dyn Fn() -> io::Result<()>| {
        let written = path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| how());
        written.map_err(|error| file_error("write", path, &error))
    };
    for file in &service.files {
        write(&file.path, &|| fs::write(&file.path, file.bytes()))?;
    }
    for (bundle, name) in service.bundle.iter().flat_map(|bundle| PROGRAMS.map(|name| (bundle, name))) {
        let copy = bundle.join("Contents/MacOS").join(name);
        write(&copy, &|| fs::copy(sibling_program(name)?, &copy).map(drop))?;
    }
    service.start.iter().try_for_each(|command| execute(command))
}

pub async fn install(cli: &Cli, manager: Option<Manager>) -> Result<Manager> {
    let manager = manager.unwrap_or_else(usual_manager);
    let around = Surroundings::find(&cli.home)?;
    let service = around.service(manager)?;
    let refused = |cause: String, hint: &str| Err(Error::new(Reason::Unsupported, cause, hint));
    if !OF_THIS_SYSTEM.contains(&manager) {
        return refused(format!("this system has no {manager}"), "Leave out --with, or add --dry-run.");
    }
    if let Some(name) =
        PROGRAMS.into_iter().find(|name| !sibling_program(name).is_ok_and(|path| path.exists()))
    {
        return refused(
            format!("{name} is not beside foreclick"),
            "Install all four programs in one folder.",
        );
    }
    if service.bundle.as_ref().is_some_and(|bundle| around.daemon.starts_with(bundle)) {
        return refused(
            "this foreclick is the copy in the bundle".to_owned(),
            "Run the one that you installed.",
        );
    }
    if !cli.home.approver_file().exists() {
        return Err(Error::new(
            Reason::SecretMissing,
            "Foreclick is not set up",
            "Run `foreclick setup --service`.",
        ));
    }
    installed(&around).iter().try_for_each(|(_, earlier)| remove(earlier))?;
    lifecycle::end(cli).await?;
    put_in_place(&service).inspect_err(|_| _ = remove(&service))?;
    if manager == Manager::Autostart {
        lifecycle::start(&cli.home, &[WITH_WEB]).await?;
    }
    let deadline = Instant::now() + PATIENCE;
    while !(is_claimed(&cli.home) && Connection::open(&cli.home).await.is_ok()) {
        if Instant::now() >= deadline {
            let cause = format!("the service is installed with {manager}, but the daemon has not started");
            return Err(Error::new(
                Reason::DaemonUnreachable,
                cause,
                "Run `foreclickd` in a terminal to see why.",
            ));
        }
        sleep(POLL).await;
    }
    Ok(manager)
}

fn show(cli: &Cli, service: &Service) {
    cli.output.print(service, |service| {
        let files = service.files.iter().flat_map(|file| {
            std::iter::once(format!("{}:", file.path.display()))
                .chain(file.text.lines().map(|line| format!("  {line}")))
        });
        files.chain(service.start.iter().map(|command| format!("$ {}", command.join(" ")))).collect()
    });
}

pub async fn run(cli: &Cli, command: ServiceCommand) -> Result<()> {
    let around = Surroundings::find(&cli.home)?;
    match command {
        ServiceCommand::Install { with, dry_run: true } => {
            show(cli, &around.service(with.unwrap_or_else(usual_manager))?);
            return Ok(());
        }
        ServiceCommand::Install { with, .. } => _ = install(cli, with).await?,
        ServiceCommand::Uninstall => {
            for (_, service) in installed(&around) {
                remove(&service)?;
                lifecycle::end(cli).await?;
            }
        }
        ServiceCommand::Status => {}
    }
    let found = installed(&around).into_iter().next();
    let running = is_claimed(&cli.home);
    let (manager, file) =
        found.map(|(manager, service)| (manager, service.files[0].path.display().to_string())).unzip();
    cli.output.print(
        &json!({ "installed": manager.is_some(), "manager": manager, "file": file, "running": running }),
        |_| {
            let service = manager.zip(file).map_or_else(
                || "not installed; `foreclick service install` starts Foreclick at each login".to_owned(),
                |(manager, file)| format!("installed with {manager}, in {file}"),
            );
            table([
                ["Service".to_owned(), service],
                ["Daemon", if running { "running" } else { "not running" }].map(String::from),
            ])
        },
    );
    Ok(())
}
