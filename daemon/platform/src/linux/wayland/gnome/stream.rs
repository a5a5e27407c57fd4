//! One frame of the portal's screen cast. GStreamer speaks PipeWire, so that nothing here is linked to it.

use std::process::Stdio;

use ashpd::desktop::screencast::Stream;
use foreclick_core::{Error, Reason, Result, geometry::Rect, image::Image};

use crate::linux::wayland::{pixels::Buffer, remote::portal::Session};

fn no_picture(why: impl std::fmt::Display) -> Error {
    Reason::Unsupported.error(
        format!("the screen cast gave no picture: {why}"),
        "Install gstreamer1.0-tools, gstreamer1.0-pipewire and gstreamer1.0-plugins-base.",
    )
}

/// PipeWire no longer has the stream.
pub fn has_ended(error: &Error) -> bool {
    error.message.contains("target not found")
}

/// With one pixel for each unit of the monitor.
async fn frame(session: &Session, node: u32, Rect { width, height, .. }: Rect) -> Result<Vec<u8>> {
    let pipeline = format!(
        "-q pipewiresrc fd=0 path={node} num-buffers=1 always-copy=true ! videoconvert ! videoscale add-borders=false \
         ! video/x-raw,format=BGRx,width={width},height={height} ! fdsink sync=false"
    );
    let mut gstreamer = tokio::process::Command::new("gst-launch-1.0");
    gstreamer.args(pipeline.split_whitespace()).stdin(session.open_pipewire().await?).kill_on_drop(true);
    let ran = gstreamer
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .map_err(no_picture)?
        .wait_with_output()
        .await
        .map_err(no_picture)?;
    let complaint = String::from_utf8_lossy(&ran.stderr).lines().next().unwrap_or_default().to_owned();
    ran.status.success().then_some(ran.stdout).ok_or_else(|| no_picture(complaint))
}

pub async fn take(session: &Session, area: Rect, monitors: &[Rect]) -> Result<Image> {
    let mut image = Image::blank(area);
    for monitor in monitors.iter().filter(|monitor| !monitor.intersection(area).is_empty()) {
        let shows_it = |stream: &&Stream| {
            stream.position().map_or(monitors.len() == 1, |place| place == (monitor.x, monitor.y))
        };
        let stream = session.streams.iter().find(shows_it).ok_or_else(|| {
            Reason::PermissionMissing.error(
                "the window's monitor is not shared",
                "Stop sharing from the top bar, and choose every monitor when GNOME asks again.",
            )
        })?;
        let (bytes, width, height) = (
            frame(session, stream.pipe_wire_node_id(), *monitor).await?,
            monitor.width as usize,
            monitor.height as usize,
        );
        let buffer = Buffer {
            bytes: &bytes,
            width,
            height,
            stride: 4 * width,
            is_blue_first: true,
            is_upside_down: false,
        };
        image.paste(&buffer.to_image(*monitor, area).ok_or_else(|| no_picture("its frame was cut short"))?);
    }
    Ok(image)
}
