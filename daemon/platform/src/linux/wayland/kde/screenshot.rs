//! The screen's pixels, through KWin's own call.

use std::{collections::HashMap, os::fd::AsFd};

use foreclick_core::{Error, Reason, Result, geometry::Rect, image::Image};
use tokio::{io::AsyncReadExt, net::unix::pipe};
use zbus::zvariant::{Fd, OwnedValue, Value};

use super::{
    install::not_named,
    kwin::{KWin, broken},
};
use crate::linux::wayland::pixels::Buffer;

/// Qt's numbers for its formats with four bytes for each pixel.
const BLUE_FIRST: [u32; 3] = [4, 5, 6];
const RED_FIRST: [u32; 3] = [16, 17, 18];

fn no_picture(why: impl std::fmt::Display) -> Error {
    Reason::Unsupported.error(
        format!("KWin gave no picture: {why}"),
        "KWin takes pictures only while it draws with OpenGL, which needs a graphics device.",
    )
}

pub async fn take(kwin: &KWin, area: Rect) -> Result<Image> {
    let (writer, mut reader) = pipe::pipe().map_err(Error::internal)?;
    let writer = writer.into_blocking_fd().map_err(Error::internal)?;
    let options = HashMap::<&str, Value>::new();
    let arguments = (area.x, area.y, area.width, area.height, options, Fd::from(writer.as_fd()));
    let asked =
        kwin.call("/org/kde/KWin/ScreenShot2", "org.kde.KWin.ScreenShot2", "CaptureArea", &arguments).await;
    let about: HashMap<String, OwnedValue> = asked.map_err(|error| match error {
        zbus::Error::MethodError(name, ..) if name.ends_with("NoAuthorized") => not_named(),
        zbus::Error::MethodError(name, ..) if name.contains("Unknown") => {
            no_picture("it has no call for that")
        }
        zbus::Error::MethodError(name, ..) => no_picture(name),
        error => broken(error),
    })?;
    let number = |key: &str| about.get(key).and_then(|value| u32::try_from(value).ok()).unwrap_or(0);
    let [width, height, stride] = ["width", "height", "stride"].map(|key| number(key) as usize);
    let format = number("format");
    if !BLUE_FIRST.contains(&format) && !RED_FIRST.contains(&format) {
        return Err(no_picture(format!("its format {format} is not known")));
    }
    drop(arguments);
    drop(writer);
    let mut bytes = Vec::new();
    reader.read_to_end(&mut bytes).await.map_err(broken)?;
    let buffer = Buffer {
        bytes: &bytes,
        width,
        height,
        stride,
        is_blue_first: BLUE_FIRST.contains(&format),
        is_upside_down: false,
    };
    buffer.to_image(area, area).ok_or_else(|| no_picture("it was cut short"))
}
