//! The self-test in Notepad or TextEdit: a paragraph, saved through the system's dialog.

use std::{
    fs,
    path::Path,
    process::{Command, Stdio},
    time::Instant,
};

use foreclick_proto::{
    home::{decode_text, file_error},
    v1 as pb,
};
use tokio::time::sleep;

use super::{failed, window_titled};
use crate::{
    Cli, Result, background,
    lifecycle::{PATIENCE, POLL},
    output::{note, quoted},
    plan, question,
};

/// Editors lose or repeat letters chiefly right after a space. It is ASCII, which every encoding saves alike.
const PARAGRAPH: &str = "The quick brown fox jumps over the lazy dog, and then over 12 more. \
    Pack my box with five dozen liquor jugs. Sphinx of black quartz, judge my vow.";

const OPENED: &str = "foreclick-self-test";
const SAVED: &str = "foreclick-saved.txt";

/// Only keys and roles, so that it holds in any language.
fn steps(window: &str, saved: &Path) -> Vec<pb::Step> {
    let query = |role: Option<&str>| pb::Query {
        window_id: Some(window.to_owned()),
        target_role: role.map(str::to_owned),
        ..pb::Query::default()
    };
    let acting = |role, action| pb::Step {
        query: Some(query(role)),
        action: Some(action),
        wait: None,
        may_do_nothing: true,
    };
    let key = |chord: &str| acting(None, pb::Action { key: Some(chord.to_owned()), ..pb::Action::default() });
    let text = |text: &str| pb::Action { text: Some(text.to_owned()), ..pb::Action::default() };
    let typing = acting(Some("text_field"), text(PARAGRAPH));
    // Notepad asks for a name only for a new text. TextEdit's new ones are rich, and its dialog takes no path.
    let (mut steps, name) = if cfg!(windows) {
        (vec![key("ctrl+n"), typing, key("ctrl+s")], saved.display().to_string())
    } else {
        (vec![typing, key("cmd+shift+alt+s")], SAVED.to_owned())
    };
    steps.extend([
        pb::Step {
            query: Some(query(Some("dialog"))),
            wait: Some(pb::Condition::default()),
            ..pb::Step::default()
        },
        acting(None, pb::Action { action_type: "set_value".to_owned(), ..text(&name) }),
        key("enter"),
    ]);
    steps
}

pub async fn run(cli: &Cli, folder: &Path) -> Result<String> {
    let (opened, saved) = (folder.join(OPENED).with_extension("txt"), folder.join(SAVED));
    fs::write(&opened, "").map_err(|error| file_error("write", &opened, &error))?;
    let line: &[&str] = if cfg!(windows) { &["notepad.exe"] } else { &["/usr/bin/open", "-a", "TextEdit"] };
    let mut editor = Command::new(line[0]);
    editor.args(&line[1..]).arg(&opened).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    // It is never ended, since it may hold the person's own texts too.
    background::start(&mut editor)
        .map_err(|error| failed(format!("the text editor did not start: {error}")))?;
    let window = window_titled(cli, OPENED).await?;

    note("Approve the plan, which types a paragraph into the text editor and saves it.");
    plan::follow(cli, pb::RunPlanRequest { steps: steps(&window.window_id, &saved) }, question::tell, drop)
        .await?;
    let deadline = Instant::now() + PATIENCE;
    loop {
        match fs::read(&saved).ok().and_then(|bytes| decode_text(&bytes)) {
            Some(text) if text.trim_end() == PARAGRAPH => {
                return Ok(format!(
                    "{} saved the paragraph exactly; you can close its window",
                    window.app_name
                ));
            }
            text if Instant::now() >= deadline => {
                return Err(failed(format!("the saved file holds {}", quoted(&text.unwrap_or_default()))));
            }
            _ => sleep(POLL).await,
        }
    }
}
