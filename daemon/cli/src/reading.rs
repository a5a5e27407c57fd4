//! `windows`, `scene`, `screenshot`, `find` and `wait`.

use std::{io::Write, path::Path};

use foreclick_proto::{
    Reason,
    home::open_private,
    options::{Query, Target},
    v1::{self as pb, Error},
};
use serde_json::json;

use crate::{
    Cli, Result, outline,
    output::{quoted, table},
};

pub async fn windows(cli: &Cli) -> Result<()> {
    let listed = cli.automation().await?.list_windows(pb::ListWindowsRequest {}).await?.into_inner();
    cli.output.print(&listed, describe_windows);
    Ok(())
}

pub fn describe_windows(listed: &pb::ListWindowsResponse) -> Vec<String> {
    let rows = listed.windows.iter().map(|window| {
        let states = [
            (window.focused, "focused"),
            (window.modal, "modal"),
            (window.minimized, "minimized"),
            (window.dock, "dock"),
        ];
        let states: Vec<&str> =
            states.into_iter().filter(|(holds, _)| *holds).map(|(_, name)| name).collect();
        [window.window_id.clone(), window.app_name.clone(), states.join(","), quoted(&window.window_title)]
    });
    table(std::iter::once(["WINDOW", "APP", "STATE", "TITLE"].map(String::from)).chain(rows))
}

pub async fn scene(cli: &Cli, request: pb::GetSceneRequest) -> Result<()> {
    let scene = cli.automation().await?.get_scene(request).await?.into_inner().scene.unwrap_or_default();
    cli.output.print(&scene, describe_scene);
    Ok(())
}

pub fn describe_scene(scene: &pb::Scene) -> Vec<String> {
    outline::lines(scene).into_iter().chain(warnings(&scene.warnings)).collect()
}

pub async fn screenshot(cli: &Cli, target: Target, file: &Path) -> Result<()> {
    let request = pb::ScreenshotRequest::from(target);
    let shot = cli.automation().await?.screenshot(request).await?.into_inner();
    let written = open_private(file)
        .and_then(|mut opened| opened.set_len(0).and_then(|()| opened.write_all(&shot.png)));
    written.map_err(|error| {
        Error::new(
            Reason::BadRequest,
            format!("cannot write {}: {error}", file.display()),
            "Name another file.",
        )
    })?;
    let report = json!({ "file": file.to_string_lossy(), "bounds": shot.bounds, "blanked": shot.blanked });
    cli.output.print(&report, |_| {
        vec![format!("Saved {}, with {} regions blanked.", file.display(), shot.blanked.len())]
    });
    Ok(())
}

pub async fn find(cli: &Cli, query: Query) -> Result<()> {
    let found =
        cli.automation().await?.find(pb::FindRequest { query: Some(query.into()) }).await?.into_inner();
    cli.output.print(&found, describe_found);
    Ok(())
}

pub fn describe_found(found: &pb::FindResponse) -> Vec<String> {
    candidates(&found.candidates).into_iter().chain(warnings(&found.warnings)).collect()
}

pub async fn wait(cli: &Cli, request: pb::WaitRequest) -> Result<()> {
    let waited = cli.automation().await?.wait(request).await?.into_inner();
    cli.output.print(&waited, |waited| vec![describe_wait(waited)]);
    Ok(())
}

pub fn describe_wait(waited: &pb::WaitResponse) -> String {
    let what = waited.element.as_ref().map(|element| format!(": {}", outline::describe(element)));
    format!("Waited {} ms{}", waited.elapsed_ms, what.unwrap_or_else(|| ".".to_owned()))
}

fn warnings(warnings: &[String]) -> impl Iterator<Item = String> {
    warnings.iter().map(|warning| format!("warning: {warning}"))
}

pub fn candidates(candidates: &[pb::Candidate]) -> Vec<String> {
    table(candidates.iter().map(|candidate| {
        let element = candidate.element.as_ref().map(outline::describe).unwrap_or_default();
        [
            candidate.candidate_id.clone(),
            format!("{:.2}", candidate.score),
            element,
            candidate.ranking_reason.clone(),
        ]
    }))
}
