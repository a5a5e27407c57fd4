//! `com.canonical.dbusmenu`: a tray icon's menu, and a menu bar that the desktop shows in the app's place.

use std::collections::HashMap;

use foreclick_core::{Result, apps::ExportedCommand, permit::Permit};
use zbus::zvariant::{OwnedValue, Value};

use super::{
    Listed, Route,
    exports::{Exports, Object},
    without_mnemonic,
};

const INTERFACE: &str = "com.canonical.dbusmenu";
const ROOT: i32 = 0;
const DEPTH: i32 = 8;

/// Its id, its properties that differ from their defaults, and its children, each like itself.
type Layout = (i32, HashMap<String, OwnedValue>, Vec<OwnedValue>);

pub async fn commands(exports: &Exports) -> Result<Listed> {
    let mut listed = Vec::new();
    for object in exports.with(INTERFACE) {
        let layout: Option<(u32, Layout)> =
            exports.call(object, INTERFACE, "GetLayout", &(ROOT, DEPTH, Vec::<String>::new())).await?;
        add_items(object, layout.map(|(_, (.., items))| items).unwrap_or_default(), &[], true, &mut listed);
    }
    Ok(listed)
}

fn add_items(
    object: &Object,
    items: Vec<OwnedValue>,
    path: &[String],
    is_enabled: bool,
    listed: &mut Listed,
) {
    for (id, properties, children) in items.into_iter().filter_map(|item| Layout::try_from(item).ok()) {
        let property = |name: &str| properties.get(name).map(|value| &**value);
        let text =
            |name: &str| property(name).and_then(|value| <&str>::try_from(value).ok()).unwrap_or_default();
        let is_on = |name: &str| property(name) != Some(&Value::Bool(false));
        if !is_on("visible") || text("label").is_empty() || text("type") == "separator" {
            continue;
        }
        let (path, enabled) =
            ([path, &[without_mnemonic(text("label"))]].concat(), is_enabled && is_on("enabled"));
        if !children.is_empty() || text("children-display") == "submenu" {
            add_items(object, children, &path, enabled, listed);
        } else {
            let state = (!text("toggle-type").is_empty())
                .then(|| (property("toggle-state") == Some(&Value::I32(1))).to_string());
            let address = format!("{}{} {id}", object.owner, object.path);
            listed.push((
                ExportedCommand { path, enabled, state, address, ..ExportedCommand::default() },
                Route::MenuEvent(object.clone(), id),
            ));
        }
    }
}

pub async fn click(exports: &Exports, permit: &Permit, object: &Object, id: i32) -> Result<()> {
    exports.send(permit, object, INTERFACE, "Event", &(id, "clicked", Value::I32(0), 0_u32)).await
}
