//! The parts of a window that people name.

use crate::{
    lexicon::Region,
    params::place::MAIN_LIST_WIDTH,
    scene::{Element, Role, Scene, State},
};

/// Whether the element lies in that part of the window.
pub fn region_holds(scene: &Scene, region: Region, element: &Element) -> bool {
    let window = scene.root().bounds;
    let centre = element.bounds.center();
    let is_in = |role: Role| scene.lineage(element).any(|outer| outer.role == role);
    let third = |offset: i32, size: i32| 3 * i64::from(offset) / i64::from(size.max(1));
    let across = third(centre.x - window.x, window.width);
    let down = third(centre.y - window.y, window.height);
    let is_wide = |outer: &Element| f64::from(outer.bounds.width) > MAIN_LIST_WIDTH * f64::from(window.width);
    match region {
        Region::Menu => {
            element.is(State::InPopup) || (element.role == Role::MenuItem && !is_in(Role::MenuBar))
        }
        _ if element.is(State::InPopup) => false,
        Region::MenuBar => is_in(Role::MenuBar),
        _ if is_in(Role::MenuBar) => false,
        // Many a toolbar has no role of its own.
        Region::ToolBar => is_in(Role::ToolBar) || (down <= 0 && !element.role.is_option()),
        Region::Top => down <= 0,
        Region::Bottom => down >= 2,
        _ if is_in(Role::ToolBar) => false,
        Region::Left => across <= 0,
        Region::Right => across > 0,
        Region::Main => scene.lineage(element).any(|outer| outer.role.holds_options() && is_wide(outer)),
    }
}
