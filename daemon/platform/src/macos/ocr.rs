//! Reads lines with the Vision framework.

use std::{thread, time::Duration};

use async_trait::async_trait;
use foreclick_core::{Error, Reason, Result, ports::Diagnosable};
use objc2::{AnyThread, rc::autoreleasepool};
use objc2_core_foundation::{CFRetained, CGRect};
use objc2_core_graphics::{
    CGBitmapContextCreate, CGBitmapContextCreateImage, CGBitmapContextGetData, CGColorSpace, CGImage,
    CGImageAlphaInfo, CGPreflightScreenCaptureAccess,
};
use objc2_foundation::{NSArray, NSDictionary, NSString};
use objc2_vision::{
    VNImageRequestHandler, VNRecognizeTextRequest, VNRecognizedTextObservation, VNRequest,
    VNRequestTextRecognitionLevel,
};

use super::{meaning::screen, permissions};
use crate::{
    common::blocking_for,
    vision::{
        LineReader, Plane, Reading,
        sheet::{Piece, Sheet},
    },
};

/// The Korean model reads Latin letters too, but only if it comes first.
const LANGUAGES: [&str; 2] = ["ko-KR", "en-US"];

/// A process's first request loads the model, which has taken from 14 s to a minute.
const DEADLINE: Duration = Duration::from_secs(90);

pub struct Ocr;

fn blank() -> Plane {
    Plane { width: 32, height: 32, shades: vec![255; 32 * 32] }
}

impl Ocr {
    /// Loads the model in the background, if there can be pictures for it.
    pub fn warmed_up() -> Self {
        if CGPreflightScreenCaptureAccess() {
            thread::spawn(|| drop(autoreleasepool(|_| phrases(&blank()))));
        }
        Self
    }
}

fn unavailable(cause: impl std::fmt::Display) -> Error {
    Reason::Unsupported.error(format!("text in pixels cannot be read: {cause}"), "Use macOS 14 or later.")
}

fn picture(Plane { width, height, shades }: &Plane) -> Option<CFRetained<CGImage>> {
    let (space, layout) = (CGColorSpace::new_device_gray()?, CGImageAlphaInfo::None.0);
    // SAFETY: the context makes its own buffer, with rows of the width that is asked for.
    unsafe {
        let context =
            CGBitmapContextCreate(std::ptr::null_mut(), *width, *height, 8, *width, Some(&space), layout)?;
        let buffer = std::ptr::NonNull::new(CGBitmapContextGetData(Some(&context)))?;
        std::slice::from_raw_parts_mut(buffer.as_ptr().cast(), width * height).copy_from_slice(shades);
        CGBitmapContextCreateImage(Some(&context))
    }
}

/// Some releases fail every accurate request. The fast one reads no Korean.
fn phrases(plane: &Plane) -> Result<Vec<Piece>> {
    phrases_by(plane, VNRequestTextRecognitionLevel::Accurate, &LANGUAGES).or_else(|error| {
        tracing::warn!("only Latin letters are read: {error}");
        phrases_by(plane, VNRequestTextRecognitionLevel::Fast, &LANGUAGES[1..])
    })
}

fn phrases_by(plane: &Plane, level: VNRequestTextRecognitionLevel, languages: &[&str]) -> Result<Vec<Piece>> {
    let picture = picture(plane).ok_or_else(|| unavailable("there is no memory for the picture"))?;
    let request = VNRecognizeTextRequest::new();
    request.setRecognitionLevel(level);
    let languages: Vec<_> = languages.iter().map(|language| NSString::from_str(language)).collect();
    request.setRecognitionLanguages(&NSArray::from_retained_slice(&languages));
    // A label must be read as it is written.
    request.setUsesLanguageCorrection(false);
    request.setMinimumTextHeight(0.0);
    // SAFETY: there are no options, so none is of the wrong type.
    let handler = unsafe {
        VNImageRequestHandler::initWithCGImage_options(
            VNImageRequestHandler::alloc(),
            &picture,
            &NSDictionary::new(),
        )
    };
    handler.performRequests_error(&NSArray::<VNRequest>::from_slice(&[&request])).map_err(unavailable)?;
    let piece = |found: &VNRecognizedTextObservation| {
        let best = found.topCandidates(1).firstObject()?;
        // SAFETY: it reads a rectangle.
        let CGRect { origin, size } = unsafe { found.boundingBox() };
        let (x, y) = screen::middle_in_pixels(
            [origin.x, origin.y, size.width, size.height],
            (plane.width, plane.height),
        );
        Some(Piece {
            x,
            y,
            reading: Reading { text: best.string().to_string(), confidence: best.confidence().into() },
        })
    };
    Ok(request.results().iter().flat_map(|all| all.to_vec()).filter_map(|found| piece(&found)).collect())
}

#[async_trait]
impl Diagnosable for Ocr {
    /// It reads a blank picture, which also loads the model.
    async fn diagnose(&self) -> Result<String> {
        permissions::check_screen_recording()?;
        self.read(&[blank()]).await?;
        Ok("Vision, for English and Korean".to_owned())
    }
}

#[async_trait]
impl LineReader for Ocr {
    async fn read(&self, lines: &[Plane]) -> Result<Vec<Reading>> {
        let mut readings = Vec::new();
        for sheet in Sheet::all_of(lines) {
            readings.extend(
                blocking_for(DEADLINE, move || {
                    Ok(sheet.readings(autoreleasepool(|_| phrases(&sheet.plane))?))
                })
                .await?,
            );
        }
        Ok(readings)
    }
}
