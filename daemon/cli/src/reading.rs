//! `windows`, `scene`, `read`, `screenshot`, `find` and `wait`.

use std::{io::Write, path::Path};

use foreclick_proto::{
    Reason,
    home::open_private,
    options::{Query, Read, Screenshot},
    v1::{self as pb, Error},
};
use serde_json::json;

use crate::{
    Cli, Result,
    arguments::Outline,
    outline,
    output::{note, quoted, table},
    question::with_a_reminder,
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

pub async fn scene(cli: &Cli, Outline { scene, boxes }: Outline) -> Result<()> {
    let request = pb::GetSceneRequest::from(scene);
    let scene = cli.automation().await?.get_scene(request).await?.into_inner().scene.unwrap_or_default();
    cli.output.print(&scene, |scene| describe_scene(scene, boxes));
    Ok(())
}

/// Warnings come first, where no host cuts them off.
pub fn describe_scene(scene: &pb::Scene, boxes: bool) -> Vec<String> {
    let mut lines = outline::lines(scene, boxes);
    lines.splice(1..1, warnings(&scene.warnings));
    lines
}

pub async fn read(cli: &Cli, read: Read) -> Result<()> {
    let read = cli.automation().await?.read(pb::ReadRequest::from(read)).await?.into_inner();
    cli.output.print(&read, text_lines);
    if !cli.output.json {
        warnings(&read.warnings).for_each(|warning| note(&warning));
        read.next.iter().for_each(|next| note(&format!("The text goes on: foreclick read --cursor {next}")));
    }
    Ok(())
}

pub fn text_lines(read: &pb::ReadResponse) -> Vec<String> {
    read.text.lines().map(|line| line.replace('\t', "    ")).collect()
}

/// How the picture's pixels turn into points.
pub fn describe_points(shot: &pb::ScreenshotResponse) -> String {
    let pb::Rect { x, y, width, height } = shot.region.unwrap_or_default();
    let term = |corner: i32, axis: &str| match (corner, shot.zoom) {
        (0, ..=1) => axis.to_owned(),
        (0, zoom) => format!("{axis}/{zoom}"),
        (_, ..=1) => format!("{corner}+{axis}"),
        (_, zoom) => format!("{corner}+{axis}/{zoom}"),
    };
    let zoom = shot.zoom.max(1) as i32;
    format!(
        "It is {} by {} pixels. Its pixel x,y is the point {},{} for `at`.",
        width * zoom,
        height * zoom,
        term(x, "x"),
        term(y, "y")
    )
}

pub async fn screenshot(cli: &Cli, options: Screenshot, file: &Path) -> Result<()> {
    let mut daemon = cli.automation().await?;
    let shot = with_a_reminder(daemon.screenshot(pb::ScreenshotRequest::from(options))).await?.into_inner();
    let written = open_private(file)
        .and_then(|mut opened| opened.set_len(0).and_then(|()| opened.write_all(&shot.png)));
    written.map_err(|error| {
        Error::new(
            Reason::BadRequest,
            format!("cannot write {}: {error}", file.display()),
            "Name another file.",
        )
    })?;
    let report = json!({ "file": file.to_string_lossy(), "bounds": shot.bounds, "blanked": shot.blanked, "region": shot.region, "zoom": shot.zoom });
    cli.output.print(&report, |_| {
        vec![
            format!("Saved {}, with {} regions blanked.", file.display(), shot.blanked.len()),
            describe_points(&shot),
        ]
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

pub fn warnings(warnings: &[String]) -> impl Iterator<Item = String> {
    warnings.iter().map(|warning| format!("warning: {warning}"))
}

pub fn candidates(candidates: &[pb::Candidate]) -> Vec<String> {
    table(candidates.iter().map(|candidate| {
        let mut element = candidate.element.clone().unwrap_or_default();
        let name = element.r#ref.take().unwrap_or_else(|| "-".to_owned());
        let context =
            if candidate.context.is_empty() { String::new() } else { format!(" ({})", candidate.context) };
        [
            name,
            format!("{:.2}", candidate.score),
            outline::describe(&element) + &context,
            candidate.ranking_reason.clone(),
        ]
    }))
}
