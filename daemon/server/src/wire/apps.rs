//! The survey, menus, scripts and commands in their wire form.

use foreclick_core::{
    apps::survey::{NOTICE, Probes, Problem},
    commands::{RunResult, RunUpdate},
    disclosure::views::ExportedView,
    reader::{ExportsView, Surveyed},
};
use foreclick_proto::v1::{self as pb, run_response::Update};

use super::{error, milliseconds, names};

pub fn survey(apps: Vec<Surveyed>) -> pb::SurveyResponse {
    let app = |Surveyed { name, running, claim, elapsed }| pb::SurveyedApp {
        name,
        tier: claim.tier.to_string(),
        menu_commands: claim.menu_commands as u32,
        unattended: claim.unattended,
        summary: claim.summary(),
        caps: names(claim.caps.iter().map(|(cap, _)| cap)),
        notes: claim.caps.into_iter().map(|(_, why)| why).collect(),
        running: running.is_some(),
        pid: running.as_ref().map(|running| running.pid),
        program: running.as_ref().map(|running| running.program.clone()),
        probes: running.map(|running| probes(running.probes)),
        elapsed_ms: milliseconds(elapsed),
    };
    pb::SurveyResponse { apps: apps.into_iter().map(app).collect(), notice: NOTICE.to_owned() }
}

fn probes(Probes { scripting, accessibility, menu_bar, window_server }: Probes) -> pb::Probes {
    let problem = |it: Option<Problem>| it.map(|it| pb::Error::new(it.reason, it.message, it.hint));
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

pub fn menu(ExportsView { app_name, commands }: ExportsView) -> pb::ListMenuResponse {
    let command = |ExportedView { path, enabled, state, .. }| pb::MenuCommand {
        path: names(path).join(" > "),
        enabled,
        checked: state.and_then(|state| state.parse().ok()),
    };
    pb::ListMenuResponse { app_name, commands: commands.into_iter().map(command).collect() }
}

pub fn scripts(ExportsView { app_name, commands }: ExportsView) -> pb::ListScriptsResponse {
    let script = |ExportedView { path, enabled, state, takes, description }| pb::Script {
        name: names(path).concat(),
        enabled,
        takes: takes.map(Into::into),
        state: state.map(Into::into),
        description: description.into(),
    };
    pb::ListScriptsResponse { app_name, scripts: commands.into_iter().map(script).collect() }
}

pub fn run_update(update: RunUpdate) -> Update {
    match update {
        RunUpdate::Started(id) => Update::RunId(id),
        RunUpdate::Output { is_stderr: true, bytes } => Update::Stderr(bytes.into()),
        RunUpdate::Output { is_stderr: false, bytes } => Update::Stdout(bytes.into()),
    }
}

pub fn run_result(RunResult { exit_code, cut_short, elapsed }: RunResult) -> Update {
    Update::Ended(pb::RunResult { exit_code, error: cut_short.map(error), elapsed_ms: milliseconds(elapsed) })
}
