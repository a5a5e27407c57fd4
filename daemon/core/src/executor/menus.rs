//! Choosing an item by its label: along a menu path, in a drop-down, or in a list.

use std::{sync::Arc, time::Duration};

use tokio::time::{Instant, sleep};

use super::{
    Attempt,
    long_lists::browsers_own_list,
    options::{Among, inside, labels, no_such_item, only_item, overflowing_list},
    scroll::Scroller,
};
use crate::{
    Reason, Result,
    action::{Action, Button},
    binding::{self, ControlBinding, Probed},
    permit::Gesture,
    ports::ProbeResult,
    rank::is_same_label,
    risk,
    scene::{Element, Role, Scene, State, walk::Extent},
    target::Target,
    text::quote,
};

/// How long a menu may take to open, then to fill, and to close.
pub(super) const OPENING: Duration = Duration::from_secs(3);
const FILLING: Duration = Duration::from_millis(300);
const CLOSING: Duration = Duration::from_millis(60);

/// While a page's list grows open, Firefox goes on giving the boxes that its items had at first.
const ANIMATION: Duration = Duration::from_millis(450);
const LATE_BOXES: Duration = Duration::from_millis(600);
const MAX_APPROACHES: usize = 20;
pub(super) const POLL: Duration = Duration::from_millis(15);

impl Attempt<'_> {
    pub(super) async fn read(&self, holder: &ControlBinding, extent: &Extent) -> Result<Arc<Scene>> {
        let desktop = self.executor.ports.focus.desktop().await?;
        self.executor.reader().read_tree(holder.find_window(&desktop)?, extent).await
    }

    pub(super) async fn choose_within(&mut self, list: &ControlBinding, option: &str) -> Result<()> {
        let in_view = self.read(list, &Extent::Whole).await?;
        let (scene, item) = self.find_item(list, in_view, option, &inside(list)).await?;
        if item.is(State::Selected) {
            return Ok(());
        }
        // Choosing is approved as harmless, and a list can hold buttons that are not.
        if matches!(item.role, Role::Button | Role::Link) && !risk::is_a_mild_press(&scene, &item) {
            return Err(Reason::CandidateInvalid
                .error(format!("{} is a command, and not an option", item.describe()), "Click it instead."));
        }
        self.press(list, &scene, &item).await
    }

    /// Opens a menu and clicks each label in turn. If the way ends early, the menu is closed again.
    pub(super) async fn open_and_follow(
        &mut self,
        opener: &ControlBinding,
        probed: Probed<ProbeResult>,
        closed: Arc<Scene>,
        labels: &[String],
    ) -> Result<()> {
        if probed.window.menu_open() && !probed.element.is(State::InPopup) {
            return Err(Reason::CandidateInvalid.error("a menu is open already", "Press escape first."));
        }
        self.send(Gesture::Click(Button::Left, 1), probed).await?;
        let followed = self.follow(opener, closed, labels).await;
        if followed.is_err() {
            self.close_menus(opener, labels.len() + 1).await?;
        }
        followed
    }

    async fn close_menus(&mut self, opener: &ControlBinding, most: usize) -> Result<()> {
        for _ in 0..most {
            let reader = self.executor.reader();
            let in_a_menu = match binding::probe_open_menu(opener, &reader).await {
                Ok(None) => binding::probe_active_menu_bar(opener, &reader).await,
                open => open,
            };
            let Ok(Some(window)) = in_a_menu else { break };
            let _ = self.send(Gesture::Key("escape".parse()?), window).await;
            sleep(CLOSING).await;
        }
        Ok(())
    }

    async fn follow(
        &mut self,
        opener: &ControlBinding,
        mut earlier: Arc<Scene>,
        labels: &[String],
    ) -> Result<()> {
        for (index, label) in labels.iter().enumerate() {
            // Only what the last click has brought counts, so that no other control of that name is pressed.
            let is_new = |_: &Scene, item: &Element| {
                earlier
                    .get(&item.handle)
                    .is_none_or(|was| was.is(State::Offscreen) && item.is(State::InPopup))
            };
            let opened =
                self.approved.stop().unless_fired(self.wait_until_open(opener, label, &is_new)).await??;
            if let Some(list) = browsers_own_list(&opened, &opener.element)
                && self.choose_with_keys(opener, list, label).await?
            {
                return Ok(());
            }
            let (scene, item) = self.find_item(opener, opened, label, &is_new).await?;
            if index + 1 < labels.len() && !item.is(State::Expandable) {
                return Err(Reason::NoMatch
                    .error(format!("{} has no submenu", item.describe()), "End the path there."));
            }
            self.press(opener, &scene, &item).await?;
            earlier = scene;
        }
        Ok(())
    }

    /// Waits until the item shows and holds still, or until others have shown for a while.
    async fn wait_until_open(
        &self,
        opener: &ControlBinding,
        label: &str,
        is_new: &Among<'_>,
    ) -> Result<Arc<Scene>> {
        let mut deadline = Instant::now() + OPENING;
        let mut last_place = None;
        let mut first_shown = None;
        loop {
            let scene = self.read(opener, &Extent::Whole).await?;
            let is_shown =
                |item: &&Element| !item.visible.is_empty() && !item.label.is_empty() && is_new(&scene, item);
            let shown: Vec<&Element> = scene.elements().iter().filter(is_shown).collect();
            if !shown.is_empty() {
                deadline = deadline.min(Instant::now() + FILLING);
            }
            let is_drawn_by_a_page =
                |item: &&Element| scene.page_of(item).is_some() && !item.is(State::InPopup);
            let may_be_growing = shown.iter().any(is_drawn_by_a_page)
                && first_shown.get_or_insert_with(Instant::now).elapsed() < ANIMATION;
            let place = shown.iter().find(|item| is_same_label(&item.label, label)).map(|item| item.visible);
            let is_still = place.is_some() && place == last_place;
            if !may_be_growing && (is_still || Instant::now() >= deadline) {
                return Ok(scene);
            }
            last_place = place;
            sleep(POLL).await;
        }
    }

    /// Finds the one item of that name, and scrolls it into view.
    async fn find_item(
        &self,
        holder: &ControlBinding,
        in_view: Arc<Scene>,
        label: &str,
        among: &Among<'_>,
    ) -> Result<(Arc<Scene>, Element)> {
        if let Some(item) = only_item(&in_view, label, among)?
            && !in_view.is_cut_off(&item)
        {
            return Ok((in_view, item));
        }
        let scroller = Scroller { executor: self.executor, lock: self.lock, recorded: &self.recorded };
        let mut all = self.read(holder, &Extent::Everything).await?;
        let missing = || no_such_item(holder, label, labels(&in_view, among));
        if let Some(item) = only_item(&all, label, among)? {
            self.receipt.note_input();
            match scroller.scroll_to(all, &item).await {
                Ok(scene) => {
                    let item = scene.get(&item.handle).cloned().unwrap_or(item);
                    return Ok((scene, item));
                }
                Err(error) if error.reason != Reason::SceneDrift => return Err(error),
                Err(_) => all = self.read(holder, &Extent::Everything).await?,
            }
        }
        // A list that reuses its rows has only those near the view, and an item is known there by its label alone.
        let list = overflowing_list(&all, among).cloned().ok_or_else(missing)?;
        self.receipt.note_input();
        // A row that is scrolled clear of the page's edge later would be another by then.
        if all.page_of(&list).is_some() {
            scroller.center(&all, &list).await?;
            all = self.read(holder, &Extent::Everything).await?;
        }
        let has_it = |scene: &Scene| !matches!(only_item(scene, label, among), Ok(None));
        let started = Instant::now();
        for _ in 0..MAX_APPROACHES {
            all = scroller.search(all, &list, has_it, started).await?;
            only_item(&all, label, among)?.ok_or_else(missing)?;
            // The rows' boxes follow their labels late, so they tell the way but not how far it is.
            self.approved.stop().unless_fired(sleep(LATE_BOXES)).await?;
            let now = self.read(holder, &Extent::Whole).await?;
            if let Some(item) = only_item(&now, label, among)?.filter(|item| !now.is_cut_off(item)) {
                return Ok((now, item));
            }
            all = self.read(holder, &Extent::Everything).await?;
            if let Some(way) =
                only_item(&all, label, among)?.and_then(|item| all.way_to(all.get(&item.handle)?))
            {
                scroller.turn(&all, way.pane, way.direction, 1).await?;
            }
        }
        let cause = format!("{} could not be scrolled into view", quote(label));
        Err(Reason::CandidateInvalid.error(cause, "Scroll the list, and read the window again."))
    }

    async fn press(&mut self, holder: &ControlBinding, scene: &Arc<Scene>, item: &Element) -> Result<()> {
        let scroller = Scroller { executor: self.executor, lock: self.lock, recorded: &self.recorded };
        let mut scene = scene.clone();
        if self.executor.is_under_a_bar(&scene, item).await? {
            scene = scroller.center(&scene, item).await?;
        }
        let (scene, item) = (&scene, scene.get(&item.handle).unwrap_or(item));
        let step = holder.step(scene, item, Target::Control(item.clone()).fit(&Action::Click)?)?;
        self.executor.show(self.approved, step.places()).await?;
        let located = self.locate(&step, false).await?;
        let located = self.arrive(&step, located).await?;
        self.send(Gesture::Click(Button::Left, 1), located.control).await
    }
}
