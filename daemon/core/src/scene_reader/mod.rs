//! The chain of finders: the accessibility tree, then text in the pixels, then the person's icons.

mod pixels;
mod shared;

use std::sync::Arc;

use shared::SharedReads;
use tokio::time::Instant;

use crate::{
    Result,
    apps::command::Programs,
    config::{Config, overrides},
    console,
    desktop::{Ancestry, Window},
    ports::{AppCatalog, Camera, ElementFinder, FocusProbe, Vision},
    scene::{Element, Scene, Warning, walk::Extent},
    verify::Activity,
};

/// The ports that look at the desktop, and change nothing.
pub(crate) struct ReadPorts {
    pub focus: Arc<dyn FocusProbe>,
    pub finder: Arc<dyn ElementFinder>,
    pub camera: Arc<dyn Camera>,
    pub vision: Arc<dyn Vision>,
    pub apps: Arc<dyn AppCatalog>,
    pub programs: Arc<dyn Programs>,
    pub reads: SharedReads,
    pub activity: Activity,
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
        let began = Instant::now();
        let scene = self.ports.reads.read(&*self.ports.finder, window, extent).await?;
        if window.is_console() || scene.shows_console() {
            return Err(console::off_limits());
        }
        let mut scene = overrides::apply(&self.config.overrides, scene);
        if window.is_dock {
            scene = self.without_hidden_titles(scene).await?;
        }
        // A remembered reading does not show that a window has held still.
        if matches!(extent, Extent::Whole | Extent::Watched) && scene.has_tree() {
            self.ports.activity.observe(&scene, began);
        }
        Ok(scene)
    }

    /// Whether neither an event nor a pixel shows a change since `scene` was read as [`Extent::Watched`].
    pub async fn is_unchanged(&self, scene: &Scene, window: &Window) -> bool {
        let remembered = self.ports.finder.recall(window).await.ok().flatten();
        remembered.is_some_and(|it| overrides::apply(&self.config.overrides, it).is_identical(scene))
    }

    /// A task bar lists windows by their titles. One that may not be read goes by its app's name instead.
    async fn without_hidden_titles(&self, scene: Arc<Scene>) -> Result<Arc<Scene>> {
        let mut hidden = self.ports.focus.desktop().await?.windows;
        hidden.retain(|window| !window.title.is_empty() && self.config.check_may_read(&window.app).is_err());
        if hidden.is_empty() {
            return Ok(scene);
        }
        Ok(Arc::new(scene.with_each(|element| {
            match hidden.iter().find(|window| element.label.contains(&window.title)) {
                Some(window) => Element { label: window.app.name.clone(), value: None, ..element.clone() },
                None => element.clone(),
            }
        })))
    }

    /// Reads the tree, and the pixels where that tells too little.
    pub async fn read_legibly(&self, window: &Window, extent: &Extent) -> Result<Arc<Scene>> {
        self.made_legible(self.read_tree(window, extent).await?).await
    }

    /// Adds the pixels where the tree is missing or almost empty.
    pub async fn made_legible(&self, tree: Arc<Scene>) -> Result<Arc<Scene>> {
        if !tree.has_tree() {
            return self.add_pixels(&tree).await;
        }
        if !tree.is_almost_empty() {
            return Ok(tree);
        }
        let mut scene = match self.add_pixels(&tree).await {
            // The window is as empty as its tree.
            Ok(scene) if scene.warnings == tree.warnings && !scene.has_pixels() => {
                return Ok(tree);
            }
            Ok(scene) => scene.with_each(Element::clone),
            Err(error) => {
                let mut scene = tree.with_each(Element::clone);
                scene.warnings.push(Warning::PixelsUnread { cause: error.message, hint: error.hint });
                scene
            }
        };
        scene.warnings.insert(0, Warning::TreeAlmostEmpty);
        Ok(Arc::new(scene))
    }

    /// Reads afresh, by the same finders as `earlier`, so that the two can be compared.
    pub async fn read_like(&self, earlier: &Scene, window: &Window) -> Result<Arc<Scene>> {
        let tree = self.read_tree(window, &Extent::Whole).await?;
        if earlier.has_pixels() { self.add_pixels(&tree).await } else { Ok(tree) }
    }
}
