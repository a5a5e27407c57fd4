//! `survey`, `menu` and `scripts`.

use foreclick_proto::{options::Target, v1 as pb};

use crate::{Cli, Result, output::table};

pub async fn survey(cli: &Cli, apps: Vec<String>) -> Result<pb::SurveyResponse> {
    Ok(cli.automation().await?.survey(pb::SurveyRequest { apps }).await?.into_inner())
}

pub fn describe_survey(survey: &pb::SurveyResponse) -> Vec<String> {
    let rows = survey.apps.iter().map(|app| {
        let found = app.probes.as_ref().map_or_else(|| "not running".to_owned(), describe_probes);
        [app.name.clone(), app.summary.clone(), if app.unattended { "yes" } else { "no" }.to_owned(), found]
    });
    let mut rows =
        table(std::iter::once(["APP", "TIER", "UNATTENDED", "FOUND"].map(String::from)).chain(rows))
            .into_iter();
    let mut lines = Vec::from_iter(rows.next());
    for (row, app) in rows.zip(&survey.apps) {
        lines.push(row);
        lines.extend(app.caps.iter().zip(&app.notes).map(|(cap, note)| format!("  {cap}: {note}")));
    }
    lines.extend([String::new(), survey.notice.clone()]);
    lines
}

fn describe_probes(probes: &pb::Probes) -> String {
    let scripting = probes.scripting.clone().unwrap_or_default();
    let tree = probes.accessibility.clone().unwrap_or_default();
    let counts = [
        (scripting.actions, "script"),
        (scripting.interfaces.len() as u32, "interface"),
        (tree.controls, "control"),
        (probes.window_server.as_ref().map_or(0, |server| server.windows), "window"),
    ];
    let counted = counts.into_iter().filter(|(count, _)| *count > 0);
    counted
        .map(|(count, thing)| format!("{count} {thing}{}", if count == 1 { "" } else { "s" }))
        .collect::<Vec<_>>()
        .join(", ")
}

pub async fn menu(cli: &Cli, target: Target) -> Result<pb::ListMenuResponse> {
    Ok(cli.automation().await?.list_menu(pb::ListMenuRequest::from(target)).await?.into_inner())
}

pub fn describe_menu(menu: &pb::ListMenuResponse) -> Vec<String> {
    if menu.commands.is_empty() {
        return vec![format!(
            "{} lists no menu commands. A menu that fills only when it opens may still be chosen from by its path.",
            menu.app_name
        )];
    }
    let line = |command: &pb::MenuCommand| {
        let checked = command.checked.map_or("", |is_on| if is_on { "  [on]" } else { "  [off]" });
        format!("{}{checked}{}", command.path, if command.enabled { "" } else { "  [disabled]" })
    };
    menu.commands.iter().map(line).collect()
}

pub async fn scripts(cli: &Cli, target: Target) -> Result<pb::ListScriptsResponse> {
    Ok(cli.automation().await?.list_scripts(pb::ListScriptsRequest::from(target)).await?.into_inner())
}

pub fn describe_scripts(listed: &pb::ListScriptsResponse) -> Vec<String> {
    if listed.scripts.is_empty() {
        return vec![format!(
            "{} exports nothing to call by name. The survey says what it has.",
            listed.app_name
        )];
    }
    table(listed.scripts.iter().map(|script| {
        let mut facts = Vec::new();
        if !script.enabled {
            facts.push("disabled".to_owned());
        }
        if let Some(kind) = &script.takes {
            facts.push(format!("takes {kind}"));
        }
        if let Some(state) = &script.state {
            facts.push(format!("is {state}"));
        }
        if !script.description.is_empty() {
            facts.push(script.description.clone());
        }
        [script.name.clone(), facts.join("; ")]
    }))
}
