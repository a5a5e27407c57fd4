//! The chain of finders: the accessibility tree, then text in the pixels, then the person's icons.

mod pixels;

use std::sync::Arc;

use crate::{
    Result,
    apps::command::Programs,
    config::{Config, overrides},
    console,
    desktop::{Ancestry, Window},
    ports::{AppCatalog, Camera, ElementFinder, FocusProbe, Vision},
    scene::{Scene, walk::Extent},
};

/// The ports that look at the desktop, and change nothing.
pub(crate) struct ReadPorts {
    pub focus: Arc<dyn FocusProbe>,
    pub finder: Arc<dyn ElementFinder>,
    pub camera: Arc<dyn Camera>,
    pub vision: Arc<dyn Vision>,
    pub apps: Arc<dyn AppCatalog>,
    pub programs: Arc<dyn Programs>,
}

impl ReadPorts {
    /// A caller's process and those that started it. Empty if the process is not known.
    pub fn ancestry(&self, pid: Option<u32>) -> Ancestry {
        pid.map(|pid| self.focus.ancestry(pid)).unwrap_or_default()
    }
}

/// Those ports, with the settings that say how to read them.
pub(crate) struct SceneReader<'a> {
    pub ports: &'a ReadPorts,
    pub config: Arc<Config>,
}

impl SceneReader<'_> {
    /// Reads the tree alone. The console is never read.
    pub async fn read_tree(&self, window: &Window, extent: &Extent) -> Result<Arc<Scene>> {
        let scene = self.ports.finder.read(window, extent).await?;
        if window.is_console() || scene.shows_console() {
            return Err(console::off_limits());
        }
        Ok(overrides::apply(&self.config.overrides, scene))
    }

    /// Reads the tree, or the pixels where there is none.
    pub async fn read_legibly(&self, window: &Window, extent: &Extent) -> Result<Arc<Scene>> {
        let scene = self.read_tree(window, extent).await?;
        if scene.has_tree() { Ok(scene) } else { self.add_pixels(&scene).await }
    }

    /// Reads afresh, by the same finders as `earlier`, so that the two can be compared.
    pub async fn read_like(&self, earlier: &Scene, window: &Window) -> Result<Arc<Scene>> {
        let scene = self.read_tree(window, &Extent::Whole).await?;
        if earlier.found_in_pixels().next().is_none() { Ok(scene) } else { self.add_pixels(&scene).await }
    }
}
