//! The findings as a file that can be attached to a bug report.

use std::{collections::BTreeMap, env, fs, path::Path};

use foreclick_proto::{home::file_error, v1 as pb};
use serde_json::{Value, json};

use crate::{Cli, Result, output::note};

const MAX_WINDOWS: usize = 12;

/// Without the person's folder and name, and without what is in quotes, which may be an app's text.
fn masked(text: &str, own: &[String]) -> String {
    let text = own.iter().filter(|it| it.len() > 1).fold(text.to_owned(), |text, it| text.replace(it, "~"));
    let outside: Vec<&str> = text.split('"').step_by(2).collect();
    outside.join("\"…\"")
}

/// How the window reads, with none of its words.
async fn describe(cli: &Cli, window: &pb::Window, own: &[String]) -> Result<Value> {
    let request = pb::GetSceneRequest { window_id: Some(window.window_id.clone()), ..Default::default() };
    let reading = match cli.automation().await?.get_scene(request).await {
        Ok(reply) => {
            let scene = reply.into_inner().scene.unwrap_or_default();
            let mut roles: BTreeMap<String, usize> = BTreeMap::new();
            for element in &scene.elements {
                *roles.entry(format!("{} from {}", element.role, element.source)).or_default() += 1;
            }
            let warnings: Vec<String> = scene.warnings.iter().map(|it| masked(it, own)).collect();
            json!({ "roles": roles, "warnings": warnings })
        }
        Err(status) => json!({ "error": pb::Error::from(status).reason }),
    };
    let pb::Window { app_name, bounds, focused, modal, minimized, dock, .. } = window;
    Ok(json!({ "app": app_name, "bounds": bounds, "focused": focused, "modal": modal, "minimized": minimized,
        "dock": dock, "reading": reading }))
}

pub async fn save(cli: &Cli, checks: &[pb::Check], file: &Path) -> Result<()> {
    let folder = env::home_dir().map(|home| home.display().to_string());
    let own: Vec<String> =
        folder.into_iter().chain(["USER", "USERNAME"].map(env::var).into_iter().flatten()).collect();
    let check = |it: &pb::Check| json!({ "name": it.name, "ok": it.ok, "reason": it.reason, "message": masked(&it.message, &own) });
    let listed = cli.automation().await?.list_windows(pb::ListWindowsRequest {}).await;
    // A daemon that sees no desktop has said so in its findings.
    let listed = listed.map(|reply| reply.into_inner().windows).unwrap_or_default();
    let mut windows = Vec::new();
    for window in listed.iter().filter(|window| window.readable).take(MAX_WINDOWS) {
        windows.push(describe(cli, window, &own).await?);
    }
    let report = json!({
        "format": 1,
        "version": env!("CARGO_PKG_VERSION"),
        "system": format!("{} {}", env::consts::OS, env::consts::ARCH),
        "checks": checks.iter().map(check).collect::<Vec<_>>(),
        "windows": windows,
        "windows_left_out": listed.len() - windows.len(),
    });
    fs::write(file, format!("{report:#}\n")).map_err(|error| file_error("write", file, &error))?;
    note(&format!("The report is in {}. Read it before you share it.", file.display()));
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_finding_loses_its_quotes_and_the_persons_name() {
        let own = ["/home/kim".to_owned(), "kim".to_owned()];
        assert_eq!(masked("\"Salary\" in /home/kim/a, by kim", &own), "\"…\" in ~/a, by ~");
    }
}
