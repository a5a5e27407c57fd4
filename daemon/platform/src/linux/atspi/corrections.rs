//! What toolkits get wrong about the names and the states of their menus, buttons and drop-downs.

use atspi::State as NativeState;
use foreclick_core::{
    Result,
    scene::{
        Handle, Role, State,
        walk::{Node, Scope},
    },
};

use super::{
    App, Toolkit,
    roles::{NativeStates, tidy_name},
};

impl App {
    /// The node has its children already.
    pub(super) async fn correct(
        &self,
        own: &Handle,
        node: &mut Node,
        native_role: u32,
        native_states: NativeStates,
        scope: Scope,
    ) -> Result<()> {
        let toolkit = self.toolkit;
        let Node { role, bounds, space, .. } = *node;
        if role == Role::MenuItem
            && matches!(toolkit, Toolkit::Gtk3 | Toolkit::Qt)
            && !node.children.is_empty()
        {
            node.states.set(State::Expandable, true);
        }
        // Thunderbird says that the items of a closed menu show.
        if (toolkit, role) == (Toolkit::Gecko, Role::MenuItem)
            && native_role == atspi::Role::Menu as u32
            && !space.in_page
            && !node.states.has(State::Expanded)
        {
            node.children.clear();
        }
        // GTK 4 names an expander after all that is in it.
        if (toolkit, role) == (Toolkit::Gtk4, Role::Button)
            && native_states.has(NativeState::Expanded)
            && !native_states.has(NativeState::HasPopup)
        {
            node.name.clear();
        }
        // GTK 4 calls every tab of a notebook "Tab".
        if let (Toolkit::Gtk4, Role::Tab, [caption]) = (toolkit, role, &node.children[..]) {
            let caption = self.name(caption).await?.map(|name| tidy_name(name, Role::Group, toolkit));
            node.name = caption
                .filter(|name| !name.is_empty())
                .map_or(node.name.clone(), |name| tidy_name(name, role, toolkit));
        }
        let starts_its_group =
            scope.outer_role == Role::Group && scope.has_siblings && bounds.x == scope.outer.x;
        if self.is_recent_gtk4 && role == Role::Button && starts_its_group {
            node.name = Box::pin(self.name_of_split_button(own)).await?.unwrap_or_else(|| node.name.clone());
        }
        if self.is_libreoffice
            && role == Role::ToggleButton
            && node.name.is_empty()
            && scope.outer_role == Role::Group
        {
            Box::pin(self.add_libreoffices_drop_down(own, node)).await?;
        }
        if role == Role::ComboBox {
            Box::pin(self.add_choice(own, node)).await?;
        }
        Ok(())
    }
}
