//! Pictures of windows, for the approver, and for clients if the person allows that.

use super::Reader;
use crate::{
    Reason, Result,
    call::{Call, Caller},
    desktop::{WindowId, WindowSelector},
    disclosure::views::{Reply, SceneView},
    geometry::Rect,
    image::Image,
    scene::{Scene, walk::Extent},
};

/// A window's pixels, with its sensitive regions blanked. No override lifts that.
pub struct Picture {
    pub image: Image,
    pub blanked: Vec<Rect>,
    pub scene: SceneView,
}

impl Reader {
    pub async fn screenshot(&self, caller: &Caller, window: &WindowSelector) -> Reply<Picture> {
        let call = self.begin(caller, window);
        let taken = async {
            if !self.policy.config().await?.privacy.screenshots {
                return Err(Reason::PrivacyDenied.error(
                    "screenshots are off",
                    "Read the scene instead, or set `screenshots = true` under [privacy] in config.toml.",
                ));
            }
            self.take_picture(&call, window).await
        };
        call.finish(taken.await).await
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
        call.finish(self.take_picture(&call, &window).await).await
    }

    async fn take_picture(&self, call: &Call, selector: &WindowSelector) -> Result<Picture> {
        let window = self.resolve(call, selector).await?;
        call.discloser.begin_read(&window.app.name).await?;
        let reader = self.scene_reader();
        // What moves while the picture is taken is blanked in both places.
        let before = self.sensitive_regions(&*reader.read_legibly(&window, &Extent::Whole).await?)?;
        let mut image = self.ports.camera.capture(&window).await?;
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
        Ok(Picture { image, blanked, scene: self.present(call, scene) })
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
