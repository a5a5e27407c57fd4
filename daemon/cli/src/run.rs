//! `run`: an allowed program, with its output passed on.

use std::{
    io::{self, IsTerminal, Read, Write},
    process::ExitCode,
    time::Duration,
};

use foreclick_proto::{
    Reason,
    client::Automation,
    v1::{self as pb, Error, run_response::Update},
};
use serde_json::json;
use tokio::sync::mpsc;

use crate::{
    Cli, Result,
    arguments::Program,
    output::{is_unsafe, print_json},
    question, terminal,
};

const USUAL_SIZE: pb::TerminalSize = pb::TerminalSize { columns: 80, rows: 24 };
/// Windows has no signal for a new size.
const SIZE_POLL: Duration = Duration::from_millis(100);
/// What a terminal takes for the end of the input.
const END_OF_INPUT: u8 = 4;

/// Both streams, kept whole.
#[derive(Default)]
pub struct Kept {
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

impl Kept {
    pub fn take(&mut self, update: Update) {
        match update {
            Update::Stdout(bytes) => self.stdout.extend(bytes),
            Update::Stderr(bytes) => self.stderr.extend(bytes),
            _ => {}
        }
    }
}

/// Hands on every update but the last.
pub async fn follow(
    cli: &Cli,
    request: pb::RunRequest,
    mut on_update: impl FnMut(Update),
) -> Result<pb::RunResult> {
    let mut updates = cli.automation().await?.run(request).await?.into_inner();
    while let Some(update) = updates.message().await?.and_then(|message| message.update) {
        match update {
            Update::Ended(result) => return Ok(result),
            update => on_update(update),
        }
    }
    Err(Error::ended_early())
}

pub async fn run(cli: &Cli, program: Program, tty: bool) -> Result<ExitCode> {
    let mut request = pb::RunRequest::from(program);
    request.folder = request.folder.map(|folder| {
        std::path::absolute(&folder).map_or(folder, |whole| whole.to_string_lossy().into_owned())
    });
    if tty {
        request.terminal = Some(terminal::size().unwrap_or(USUAL_SIZE));
        request.terminal_type = std::env::var("TERM").ok().filter(|kind| !kind.is_empty());
    }
    let daemon = cli.automation().await?;
    let mut kept = Kept::default();
    let mut raw = None;
    // Only a program that was given the terminal may command it.
    let mut stdout =
        Stream { escapes: !tty && io::stdout().is_terminal(), sink: io::stdout(), unfinished: Vec::new() };
    let mut stderr =
        Stream { escapes: io::stderr().is_terminal(), sink: io::stderr(), unfinished: Vec::new() };
    let result = follow(cli, request, |update| match update {
        Update::Waiting(approval) => question::tell(&approval),
        Update::RunId(id) if tty => {
            raw = terminal::Raw::enter();
            tokio::spawn(feed(daemon.clone(), id));
        }
        update if cli.output.json => kept.take(update),
        Update::Stdout(bytes) => stdout.write(bytes),
        Update::Stderr(bytes) => stderr.write(bytes),
        _ => {}
    })
    .await;
    drop(raw);
    let pb::RunResult { exit_code, error, elapsed_ms } = result?;
    // A code that does not fit must not be cut down to 0.
    let code = error.as_ref().map_or_else(
        || u8::try_from(exit_code.unwrap_or(1)).unwrap_or(u8::MAX),
        |error| error.class().exit_code(),
    );
    if cli.output.json {
        let stdout = String::from_utf8_lossy(&kept.stdout);
        let stderr = String::from_utf8_lossy(&kept.stderr);
        print_json(
            &json!({ "exit_code": exit_code, "error": error, "elapsed_ms": elapsed_ms, "stdout": stdout, "stderr": stderr }),
        );
    } else if let Some(error) = error {
        return Err(error);
    }
    Ok(code.into())
}

struct Stream<W> {
    sink: W,
    escapes: bool,
    /// The start of a character whose end is yet to come.
    unfinished: Vec<u8>,
}

impl<W: Write> Stream<W> {
    fn write(&mut self, mut bytes: Vec<u8>) {
        if self.escapes {
            self.unfinished.append(&mut bytes);
            let cut = self.unfinished.utf8_chunks().last().map_or(0, |chunk| chunk.invalid().len());
            let whole: Vec<u8> = self.unfinished.drain(..self.unfinished.len() - cut).collect();
            let shown = |it: char| {
                if is_unsafe(it) && !matches!(it, '\n' | '\t') {
                    it.escape_default().to_string()
                } else {
                    it.to_string()
                }
            };
            bytes = String::from_utf8_lossy(&whole)
                .replace("\r\n", "\n")
                .chars()
                .map(shown)
                .collect::<String>()
                .into();
        }
        // The reader, such as `head`, has what it wanted. Hanging up ends the command.
        if self.sink.write_all(&bytes).and_then(|()| self.sink.flush()).is_err() && !self.escapes {
            std::process::exit(0);
        }
    }
}

/// Passes on what is typed, and each new size.
async fn feed(mut daemon: Automation, run_id: String) {
    let (typed, mut input) = mpsc::channel(4);
    // A thread of its own, since a read that is under way would keep the runtime from ending.
    std::thread::spawn(move || {
        let mut bytes = [0; 4_096];
        while let Ok(count @ 1..) = io::stdin().read(&mut bytes) {
            let _ = typed.blocking_send(bytes[..count].to_vec());
        }
        typed.blocking_send(vec![END_OF_INPUT])
    });
    let mut size = None;
    loop {
        let input = tokio::select! {
            Some(bytes) = input.recv() => bytes,
            () = tokio::time::sleep(SIZE_POLL) => Vec::new(),
        };
        let resize = terminal::size().filter(|now| Some(*now) != size);
        size = resize.or(size);
        if input.is_empty() && resize.is_none() {
            continue;
        }
        let request = pb::FeedTerminalRequest { run_id: run_id.clone(), input, resize };
        while let Err(status) = daemon.feed_terminal(request.clone()).await {
            if Error::from(status).reason() != Reason::Busy {
                break;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn on_a_terminal_a_programs_output_stays_text_wherever_it_is_cut() {
        let mut stream = Stream { sink: Vec::new(), escapes: true, unfinished: Vec::new() };
        "안녕\t\x1b[2J\u{9b}\r끝\n".bytes().for_each(|byte| stream.write(vec![byte]));
        assert_eq!(String::from_utf8(stream.sink).unwrap(), "안녕\t\\u{1b}[2J\\u{9b}\\r끝\n");
    }
}
