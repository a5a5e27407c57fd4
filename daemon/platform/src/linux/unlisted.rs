//! What apps say of their own windows, where the compositor does not.

use std::{
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
    sync::Arc,
    time::Duration,
};

use ::atspi::State;
use foreclick_core::{
    Result,
    desktop::{Desktop, Window, WindowId},
    geometry::Rect,
    lock,
};
use futures_util::future::join_all;
use tokio::time::timeout;

use super::{
    atspi::{App, Bus},
    finder::Finder,
    process,
};

/// How long a frozen app holds up the list of windows.
const BRIEFLY: Duration = Duration::from_millis(400);

/// A dialog whose app does not answer counts as modal.
pub async fn is_modal(finder: &Finder, window: &Window) -> bool {
    let asking = async {
        match finder.frame_now(window).await? {
            Some(frame) => Result::Ok(frame.app.states(&frame.node).await?.has(State::Modal)),
            None => Ok(false),
        }
    };
    timeout(BRIEFLY, asking).await.map_or(true, |said| said.unwrap_or(false))
}

async fn windows_of(app: Arc<App>) -> Result<Vec<Window>> {
    let identity = process::identify(app.process.pid).1;
    let mut windows = Vec::new();
    for node in app.windows().await? {
        let (title, size, states) = tokio::try_join!(app.name(&node), app.extents(&node), app.states(&node))?;

        let id = WindowId(BuildHasherDefault::<DefaultHasher>::default().hash_one(&node) >> 32 | 1);
        windows.extend((!size.is_empty() && states.has(State::Visible)).then(|| Window {
            id,
            process: app.process,
            app: identity.clone(),
            title: title.unwrap_or_default(),
            bounds: Rect { x: 0, y: 0, ..size },
            focused: states.has(State::Active),
            modal: states.has(State::Modal),
            is_unplaced: true,
            ..Window::default()
        }));
        lock(&app.frames).insert(id, node);
    }
    Ok(windows)
}

/// The windows that have a tree, none with its place.
pub async fn desktop(bus: &Bus) -> Result<Desktop> {
    let of_process = async |pid: u32| {
        let apps = bus.apps_of(process::identify(pid).0, false).await.ok()?;
        Some(join_all(apps.into_iter().map(windows_of)).await.into_iter().flatten().flatten())
    };
    let asked = join_all(bus.pids().await?.into_iter().map(|pid| timeout(BRIEFLY, of_process(pid)))).await;
    let mut windows: Vec<Window> = asked.into_iter().flatten().flatten().flatten().collect();
    windows.sort_by_key(|window| !window.focused);
    Ok(Desktop { windows })
}
