//! Asks a browser what lies over a control: a part of the page, or of the browser itself.

use std::sync::atomic::Ordering;

use foreclick_core::{
    Result,
    geometry::Point,
    ports::ProbeResult,
    scene::{
        Accepts, Element, Handle, Role, State,
        walk::{self, Extent},
    },
    text::quote,
};

use super::{atspi::Toolkit, finder::Frame};

const MAX_DEPTH: usize = 256;
pub const OWN_POPUP: &str = "a popup of the browser";

impl Frame {
    /// Only browsers and GTK 4 are asked: other toolkits answer with the first node at a point, not the topmost.
    pub async fn hit_test(&self, within: &Handle, point: Point) -> Result<Option<Handle>> {
        let calibration = match self.app.toolkit {
            Toolkit::Gecko => self.calibration.in_pixels(self.densities[0]),
            Toolkit::Chromium => self.calibration.in_pixels(self.app.density_of(within)),
            _ => self.calibration,
        };
        let point = calibration.to_reported(point);
        self.app.node_at(within, point.x, point.y).await
    }

    pub async fn obstacle(&self, page: &Handle, probed: &ProbeResult) -> Result<Option<String>> {
        let hit = self.hit_test(page, probed.point).await?;
        if !self.is_on_target(hit.as_ref(), page, &probed.element).await? {
            let name = match hit.filter(|hit| hit != page) {
                Some(hit) => self.app.name(&hit).await?.filter(|name| !name.is_empty()),
                None => None,
            };
            return Ok(Some(
                name.map_or_else(|| "something else on the page".to_owned(), |name| quote(&name)),
            ));
        }
        let is_covered = match self.app.toolkit {
            Toolkit::Gecko => self.is_under_firefoxs_own(page, hit, probed.point).await?,
            _ => self.is_under_a_bubble(probed).await?,
        };
        Ok(is_covered.then(|| OWN_POPUP.to_owned()))
    }

    async fn is_on_target(&self, hit: Option<&Handle>, page: &Handle, target: &Element) -> Result<bool> {
        // Plain text, and what is drawn on a canvas, is hit as the element around it.
        if (target.fingerprint.is_some() || !target.role.is_actionable()) && hit == target.parent.as_ref() {
            return Ok(true);
        }
        // So is a label or a slider's thumb that is not in the tree, as whatever around it is.
        if let Some(hit) = hit.filter(|_| target.accepts == Accepts::Space || target.role == Role::Slider)
            && self.is_within(&target.handle, hit).await?
        {
            return Ok(true);
        }
        match hit.filter(|hit| *hit != page) {
            Some(hit) => {
                let own = self.app.node_of(&target.handle).await?;
                Ok(self.is_within(hit, &own).await? || self.app.passes_clicks_to(hit, &own).await?)
            }
            None => Ok(false),
        }
    }

    async fn is_within(&self, inner: &Handle, outer: &Handle) -> Result<bool> {
        let mut node = inner.clone();
        for _ in 0..MAX_DEPTH {
            if node == *outer {
                return Ok(true);
            }
            let Some(parent) = self.app.parent(&node).await? else { break };
            node = parent;
        }
        Ok(false)
    }

    /// Its suggestions and panels come before the page in its tree, yet are drawn over it.
    async fn is_under_firefoxs_own(
        &self,
        page: &Handle,
        in_page: Option<Handle>,
        point: Point,
    ) -> Result<bool> {
        Ok(match self.hit_test(&self.node, point).await? {
            Some(topmost) if Some(&topmost) != in_page.as_ref() => {
                !self.is_within(&topmost, page).await? && !self.is_within(page, &topmost).await?
            }
            _ => false,
        })
    }

    /// On Wayland, Chromium's bubbles and suggestions are parts of the window to the compositor, and stand
    /// beside it in the tree.
    pub async fn is_under_a_bubble(
        &self,
        ProbeResult { window, element, point, .. }: &ProbeResult,
    ) -> Result<bool> {
        let app = &self.app;
        if app.toolkit != Toolkit::Chromium
            || !app.is_on_wayland.load(Ordering::Relaxed)
            || element.is(State::InPopup)
        {
            return Ok(false);
        }
        for node in app.children(&app.root()).await? {
            let area = app.extents(&node).await?;
            // Every window believes that it is at the origin.
            if (area.x, area.y) == (0, 0) || !self.calibration.to_screen(area).contains(*point) {
                continue;
            }
            // One that is closed still claims to show, but is empty.
            let bubble = walk::read(&self.few_nodes(), window, node, &[], &Extent::Whole).await?;
            let takes_clicks = |it: &Element| it.role.is_actionable() || it.role == Role::Document;
            if bubble.is_some_and(|bubble| bubble.elements().iter().any(takes_clicks)) {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
