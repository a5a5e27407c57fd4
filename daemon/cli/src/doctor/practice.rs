//! The self-test's own window, which is made of the system's controls.

use std::{
    io::Read,
    process::{Child, Command, Stdio},
    time::Instant,
};

use foreclick_proto::{home::sibling_program, v1 as pb};
use tokio::time::sleep;

use super::failed;
use crate::{
    Cli, Result, acting,
    lifecycle::{PATIENCE, POLL},
    output::{note, quoted},
    question,
};

const SAMPLE: &str = "Foreclick 안녕 é😀";

/// A window with a field and an OK button, which prints what the field held. Dropping it closes it.
struct Practice(Child);

impl Drop for Practice {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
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

pub async fn run(cli: &Cli) -> Result<String> {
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
