//! The objects that one process has on the session bus.

use std::time::Duration;

use foreclick_core::{Dispatched, Reason, Result, desktop::Process, permit::Permit};
use futures_util::future::join_all;
use serde::{Serialize, de::DeserializeOwned};
use tokio::time::timeout;
use zbus::{
    Connection,
    zvariant::{DynamicType, Type},
};

use crate::linux::{
    process,
    session::{Session, session_bus},
};

const CALL_DEADLINE: Duration = Duration::from_secs(2);
/// A connection that a library has opened only to listen may never answer.
const INTROSPECTION_DEADLINE: Duration = Duration::from_millis(400);
const MAX_OBJECTS: usize = 256;

/// What toolkits export by themselves, and what is not there to command the app.
const GENERIC: [&str; 13] = [
    "com.canonical.",
    "org.a11y.",
    "org.ayatana.",
    "org.freedesktop.Application",
    "org.freedesktop.DBus.",
    "org.freedesktop.StatusNotifier",
    "org.gnome.Shell.SearchProvider",
    "org.gnome.Sysprof",
    "org.gtk.",
    "org.kde.StatusNotifier",
    "org.qtproject.",
    "org.bluez.",
    "org.freedesktop.IBus",
];

#[derive(Clone, Debug)]
pub struct Object {
    /// A connection's unique name, which a bus never gives out twice, and which starts no service.
    pub owner: String,
    pub path: String,
    interfaces: Vec<String>,
}

/// The connection lasts no longer than this, and so neither does any subscription to a menu.
pub struct Exports {
    bus: Connection,
    objects: Vec<Object>,
}

/// Its interfaces, and the names of its children.
fn parse(xml: &str) -> Option<(Vec<String>, Vec<String>)> {
    let options = roxmltree::ParsingOptions { allow_dtd: true, nodes_limit: 100_000, ..Default::default() };
    let document = roxmltree::Document::parse_with_options(xml.trim_start(), options).ok()?;
    let named = |tag: &str| {
        let nodes = document.root_element().children().filter(|node| node.has_tag_name(tag));
        nodes.filter_map(|node| Some(node.attribute("name")?.to_owned())).collect()
    };
    Some((named("interface"), named("node")))
}

impl Exports {
    pub async fn of(app: Process, session: Option<&Session>) -> Result<Self> {
        let unreachable = |cause: String| {
            Reason::NoDisplay.error(
                format!("the session bus cannot be reached: {cause}"),
                "Start the daemon inside your desktop session.",
            )
        };
        let bus = timeout(CALL_DEADLINE, session_bus(session))
            .await
            .map_err(|error| unreachable(error.to_string()))?;
        let mut exports =
            Self { bus: bus.map_err(|error| unreachable(error.to_string()))?, objects: Vec::new() };
        let mut level: Vec<Object> = exports
            .owners(app)
            .await?
            .into_iter()
            .map(|owner| Object { owner, path: "/".to_owned(), interfaces: Vec::new() })
            .collect();
        while !level.is_empty() {
            level.truncate(MAX_OBJECTS - exports.objects.len());
            let described = join_all(level.iter().map(|object| exports.introspect(object))).await;
            for (object, (interfaces, children)) in std::mem::take(&mut level).into_iter().zip(described) {
                let path = |child: &String| format!("{}/{child}", object.path.trim_end_matches('/'));
                level.extend(children.iter().map(|child| Object { path: path(child), ..object.clone() }));
                exports.objects.push(Object { interfaces, ..object });
            }
        }
        exports.objects.sort_by(|one, other| (&one.owner, &one.path).cmp(&(&other.owner, &other.path)));
        Ok(exports)
    }

    async fn owners(&self, app: Process) -> Result<Vec<String>> {
        const BUS: &str = "org.freedesktop.DBus";
        let bus = Object {
            owner: BUS.to_owned(),
            path: "/org/freedesktop/DBus".to_owned(),
            interfaces: Vec::new(),
        };
        let mut names: Vec<String> = self.call(&bus, BUS, "ListNames", &()).await?.unwrap_or_default();
        names.retain(|name| name.starts_with(':'));
        let pids = join_all(
            names.iter().map(|name| self.call::<u32>(&bus, BUS, "GetConnectionUnixProcessID", name)),
        )
        .await;
        let is_its =
            |pid: &Result<Option<u32>>| matches!(pid, Ok(Some(pid)) if process::speaks_for(*pid, app.pid));
        Ok(names.into_iter().zip(pids).filter(|(_, pid)| is_its(pid)).map(|(name, _)| name).collect())
    }

    async fn introspect(&self, object: &Object) -> (Vec<String>, Vec<String>) {
        let xml = timeout(
            INTROSPECTION_DEADLINE,
            self.call::<String>(object, "org.freedesktop.DBus.Introspectable", "Introspect", &()),
        )
        .await;
        xml.ok().and_then(|xml| parse(&xml.ok()??)).unwrap_or_default()
    }

    pub fn with(&self, interface: &str) -> Vec<&Object> {
        self.objects.iter().filter(|object| object.interfaces.iter().any(|own| own == interface)).collect()
    }

    pub fn own_interfaces(&self) -> Vec<String> {
        let all = self.objects.iter().flat_map(|object| &object.interfaces);
        let mut own: Vec<String> =
            all.filter(|name| !GENERIC.iter().any(|generic| name.starts_with(generic))).cloned().collect();
        own.sort();
        own.dedup();
        own
    }

    /// `None` for an error, or an answer of another type.
    pub async fn call<T: DeserializeOwned + Type>(
        &self,
        object: &Object,
        interface: &str,
        method: &str,
        arguments: &(impl Serialize + DynamicType),
    ) -> Result<Option<T>> {
        let calling = self.bus.call_method(
            Some(object.owner.as_str()),
            object.path.as_str(),
            Some(interface),
            method,
            arguments,
        );
        let reply = timeout(CALL_DEADLINE, calling).await.map_err(|_| {
            Reason::AppUnresponsive.error(
                "the app does not answer on the session bus",
                "It is busy or frozen. Try again when it responds.",
            )
        })?;
        Ok(reply.ok().and_then(|reply| reply.body().deserialize().ok()))
    }

    /// No answer is awaited, since one that opens a modal dialog or quits gives none. The bus's own answer to a
    /// later call shows that it has been passed on.
    pub async fn send(
        &self,
        permit: &Permit,
        object: &Object,
        interface: &str,
        method: &str,
        arguments: &(impl Serialize + DynamicType),
    ) -> Result<()> {
        let message = zbus::Message::method_call(object.path.as_str(), method)
            .and_then(|call| {
                call.destination(object.owner.as_str())?
                    .interface(interface)?
                    .with_flags(zbus::message::Flags::NoReplyExpected)?
                    .build(arguments)
            })
            .map_err(foreclick_core::Error::internal)?;
        permit.checkpoint()?;
        let passed_on = async {
            self.bus.send(&message).await?;
            self.bus
                .call_method(Some("org.freedesktop.DBus"), "/", Some("org.freedesktop.DBus"), "GetId", &())
                .await
        };
        timeout(CALL_DEADLINE, passed_on).await.ok().and_then(|sent| sent.ok()).map(drop).ok_or_else(|| {
            Reason::AppUnresponsive
                .error("the session bus did not take the command", "Look at the app before you try again.")
                .or_dispatched(Dispatched::Unknown)
        })
    }
}
