//! Which of the window server's windows are windows to a person, and which of an app's is its document.

use super::screen::{Listed, MENU_LAYER};

/// A smaller one that an app does not describe is a tooltip or a badge.
const MIN_SIDE: i32 = 50;

/// A described one can be a little larger, as the Caps Lock bubble is.
const MAX_BADGE_SIDE: i32 = 100;

/// Round what the service draws of a panel, with its title bar.
const MAX_PANEL_FRAME: i32 = 40;

/// What an app says of one of its windows.
#[derive(Clone, Debug, Default)]
pub struct Told {
    pub title: String,
    pub subrole: String,
    pub is_modal: bool,
    /// It is the app's main window.
    pub is_main: bool,
    /// It takes the keys whenever its app is in front.
    pub is_key: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Window,
    /// Or a drop-down list.
    Menu,
    /// A tooltip, a badge or a notice.
    Scenery,
}

pub fn is_sizeable(listed: &Listed) -> bool {
    listed.bounds.width.min(listed.bounds.height) >= MIN_SIDE
}

/// The system's own menus are the only ones that no app describes as a window.
pub fn kind(listed: &Listed, told: Option<&Told>) -> Kind {
    let Some(told) = told else {
        return match listed.layer {
            MENU_LAYER => Kind::Menu,
            _ if listed.is_ordinary() && is_sizeable(listed) => Kind::Window,
            _ => Kind::Scenery,
        };
    };
    if told.is_main || told.is_key || told.is_modal {
        return Kind::Window;
    }
    let is_standard = told.subrole == "AXStandardWindow";
    let is_small = listed.bounds.width.max(listed.bounds.height) < MAX_BADGE_SIDE || !is_sizeable(listed);
    match listed.layer {
        MENU_LAYER if is_standard => Kind::Window,
        // Java and Qt draw their menus themselves. A tooltip has its text for a title.
        MENU_LAYER if told.title.is_empty() => Kind::Menu,
        _ if listed.is_ordinary() && (is_standard || !is_small) => Kind::Window,
        _ => Kind::Scenery,
    }
}

/// Sorts the documents before what floats over them, such as a picture in picture, and an app's main window
/// before its bars and bubbles. `on_screen` is from front to back.
pub fn rank(listed: &Listed, told: Option<&Told>, on_screen: &[Listed]) -> impl Ord + use<> {
    let depth = |is_it: &dyn Fn(&Listed) -> bool| on_screen.iter().position(is_it).unwrap_or(usize::MAX);
    let own_depth = depth(&|it| it.id == listed.id);
    let floats = listed.layer > 0 && !told.is_some_and(|it| it.is_modal);
    let apps_depth = depth(&|it| it.pid == listed.pid && it.layer == 0);
    (own_depth == usize::MAX, floats, apps_depth, !told.is_some_and(|it| it.is_main), own_depth)
}

/// An Open or Save panel is drawn by a service, over a window of the app that shows it. This leaves the app's.
pub fn without_remote_parts(
    on_screen: Vec<Listed>,
    is_of_the_service: impl Fn(&Listed) -> bool,
) -> Vec<Listed> {
    let is_a_part = |place: usize| {
        let part = &on_screen[place];
        // A larger one may be a window that the panel merely covers.
        let is_filled = |panel: &Listed| {
            panel.pid != part.pid
                && panel.bounds.grown(1).holds(part.bounds)
                && part.bounds.grown(MAX_PANEL_FRAME).holds(panel.bounds)
        };
        on_screen.get(place + 1).is_some_and(is_filled) && is_of_the_service(part)
    };
    (0..on_screen.len()).filter(|place| !is_a_part(*place)).map(|place| on_screen[place].clone()).collect()
}

#[cfg(test)]
mod tests {
    use foreclick_core::{desktop::WindowId, geometry::Rect};

    use super::*;

    fn listed(id: u64, pid: u32, layer: i32, (width, height): (i32, i32)) -> Listed {
        Listed { id: WindowId(id), pid, layer, bounds: Rect::new(0, 0, width, height), ..Listed::default() }
    }

    fn told(title: &str, subrole: &str) -> Told {
        Told { title: title.into(), subrole: subrole.into(), ..Told::default() }
    }

    #[test]
    fn badges_and_tooltips_are_scenery_and_a_window_is_one_at_any_layer() {
        let of = |layer, size, told: Option<Told>| kind(&listed(1, 7, layer, size), told.as_ref());
        assert_eq!(of(3, (80, 80), Some(told("", "AXDialog"))), Kind::Scenery);
        assert_eq!(of(MENU_LAYER, (90, 20), Some(told("Reload", "AXUnknown"))), Kind::Scenery);
        assert_eq!(of(MENU_LAYER, (200, 400), None), Kind::Menu);
        assert_eq!(of(MENU_LAYER, (200, 400), Some(told("", "AXUnknown"))), Kind::Menu);
        assert_eq!(
            of(MENU_LAYER, (400, 700), Some(Told { is_key: true, ..told("Tools", "") })),
            Kind::Window
        );
        assert_eq!(of(0, (400, 300), Some(told("", "AXDialog"))), Kind::Window);
    }

    #[test]
    fn the_document_comes_before_a_picture_in_picture_and_a_find_bar() {
        let all = [listed(1, 7, 3, (400, 200)), listed(2, 7, 0, (400, 80)), listed(3, 7, 0, (900, 700))];
        let mut order = all.to_vec();
        order.sort_by_key(|it| rank(it, Some(&Told { is_main: it.id.0 == 3, ..Told::default() }), &all));
        assert_eq!(order.iter().map(|it| it.id.0).collect::<Vec<_>>(), [3, 2, 1]);
    }

    #[test]
    fn the_service_of_a_save_panel_is_a_part_of_that_panel_and_of_nothing_else() {
        let left = |panel_size| {
            let all = vec![listed(1, 9, 0, (500, 300)), listed(2, 7, 0, panel_size)];
            without_remote_parts(all, |it| it.pid == 9).len()
        };
        assert_eq!([left((500, 300)), left((200, 300)), left((900, 700))], [1, 2, 2]);
    }
}
