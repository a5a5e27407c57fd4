//! Which of an app's nodes it has reported changes to.
//!
//! Each listener has a connection of its own. When that closes, the registry tells the app to stop sending.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
};

use foreclick_core::{Result, lock, scene::Handle};
use tokio::sync::watch;

use super::{
    App, REGISTRY,
    app::ACCESSIBLE,
    connect,
    framing::{Message, Method},
    on_the_bus,
    wire::{Wire, of_the_bus},
};

/// Beyond this many, it is quicker to read everything.
const MAX_NODES: usize = 512;

/// `None` once there have been too many.
type Heard = Option<HashMap<Handle, bool>>;

pub struct Events {
    app: Arc<App>,
    wire: Wire,
    heard: Arc<Mutex<Heard>>,
}

fn note(heard: &Mutex<Heard>, event: &Message) {
    let is_structural = match (event.member, event.first_string()) {
        (
            "TextCaretMoved"
            | "TextSelectionChanged"
            | "TextAttributesChanged"
            | "AddAccessible"
            | "RemoveAccessible",
            _,
        ) => return,
        ("ChildrenChanged", _) | ("StateChanged", Some("showing" | "visible")) => true,
        _ => false,
    };
    let mut heard = lock(heard);
    if let Some(nodes) = heard.as_mut() {
        *nodes.entry(Handle(format!("{}{}", event.sender, event.path).into())).or_default() |= is_structural;
    }
    heard.take_if(|nodes| nodes.len() > MAX_NODES);
}

fn takes_no_listeners() -> zbus::Error {
    zbus::Error::Failure("it takes no listeners".to_owned())
}

/// Asks the app with that bus name for these events, or with an empty name, every app.
pub(super) async fn register(wire: &Wire, events: &str, app: &str) -> zbus::Result<()> {
    let method = Method {
        destination: REGISTRY,
        path: "/org/a11y/atspi/registry",
        interface: REGISTRY,
        name: "RegisterEvent",
    };
    wire.call(method, &(events, [""; 0].as_slice(), app)).await.ok_or_else(takes_no_listeners)
}

impl Events {
    pub(super) async fn of(app: Arc<App>, bus_address: &str, stirred: watch::Sender<()>) -> Result<Self> {
        let heard = Arc::new(Mutex::new(Some(HashMap::new())));
        let noted = heard.clone();
        let wire = connect(bus_address, move |event| {
            note(&noted, event);
            stirred.send_replace(());
        })
        .await?;
        on_the_bus(async {
            for (class, interface) in [("object:", "Object"), ("document:", "Document")] {
                let rule = format!(
                    "type='signal',sender='{}',interface='org.a11y.atspi.Event.{interface}'",
                    app.bus_name
                );
                let (matched, registered) = tokio::join!(
                    wire.call::<()>(of_the_bus("AddMatch"), &rule),
                    register(&wire, class, &app.bus_name)
                );
                matched.ok_or_else(takes_no_listeners).and(registered)?;
            }
            Ok(())
        })
        .await?;
        Ok(Self { app, wire, heard })
    }

    /// Each node that was mentioned since the last call, and whether it or its children came or went.
    /// `None` if that cannot be told.
    pub async fn take(&self) -> Result<Heard> {
        // The answer comes after every event that the app sent before it.
        let answer =
            self.app.call_over::<u32>(&self.wire, &self.app.root(), ACCESSIBLE, "GetRole", &()).await?;
        Ok(lock(&self.heard).replace(HashMap::new()).filter(|_| answer.is_some()))
    }
}
