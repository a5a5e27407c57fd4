//! Starting and ending the web control plane.

use std::time::Instant;

use foreclick_proto::{
    Reason,
    home::{Home, file_error},
    planes::{self, Plane},
    v1::Error,
};
use tokio::time::sleep;

use crate::{
    Result, background,
    lifecycle::{PATIENCE, POLL, last_words, spawn},
};

fn running(home: &Home) -> Result<Vec<Plane>> {
    planes::running(home).map_err(|error| file_error("list the control planes in", &home.run_dir, &error))
}

/// Returns the planes that run, of which there is at least one.
pub async fn ensure_running(home: &Home) -> Result<Vec<Plane>> {
    let failed = |cause: String| {
        Error::new(
            Reason::DaemonUnreachable,
            format!("the web control plane did not start: {}", cause.trim_start_matches("foreclick-web: ")),
            "HTTP and the console need it; everything else works.",
        )
    };
    let deadline = Instant::now() + PATIENCE;
    let mut started = None;
    loop {
        let has_exited =
            started.as_mut().is_some_and(|web: &mut std::process::Child| !matches!(web.try_wait(), Ok(None)));
        match running(home)? {
            planes if !planes.is_empty() => return Ok(planes),
            _ if has_exited => {
                return Err(failed(last_words(&home.web_log_file()).trim_end_matches('.').to_owned()));
            }
            _ if Instant::now() >= deadline => {
                return Err(failed(format!("no sign of it within {} s", PATIENCE.as_secs())));
            }
            _ if started.is_some() => sleep(POLL).await,
            _ => {
                let web = spawn("foreclick-web", &["--managed"], &home.web_log_file());
                started =
                    Some(web.map_err(|error| {
                        failed(format!("{error}; foreclick-web must be beside foreclick"))
                    })?);
            }
        }
    }
}

/// Ends those that `up` started. One that the person runs by hand is theirs to end.
pub async fn end(home: &Home) -> Result<()> {
    let deadline = Instant::now() + PATIENCE;
    while let Some(plane) = running(home).unwrap_or_default().into_iter().find(|plane| plane.managed) {
        if Instant::now() >= deadline {
            return Err(Error::new(
                Reason::Busy,
                "the web control plane has not ended",
                format!("End process {}.", plane.pid),
            ));
        }
        // It still holds its entry, so the pid is still its own.
        background::end(plane.pid);
        sleep(POLL).await;
    }
    Ok(())
}
