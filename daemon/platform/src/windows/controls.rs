//! Win32's own controls, read through the messages that the system carries between processes.

use std::ops::Range;

use foreclick_core::{
    Result,
    geometry::Rect,
    gestures::Operation,
    scene::{Role, State, States, walk::Node},
};
use windows::{
    Win32::{
        Foundation::{POINT, RECT},
        Graphics::Gdi::ClientToScreen,
        UI::WindowsAndMessaging::*,
    },
    core::HSTRING,
};

use super::{
    finder::Item,
    meaning::classes,
    window::{Hwnd, rect},
};
use crate::common::{Children, Found, MAX_CHILDREN, MAX_VALUE_UNITS, RawText, set_value};

const EM_GETSEL: u32 = 0xb0;
const EM_SETSEL: u32 = 0xb1;
const EM_REPLACESEL: u32 = 0xc2;
const BST_CHECKED: isize = 1;

const MAX_ITEM_TEXT: isize = 1_000;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Control {
    Whole(Hwnd),
    /// Of a list, by its place.
    Item(Hwnd, usize),
}

fn role(window: Hwnd) -> Role {
    classes::role(&window.class(), window.style(GWL_STYLE))
}

fn units(window: Hwnd, most: usize) -> Result<Vec<u16>> {
    let length = window.ask(WM_GETTEXTLENGTH, 0, 0)?.max(0) as usize;
    let mut units = vec![0_u16; length.min(most) + 1];
    // SAFETY: the message is told the buffer's length.
    let length = unsafe { window.send(WM_GETTEXT, units.len(), units.as_mut_ptr() as isize) }?;
    units.truncate(length.max(0) as usize);
    Ok(units)
}

fn text(window: Hwnd) -> Result<String> {
    Ok(String::from_utf16_lossy(&units(window, MAX_VALUE_UNITS)?))
}

fn read_control(window: Hwnd) -> Result<Node> {
    let role = role(window);
    let mut states: States = classes::states(role, window.style(GWL_STYLE)).collect();
    states.set(State::Enabled, window.is_enabled());
    states.set(State::Focused, window.is_focused());
    match role {
        Role::CheckBox | Role::RadioButton => {
            states.set(State::Checked, window.ask(BM_GETCHECK, 0, 0)? == BST_CHECKED)
        }
        Role::ComboBox => states.set(State::Expanded, window.ask(CB_GETDROPPEDSTATE, 0, 0)? != 0),
        _ => {}
    }
    let mut node = Node::leaf(role, String::new(), states, window.outer_bounds());
    node.clips = role == Role::List;
    match role {
        _ if states.has(State::Password) => {}
        Role::TextField | Role::ComboBox => set_value(&mut node, Some(text(window)?)),
        Role::Image | Role::List => {}
        _ if window.root() == window => {
            node.role = if window.class() == "#32770" { Role::Dialog } else { Role::Window }
        }
        // A control of an unknown class may be a password field, whose text only a message gives away.
        Role::Group => node.name = classes::label(&window.title()),
        _ => node.name = classes::label(&text(window)?),
    }
    Ok(node)
}

fn read_item(list: Hwnd, index: usize) -> Result<Option<Node>> {
    let (mut edges, mut corner, mut text) = (RECT::default(), POINT::default(), vec![0_u16; MAX_VALUE_UNITS]);
    if !(0..=MAX_ITEM_TEXT).contains(&list.ask(LB_GETTEXTLEN, index, 0)?) {
        return Ok(None);
    }
    // SAFETY: LB_GETTEXT takes no length, so the buffer is many times what the list has just asked for.
    let length = unsafe {
        let _ = ClientToScreen(list.raw(), &mut corner);
        list.send(LB_GETITEMRECT, index, &raw mut edges as isize)?;
        list.send(LB_GETTEXT, index, text.as_mut_ptr() as isize)?
    };
    let states = [(State::Enabled, list.is_enabled()), (State::Selected, list.ask(LB_GETSEL, index, 0)? > 0)];
    let states = states.into_iter().filter_map(|(state, holds)| holds.then_some(state)).collect();
    let name = String::from_utf16_lossy(&text[..length.clamp(0, MAX_ITEM_TEXT) as usize]);
    Ok(Some(Node::leaf(
        Role::ListItem,
        name,
        states,
        rect(edges).placed_in(Rect::new(corner.x, corner.y, 0, 0)),
    )))
}

impl Control {
    /// `None` if it is hidden or gone.
    pub fn read(self) -> Result<Option<Found<Item>>> {
        let node = match self {
            Self::Whole(window) => window.is_visible().then(|| read_control(window)).transpose()?,
            Self::Item(list, index) => read_item(list, index)?,
        };
        Ok(node.map(|node| Found { item: Item::Control(self), node }))
    }

    pub fn holds_controls(self) -> bool {
        let is_or_holds_one = |child: Hwnd| role(child) != Role::Group || Self::Whole(child).holds_controls();
        matches!(self, Self::Whole(window) if window.children().any(is_or_holds_one))
    }

    pub fn children(self) -> Result<Children<Item>> {
        let (children, count): (Vec<Self>, usize) = match self {
            Self::Whole(list) if role(list) == Role::List && classes::lists_texts(list.style(GWL_STYLE)) => {
                let count = list.ask(LB_GETCOUNT, 0, 0)?.max(0) as usize;
                let top = list.ask(LB_GETTOPINDEX, 0, 0)?.max(0) as usize;
                let first = if count > MAX_CHILDREN { top } else { 0 };
                ((first..count).take(MAX_CHILDREN).map(|index| Self::Item(list, index)).collect(), count)
            }
            Self::Whole(window) => (window.children().map(Self::Whole).collect(), window.children().count()),
            Self::Item(..) => (Vec::new(), 0),
        };
        let found =
            children.into_iter().filter_map(|child| child.read().transpose()).collect::<Result<_>>()?;
        Ok(Children { found, withheld: count > MAX_CHILDREN })
    }

    pub fn is_focused(self) -> bool {
        matches!(self, Self::Whole(window) if window.is_focused())
    }

    /// Its window, if it is a field whose text may be read.
    fn as_field(self) -> Option<Hwnd> {
        let Self::Whole(window) = self else { return None };
        let is_a_password =
            || classes::states(Role::TextField, window.style(GWL_STYLE)).any(|it| it == State::Password);
        (role(window) == Role::TextField && !is_a_password()).then_some(window)
    }

    pub fn text(self, most: usize) -> Result<Option<RawText>> {
        let Some(field) = self.as_field() else { return Ok(None) };
        let (mut start, mut end) = (0_u32, 0_u32);
        // SAFETY: the message writes one number to each.
        unsafe { field.send(EM_GETSEL, &raw mut start as usize, &raw mut end as isize) }?;
        Ok(Some(RawText { units: units(field, most)?, selection: Some(start as usize..end as usize) }))
    }

    pub fn select(self, units: Range<usize>) -> Result<bool> {
        let Some(field) = self.as_field() else { return Ok(false) };
        field.ask(EM_SETSEL, units.start, units.end.cast_signed()).map(|_| true)
    }

    pub fn operate(self, operation: &Operation) -> Result<bool> {
        match (self, operation) {
            (Self::Item(list, index), Operation::ScrollIntoView) => {
                Ok(list.ask(LB_SETTOPINDEX, index, 0)? >= 0)
            }
            (Self::Whole(field), Operation::CaretToEnd) if role(field) == Role::TextField => {
                let end = field.ask(WM_GETTEXTLENGTH, 0, 0)?;
                field.ask(EM_SETSEL, end as usize, end).map(|_| true)
            }
            // Unlike WM_SETTEXT, this can be undone and tells the app of the change.
            (Self::Whole(field), Operation::SetText(text)) if role(field) == Role::TextField => {
                let text = HSTRING::from(text.replace('\n', "\r\n"));
                field.ask(EM_SETSEL, 0, -1)?;
                // SAFETY: the text is terminated, and outlives the call.
                unsafe { field.send(EM_REPLACESEL, 1, text.as_ptr() as isize) }.map(|_| true)
            }
            _ => Ok(false),
        }
    }
}
