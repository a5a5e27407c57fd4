//! The commands in a menu bar and the options of a drop-down, read without opening them. GTK 3, Qt and LibreOffice
//! list them all.

use atspi::{Role as Native, State as NativeState};
use foreclick_core::{
    Result,
    apps::{ExportedCommand, MAX_EXPORTED},
    scene::Handle,
};
use futures_util::{
    FutureExt,
    future::{BoxFuture, try_join_all},
};

use super::{App, Toolkit, app::ACCESSIBLE};

/// Of containers between a window and its menu bar, and of submenus.
const MAX_DEPTH: usize = 8;
const MAX_ITEMS: usize = 500;

/// Qt puts the shortcut after a tab.
fn label_of_item(name: &str) -> String {
    name.split('\t').next().unwrap_or_default().trim().to_owned()
}

impl App {
    pub(super) async fn native_role(&self, node: &Handle) -> Result<Option<Native>> {
        Ok(self.call::<u32>(node, ACCESSIBLE, "GetRole", &()).await?.and_then(|role| role.try_into().ok()))
    }

    /// Its top-level nodes, without open menus.
    pub async fn windows(&self) -> Result<Vec<Handle>> {
        let nodes = self.children(&self.root()).await?;
        let are_popups = try_join_all(nodes.iter().map(|node| self.is_popup(node))).await?;
        Ok(nodes
            .into_iter()
            .zip(are_popups)
            .filter(|(_, is_popup)| !is_popup)
            .map(|(node, _)| node)
            .collect())
    }

    /// Each command's address is its node.
    pub async fn menu_commands(&self, window: &Handle) -> Result<Vec<ExportedCommand>> {
        let bars = self.menu_bars(window.clone(), 0).await?;
        let menus =
            try_join_all(bars.into_iter().map(|bar| self.commands_under(bar, Vec::new(), true, 0))).await?;
        // LibreOffice has its bar twice.
        let mut fullest = menus.into_iter().max_by_key(Vec::len).unwrap_or_default();
        fullest.truncate(MAX_EXPORTED);
        Ok(fullest)
    }

    /// An option that holds others, or whose text is in a child, has an empty label.
    pub async fn options(&self, combo_box: &Handle) -> Result<Vec<String>> {
        use Native::*;
        for list in self.children(combo_box).await? {
            let is_a_list = matches!(self.native_role(&list).await?, Some(Menu | PopupMenu | List));
            // GTK 4 and Swing tell only of the rows that they have drawn.
            let tells_all = matches!(self.toolkit, Toolkit::Gtk3 | Toolkit::Qt) || self.toolkit.is_browser();
            if !is_a_list || !tells_all || self.child_count(&list).await? > MAX_ITEMS {
                continue;
            }
            let label = async |option: Handle| {
                let (role, name) = tokio::try_join!(self.native_role(&option), self.name(&option))?;
                Ok(name.filter(|_| matches!(role, Some(MenuItem | ListItem))).unwrap_or_default())
            };
            return try_join_all(self.children(&list).await?.into_iter().map(label)).await;
        }
        Ok(Vec::new())
    }

    /// LibreOffice and the browsers make a menu's items and their labels only as it opens.
    pub async fn menu_items(&self, title: &Handle) -> Result<Vec<String>> {
        let mut items = self.children(title).await?;
        match (self.toolkit, &items[..]) {
            (Toolkit::Qt, [menu]) => items = self.children(menu).await?,
            (Toolkit::Gtk3, _) if !self.is_libreoffice => {}
            _ => return Ok(Vec::new()),
        }
        let names = try_join_all(items.iter().map(|item| self.name(item))).await?;
        Ok(names.into_iter().flatten().map(|name| label_of_item(&name)).filter(|it| !it.is_empty()).collect())
    }

    fn menu_bars(&self, node: Handle, depth: usize) -> BoxFuture<'_, Result<Vec<Handle>>> {
        use Native::*;
        async move {
            let may_hold_one = match self.native_role(&node).await? {
                Some(MenuBar) => return Ok(vec![node]),
                role => depth == 0 || matches!(role, Some(Filler | Panel | RootPane | LayeredPane | ToolBar)),
            };
            // GTK 4 makes a menu's items only when it opens.
            if !may_hold_one
                || depth == MAX_DEPTH
                || self.toolkit == Toolkit::Gtk4
                || self.child_count(&node).await? > MAX_ITEMS
            {
                return Ok(Vec::new());
            }
            Ok(try_join_all(
                self.children(&node).await?.into_iter().map(|child| self.menu_bars(child, depth + 1)),
            )
            .await?
            .concat())
        }
        .boxed()
    }

    fn commands_under(
        &self,
        menu: Handle,
        path: Vec<String>,
        is_enabled: bool,
        depth: usize,
    ) -> BoxFuture<'_, Result<Vec<ExportedCommand>>> {
        async move {
            let items = if depth < 2 * MAX_DEPTH { self.children(&menu).await? } else { Vec::new() };
            let items = items
                .into_iter()
                .take(MAX_ITEMS)
                .map(|item| self.commands_of(item, &path, is_enabled, depth));
            Ok(try_join_all(items).await?.concat())
        }
        .boxed()
    }

    async fn commands_of(
        &self,
        item: Handle,
        path: &[String],
        is_enabled: bool,
        depth: usize,
    ) -> Result<Vec<ExportedCommand>> {
        let (role, name, states, count) = tokio::try_join!(
            self.native_role(&item),
            self.name(&item),
            self.states(&item),
            self.child_count(&item)
        )?;
        let name = label_of_item(&name.unwrap_or_default());
        // Qt and Firefox have a node for the submenu, inside the item that opens it.
        if role == Some(Native::PopupMenu)
            || (role == Some(Native::Menu) && self.toolkit == Toolkit::Gecko && depth % 2 == 1)
        {
            return self.commands_under(item, path.to_vec(), is_enabled, depth + 1).await;
        }
        // Only GTK tells what is hidden from what is in a closed menu.
        if name.is_empty()
            || (self.toolkit == Toolkit::Gtk3 && !self.is_libreoffice && !states.has(NativeState::Visible))
        {
            return Ok(Vec::new());
        }
        let (path, enabled) = (
            [path, &[name]].concat(),
            is_enabled && (states.has(NativeState::Enabled) || states.has(NativeState::Sensitive)),
        );
        let is_a_switch = states.has(NativeState::Checkable)
            || matches!(role, Some(Native::CheckMenuItem | Native::RadioMenuItem));
        match role {
            _ if count > 0 => self.commands_under(item, path, enabled, depth + 1).await,
            Some(Native::MenuItem | Native::CheckMenuItem | Native::RadioMenuItem) if path.len() > 1 => {
                let state = is_a_switch.then(|| states.has(NativeState::Checked).to_string());
                Ok(vec![ExportedCommand {
                    path,
                    enabled,
                    state,
                    address: item.0.to_string(),
                    ..ExportedCommand::default()
                }])
            }
            _ => Ok(Vec::new()),
        }
    }
}
