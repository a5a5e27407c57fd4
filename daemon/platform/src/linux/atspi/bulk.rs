//! All of an app's nodes in one call. That pays in GTK 4, where every call goes through the bus and the
//! answer is worked out afresh. Elsewhere it is mostly hidden nodes, or it is empty.

use std::collections::{HashMap, HashSet};

use foreclick_core::{Result, scene::Handle};

use super::{
    App,
    app::{COMPONENT, Reference, handle},
    roles::NativeStates,
};

/// The node, its app, its parent, its index, its number of children, and its interfaces, name, role,
/// description and states.
type Listed = (Reference, Reference, Reference, i32, i32, Vec<String>, String, u32, String, Vec<u32>);

/// Each node's children, with their indexes.
type Families = HashMap<Handle, Vec<(i32, Handle)>>;

pub struct Item {
    pub role: u32,
    pub name: String,
    pub description: String,
    pub states: NativeStates,
    /// `None` unless every one of them is listed.
    pub children: Option<Vec<Handle>>,
}

/// GTK 4 lists only the nodes that have been asked for before.
pub async fn items(app: &App) -> Result<HashMap<Handle, Item>> {
    let cache = Handle(format!("{}/org/a11y/atspi/cache", app.bus_name).into());
    let listed: Vec<Listed> =
        app.call(&cache, "org.a11y.atspi.Cache", "GetItems", &()).await?.unwrap_or_default();
    let mut families = Families::new();
    let mut found = Vec::new();
    let mut pages = HashSet::new();
    for (own, _, parent, index, count, interfaces, name, role, description, states) in listed {
        let Some(own) = handle(own) else { continue };
        if let Some(parent) = handle(parent) {
            families.entry(parent).or_default().push((index, own.clone()));
        }
        if interfaces.iter().any(|interface| interface == COMPONENT) {
            let states = NativeStates::new(&states);
            found.push((own, count, Item { role, name, description, states, children: None }));
        } else {
            pages.insert(own);
        }
    }
    // Asked one by one, a stack gives what is on its pages and not the pages, which have no box.
    let drawn = |child: &Handle| match families.get(child).map(Vec::as_slice) {
        _ if !pages.contains(child) => Some(child.clone()),
        Some([(_, only)]) => Some(only.clone()),
        _ => None,
    };
    let with_children = |(own, count, item): (Handle, i32, Item)| {
        let mut family: Vec<_> = families.get(&own).into_iter().flatten().collect();
        family.sort();
        let is_whole = family.iter().map(|(index, _)| *index).eq(0..count);
        let children = is_whole.then(|| family.iter().map(|(_, child)| drawn(child)).collect()).flatten();
        (own, Item { children, ..item })
    };
    Ok(found.into_iter().map(with_children).collect())
}
