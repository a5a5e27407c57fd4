//! Reading for callers: windows, scenes, candidates, waits, pictures and the survey. It changes nothing.

mod exports;
mod launch;
mod marks;
mod names;
mod outcome;
pub(crate) mod phrase;
mod picture;
mod recent;
mod references;
mod search;
mod survey;
mod text;
mod values;
mod wait;

use std::sync::Arc;

pub use exports::ExportsView;
#[cfg(test)]
pub(crate) use launch::rank_installed;
pub use picture::{Picture, PictureRequest};
use recent::RecentScenes;
pub(crate) use search::menus_called;
pub use survey::{ProbesView, Surveyed};
use text::KeptTexts;
pub use text::{TextRequest, TextView};
pub(crate) use values::Wanted;
pub use wait::Waited;
pub(crate) use wait::{Awaited, describe_wait};

use crate::{
    Reason, Result,
    call::{Call, Caller, Calls, Purpose},
    desktop::{Ancestry, Window, WindowSelector},
    disclosure::{
        Masked,
        views::{CandidateView, Reply, SceneView, WindowView},
    },
    limits::Slots,
    policy::Policy,
    ports::Clock,
    rank::Query,
    scene::{Scene, walk::Extent},
    scene_reader::{ReadPorts, SceneReader},
    sessions::ReadingId,
    target::Found,
    text::quote,
};

pub struct Reader {
    ports: Arc<ReadPorts>,
    clock: Arc<dyn Clock>,
    policy: Arc<Policy>,
    calls: Arc<Calls>,
    pub(crate) recent: RecentScenes,
    pub(crate) texts: KeptTexts,
    /// Places for waits and surveys to read in, so that hundreds of them do not hold hundreds of scenes.
    looks: Slots,
}

#[derive(Clone, Debug, Default)]
pub struct SceneRequest {
    pub window: WindowSelector,
    /// Nothing may come from memory.
    pub fresh: bool,
    /// Also read the pixels that the tree does not explain.
    pub pixels: bool,
    pub since: Option<String>,
}

#[derive(Debug)]
pub struct FoundView {
    pub candidates: Vec<CandidateView>,
    pub window: WindowView,
    pub warnings: Vec<Masked>,
}

impl Reader {
    pub(crate) fn new(
        ports: Arc<ReadPorts>,
        clock: Arc<dyn Clock>,
        policy: Arc<Policy>,
        calls: Arc<Calls>,
    ) -> Self {
        Self {
            ports,
            clock,
            policy,
            calls,
            recent: RecentScenes::default(),
            texts: KeptTexts::default(),
            looks: Slots::new(2, 8),
        }
    }

    fn begin(&self, caller: &Caller, window: &WindowSelector) -> Call {
        let call = self.calls.begin(caller, Purpose::Read);
        call.describe_window(window);
        call
    }

    pub async fn windows(&self, caller: &Caller) -> Reply<Vec<WindowView>> {
        let call = self.calls.begin(caller, Purpose::Read);
        call.finish(self.list_windows(&call).await).await
    }

    async fn list_windows(&self, call: &Call) -> Result<Vec<WindowView>> {
        self.policy.config().await?;
        let desktop = self.ports.focus.desktop().await?;
        call.discloser.begin_read("").await?;
        Ok(desktop.windows.iter().map(|window| self.window_view(call, window)).collect())
    }

    pub(crate) fn window_view(&self, call: &Call, window: &Window) -> WindowView {
        call.masker().window(window, self.policy.may_read(window))
    }

    pub async fn scene(&self, caller: &Caller, request: &SceneRequest) -> Reply<SceneView> {
        let call = self.begin(caller, &request.window);
        call.finish(self.read_scene(&call, request).await).await
    }

    async fn read_scene(&self, call: &Call, request: &SceneRequest) -> Result<SceneView> {
        let earlier = request.since.as_ref().map(|id| self.recent.get(call.client(), id)).transpose()?;
        let window = match (&request.window, &earlier) {
            (WindowSelector::Focused, Some(earlier)) => &WindowSelector::Window(earlier.scene.window.id),
            (window, _) => window,
        };
        let extent = if request.fresh { Extent::Whole } else { Extent::Recent };
        let tree = self.read(call, &self.resolve(call, window).await?, &extent).await?;
        let reader = self.scene_reader();
        let has_icons = tree.window.app.draws_its_icons() && tree.window.owner.is_none();
        let scene = if request.pixels || has_icons {
            reader.add_pixels(&tree).await?
        } else {
            reader.made_legible(tree).await?
        };
        let view = self.present(call, scene);
        let Some(earlier) = earlier else { return Ok(view) };
        let ReadingId { scene_id, captured_at, .. } = &earlier.reading;
        Ok(view.changes_since(&call.masker().scene(scene_id, *captured_at, &earlier.scene)))
    }

    /// One element, as it was in a scene that the caller was shown.
    pub(crate) async fn recall(
        &self,
        call: &Call,
        scene_id: &str,
        element_id: &str,
    ) -> Result<(Found, ReadingId)> {
        let shown = self.recent.get(call.client(), scene_id)?;
        call.discloser.begin_read(&shown.scene.window.app.name).await?;
        let masker = call.masker();
        let element = shown.scene.elements().iter().find(|element| masker.element_id(element) == element_id);
        let element = element.ok_or_else(|| {
            Reason::CandidateInvalid.error(
                format!("that scene has no element {}", quote(element_id)),
                "Use one of its element_ids.",
            )
        })?;
        Ok((Found::one_control(element, "named by the caller", &shown.scene), shown.reading))
    }

    pub async fn find(&self, caller: &Caller, window: &WindowSelector, query: &Query) -> Reply<FoundView> {
        let call = self.begin(caller, window);
        let in_window = async {
            let window = self.resolve(&call, &self.window_for(&call, window, query)?).await?;
            let tree = self.read(&call, &window, &Extent::Recent).await?;
            self.search(&call, tree, query).await
        };
        let found = self.or_launchable(&call, window, query, in_window.await).await;
        let mut found = call.finish(found).await?;
        if let Some(scene) = &found.scene {
            self.number(&call, scene, &mut found.candidates);
        }
        let masker = call.masker();
        Ok(FoundView {
            candidates: masker.candidates(&found.candidates),
            window: masker.app(&found.app),
            warnings: found.scene.map(|scene| masker.warnings(&scene)).unwrap_or_default(),
        })
    }

    /// The window that a caller means, if it may be read.
    pub(crate) async fn resolve(&self, call: &Call, selector: &WindowSelector) -> Result<Window> {
        self.policy.config().await?;
        let desktop = self.ports.focus.desktop().await?;
        let ancestry = match selector {
            WindowSelector::Focused => self.ports.ancestry(call.caller.pid),
            _ => Ancestry::default(),
        };
        let is_the_callers =
            |window: &Window| ancestry.runs_in(window) || self.policy.is_approval_surface(window);
        let window = desktop.resolve(selector, is_the_callers)?;
        self.policy.check_may_read(&window.app, Some(window))?;
        Ok(window.clone())
    }

    /// Reads a window's tree for a caller, who will be shown some of it.
    pub(crate) async fn read(&self, call: &Call, window: &Window, extent: &Extent) -> Result<Arc<Scene>> {
        call.discloser.begin_read(&window.app.name).await?;
        self.scene_reader().read_tree(window, extent).await
    }

    pub(crate) fn scene_reader(&self) -> SceneReader<'_> {
        self.policy.scene_reader(&self.ports)
    }
}
