//! A window's own pixels, from the compositor.

use async_trait::async_trait;
use foreclick_core::{Reason, Result, desktop::Window, geometry::Rect, image::Image, ports::Camera};
use windows::{
    Win32::{
        Graphics::Gdi::*,
        Storage::Xps::{PRINT_WINDOW_FLAGS, PrintWindow},
        UI::{
            HiDpi::{GetDpiForMonitor, GetDpiForWindow, MDT_EFFECTIVE_DPI},
            WindowsAndMessaging::{PW_RENDERFULLCONTENT, WM_NULL},
        },
    },
    core::Owned,
};

use super::{process, window::Hwnd};
use crate::common::blocking;

const MAX_PIXELS: i64 = 64 << 20;

pub struct Capture;

/// Windows stretches an app that does not scale itself, and its picture would not match the screen.
fn is_stretched(window: Hwnd) -> bool {
    let (mut across, mut down) = (0, 0);
    // SAFETY: it writes two numbers, and any handle may be passed.
    unsafe {
        let monitor = MonitorFromWindow(window.raw(), MONITOR_DEFAULTTONEAREST);
        GetDpiForMonitor(monitor, MDT_EFFECTIVE_DPI, &mut across, &mut down).is_ok()
            && GetDpiForWindow(window.raw()) != across
    }
}

fn picture(window: Hwnd) -> Option<Image> {
    let bounds = Some(window.outer_bounds()).filter(|bounds| (1..=MAX_PIXELS).contains(&bounds.area()))?;
    let header = BITMAPINFOHEADER {
        biSize: size_of::<BITMAPINFOHEADER>() as u32,
        biWidth: bounds.width,
        // From the top down.
        biHeight: -bounds.height,
        biPlanes: 1,
        biBitCount: 32,
        ..BITMAPINFOHEADER::default()
    };
    let (format, mut bits) =
        (BITMAPINFO { bmiHeader: header, ..BITMAPINFO::default() }, std::ptr::null_mut());
    // SAFETY: the section has four bytes for each pixel, is read only after GDI has flushed, and is
    // deselected before it is freed. Each context is given back as it was got.
    let pixels = unsafe {
        let bitmap = Owned::new(CreateDIBSection(None, &format, DIB_RGB_COLORS, &mut bits, None, 0).ok()?);
        let read = || {
            let _ = GdiFlush();
            let pixels = std::slice::from_raw_parts(bits.cast::<[u8; 4]>(), bounds.area() as usize);
            pixels.iter().map(|&[blue, green, red, _]| [red, green, blue]).collect::<Vec<_>>()
        };
        let canvas = CreateCompatibleDC(None);
        let earlier = SelectObject(canvas, (*bitmap).into());
        let _ = PrintWindow(window.raw(), canvas, PRINT_WINDOW_FLAGS(PW_RENDERFULLCONTENT));
        let mut pixels = read();
        // A window that will not be printed still has a surface of its own.
        if pixels.iter().all(|pixel| *pixel == pixels[0]) {
            let surface = GetWindowDC(Some(window.raw()));
            let _ = BitBlt(canvas, 0, 0, bounds.width, bounds.height, Some(surface), 0, 0, SRCCOPY);
            ReleaseDC(Some(window.raw()), surface);
            pixels = read();
        }
        SelectObject(canvas, earlier);
        let _ = DeleteDC(canvas);
        pixels
    };
    // What the graphics card draws may come out black both ways, and would pass for a window that never changes.
    if pixels.iter().all(|pixel| *pixel == [0; 3]) {
        return None;
    }
    Image::new(bounds, pixels)
}

fn capture(window: &Window) -> Result<Image> {
    let own = Hwnd::from(window.id);
    let refused = |why: &str, hint: &str| {
        Reason::Unsupported.error(format!("there is no picture of {}, as {why}", window.describe()), hint)
    };
    process::check_not_elevated(window)?;
    if window.minimized {
        return Err(refused("it is minimised", "Restore it."));
    }
    if is_stretched(own) {
        return Err(refused(
            "Windows is stretching it",
            "Move it to a monitor at 100%, or override its scaling in the program's properties.",
        ));
    }
    // Printing has no timeout of its own.
    own.ask(WM_NULL, 0, 0)?;
    let frame = picture(own)
        .ok_or_else(|| refused("it has closed, is too large or came out black", "Read its tree instead."))?;
    let mut image = Image::blank(
        window
            .menus
            .iter()
            .copied()
            .fold(window.bounds, Rect::joined)
            .intersection(frame.bounds().grown(4_096)),
    );
    image.paste(&frame);
    let menus: Vec<Hwnd> =
        if window.menu_open() { Hwnd::menus_of(window.process.pid).collect() } else { Vec::new() };
    menus.into_iter().rev().filter_map(picture).for_each(|menu| image.paste(&menu));
    Ok(image)
}

#[async_trait]
impl Camera for Capture {
    async fn capture(&self, window: &Window) -> Result<Image> {
        let window = window.clone();
        blocking(move || capture(&window)).await
    }
}
