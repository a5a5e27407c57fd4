//! `foreclick doctor`: the daemon's findings, and the self-test.

mod repair;

use std::{
    io::Read,
    process::{Child, Command, ExitCode, Stdio},
    time::Instant,
};

use foreclick_proto::{
    ErrorClass, Reason,
    home::sibling_program,
    v1::{self as pb, Error},
};
use tokio::time::sleep;

use crate::{
    Cli, Result, acting,
    lifecycle::{PATIENCE, POLL},
    output::{note, quoted, table},
    question,
};

const SAMPLE: &str = "Foreclick 안녕 é😀";

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    /// First replace unusable keys, and set damaged files aside; nothing is deleted
    #[arg(long)]
    repair: bool,
    /// Then run the whole cycle on a harmless window, which asks you twice
    #[arg(long)]
    self_test: bool,
}

pub async fn run(cli: &Cli, options: Options) -> Result<ExitCode> {
    let repairs = if options.repair { repair::run(cli).await? } else { Vec::new() };
    let mut report = cli.automation().await?.diagnose(pb::DiagnoseRequest {}).await?.into_inner();
    report.checks.extend(repairs.into_iter().map(|done| pb::Check::new("repair", Ok(done))));
    if options.self_test {
        let tested = self_test(cli).await;
        report.ok &= tested.is_ok();
        report.checks.push(pb::Check::new("self_test", tested));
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
    let first_fault = report.checks.iter().find_map(|check| check.reason.as_deref());
    Ok(first_fault.map_or(ExitCode::SUCCESS, |reason| ErrorClass::of(reason).exit_code().into()))
}

/// A window with a field and an OK button, which prints what the field held. Dropping it closes it.
struct Practice(Child);

impl Drop for Practice {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

fn failed(cause: impl Into<String>) -> Error {
    Error::new(Reason::Unsupported, cause, "Mend any other finding, and run the self-test again.")
}

impl Practice {
    fn open() -> Result<Self> {
        let opened = sibling_program("foreclickd").and_then(|daemon| {
            Command::new(daemon)
                .arg("--practice-window")
                .stdin(Stdio::null())
                .stdout(Stdio::piped())
                .stderr(Stdio::null())
                .spawn()
        });
        opened.map(Self).map_err(|error| failed(format!("the practice window did not open: {error}")))
    }

    /// `None` while it is open.
    fn printed(&mut self) -> Option<String> {
        self.0.try_wait().ok()??;
        let mut text = String::new();
        let _ = self.0.stdout.take()?.read_to_string(&mut text);
        Some(text.trim_end().to_owned())
    }

    async fn window(&mut self, cli: &Cli) -> Result<String> {
        let (mut daemon, deadline) = (cli.automation().await?, Instant::now() + PATIENCE);
        while Instant::now() < deadline {
            let windows = daemon.list_windows(pb::ListWindowsRequest {}).await?.into_inner().windows;
            if let Some(window) = windows.into_iter().find(|window| window.pid == self.0.id()) {
                return Ok(window.window_id);
            }
            if let Some(why) = self.printed() {
                return Err(failed(format!("the practice window did not open: {why}")));
            }
            sleep(10 * POLL).await;
        }
        Err(failed("the daemon does not see the practice window; is it on the same desktop?"))
    }
}

/// It is judged by what the window itself received.
async fn self_test(cli: &Cli) -> Result<String> {
    let mut practice = Practice::open()?;
    let window = pb::Query { window_id: Some(practice.window(cli).await?), ..pb::Query::default() };
    let field = pb::Query { target_role: Some("text_field".to_owned()), ..window.clone() };
    let condition = Some(pb::Condition::default());
    cli.automation().await?.wait(pb::WaitRequest { query: Some(field.clone()), condition }).await?;
    note(
        "Approve twice, if the outline lies around the field and then around OK. Use the keys, to test them too.",
    );
    acting::perform(
        cli,
        field,
        pb::Action { text: Some(SAMPLE.to_owned()), ..pb::Action::default() },
        question::tell,
    )
    .await?;
    let button =
        pb::Query { instruction: Some("OK".to_owned()), target_role: Some("button".to_owned()), ..window };
    acting::perform(cli, button, pb::Action::default(), question::tell).await?;
    let deadline = Instant::now() + PATIENCE;
    loop {
        match practice.printed() {
            Some(text) if text == SAMPLE => {
                return Ok("a real window received the text and the click".to_owned());
            }
            Some(text) => {
                return Err(failed(format!("the window received {}, not {}", quoted(&text), quoted(SAMPLE))));
            }
            None if Instant::now() >= deadline => return Err(failed("the window did not receive the click")),
            None => sleep(POLL).await,
        }
    }
}
