//! Calls to one app, each with a deadline.

use std::{
    collections::HashMap,
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use foreclick_core::{
    Error, Reason, Result,
    desktop::{Process, WindowId},
    geometry::Rect,
    scene::Handle,
};
use serde::{Serialize, de::DeserializeOwned};
use tokio::{
    sync::Semaphore,
    time::{Instant, timeout},
};
use zbus::zvariant::{DynamicType, OwnedObjectPath, OwnedValue, Type};

use super::{
    ahead::{LastQuestions, Question},
    framing::Method,
    wire::{Pending, Reply, Wire},
};

pub const ROOT_PATH: &str = "/org/a11y/atspi/accessible/root";
pub const ACCESSIBLE: &str = "org.a11y.atspi.Accessible";
pub const COMPONENT: &str = "org.a11y.atspi.Component";
pub const TEXT: &str = "org.a11y.atspi.Text";
pub const HYPERTEXT: &str = "org.a11y.atspi.Hypertext";
pub const TABLE: &str = "org.a11y.atspi.Table";
pub const PROPERTIES: &str = "org.freedesktop.DBus.Properties";
const APPLICATION: &str = "org.a11y.atspi.Application";

const MAX_SCREEN: i32 = 1 << 15;

const CALL_DEADLINE: Duration = Duration::from_secs(2);

/// Enough to keep the app busy, and few enough that the last does not wait out its deadline in the queue.
const MAX_IN_FLIGHT: usize = 128;

/// A bus name and an object path.
pub type Reference = (String, OwnedObjectPath);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Toolkit {
    Gtk3,
    Gtk4,
    Qt,
    Chromium,
    Gecko,
    Swing,
    Other,
}

impl Toolkit {
    /// Its pages are drawn by other processes, which tell the tree of changes late.
    pub fn is_browser(self) -> bool {
        matches!(self, Self::Chromium | Self::Gecko)
    }
}

pub struct App {
    pub bus_name: String,
    pub process: Process,
    pub toolkit: Toolkit,
    pub is_libreoffice: bool,
    /// From 4.10 on, GTK works out boxes and hidden pages in another way.
    pub(super) is_recent_gtk4: bool,
    pub is_on_wayland: AtomicBool,
    pub opened: Instant,
    /// When it was first asked where a piece of text is.
    pub(super) asked_for_text_boxes: std::sync::OnceLock<Instant>,
    /// Which node is which window, once that has been seen.
    pub frames: Mutex<HashMap<WindowId, Handle>>,
    pub(super) page_densities: Mutex<HashMap<Handle, f64>>,
    pub(super) first_nodes: super::aliases::FirstNodes,
    pub(super) last_questions: LastQuestions,
    bus: Arc<Wire>,
    /// The app's own socket, which spares each call two trips through the bus.
    direct: Option<Wire>,
    slots: Semaphore,
    timed_out: AtomicBool,
}

pub fn handle((bus_name, path): Reference) -> Option<Handle> {
    (!path.ends_with("/null") && !bus_name.is_empty())
        .then(|| Handle(format!("{bus_name}{}", path.as_str()).into()))
}

/// Its bus name and its path.
pub(super) fn split(node: &Handle) -> (&str, &str) {
    node.0.split_at(node.0.find('/').unwrap_or_default())
}

impl App {
    pub async fn open(bus: Arc<Wire>, bus_name: String, process: Process) -> Result<Self> {
        let mut app = Self {
            bus_name,
            process,
            toolkit: Toolkit::Other,
            is_libreoffice: false,
            is_recent_gtk4: false,
            page_densities: Mutex::default(),
            is_on_wayland: AtomicBool::new(false),
            opened: Instant::now(),
            asked_for_text_boxes: Default::default(),
            frames: Mutex::default(),
            first_nodes: Default::default(),
            last_questions: Default::default(),
            bus,
            direct: None,
            slots: Semaphore::new(MAX_IN_FLIGHT),
            timed_out: AtomicBool::new(false),
        };
        let root = app.root();
        let (own_name, name, version, address) = tokio::try_join!(
            app.name(&root),
            app.property::<String>(&root, APPLICATION, "ToolkitName"),
            app.property::<String>(&root, APPLICATION, "Version"),
            app.call::<String>(&root, APPLICATION, "GetApplicationBusAddress", &()),
        )?;
        let version: Vec<u32> =
            version.unwrap_or_default().split('.').map_while(|part| part.parse().ok()).collect();
        app.toolkit = match name.unwrap_or_default().to_lowercase().as_str() {
            "gtk" if version.first() == Some(&4) => Toolkit::Gtk4,
            // GTK 2 has the same widgets under this name.
            "gtk" | "gail" => Toolkit::Gtk3,
            "qt" => Toolkit::Qt,
            "chromium" => Toolkit::Chromium,
            "gecko" => Toolkit::Gecko,
            "j2se-access-bridge" => Toolkit::Swing,
            _ => Toolkit::Other,
        };
        app.is_recent_gtk4 = app.toolkit == Toolkit::Gtk4 && version.get(1) >= Some(&10);
        app.is_libreoffice = own_name.is_some_and(|name| name.starts_with("soffice"));
        if let Some(address) = address {
            app.direct = timeout(CALL_DEADLINE, Wire::direct(&address))
                .await
                .ok()
                .and_then(|connected| connected.ok());
        }
        Ok(app)
    }

    pub fn root(&self) -> Handle {
        Handle(format!("{}{ROOT_PATH}", self.bus_name).into())
    }

    /// After a timeout, a call may have been cut off halfway, so the app is opened anew.
    pub fn is_sound(&self) -> bool {
        !self.timed_out.load(Ordering::Relaxed) && self.direct.as_ref().is_none_or(Wire::is_open)
    }

    /// `None` if the node is gone or does not have the method.
    pub async fn call<T: DeserializeOwned + Type>(
        &self,
        node: &Handle,
        interface: &str,
        method: &str,
        arguments: &(impl Serialize + DynamicType + Sync),
    ) -> Result<Option<T>> {
        Ok(self.request(node, interface, method, arguments).await?.value())
    }

    /// A call whose refusal must be told from the loss of its answer.
    pub(super) async fn request(
        &self,
        node: &Handle,
        interface: &str,
        method: &str,
        arguments: &(impl Serialize + DynamicType + Sync),
    ) -> Result<Reply> {
        self.request_over(self.wire_to(node), node, interface, method, arguments).await
    }

    pub(super) fn wire_to(&self, node: &Handle) -> &Wire {
        match &self.direct {
            Some(direct) if split(node).0 == self.bus_name => direct,
            _ => &self.bus,
        }
    }

    pub(super) async fn call_over<T: DeserializeOwned + Type>(
        &self,
        wire: &Wire,
        node: &Handle,
        interface: &str,
        name: &str,
        arguments: &(impl Serialize + DynamicType + Sync),
    ) -> Result<Option<T>> {
        Ok(self.request_over(wire, node, interface, name, arguments).await?.value())
    }

    async fn request_over(
        &self,
        wire: &Wire,
        node: &Handle,
        interface: &str,
        name: &str,
        arguments: &(impl Serialize + DynamicType + Sync),
    ) -> Result<Reply> {
        let (destination, path) = split(node);
        self.in_turn(|| wire.send(Method { destination, path, interface, name }, arguments)).await
    }

    pub(super) async fn in_turn(&self, send: impl FnOnce() -> Pending) -> Result<Reply> {
        let _slot = self.slots.acquire().await.map_err(Error::internal)?;
        self.wait_for(send()).await
    }

    pub(super) async fn wait_for(&self, pending: Pending) -> Result<Reply> {
        let Ok(reply) = timeout(CALL_DEADLINE, pending.reply()).await else {
            self.timed_out.store(true, Ordering::Relaxed);
            return Err(Reason::AppUnresponsive.error(
                format!(
                    "the app (pid {}) did not answer within {} s",
                    self.process.pid,
                    CALL_DEADLINE.as_secs()
                ),
                "It is busy or frozen. Try again when it responds.",
            ));
        };
        Ok(reply)
    }

    /// One at a time, since asking for all of a node's properties crashes Qt 5 apps.
    pub async fn property<T: TryFrom<OwnedValue>>(
        &self,
        node: &Handle,
        interface: &str,
        name: &str,
    ) -> Result<Option<T>> {
        let value: Option<OwnedValue> = self.call(node, PROPERTIES, "Get", &(interface, name)).await?;
        Ok(value.and_then(|value| T::try_from(value).ok()))
    }

    pub(super) async fn ask_property<T: TryFrom<OwnedValue>>(
        &self,
        node: &Handle,
        question: Question,
    ) -> Result<Option<T>> {
        Ok(self.ask::<OwnedValue>(node, question).await?.and_then(|value| T::try_from(value).ok()))
    }

    pub async fn name(&self, node: &Handle) -> Result<Option<String>> {
        self.ask_property(node, Question::Name).await
    }

    pub async fn parent(&self, node: &Handle) -> Result<Option<Handle>> {
        Ok(self.property::<Reference>(node, ACCESSIBLE, "Parent").await?.and_then(handle))
    }

    pub async fn children(&self, node: &Handle) -> Result<Vec<Handle>> {
        let children: Option<Vec<Reference>> = self.call(node, ACCESSIBLE, "GetChildren", &()).await?;
        Ok(children.into_iter().flatten().filter_map(handle).collect())
    }

    /// Of a node that is no list, and so never has very many.
    pub(super) async fn few_children(&self, node: &Handle) -> Result<Vec<Handle>> {
        let children: Option<Vec<Reference>> = self.ask(node, Question::Children).await?;
        Ok(children.into_iter().flatten().filter_map(handle).collect())
    }

    pub async fn child_count(&self, node: &Handle) -> Result<usize> {
        Ok(self
            .ask_property::<i32>(node, Question::ChildCount)
            .await?
            .and_then(|count| count.try_into().ok())
            .unwrap_or(0))
    }

    pub async fn child_at(&self, node: &Handle, index: usize) -> Result<Option<Handle>> {
        Ok(self.ask(node, Question::ChildAt(index as i32)).await?.and_then(handle))
    }

    /// In the toolkit's own coordinates; empty if it has none.
    pub async fn extents(&self, node: &Handle) -> Result<Rect> {
        let extents: Option<(i32, i32, i32, i32)> = self.ask(node, Question::Extents).await?;
        // GTK 3 puts what it does not draw at the lowest number there is.
        let placed = extents.filter(|(x, y, ..)| *x.min(y) > i32::MIN / 2);
        // GTK 4.18 gives what it has never drawn a size from memory that it has not set.
        let placed = placed.filter(|(x, y, width, height)| {
            !self.is_recent_gtk4 || (*x, *y) != (0, 0) || (0..=MAX_SCREEN).contains(width.max(height))
        });
        Ok(placed.map(|(x, y, width, height)| Rect::new(x, y, width, height)).unwrap_or_default())
    }

    /// A frame of Swing has no box, but the pane that fills it does.
    pub async fn window_extents(&self, window: &Handle) -> Result<Rect> {
        match self.toolkit {
            Toolkit::Swing if let Some(pane) = self.child_at(window, 0).await? => self.extents(&pane).await,
            _ => self.extents(window).await,
        }
    }

    pub async fn node_at(&self, within: &Handle, x: i32, y: i32) -> Result<Option<Handle>> {
        Ok(self
            .call(within, COMPONENT, "GetAccessibleAtPoint", &(x, y, self.coordinates()))
            .await?
            .and_then(handle))
    }

    /// GTK 4 knows no screen coordinates, and Qt 5 gets only those right.
    pub(super) fn coordinates(&self) -> u32 {
        (if self.toolkit == Toolkit::Gtk4 { atspi::CoordType::Window } else { atspi::CoordType::Screen })
            as u32
    }

    /// Chromium builds its tree only for a client that asks what a screen reader would.
    pub async fn wake(&self, node: &Handle) -> Result<()> {
        tokio::try_join!(
            self.call::<()>(node, ACCESSIBLE, "GetAttributes", &()),
            self.call::<()>(node, ACCESSIBLE, "GetRelationSet", &())
        )
        .map(drop)
    }
}
