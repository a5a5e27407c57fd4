//! Reads one node, for the core's walk.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
};

use async_trait::async_trait;
use atspi::State as NativeState;
use foreclick_core::{
    Result,
    geometry::{Point, Rect},
    image::Image,
    lock,
    scene::{
        Accepts, Handle, Role, State, States,
        walk::{MAX_NODES, Node, NodeSource, Scope},
    },
};
use futures_util::future::{BoxFuture, Shared};

use super::{
    App, Toolkit,
    ahead::Question,
    app::COMPONENT,
    bulk::{self, Item},
    lists::SHORT,
    parts::Part,
    roles::{NativeStates, has_no_children, is_web_page, neutral_role, tidy_name, without_shortcut},
    sheets::EmptyCells,
    stand_ins::{is_too_small, may_have_a_stand_in},
};
use crate::calibration::Calibration;

/// A node that makes its children on demand is slow to list them, and can claim two billion.
const MAX_MANAGED_CHILDREN: usize = 5_000;
/// So that a hidden one has an outline that can be seen.
const HALF_A_TICK: i32 = 7;

/// The window's pixels, which are taken only if this is awaited.
pub type Picture = Shared<BoxFuture<'static, Option<Arc<Image>>>>;

/// One read of one window.
pub struct Nodes<'a> {
    pub(super) app: &'a App,
    pub(super) of_window: Calibration,
    pub(super) densities: &'a [f64],
    /// The boxes that a parent has asked for ahead of its children.
    pub(super) known_extents: Mutex<HashMap<Handle, Rect>>,
    /// Where the compositor has the open ones, from the first.
    pub menus: Vec<Rect>,
    pub(super) picture: Option<Picture>,
    pub(super) empty_cells: Mutex<EmptyCells>,
    items: HashMap<Handle, Item>,
}

impl App {
    pub async fn states(&self, node: &Handle) -> Result<NativeStates> {
        Ok(NativeStates::new(&self.ask::<Vec<u32>>(node, Question::States).await?.unwrap_or_default()))
    }

    /// The node that stands for an element at this moment.
    pub async fn node_of(&self, element: &Handle) -> Result<Handle> {
        Ok(match Part::named_by(element) {
            Some((table, Part::Cell { row, column })) => {
                self.cell(&table, row, column).await?.unwrap_or(table)
            }
            Some((paragraph, Part::Run(_))) => paragraph,
            None => element.clone(),
        })
    }

    pub async fn is_focused(&self, element: &Handle) -> Result<bool> {
        Ok(self.states(&self.node_of(element).await?).await?.has(NativeState::Focused))
    }

    pub async fn is_active(&self, node: &Handle) -> Result<bool> {
        Ok(self.states(node).await?.has(NativeState::Active))
    }

    /// A menu or a drop-down list that stands beside the app's windows in the tree.
    pub async fn is_popup(&self, node: &Handle) -> Result<bool> {
        use atspi::Role::{Menu, PopupMenu, Window};
        let role: Option<u32> = self.ask(node, Question::Role).await?;
        if role == Some(Window as u32) {
            // After a drag, GTK 3 keeps showing helper windows of one pixel.
            let extents = self.extents(node).await?;
            return Ok((extents.width, extents.height) != (1, 1));
        }
        Ok(role == Some(Menu as u32) || role == Some(PopupMenu as u32))
    }
}

impl<'a> Nodes<'a> {
    /// For a few nodes, each of which is asked about by itself.
    pub fn few(app: &'a App, calibration: Calibration, densities: &'a [f64]) -> Self {
        Self {
            app,
            of_window: calibration,
            densities,
            known_extents: Mutex::default(),
            menus: Vec::new(),
            picture: None,
            empty_cells: Mutex::default(),
            items: HashMap::new(),
        }
    }

    /// With whatever makes reading all of it quicker.
    pub async fn for_a_whole_window(self, picture: Picture) -> Result<Self> {
        let items =
            if self.app.toolkit == Toolkit::Gtk4 { bulk::items(self.app).await? } else { HashMap::new() };
        Ok(Self { items, picture: Some(picture), ..self })
    }

    pub(super) async fn extents(&self, node: &Handle) -> Result<Rect> {
        let known = lock(&self.known_extents).get(node).copied();
        match known {
            Some(extents) => Ok(extents),
            None => self.app.extents(node).await,
        }
    }

    fn is_in_a_dropped_list(&self, scope: Scope) -> bool {
        scope.outer_role == Role::Menu && self.menus.contains(&scope.outer)
    }

    async fn whole_node(&self, own: &Handle, scope: Scope) -> Result<Option<Node>> {
        let app = self.app;
        let toolkit = self.app.toolkit;
        let item = self.items.get(own);
        // Most nodes are hidden, and this one call is all that they cost.
        let native_states = match item {
            Some(item) => item.states,
            None => app.states(own).await?,
        };
        let mut is_showing = native_states.is_showing(toolkit);
        // Toolkits also deny that some things show: a fieldset, a viewport that is scrolled far, and the part of a
        // list that hangs out of its page.
        let may_be_modest = match toolkit {
            Toolkit::Gecko => scope.space.in_page,
            Toolkit::Gtk3 => scope.outer_role == Role::ScrollArea,
            Toolkit::Chromium => self.is_in_a_dropped_list(scope),

            _ => false,
        };
        let may_be_hidden = scope.space.in_page && may_have_a_stand_in(native_states);
        if !(is_showing
            || may_be_hidden
            || ((scope.even_offscreen || may_be_modest) && native_states.is_visible(toolkit)))
        {
            return Ok(None);
        }
        let (native_role, name, reported) = match item {
            Some(item) => (Some(item.role), Some(item.name.clone()), self.extents(own).await?),
            None => tokio::try_join!(app.ask(own, Question::Role), app.name(own), self.extents(own))?,
        };
        let (Some(native_role), Some(name)) = (native_role, name) else { return Ok(None) };
        let mut reported = reported;
        let stand_in =
            if may_be_hidden { Box::pin(app.stand_in(own, native_states, reported)).await? } else { None };
        if let Some(drawn) = &stand_in {
            reported = app.extents(drawn).await?;
            is_showing = app.states(drawn).await?.is_showing(toolkit);
        }
        let takes_only_space = may_be_hidden
            && stand_in.is_none()
            && is_showing
            && native_states.has(NativeState::Checkable)
            && is_too_small(reported);
        if takes_only_space {
            reported = reported.grown(HALF_A_TICK);
        }
        let space = match is_web_page(native_role) {
            true => self.space_of_page(own, reported, scope),
            false => Some(self.space_of(reported, scope)),
        };
        let Some(space) = space else {
            let page = Node::leaf(Role::Document, name, States::default(), scope.outer);
            return Ok(Some(Node { is_misplaced: true, ..page }));
        };
        let scope = Scope { space, ..scope };
        let bounds = self.calibration(space).to_screen(reported);
        let role = neutral_role(native_role, native_states, toolkit);
        is_showing |= may_be_modest
            && match toolkit {
                Toolkit::Gtk3 => role == Role::ScrollArea,
                Toolkit::Chromium => !bounds.intersection(scope.view).is_empty(),
                _ => {
                    role == Role::Group && (bounds.is_empty() || !bounds.intersection(scope.view).is_empty())
                }
            };
        if !(is_showing || scope.even_offscreen) {
            return Ok(None);
        }
        let is_a_chooser = native_role == atspi::Role::FileChooser as u32 || name == "GtkFileChooserWidget";
        let is_chromiums_item = (toolkit, role) == (Toolkit::Chromium, Role::MenuItem) && !space.in_page;
        let name = if is_chromiums_item { without_shortcut(name) } else { tidy_name(name, role, toolkit) };
        let mut node = Node::leaf(role, name, native_states.neutral(native_role, role, toolkit), bounds);
        node.space = space;
        if takes_only_space {
            node.accepts = Accepts::Space;
        }
        if (toolkit, role) == (Toolkit::Qt, Role::MenuItem) {
            node.accepts = Accepts::Escape;
        }
        if is_a_chooser {
            node.accepts = Accepts::Path;
        }
        node.aim = Point { x: space.doubt.x / 2, y: space.doubt.y / 2 };
        node.states.set(State::Offscreen, !is_showing);
        // A dialog of libadwaita lies in its window, and dims all the rest.
        if toolkit == Toolkit::Gtk4 && matches!(role, Role::Dialog | Role::Alert) && bounds.holds(scope.outer)
        {
            node.states.set(State::Modal, scope.has_siblings);
        }
        // In Qt, a view's current item and a widget that hands its keys on both call themselves focused.
        node.may_lack_the_focus = toolkit == Toolkit::Qt && !role.is_field();
        node.may_end_in_a_tool_tip = toolkit == Toolkit::Gtk4;
        // Qt's scroll areas have no role of their own, but each of its widgets cuts its children off.
        node.clips |=
            toolkit == Toolkit::Qt && matches!(role, Role::Group | Role::List | Role::Table | Role::Tree);
        node.clips |= native_role == atspi::Role::ListBox as u32 && space.in_page;
        if !self.is_wanted(own, &node, scope).await? {
            return Ok(None);
        }

        let is_in_a_popup =
            scope.outer_role == Role::ComboBox || self.menus.iter().any(|it| it.holds(bounds));
        if toolkit == Toolkit::Qt && matches!(role, Role::List | Role::Table | Role::Tree) && !is_in_a_popup {
            Box::pin(self.leave_out_scroll_bars(own, &mut node)).await?;
        }
        if !has_no_children(native_role, &node.name, toolkit) {
            self.add_children(own, &mut node, native_states, scope).await?;
            self.place_dropped_list(&mut node, scope);
            if toolkit == Toolkit::Swing {
                Box::pin(self.arrange_swings_layers(own, &mut node, native_role, scope)).await?;
            }
            self.place_menu(&mut node, native_role, scope).await?;
            if app.is_recent_gtk4 && !Box::pin(self.place_popover(&mut node, scope)).await? {
                Box::pin(self.allow_for_padding(&mut node, reported)).await?;
            }
        }
        app.correct(own, &mut node, native_role, native_states, scope).await?;
        // Asking a paragraph of Writer for its label would spoil the next one.
        let is_a_paragraph =
            app.is_libreoffice && node.states.has(State::MultiLine) && scope.outer_role != Role::ScrollArea;
        if node.name.trim().is_empty() && (role.is_field() || role.is_pressable()) && !is_a_paragraph {
            node.name =
                Box::pin(app.borrowed_name(own, role, item.map(|item| item.description.as_str()))).await?;
        }
        app.add_value(own, native_role, &mut node).await?;
        if let (Some(editor), Role::TextField, false) = (&stand_in, role, node.states.has(State::Password)) {
            Box::pin(app.add_editor(editor, &mut node)).await?;
        }
        if space.in_page {
            app.add_page_input(own, native_role, native_states, &mut node).await?;
        } else {
            app.add_item(own, native_states, &mut node).await?;
        }
        let role = node.role;
        // What is inside a field is its text again, which for a password must not be read.
        if node.states.has(State::Password) || (role == Role::TextField && toolkit.is_browser()) {
            node.children.clear();
        } else if toolkit == Toolkit::Gecko
            && matches!(
                role,
                Role::Group
                    | Role::Document
                    | Role::Text
                    | Role::Cell
                    | Role::ListItem
                    | Role::Dialog
                    | Role::Alert
                    | Role::StatusBar
            )
        {
            self.add_runs(own, &mut node).await?;
        }
        Ok(Some(node))
    }

    /// Toolkits also say of things that they do not draw that they are showing.
    async fn is_wanted(&self, own: &Handle, node: &Node, scope: Scope) -> Result<bool> {
        let toolkit = self.app.toolkit;
        let bounds = node.bounds;
        if bounds.is_empty() {
            // A closed combo box's list, a page that GTK 4 has never shown, LibreOffice's second menu bar.
            let is_a_ghost = toolkit == Toolkit::Gtk4
                || matches!(
                    (toolkit, node.role),
                    (Toolkit::Qt, Role::List | Role::Table | Role::Tree) | (_, Role::MenuBar)
                );
            return Ok(!is_a_ghost);
        }
        if matches!(toolkit, Toolkit::Gtk4 | Toolkit::Qt)
            && !scope.even_offscreen
            && node.role != Role::Menu
            && scope.outer_role != Role::ComboBox
            && bounds.distance(scope.view) > 0.0
        {
            return Ok(false);
        }
        if toolkit != Toolkit::Gtk4 || self.app.is_recent_gtk4 || !scope.has_siblings {
            return Ok(true);
        }
        // A page that GTK 4.8 has shown before keeps its box, and only this call tells that it is not drawn.
        let middle = self.calibration(scope.space).to_reported(bounds.center());
        let is_drawn = async {
            self.app.call(own, COMPONENT, "Contains", &(middle.x, middle.y, self.app.coordinates())).await
        };
        Ok(node.role.is_pressable() || is_drawn.await? != Some(false))
    }

    async fn add_children(
        &self,
        own: &Handle,
        node: &mut Node,
        native_states: NativeStates,
        scope: Scope,
    ) -> Result<()> {
        if let Some(listed) = self.items.get(own).and_then(|item| item.children.clone()) {
            node.children = listed;
            return Ok(());
        }
        let is_managed = native_states.has(NativeState::ManagesDescendants);
        let may_be_long = is_managed || matches!(node.role, Role::Table | Role::Tree | Role::List);
        let count = if may_be_long { self.app.child_count(own).await? } else { 0 };
        let is_listable = count <= if is_managed { MAX_MANAGED_CHILDREN } else { MAX_NODES };
        if !is_listable && is_managed && Box::pin(self.add_cells(own, node, scope.view)).await? {
            return Ok(());
        }
        let wants_all = scope.even_offscreen && is_listable;
        let in_view = if count > SHORT && !wants_all {
            Box::pin(self.children_in_view(
                own,
                count,
                Scope { view: node.bounds.intersection(scope.view), ..scope },
            ))
            .await?
        } else {
            None
        };
        node.children_withheld = !is_listable && (in_view.is_none() || scope.even_offscreen);
        node.children = match in_view {
            None if !may_be_long => self.app.few_children(own).await?,
            None if is_listable => Box::pin(self.app.many_children(own, count)).await?,
            in_view => in_view.unwrap_or_default(),
        };
        if matches!(
            (self.app.toolkit, node.role),
            (Toolkit::Qt, Role::Tree) | (Toolkit::Swing, Role::List | Role::Table)
        ) {
            node.children =
                Box::pin(self.app.first_nodes_of(own, std::mem::take(&mut node.children))).await?;
        }
        Ok(())
    }
}

#[async_trait]
impl NodeSource for Nodes<'_> {
    async fn node(&self, handle: &Handle, scope: Scope) -> Result<Option<Node>> {
        match Part::named_by(handle) {
            None => self.whole_node(handle, scope).await,
            Some((table, Part::Cell { row, column })) => {
                Box::pin(self.cell(&table, row, column, scope.space)).await
            }
            Some((paragraph, Part::Run(number))) => Box::pin(self.run(&paragraph, number, scope)).await,
        }
    }

    async fn bounds(&self, handle: &Handle, scope: Scope) -> Result<Rect> {
        self.on_screen(&self.app.node_of(handle).await?, scope.space).await
    }

    async fn only_child_now(&self, parent: &Handle, scope: Scope) -> Result<Option<Handle>> {
        // A long list is not to be listed whole.
        let may_be_long = matches!(scope.outer_role, Role::Table | Role::Tree | Role::List);
        if self.app.toolkit != Toolkit::Chromium || !scope.space.in_page || may_be_long {
            return Ok(None);
        }
        // Not from what was asked ahead, which is as old as the first answer.
        let mut children = self.app.children(parent).await?;
        Ok(children.pop().filter(|_| children.is_empty()))
    }
}
