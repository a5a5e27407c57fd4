//! Choosing from a long drop-down list of Chromium's with the arrow keys. Its options keep their boxes when it
//! scrolls, so a click could go to another.

use tokio::time::{Instant, sleep};

use super::{
    Attempt,
    menus::{OPENING, POLL},
    options::only_item,
};
use crate::{
    Reason, Result,
    action::Action,
    binding::{self, ControlBinding},
    permit::Gesture,
    scene::{Element, Role, Scene, State, walk::Extent},
    text::quote,
};

/// In between, the list is checked to be open, since the arrows would change a closed one at once.
const PRESSES_AT_ONCE: usize = 20;

/// The open list of the page's drop-down that `element` is or is in, if the browser draws that list.
pub(super) fn browsers_own_list<'a>(scene: &'a Scene, element: &Element) -> Option<&'a Element> {
    let combo_box = scene.lineage(scene.get(&element.handle)?).find(|outer| outer.role == Role::ComboBox)?;
    scene.page_of(combo_box)?;
    scene.children(combo_box).find(|it| it.role == Role::Menu && it.is(State::InPopup))
}

impl Attempt<'_> {
    /// False if the list is short, or has no such option.
    pub(super) async fn choose_with_keys(
        &mut self,
        opener: &ControlBinding,
        list: &Element,
        label: &str,
    ) -> Result<bool> {
        let scene = self.read(opener, &Extent::Everything).await?;
        let is_an_option =
            |scene: &Scene, it: &Element| it.role == Role::MenuItem && scene.is_within(it, list);
        let options: Vec<&Element> = scene
            .subtree(list)
            .iter()
            .filter(|it| is_an_option(&scene, it) && it.is(State::Enabled))
            .collect();
        let Some(wanted) = only_item(&scene, label, &is_an_option)? else { return Ok(false) };
        let above = options.iter().position(|it| it.handle == wanted.handle);
        let Some(above) = above.filter(|_| options.iter().any(|it| it.needs_scrolling())) else {
            return Ok(false);
        };

        if opener.pin.is_some() {
            return Err(Reason::Unsupported.error(
                "the browser does not tell which option lies at a point of that list",
                "Name the option.",
            ));
        }
        let step = opener.step(&scene, &wanted, Action::Click)?;

        // The tree does not tell which option the pointer has lit, so the way starts at an end.
        let below = options.len() - 1 - above;
        let (end, arrow) = if above <= below { ("home", "down") } else { ("end", "up") };
        self.press_in_list(opener, end, 1).await?;
        let presses = above.min(below);
        for done in (0..presses).step_by(PRESSES_AT_ONCE) {
            self.press_in_list(opener, arrow, PRESSES_AT_ONCE.min(presses - done)).await?;
        }
        let deadline = Instant::now() + OPENING;
        let is_lit = |scene: &Scene| {
            scene.get(&wanted.handle).is_some_and(|it| it.is(State::Focused) && it.label == wanted.label)
        };
        while !is_lit(&*self.read(opener, &Extent::Everything).await?) {
            if Instant::now() >= deadline {
                let cause = format!("the arrow keys did not lead to {}", quote(label));
                return Err(
                    Reason::SceneDrift.error(cause, "Read the drop-down, which may have another option now.")
                );
            }
            self.approved.stop().unless_fired(sleep(POLL)).await?;
        }
        step.had_to_watch(&self.read(opener, &Extent::Whole).await?, &self.executor.reader()).await?;
        self.press_in_list(opener, "enter", 1).await.map(|()| true)
    }

    async fn press_in_list(&mut self, opener: &ControlBinding, key: &str, times: usize) -> Result<()> {
        let reader = self.executor.reader();
        opener.track(&self.executor.ports.focus.desktop().await?, &reader).await?;
        let window = binding::probe_open_menu(opener, &reader).await?;
        let window = window.ok_or_else(|| Reason::SceneDrift.drift("the list has closed"))?;
        self.send(Gesture::Keys(key.parse()?, times), window).await
    }
}
