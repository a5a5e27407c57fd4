//! Finding an item by its label, and refusing an option that is not there before anybody is asked.

use super::Executor;
use crate::{
    Error, Reason, Result,
    action::Action,
    binding::ControlBinding,
    privacy::Masking,
    rank::is_same_label,
    scene::{Element, Role, Scene, walk::Extent},
    text::quote,
};

/// Which elements of a scene can be the item.
pub(super) type Among<'a> = dyn Fn(&Scene, &Element) -> bool + Sync + 'a;

/// The menus whose items are commands, which are there before they open. Others may list files or windows.
const FIXED_MENUS: [&str; 12] =
    ["File", "Edit", "Search", "Insert", "Format", "Help", "파일", "편집", "검색", "삽입", "서식", "도움말"];

/// Korean puts the mnemonic after the word, as in 열기(O).
pub(super) fn is_one_of(label: &str, known: &[&str]) -> bool {
    let word = label.split('(').next().unwrap_or_default();
    known.iter().any(|known| is_same_label(word, known))
}

impl Executor {
    /// It passes where the app may have more options than it tells of.
    pub async fn check_has_the_option(&self, holder: &ControlBinding) -> Result<()> {
        let opener = &holder.element;
        let option = match &holder.action {
            Action::Menu(path) if opener.role == Role::MenuItem && is_one_of(&opener.label, &FIXED_MENUS) => {
                // A recent file may get its place only as the menu opens.
                let is_fixed = |item: &&String| !item.contains(['/', '.']) || item.ends_with("...");
                let Some(item) = path.get(1).filter(is_fixed) else { return Ok(()) };
                return self.check_closed_list_has(holder, item).await;
            }
            Action::Select(Some(option)) => option,
            _ => return Ok(()),
        };
        if opener.role == Role::ComboBox {
            return self.check_closed_list_has(holder, option).await;
        }
        if holder.was_found_in_pixels() {
            return Ok(());
        }
        let among = inside(holder);
        let in_view = self.reader().read_tree(&holder.window, &Extent::Whole).await?;
        if only_item(&in_view, option, &among)?.is_some() {
            return Ok(());
        }
        let all = self.reader().read_tree(&holder.window, &Extent::Everything).await?;
        if only_item(&all, option, &among)?.is_some() || overflowing_list(&all, &among).is_some() {
            return Ok(());
        }
        Err(no_such_item(holder, option, labels(&in_view, &among)))
    }

    async fn check_closed_list_has(&self, opener: &ControlBinding, label: &str) -> Result<()> {
        let options = self.ports.finder.options(&opener.window, &opener.element).await?;
        // "Undo" may become "Undo Typing".
        let may_become_it =
            |it: &String| opener.element.role == Role::MenuItem && label.starts_with(&format!("{it} "));
        let may_be_it = |it: &String| it.is_empty() || is_same_label(it, label) || may_become_it(it);
        // A single one often stands in for those that come when the list opens.
        if options.len() < 2 || options.iter().any(may_be_it) {
            return Ok(());
        }
        let mut missing = no_such_item(opener, label, options.iter());
        missing.hint.push_str(" If more come when it opens, expand it and click one.");
        Err(missing)
    }
}

pub(super) fn inside(list: &ControlBinding) -> impl Fn(&Scene, &Element) -> bool + Sync {
    |scene, item| {
        scene.get(&list.element.handle).is_some_and(|holder| scene.is_within(item, holder) && item != holder)
    }
}

pub(super) fn labels<'a>(scene: &'a Scene, among: &'a Among) -> impl Iterator<Item = &'a String> {
    scene.elements().iter().filter(move |it| !it.label.is_empty() && among(scene, it)).map(|it| &it.label)
}

/// The list that the items are in, if they go on beyond its box, so that it may have more than it tells of.
pub(super) fn overflowing_list<'a>(scene: &'a Scene, among: &Among) -> Option<&'a Element> {
    let mut items =
        scene.elements().iter().filter(|it| it.role.is_option() && !it.label.is_empty() && among(scene, it));
    items.find_map(|item| {
        let list = scene.lineage(item).find(|outer| outer.role.scrolls()).filter(|it| !it.is_a_page())?;
        let sticks_out = item.bounds.y < list.visible.y || item.bounds.bottom() > list.visible.bottom();
        (sticks_out && !list.visible.is_empty()).then_some(list)
    })
}

pub(super) fn only_item(scene: &Scene, label: &str, among: &Among) -> Result<Option<Element>> {
    let is_an_item = |item: &&Element| item.role.is_actionable() || item.role == Role::Text;
    let items = scene.elements().iter().filter(is_an_item);
    let mut named: Vec<&Element> =
        items.filter(|item| among(scene, item) && is_same_label(&item.label, label)).collect();
    // An item and the text in it are one.
    named.dedup_by(|inner, outer| scene.is_within(inner, outer));
    // As with Section and Section*.
    if named.iter().any(|item| item.label == label) {
        named.retain(|item| item.label == label);
    }
    if named.len() > 1 {
        return Err(Reason::Ambiguous.error(
            format!("{} items are called {}", named.len(), quote(label)),
            "Open the list, and name the item by its place or its context.",
        ));
    }
    Ok(named.pop().cloned())
}

pub(super) fn no_such_item<'a>(
    holder: &ControlBinding,
    label: &str,
    others: impl Iterator<Item = &'a String>,
) -> Error {
    let mut labels: Vec<String> = others.map(|other| quote(other)).collect();
    // As they are masked, or the list would tell whether two masked values are the same.
    labels.dedup_by_key(|label| Masking::Strict.text(label));
    labels.truncate(20);
    Reason::NoMatch.error(
        format!("{} has no item {}", holder.element.describe(), quote(label)),
        if labels.is_empty() {
            "It shows no items. Open it with expand, and read the window.".to_owned()
        } else {
            format!("Give a whole label. Some there: {}.", labels.join(", "))
        },
    )
}
