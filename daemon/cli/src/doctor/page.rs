//! The self-test in a browser: a button on a page that was covered before it was first read.

use std::{fs, path::Path, process::Child};

use foreclick_proto::{home::file_error, v1 as pb};

use super::{failed, window_titled};
use crate::{Cli, Result, acting, background, browser, output::note, question};

const PAGE: &str = "Self-test page";
const COVER: &str = "Self-test cover";
const PRESSED: &str = "Self-test pressed";

/// A browser with a profile of its own. Dropping it ends it.
struct Browser(Child);

impl Drop for Browser {
    fn drop(&mut self) {
        background::end(self.0.id());
        let _ = self.0.wait();
    }
}

/// Each opens at the same place and size.
async fn open(cli: &Cli, program: &Path, folder: &Path, title: &str) -> Result<(Browser, pb::Window)> {
    let profile = folder.join(title.replace(' ', "-"));
    let file = profile.with_extension("html");
    let page = format!(
        "<!doctype html><title>{title}</title><button onclick=\"document.title='{PRESSED}'\">Next</button>"
    );
    fs::create_dir_all(&profile)
        .and_then(|()| fs::write(&file, page))
        .map_err(|error| file_error("write", &file, &error))?;
    let started = browser::start(program, &profile, &file);
    let browser = Browser(started.map_err(|error| failed(format!("the browser did not start: {error}")))?);
    Ok((browser, window_titled(cli, title).await?))
}

pub async fn run(cli: &Cli, folder: &Path) -> Result<String> {
    let Ok(program) = browser::choose(None) else {
        return Ok("not run, as no browser of the Chromium or Firefox family is installed".to_owned());
    };
    let (_browser, window) = open(cli, &program, folder, PAGE).await?;
    let _cover = open(cli, &program, folder, COVER).await?;
    note("Approve, if the outline lies around Next on the page.");
    let button = pb::Query {
        window_id: Some(window.window_id),
        instruction: Some("Next".to_owned()),
        target_role: Some("button".to_owned()),
        exact: true,
        ..pb::Query::default()
    };
    acting::perform(cli, button, pb::Action::default(), question::tell).await?;
    if window_titled(cli, PRESSED).await?.pid != window.pid {
        return Err(failed("the click went to the window that covered the page"));
    }
    Ok(format!("a covered page of {} received the click", window.app_name))
}
