//! A window's own pixels, from ScreenCaptureKit, at one pixel for each point.

use std::sync::mpsc::{Sender, channel};

use async_trait::async_trait;
use block2::RcBlock;
use foreclick_core::{Reason, Result, desktop::Window, geometry::Rect, image::Image, ports::Camera};
use objc2::{AnyThread, rc::autoreleasepool, runtime::AnyClass};
use objc2_core_foundation::{CGPoint, CGRect, CGSize};
use objc2_core_graphics::{CGBitmapContextCreate, CGColorSpace, CGContext, CGImage, CGImageAlphaInfo};
use objc2_foundation::NSError;
use objc2_screen_capture_kit::{
    SCContentFilter, SCScreenshotManager, SCShareableContent, SCStreamConfiguration, SCWindow,
};

use super::{meaning::screen::Listed, permissions, window};
use crate::common::{CALL_DEADLINE, blocking};

const MAX_PIXELS: i64 = 64 << 20;

pub struct Capture;

fn image_of(picture: &CGImage, bounds: Rect) -> Option<Image> {
    let (width, height) = (bounds.width as usize, bounds.height as usize);
    let (mut pixels, space) = (vec![[0_u8; 4]; width * height], CGColorSpace::new_device_rgb()?);
    // SAFETY: the buffer has four bytes for each pixel, and outlives the context.
    let context = unsafe {
        let layout = CGImageAlphaInfo::NoneSkipLast.0;
        CGBitmapContextCreate(pixels.as_mut_ptr().cast(), width, height, 8, width * 4, Some(&space), layout)?
    };
    let whole = CGRect::new(CGPoint::ZERO, CGSize::new(width as f64, height as f64));
    CGContext::draw_image(Some(&context), whole, Some(picture));
    drop(context);
    Image::new(bounds, pixels.into_iter().map(|[red, green, blue, _]| [red, green, blue]).collect())
}

/// The picture is sent with its place among those that were asked for.
fn photograph(window: &SCWindow, bounds: Rect, place: usize, done: Sender<(usize, Image)>) {
    let handler = RcBlock::new(move |picture: *mut CGImage, _: *mut NSError| {
        // SAFETY: the picture is null, or alive during the call.
        let image = unsafe { picture.as_ref() }.and_then(|picture| image_of(picture, bounds));
        let _ = image.map(|image| done.send((place, image)));
    });
    // SAFETY: the system retains what it needs. The handler holds only what may go to another thread.
    unsafe {
        let filter = SCContentFilter::initWithDesktopIndependentWindow(SCContentFilter::alloc(), window);
        let settings = SCStreamConfiguration::new();
        settings.setWidth(bounds.width as usize);
        settings.setHeight(bounds.height as usize);
        settings.setScalesToFit(true);
        settings.setShowsCursor(false);
        settings.setIgnoreShadowsSingleWindow(true);
        // From macOS 14.2, a sheet would come with its parent, and shift the picture.
        if objc2::available!(macos = 14.2) {
            settings.setIncludeChildWindows(false);
        }
        SCScreenshotManager::captureImageWithFilter_configuration_completionHandler(
            &filter,
            &settings,
            Some(&handler),
        );
    }
}

/// In the same order. `None` unless there is one of each.
fn pictures(wanted: Vec<Listed>) -> Option<Vec<Image>> {
    let (count, (done, taken)) = (wanted.len(), channel());
    let handler = RcBlock::new(move |content: *mut SCShareableContent, _: *mut NSError| {
        // SAFETY: the content is null, or alive during the call.
        let Some(windows) = (unsafe { content.as_ref().map(|content| content.windows()) }) else { return };
        for window in windows.to_vec() {
            // SAFETY: it reads a number.
            let id = u64::from(unsafe { window.windowID() });
            if let Some(place) = wanted.iter().position(|listed| listed.id.0 == id) {
                photograph(&window, wanted[place].bounds, place, done.clone());
            }
        }
    });
    // SAFETY: the system retains the handler, which holds only what may go to another thread.
    autoreleasepool(move |_| unsafe {
        SCShareableContent::getShareableContentExcludingDesktopWindows_onScreenWindowsOnly_completionHandler(
            true, true, &handler,
        );
    });
    let mut images: Vec<_> =
        (0..count).map(|_| taken.recv_timeout(CALL_DEADLINE).ok()).collect::<Option<_>>()?;
    images.sort_by_key(|(place, _)| *place);
    Some(images.into_iter().map(|(_, image)| image).collect())
}

fn capture(window: &Window) -> Result<Image> {
    let refused = |why: &str, hint: &str| {
        Reason::Unsupported.error(format!("there is no picture of {}, as {why}", window.describe()), hint)
    };
    if AnyClass::get(c"SCScreenshotManager").is_none() {
        return Err(refused("that takes macOS 14", "Update macOS."));
    }
    permissions::check_screen_recording()?;
    let on_screen = window::on_screen();
    let own = on_screen.iter().find(|shown| shown.id == window.id);
    let own =
        own.ok_or_else(|| refused("it is minimised, hidden or on another Space", "Bring it into view."))?;
    let is_its_menu = |it: &&Listed| it.pid == window.process.pid && window.menus.contains(&it.bounds);
    let menus = on_screen.iter().rev().filter(is_its_menu);
    let wanted: Vec<Listed> = std::iter::once(own).chain(menus).cloned().collect();
    let whole = window.menus.iter().copied().fold(window.bounds, Rect::joined);
    let fits = |bounds: Rect| (1..=MAX_PIXELS).contains(&bounds.area());
    let parts =
        (fits(whole) && wanted.iter().all(|part| fits(part.bounds))).then(|| pictures(wanted)).flatten();
    let parts = parts
        .ok_or_else(|| refused("it has closed, is too large or is protected", "Read the windows again."))?;
    let mut image = Image::blank(whole);
    parts.iter().for_each(|part| image.paste(part));
    Ok(image)
}

#[async_trait]
impl Camera for Capture {
    async fn capture(&self, window: &Window) -> Result<Image> {
        let window = window.clone();
        blocking(move || capture(&window)).await
    }
}
