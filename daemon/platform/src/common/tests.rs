//! The walk, over a tree that is a table.

use foreclick_core::{
    Result,
    desktop::{Process, Window},
    geometry::{Point, Rect},
    gestures::Operation,
    ports::{ElementFinder, ProbeResult},
    scene::{
        Element, Role, Scene, State,
        walk::{Extent, Node},
    },
};
use tokio::sync::watch;

use super::{tree::MAX_VALUE_CHARS, *};

const MENU: Rect = Rect::new(40, 24, 120, 60);

/// Each element's parent, role, name and box.
const ELEMENTS: &[(&str, Role, &str, Rect)] = &[
    ("", Role::Window, "Main", Rect::new(100, 100, 400, 300)),
    ("Main", Role::ScrollArea, "Pane", Rect::new(100, 100, 400, 100)),
    ("Pane", Role::Button, "Near", Rect::new(110, 110, 50, 20)),
    ("Pane", Role::Group, "Far", Rect::new(110, 900, 50, 20)),
    ("Far", Role::Button, "Farther", Rect::new(110, 900, 50, 20)),
    ("", Role::MenuBar, "Bar", Rect::new(0, 0, 1_440, 24)),
    ("Bar", Role::MenuItem, "File", Rect::new(40, 0, 40, 24)),
    ("File", Role::List, "Popup", Rect::new(38, 22, 124, 64)),
    ("Popup", Role::MenuItem, "Quit", Rect::new(40, 30, 120, 20)),
];

/// The pid of an app that never answers.
const FROZEN: u32 = 13;

struct Table(bool);

fn found(wanted: &str) -> Found<&'static str> {
    let &(_, role, name, bounds) = ELEMENTS.iter().find(|(.., name, _)| *name == wanted).unwrap();
    Found { item: name, node: Node::leaf(role, name.into(), [State::Enabled].into_iter().collect(), bounds) }
}

impl Tree for Table {
    type Item = &'static str;

    fn diagnose() -> Result<String> {
        Ok("a table".into())
    }

    fn is_running(_: Process) -> bool {
        true
    }

    fn listen(_: Process, stirred: &watch::Sender<()>) {
        stirred.send_replace(());
    }

    fn open(window: &Window) -> Result<Self> {
        if window.process.pid == FROZEN {
            loop {
                std::thread::park();
            }
        }
        Ok(Self(false))
    }

    fn roots(&mut self, window: &Window) -> Result<Option<Roots<Self::Item>>> {
        self.0 = window.menu_open();
        let popups = self.0.then(|| found("Popup")).into_iter().collect();
        Ok(Some(Roots { frame: found("Main"), menu_bar: Some(found("Bar")), popups, wakes_slowly: false }))
    }

    fn children(&mut self, parent: &Self::Item, all: bool) -> Result<Children<Self::Item>> {
        assert!(all || *parent != "Far", "what is out of view costs no call");
        let own = ELEMENTS.iter().filter(|(of, _, name, _)| of == parent && (self.0 || *name != "Popup"));
        Ok(Children { found: own.map(|(_, _, name, _)| found(name)).collect(), withheld: false })
    }

    fn is_focused(&mut self, _: &Self::Item) -> Result<bool> {
        Ok(false)
    }

    fn lineage_at(&mut self, point: Point) -> Result<Vec<Self::Item>> {
        Ok(ELEMENTS
            .iter()
            .rev()
            .filter(|(.., bounds)| bounds.contains(point))
            .map(|(_, _, name, _)| *name)
            .collect())
    }

    fn operate(&mut self, _: &Self::Item, _: &Operation) -> Result<bool> {
        Ok(false)
    }
}

fn window() -> Window {
    Window { title: "Main".into(), bounds: ELEMENTS[0].3, ..Window::default() }
}

fn labelled<'a>(scene: &'a Scene, label: &str) -> &'a Element {
    scene.elements().iter().find(|element| element.label == label).unwrap()
}

#[tokio::test]
async fn what_is_scrolled_away_is_read_only_on_request_and_ids_are_stable() {
    let finder = Finder::<Table>::default();
    let shown = finder.read(&window(), &Extent::Whole).await.unwrap();
    assert_eq!(
        shown.elements().iter().map(Element::text).collect::<Vec<_>>(),
        ["Main", "Pane", "Near", "Bar", "File"]
    );
    let all = finder.read(&window(), &Extent::Everything).await.unwrap();
    assert!(labelled(&all, "Farther").is(State::Offscreen));
    assert_eq!(labelled(&all, "Near").handle, labelled(&shown, "Near").handle);
    let restarted = Window { process: Process { pid: 0, started: 1 }, ..window() };
    assert_ne!(
        labelled(&finder.read(&restarted, &Extent::Whole).await.unwrap(), "Near").handle,
        labelled(&shown, "Near").handle
    );
}

#[tokio::test]
async fn a_menu_bar_outside_the_window_and_its_open_menu_can_be_clicked() {
    let scene = Finder::<Table>::default()
        .read(&Window { menus: vec![MENU], ..window() }, &Extent::Whole)
        .await
        .unwrap();
    let [file, quit] = ["File", "Quit"].map(|label| labelled(&scene, label));
    assert_eq!([file.is(State::InPopup), quit.is(State::InPopup)], [false, true]);
    assert_eq!(
        [file, quit].map(|item| scene.click_point(item).ok()),
        [Some(Point { x: 60, y: 12 }), Some(Point { x: 100, y: 40 })]
    );
}

#[tokio::test]
async fn a_hit_on_anything_but_the_target_is_an_obstacle() {
    let finder = Finder::<Table>::default();
    let scene = finder.read(&window(), &Extent::Whole).await.unwrap();
    for (x, is_clear) in [(120, true), (300, false)] {
        let probed = ProbeResult {
            window: window(),
            element: labelled(&scene, "Near").clone(),
            point: Point { x, y: 115 },
            scroll_bar: None,
            is_beside_a_popup: false,
        };
        assert_eq!(finder.obstacle(&scene.root().handle, &probed).await.unwrap().is_none(), is_clear);
    }
}

#[tokio::test]
async fn a_frozen_app_holds_up_no_other_and_a_waiter_hears_of_events() {
    let (finder, other) = (Finder::<Table>::default(), window());
    let (frozen, mut changes) =
        (Window { process: Process { pid: FROZEN, started: 0 }, ..window() }, finder.changes());
    tokio::select! {
        biased;
        _ = finder.read(&frozen, &Extent::Whole) => panic!("the frozen app was done first"),
        read = finder.read(&other, &Extent::Whole) => assert!(read.unwrap().has_tree()),
    }
    changes.changed().await.unwrap();
}

#[test]
fn a_value_has_plain_line_ends_and_a_limit_and_is_never_a_password() {
    let of = |state: State, text: String| {
        let mut node =
            Node::leaf(Role::TextField, String::new(), [state].into_iter().collect(), Rect::default());
        set_value(&mut node, Some(text));
        (node.value, node.states.has(State::Truncated))
    };
    assert_eq!(of(State::Editable, "a\r\nb\rc".into()), (Some("a\nb\nc".into()), false));
    assert_eq!(
        of(State::Editable, "가".repeat(MAX_VALUE_CHARS + 1)),
        (Some("가".repeat(MAX_VALUE_CHARS)), true)
    );
    assert_eq!(of(State::Password, "secret".into()), (None, false));
}
