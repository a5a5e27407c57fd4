//! `foreclick doctor`: the daemon's findings, and the self-test.

mod editor;
mod page;
mod practice;
mod repair;
mod report;

use std::{
    fs,
    path::PathBuf,
    process::ExitCode,
    time::{Duration, Instant},
};

use foreclick_proto::{
    ErrorClass, Reason,
    home::{create_private_folder, file_error},
    v1::{self as pb, Error},
};
use tokio::time::sleep;

use crate::{Cli, Result, lifecycle::POLL, output::table};

/// A real app may be starting for the first time.
const APP_PATIENCE: Duration = Duration::from_secs(45);

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    /// First replace unusable keys, and set damaged files aside; nothing is deleted
    #[arg(long)]
    repair: bool,
    /// Then run the whole cycle on a harmless window, and on Windows and macOS in the text editor and a browser
    #[arg(long)]
    self_test: bool,
    /// With --self-test on Linux, also press a button on a page in a browser
    #[arg(long, requires = "self_test")]
    browser: bool,
    /// Also save the findings for a bug report, without titles, labels or your name
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
}

pub async fn run(cli: &Cli, options: Options) -> Result<ExitCode> {
    let repairs = if options.repair { repair::run(cli).await? } else { Vec::new() };
    let mut report = cli.automation().await?.diagnose(pb::DiagnoseRequest {}).await?.into_inner();
    report.checks.extend(repairs.into_iter().map(|done| pb::Check::new("repair", Ok(done))));
    if options.self_test {
        let tests = self_test(cli, options.browser).await?;
        report.ok &= tests.iter().all(|test| test.ok);
        report.checks.extend(tests);
    }
    cli.output.print(&report, |report| {
        table(report.checks.iter().flat_map(|check| {
            let finding = [
                if check.ok { "ok" } else { "FAIL" }.to_owned(),
                check.name.replace('_', " "),
                check.message.clone(),
            ];
            std::iter::once(finding)
                .chain(check.hint.clone().map(|hint| [String::new(), String::new(), hint]))
        }))
    });
    if let Some(file) = &options.report {
        report::save(cli, &report.checks, file).await?;
    }
    let first_fault = report.checks.iter().find_map(|check| check.reason.as_deref());
    Ok(first_fault.map_or(ExitCode::SUCCESS, |reason| ErrorClass::of(reason).exit_code().into()))
}

/// Each part is judged by what its app itself has received. Real apps are left alone if the first part fails.
async fn self_test(cli: &Cli, with_browser: bool) -> Result<Vec<pb::Check>> {
    let mut checks = vec![pb::Check::new("self_test", practice::run(cli).await)];
    let is_linux = cfg!(target_os = "linux");
    if !checks[0].ok || (is_linux && !with_browser) {
        return Ok(checks);
    }
    let folder = cli.home.state_dir.join("self-test");
    let _ = fs::remove_dir_all(&folder);
    create_private_folder(&folder).map_err(|error| file_error("create", &folder, &error))?;
    if !is_linux {
        checks.push(pb::Check::new("self_test_editor", editor::run(cli, &folder).await));
    }
    checks.push(pb::Check::new("self_test_browser", page::run(cli, &folder).await));
    Ok(checks)
}

fn failed(cause: impl Into<String>) -> Error {
    Error::new(Reason::Unsupported, cause, "Mend any other finding, and run the self-test again.")
}

/// Waits for the window that has this in its title.
async fn window_titled(cli: &Cli, part: &str) -> Result<pb::Window> {
    let (mut daemon, deadline) = (cli.automation().await?, Instant::now() + APP_PATIENCE);
    while Instant::now() < deadline {
        let windows = daemon.list_windows(pb::ListWindowsRequest {}).await?.into_inner().windows;
        if let Some(window) = windows.into_iter().find(|window| window.window_title.contains(part)) {
            return Ok(window);
        }
        sleep(10 * POLL).await;
    }
    Err(failed(format!("no window has come with {part} in its title")))
}
