//! GTK's exported actions and menu models: `org.gtk.Actions` and `org.gtk.Menus`.

use std::collections::{BTreeMap, HashMap, HashSet};

use foreclick_core::{
    Reason, Result,
    apps::{ExportedCommand, MAX_EXPORTED},
    desktop::AppInstance,
    permit::Permit,
};
use zbus::zvariant::{OwnedValue, Signature, Value};

use super::{
    Listed, Route,
    exports::{Exports, Object},
    without_mnemonic,
};

const ACTIONS: &str = "org.gtk.Actions";
const MENUS: &str = "org.gtk.Menus";
/// Of sections and submenus, which an app can make go round in a circle.
const MAX_DEPTH: usize = 16;

/// Whether it is enabled, its argument's type, and its state if it has one.
type Described = (bool, Signature, Vec<OwnedValue>);
type Item = HashMap<String, OwnedValue>;
/// By group and by number in that.
type Menus = HashMap<(u32, u32), Vec<Item>>;

/// By the names that menus use, such as `win.save`.
pub struct Groups(BTreeMap<String, (Object, Described)>);

fn spelled(value: &Value) -> String {
    match value {
        Value::Str(text) => text.to_string(),
        Value::U32(number) => number.to_string(),
        other => other.to_string(),
    }
}

fn type_name(signature: &Signature) -> Option<String> {
    let name = match signature {
        Signature::Unit => return None,
        Signature::Bool => "boolean",
        Signature::Str => "text",
        Signature::I32 | Signature::I64 | Signature::U32 | Signature::F64 => {
            return Some(format!("number ({signature})"));
        }
        other => return Some(format!("D-Bus type {other}")),
    };
    Some(name.to_owned())
}

pub fn argument(exported: &ExportedCommand, text: Option<&str>) -> Result<Option<OwnedValue>> {
    let Some(kind) = exported.takes.as_deref() else { return Ok(None) };
    let text = text.unwrap_or_default();
    let value = match kind {
        "text" => Some(Value::from(text)),
        "boolean" => text.trim().parse::<bool>().ok().map(Value::from),
        "number (i)" => text.trim().parse::<i32>().ok().map(Value::from),
        "number (x)" => text.trim().parse::<i64>().ok().map(Value::from),
        "number (u)" => text.trim().parse::<u32>().ok().map(Value::from),
        "number (d)" => text.trim().parse::<f64>().ok().filter(|number| number.is_finite()).map(Value::from),
        _ => {
            return Err(Reason::Unsupported.error(
                format!("its argument has the {kind}, which cannot be given as text"),
                "Use the app's menu.",
            ));
        }
    };
    let value = value.and_then(|value| value.try_to_owned().ok());
    value.map(Some).ok_or_else(|| {
        Reason::BadRequest
            .error(format!("its argument is a {kind}"), "Give one in the text, such as true or 3.")
    })
}

pub async fn activate(
    exports: &Exports,
    permit: &Permit,
    object: &Object,
    name: &str,
    argument: Option<OwnedValue>,
) -> Result<()> {
    let own_name = name.split_once('.').map_or(name, |(_, own)| own);
    exports
        .send(permit, object, ACTIONS, "Activate", &(own_name, Vec::from_iter(argument), Item::new()))
        .await
}

impl Groups {
    /// `own_path` is the window's object, where the window server knows it.
    pub async fn of(exports: &Exports, app: &AppInstance, own_path: Option<String>) -> Result<Self> {
        let (windows, apps): (Vec<&Object>, Vec<&Object>) =
            exports.with(ACTIONS).into_iter().partition(|it| it.path.contains("/window/"));
        // One window's actions must never be taken for another's.
        let window = match (own_path, &windows[..]) {
            (Some(path), _) => windows.iter().find(|it| it.path == path).copied(),
            (None, [only]) if app.window.is_some() => Some(*only),
            _ => None,
        };
        let mut actions = BTreeMap::new();
        for (group, object) in [("app", apps.first().copied()), ("win", window)] {
            let Some(object) = object else { continue };
            let described: HashMap<String, Described> =
                exports.call(object, ACTIONS, "DescribeAll", &()).await?.unwrap_or_default();
            actions.extend(
                described.into_iter().map(|(name, it)| (format!("{group}.{name}"), (object.clone(), it))),
            );
        }
        Ok(Self(actions))
    }

    pub fn scripts(&self) -> Listed {
        let script = |(name, (object, (enabled, takes, state))): (&String, &(Object, Described))| {
            let exported = ExportedCommand {
                path: vec![name.clone()],
                enabled: *enabled,
                state: state.first().map(|state| spelled(state)),
                takes: type_name(takes),
                address: format!("{}{} {name}", object.owner, object.path),
                ..ExportedCommand::default()
            };
            (exported, Route::Action(object.clone(), name.clone(), None))
        };
        self.0.iter().take(MAX_EXPORTED).map(script).collect()
    }

    pub async fn menus(&self, exports: &Exports) -> Result<Listed> {
        let mut listed = Vec::new();
        let is_of_this_window = |object: &&Object| {
            let window = object
                .path
                .split_once("/menus/")
                .map(|(window, _)| window)
                .filter(|it| it.contains("/window/"));
            window.is_none_or(|window| self.0.values().any(|(own, _)| own.path == window))
        };
        for object in exports.with(MENUS).into_iter().filter(is_of_this_window) {
            self.add_items(
                &read_menus(exports, object).await?,
                (0, 0),
                &[],
                "",
                &mut HashSet::new(),
                &mut listed,
            );
        }
        Ok(listed)
    }

    fn add_items(
        &self,
        menus: &Menus,
        menu: (u32, u32),
        path: &[String],
        prefix: &str,
        seen: &mut HashSet<(u32, u32)>,
        listed: &mut Listed,
    ) {
        if !seen.insert(menu) || seen.len() > MAX_EXPORTED || path.len() > MAX_DEPTH {
            return;
        }
        for item in menus.get(&menu).into_iter().flatten() {
            let text = |name: &str| item.get(name).and_then(|value| <&str>::try_from(&**value).ok());
            let inner_prefix =
                text("action-namespace").map_or_else(|| prefix.to_owned(), |name| format!("{prefix}{name}."));
            let own_path = [path, &[without_mnemonic(text("label").unwrap_or_default())]].concat();
            match (link(item, ":section"), link(item, ":submenu"), text("action")) {
                (Some(section), ..) => self.add_items(menus, section, path, &inner_prefix, seen, listed),
                _ if own_path[path.len()].is_empty() => {}
                (_, Some(submenu), _) => {
                    self.add_items(menus, submenu, &own_path, &inner_prefix, seen, listed)
                }
                (.., Some(action)) => {
                    listed.extend(self.command(own_path, format!("{prefix}{action}"), item))
                }
                _ => {}
            }
        }
    }

    /// `None` if its action is not to be had, as a window's is not while there is no window.
    fn command(&self, path: Vec<String>, name: String, item: &Item) -> Option<(ExportedCommand, Route)> {
        let ((object, (enabled, _, state)), target) = (self.0.get(&name)?, item.get("target"));
        let state = state
            .first()
            .map(|state| target.map_or_else(|| spelled(state), |target| (target == state).to_string()));
        let address = format!(
            "{}{} {name} {}",
            object.owner,
            object.path,
            target.map(|it| it.to_string()).unwrap_or_default()
        );
        let target = target.and_then(|target| target.try_clone().ok());
        Some((
            ExportedCommand { path, enabled: *enabled, state, address, ..ExportedCommand::default() },
            Route::Action(object.clone(), name, target),
        ))
    }
}

fn link(item: &Item, kind: &str) -> Option<(u32, u32)> {
    item.get(kind)?.try_clone().ok()?.try_into().ok()
}

/// A submenu is in a group of its own, which has to be asked for.
async fn read_menus(exports: &Exports, object: &Object) -> Result<Menus> {
    let (mut menus, mut asked, mut wanted) = (Menus::new(), HashSet::new(), vec![0]);
    for _ in 0..MAX_DEPTH {
        wanted.retain(|group| asked.insert(*group));
        if wanted.is_empty() {
            break;
        }
        let read: Vec<(u32, u32, Vec<Item>)> =
            exports.call(object, MENUS, "Start", &(&wanted,)).await?.unwrap_or_default();
        let links = read
            .iter()
            .flat_map(|(.., items)| items)
            .flat_map(|item| [link(item, ":section"), link(item, ":submenu")]);
        wanted = links.flatten().map(|(group, _)| group).collect();
        menus.extend(read.into_iter().map(|(group, number, items)| ((group, number), items)));
    }
    Ok(menus)
}
