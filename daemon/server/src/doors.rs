//! The survey, menus, scripts and commands, to and from their wire form.

use foreclick_core::{
    Result,
    doors::{
        Offer,
        command::{Feed, Output, Request, Size, Terminal},
        survey::{NOTICE, Probes, Problem},
    },
    gate::{Ending, RunNews, Surveyed},
};
use foreclick_proto::v1::{self as pb, run_response::Update};

use crate::wire;

pub fn survey(apps: Vec<Surveyed>) -> pb::SurveyResponse {
    let app = |Surveyed { name, found, claim, elapsed }| {
        let (window, found) = Option::unzip(found);
        pb::SurveyedApp {
            name,
            tier: claim.tier.to_string(),
            menu_commands: claim.menu_commands as u32,
            unattended: claim.unattended,
            summary: claim.summary(),
            caps: wire::names(claim.caps.iter().map(|(cap, _)| cap)),
            notes: claim.caps.into_iter().map(|(_, why)| why).collect(),
            running: window.is_some(),
            pid: window.as_ref().map(|window| window.process.pid),
            program: window.map(|window| window.app.program),
            probes: found.map(probes),
            elapsed_ms: wire::milliseconds(elapsed),
        }
    };
    pb::SurveyResponse { apps: apps.into_iter().map(app).collect(), notice: NOTICE.to_owned() }
}

fn probes(Probes { scripting, accessibility, menu_bar, window_server }: Probes) -> pb::Probes {
    let problem = |it: Option<Problem>| {
        it.map(|it| pb::Error::new(crate::wire::reason(it.reason), it.message, it.hint))
    };
    pb::Probes {
        scripting: Some(pb::ScriptingProbe {
            interfaces: scripting.interfaces,
            actions: scripting.actions as u32,
            declared: scripting.declared,
            problem: problem(scripting.problem),
        }),
        accessibility: Some(pb::AccessibilityProbe {
            windows: accessibility.windows as u32,
            elements: accessibility.elements as u32,
            controls: accessibility.controls as u32,
            problem: problem(accessibility.problem),
        }),
        menu_bar: Some(pb::MenuBarProbe {
            commands: menu_bar.commands as u32,
            problem: problem(menu_bar.problem),
        }),
        window_server: Some(pb::WindowServerProbe {
            windows: window_server.windows as u32,
            on_screen: window_server.on_screen as u32,
            problem: problem(window_server.problem),
        }),
    }
}

pub fn menu_command(Offer { path, enabled, state, .. }: Offer) -> pb::MenuCommand {
    pb::MenuCommand { path: path.join(" > "), enabled, checked: state.and_then(|state| state.parse().ok()) }
}

pub fn script(Offer { path, enabled, state, takes, description, .. }: Offer) -> pb::Script {
    pb::Script { name: path.concat(), enabled, takes, state, description }
}

fn read_size(pb::TerminalSize { columns, rows }: pb::TerminalSize) -> Result<Size> {
    Size::new(columns, rows)
}

pub fn read_run(request: pb::RunRequest) -> Result<(Request, Option<u32>)> {
    let pb::RunRequest { program, arguments, folder, timeout_secs, terminal, terminal_type } = request;
    let terminal = terminal.map(|size| Terminal::new(read_size(size)?, terminal_type)).transpose()?;
    Ok((Request { program, arguments, folder, terminal }, timeout_secs))
}

/// The new size first, so that what is typed meets it.
pub fn read_feeds(input: Vec<u8>, resize: Option<pb::TerminalSize>) -> Result<Vec<Feed>> {
    resize.map(|size| read_size(size).map(Feed::Resize)).into_iter().chain([Feed::input(input)]).collect()
}

pub fn news(news: RunNews) -> Update {
    match news {
        RunNews::Started(id) => Update::RunId(id),
        RunNews::Output(Output { is_stderr: true, bytes }) => Update::Stderr(bytes),
        RunNews::Output(Output { bytes, .. }) => Update::Stdout(bytes),
    }
}

pub fn ending(Ending { exit_code, cut_short, elapsed }: Ending) -> Update {
    let error = cut_short.map(wire::error);
    Update::Ended(pb::RunResult { exit_code, error, elapsed_ms: wire::milliseconds(elapsed) })
}
