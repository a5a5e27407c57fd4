//! What a system must say about an app's accessibility tree.

use std::{hash::Hash, ops::Range, time::Duration};

use foreclick_core::{
    Result,
    desktop::{Process, Window},
    geometry::Point,
    gestures::{Operation, Quirks},
    scene::{State, walk::Node},
};
use tokio::sync::watch;

use super::text::{RawText, with_plain_line_ends};

/// Of one node.
pub const MAX_CHILDREN: usize = 2_000;
pub const MAX_VALUE_CHARS: usize = 16_000;
/// Enough to tell that a value is too long.
pub const MAX_VALUE_UNITS: usize = 2 * MAX_VALUE_CHARS + 2;
/// Of a text that is read whole.
pub const MAX_TEXT_UNITS: usize = 2_000_000;

/// An element as it is now. Its node lists no children.
pub struct Found<Item> {
    pub item: Item,
    pub node: Node,
}

pub struct Children<Item> {
    pub found: Vec<Found<Item>>,
    /// There are more than [`MAX_CHILDREN`].
    pub withheld: bool,
}

pub struct Roots<Item> {
    pub frame: Found<Item>,
    /// A menu bar that lies outside the window.
    pub menu_bar: Option<Found<Item>>,
    /// The open menus and drop-down lists.
    pub popups: Vec<Found<Item>>,
    /// A browser, whose page comes some time after it is first asked for.
    pub wakes_slowly: bool,
}

/// One app's tree. It is made, used and dropped on a thread of its own, and remembers nothing that it has read.
pub trait Tree: Sized + 'static {
    /// Equal if they are the same element.
    type Item: Clone + Eq + Hash;

    /// How long a browser may take to publish its page.
    const WAKING: Duration = Duration::from_secs(5);

    fn quirks() -> Quirks {
        Quirks::default()
    }

    fn diagnose() -> Result<String>;

    fn is_running(process: Process) -> bool;

    /// Sends at each of the app's accessibility events, and returns once nobody receives.
    fn listen(process: Process, stirred: &watch::Sender<()>);

    fn open(window: &Window) -> Result<Self>;

    /// Connects anew, for a page that the old connection may never be told of.
    fn renew(&mut self) {}

    /// `None` if the window has no tree.
    fn roots(&mut self, window: &Window) -> Result<Option<Roots<Self::Item>>>;

    /// Those that are scrolled away may be left out, unless `all` are wanted.
    fn children(&mut self, parent: &Self::Item, all: bool) -> Result<Children<Self::Item>>;

    fn is_focused(&mut self, item: &Self::Item) -> Result<bool>;

    /// A field's text up to about so many units. `None` for a password, and where the app does not tell.
    fn text(&mut self, _item: &Self::Item, _most: usize) -> Result<Option<RawText>> {
        Ok(None)
    }

    /// Asks for these units of the field's `text` to be selected. False if it cannot be asked.
    fn select(&mut self, _item: &Self::Item, _text: &RawText, _units: Range<usize>) -> Result<bool> {
        Ok(false)
    }

    /// What a slider holds.
    fn number(&mut self, _item: &Self::Item) -> Result<Option<f64>> {
        Ok(None)
    }

    /// What the app says is at the point, then its parent, and so on.
    fn lineage_at(&mut self, point: Point) -> Result<Vec<Self::Item>>;

    /// False if the element cannot be asked for that, and nothing was done.
    fn operate(&mut self, item: &Self::Item, operation: &Operation) -> Result<bool>;
}

/// A password is never kept, and a long text only by its start.
pub fn set_value(node: &mut Node, value: Option<String>) {
    node.value = value.filter(|_| !node.states.has(State::Password)).map(|value| {
        let mut value = with_plain_line_ends(&value);
        if let Some((end, _)) = value.char_indices().nth(MAX_VALUE_CHARS) {
            value.truncate(end);
            node.states.set(State::Truncated, true);
        }
        value
    });
}
