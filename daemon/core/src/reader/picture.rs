//! Pictures of windows, for the approver, and for clients if the person allows that.

use std::sync::Arc;

use super::{Reader, marks, recent::Telling};
use crate::{
    Reason, Result,
    action::numbers,
    call::{Call, Caller},
    desktop::{Window, WindowId, WindowSelector},
    disclosure::views::{Reply, SceneView},
    geometry::Rect,
    image::Image,
    rank::Query,
    scene::{Role, Scene, State, walk::Extent},
    target::Outcome,
    within,
};

/// Of an enlarged picture.
const MAX_PIXELS: i64 = 16 << 20;

pub struct PictureRequest {
    pub window: WindowSelector,
    /// It names the control, if the picture is of one.
    pub query: Query,
    /// In the box of that control, or else of the window.
    region: Option<Rect>,
    pub zoom: u32,
    has_marks: bool,
}

/// A window's pixels, with its sensitive regions blanked. No override lifts that.
pub struct Picture {
    pub image: Image,
    /// Where it is on the screen.
    pub bounds: Rect,
    /// Where it is in the box of its control or its window.
    pub region: Rect,
    pub blanked: Vec<Rect>,
    pub scene: SceneView,
}

impl PictureRequest {
    pub fn new(
        window: WindowSelector,
        query: Query,
        region: Option<&str>,
        zoom: Option<u32>,
        has_marks: bool,
    ) -> Result<Self> {
        let region = region.map(|written| numbers("region", written, "100,50,300,200")).transpose()?;
        let region = region.map(|[x, y, width, height]| Rect::new(x, y, width, height));
        Ok(Self { window, query, region, zoom: within("zoom", zoom, 1..=8, 1)?, has_marks })
    }
}

impl Reader {
    /// The caller must have the person's leave.
    pub(crate) async fn screenshot(
        &self,
        call: &Call,
        window: &Window,
        request: &PictureRequest,
    ) -> Outcome<Picture> {
        let _place = call.stop.unless_interrupted(self.looks.take(call.client())).await?;
        let is_a_part = request.region.is_some() || !request.query.names_nothing();
        let how = if is_a_part { Telling::Part } else { Telling::Whole };
        let (whole, scene) = self.take_picture(call, window, how).await?;
        let (frame, visible) = if request.query.names_nothing() {
            // A menu that hangs out to the left would shift every point.
            (
                window.bounds,
                whole.bounds.intersection(Rect { width: i32::MAX, height: i32::MAX, ..window.bounds }),
            )
        } else {
            let (_, control) = self.the_one(call, scene, &request.query).await?;
            (control.bounds, control.visible)
        };
        let bounds = request.region.map_or(visible, |region| region.placed_in(frame).intersection(visible));
        if bounds.is_empty() {
            let Rect { x, y, width, height } = visible.relative_to(frame);
            let hint = format!("What is in view is the region {x},{y},{width},{height}.");
            return Err(Reason::CandidateInvalid.error("nothing of that is in view", hint).into());
        }
        let zoom = request.zoom as i32;
        if zoom > 1 && bounds.area() * i64::from(zoom * zoom) > MAX_PIXELS {
            let cause = format!("the picture would have more than {} million pixels", MAX_PIXELS >> 20);
            return Err(Reason::LimitExceeded.error(cause, "Give a smaller region or zoom.").into());
        }
        let mut image = whole.image.cropped(bounds).enlarged(zoom as usize);
        for element in whole.scene.elements.iter().filter(|_| request.has_marks) {
            let is_a_container =
                matches!(element.role, Role::Document | Role::Table | Role::Tree | Role::List);
            if let Some(number) = element.reference
                && !is_a_container
                && !element.states.has(State::Offscreen)
            {
                let Rect { x, y, width, height } = element.bounds.intersection(bounds).relative_to(bounds);
                marks::write(&mut image, Rect::new(x * zoom, y * zoom, width * zoom, height * zoom), number);
            }
        }
        Ok(Picture { image, bounds, region: bounds.relative_to(frame), ..whole })
    }

    pub async fn picture(&self, approver: &Caller, id: WindowId) -> Reply<Picture> {
        let window = WindowSelector::Window(id);
        let call = self.begin(approver, &window);
        if !self.policy.is_the_person(approver.channel()) {
            let error = Reason::PrivacyDenied.error(
                "a terminal has no pictures unless it is an approval channel",
                "Look in `foreclick console`.",
            );
            return call.finish(Err::<Picture, _>(error)).await;
        }
        let taken =
            async { self.take_picture(&call, &self.resolve(&call, &window).await?, Telling::Whole).await };
        Ok(call.finish(taken.await).await?.0)
    }

    /// A blanked picture of a control with what is around it.
    pub(crate) async fn picture_around(&self, call: &Call, window: &Window, control: Rect) -> Result<Image> {
        const AROUND: (i32, i32) = (140, 50);
        let (image, ..) = self.take_blanked(call, window).await?;
        let Rect { x, y, width, height } = control;
        let around = Rect::new(x - AROUND.0, y - AROUND.1, width + 2 * AROUND.0, height + 2 * AROUND.1);
        Ok(image.cropped(around.intersection(image.bounds())))
    }

    async fn take_picture(
        &self,
        call: &Call,
        window: &Window,
        how: Telling,
    ) -> Result<(Picture, Arc<Scene>)> {
        let (image, blanked, scene) = self.take_blanked(call, window).await?;
        let (bounds, region) = (image.bounds(), image.bounds().relative_to(window.bounds));
        let view = self.present_part(call, scene.clone(), how, |_| true);
        Ok((Picture { image, bounds, region, blanked, scene: view }, scene))
    }

    /// The picture, what is blanked in it, and the window as it was right afterwards.
    async fn take_blanked(&self, call: &Call, window: &Window) -> Result<(Image, Vec<Rect>, Arc<Scene>)> {
        call.discloser.begin_read(&window.app.name).await?;
        let reader = self.scene_reader();
        // What moves while the picture is taken is blanked in both places.
        let before = self.sensitive_regions(&*reader.read_legibly(window, &Extent::Whole).await?)?;
        let mut image = self.ports.camera.capture(window).await?;
        let now = self.resolve(call, &WindowSelector::Window(window.id)).await?;
        if now.bounds != window.bounds || now.menus != window.menus {
            return Err(
                Reason::SceneDrift.error("the window moved while its picture was taken", "Try again.")
            );
        }
        let scene = reader.read_legibly(&now, &Extent::Whole).await?;
        let mut blanked = self.sensitive_regions(&scene)?;
        for region in before {
            if !blanked.contains(&region) {
                blanked.push(region);
            }
        }
        for region in &blanked {
            image.erase(*region);
        }
        Ok((image, blanked, scene))
    }

    fn sensitive_regions(&self, scene: &Scene) -> Result<Vec<Rect>> {
        if let Some(warning) = scene.warnings.iter().find(|warning| warning.hides_content()) {
            return Err(Reason::Unsupported.error(
                format!("there is no picture, since what is sensitive in it cannot be known: {warning}"),
                "Look at the window itself.",
            ));
        }
        Ok(scene.sensitive_regions(self.policy.config_or_default().privacy.masking))
    }
}
