//! UI Automation's trees, as agent-desktop and Axe.Windows have dumped them.

use std::{collections::HashMap, sync::Arc};

use foreclick_core::{
    Result,
    desktop::{Process, Window},
    geometry::{Point, Rect},
    gestures::Operation,
    ports::ElementFinder,
    privacy::Masking,
    rank::{self, Query},
    scene::{Role, Scene, State, Warning, walk::Extent},
};
use serde_json::Value;
use tokio::sync::watch;

use super::load;
use crate::{
    common::{Children, Finder, Found, Roots, Tree},
    windows_meaning::{roles::Facts, screen},
};

/// In the order of their ids, from 50000.
const CONTROL_TYPES: &str = "Button Calendar CheckBox ComboBox Edit Hyperlink Image ListItem List Menu MenuBar \
    MenuItem ProgressBar RadioButton ScrollBar Slider Spinner StatusBar Tab TabItem Text ToolBar ToolTip Tree TreeItem \
    Custom Group Thumb DataGrid DataItem Document SplitButton Window Pane Header HeaderItem Table TitleBar Separator";

const FIELDS: [&str; 16] = [
    "i", "d", "parent", "ct", "cls", "fw", "aid", "pid", "bounds", "left", "top", "width", "height", "en",
    "off", "kbf",
];

/// Each element, with the place of its parent.
struct Recorded(Vec<(Option<usize>, Facts)>);

impl Recorded {
    /// A file, and after `#` the part of it that has the lines.
    fn named(name: &str) -> Self {
        let mut recorded = Self(Vec::new());
        match name.split_once('#') {
            Some((file, pass)) => {
                let dump = load(file);
                dump[pass]["Nodes"]
                    .as_array()
                    .unwrap()
                    .iter()
                    .for_each(|it| recorded.add_line(it.as_str().unwrap()));
            }
            None => recorded.add_snapshot(None, &load(name)),
        }
        recorded
    }

    fn add_line(&mut self, line: &str) {
        let (line, name) = line.split_once(" name=").unwrap();
        let (line, patterns) = line.split_once(" pats=").unwrap();
        let pairs = line.split(' ').filter_map(|pair| pair.split_once('='));
        let fields: HashMap<&str, &str> = pairs.filter(|(key, _)| FIELDS.contains(key)).collect();
        let number = |key: &str| fields.get(key).and_then(|it| it.parse().ok()).unwrap_or(0);
        let has = |pattern: &str| patterns.split(',').any(|it| it == pattern);
        let kind = fields["ct"].trim_start_matches("ControlType.");
        let facts = Facts {
            control_type: 50_000 + CONTROL_TYPES.split_whitespace().position(|it| it == kind).unwrap() as i32,
            name: if name == "-" { String::new() } else { name.to_owned() },
            class: fields["cls"].to_owned(),
            framework: fields["fw"].to_owned(),
            bounds: Rect::new(number("left"), number("top"), number("width"), number("height")),
            is_enabled: number("en") == 1,
            is_focusable: number("kbf") == 1,
            is_offscreen: number("off") == 1,
            is_scrollable: has("Scroll"),
            has_text: has("Text"),
            can_be_invoked: has("Invoke"),
            // The dumps say which patterns there are, and leave out what those hold.
            value: has("Value").then(|| ("redacted".to_owned(), kind == "Document")),
            toggle: has("Toggle").then_some(0),
            expansion: has("ExpandCollapse").then_some(0),
            is_selected: has("SelectionItem").then_some(false),
            ..Facts::default()
        };
        self.0.push((fields["parent"].parse().ok(), facts));
    }

    fn add_snapshot(&mut self, parent: Option<usize>, element: &Value) {
        let property = |id: &str| &element["Properties"][id]["Value"];
        let text = |id: &str| property(id).as_str().unwrap_or_default().to_owned();
        let patterns = element["Patterns"].as_array().map_or(&[][..], Vec::as_slice);
        let pattern = |name: &str| patterns.iter().find(|it| it["Name"] == format!("{name}Pattern"));
        let held = |name: &str, key: &str| {
            Some(&pattern(name)?["Properties"].as_array()?.iter().find(|it| it["Name"] == key)?["Value"])
        };
        let [x, y, width, height] =
            [0, 1, 2, 3].map(|side| property("30001")[side].as_f64().unwrap_or(0.0) as i32);
        let facts = Facts {
            control_type: property("30003").as_i64().unwrap() as i32,
            name: text("30005"),
            help: text("30013"),
            class: text("30012"),
            framework: text("30024"),
            bounds: Rect::new(x, y, width, height),
            is_enabled: property("30010") == true,
            is_focusable: property("30009") == true,
            is_offscreen: property("30022") == true,
            is_scrollable: pattern("Scroll").is_some(),
            has_text: pattern("Text").is_some(),
            can_be_invoked: pattern("Invoke").is_some(),
            value: held("Value", "Value").map(|it| {
                (
                    it.as_str().unwrap_or_default().to_owned(),
                    held("Value", "IsReadOnly") == Some(&true.into()),
                )
            }),
            expansion: held("ExpandCollapse", "ExpandCollapseState")
                .and_then(Value::as_i64)
                .map(|it| it as i32),
            is_selected: held("SelectionItem", "IsSelected").and_then(Value::as_bool),
            ..Facts::default()
        };
        // A sample control has no window round it.
        let is_a_sample = parent.is_none() && facts.class != "Shell_TrayWnd";
        if is_a_sample {
            self.0.push((
                None,
                Facts { control_type: 50_032, bounds: facts.bounds.grown(50), ..Facts::default() },
            ));
        }
        self.0.push((if is_a_sample { Some(0) } else { parent }, facts));
        let own = self.0.len() - 1;
        for child in element["Children"].as_array().into_iter().flatten() {
            self.add_snapshot(Some(own), child);
        }
    }

    fn is_the_taskbar(&self) -> bool {
        let frame = &self.0[0].1;
        screen::kind(&frame.class, 0, 0, frame.bounds, false) == screen::Kind::Taskbar
    }

    fn found(&self, item: usize) -> Found<usize> {
        Found { item, node: self.0[item].1.clone().into_node(self.is_the_taskbar()) }
    }
}

impl Tree for Recorded {
    type Item = usize;

    const WAKING: std::time::Duration = std::time::Duration::from_millis(100);

    fn diagnose() -> Result<String> {
        Ok("a recording".into())
    }

    fn is_running(_: Process) -> bool {
        true
    }

    fn listen(_: Process, _: &watch::Sender<()>) {}

    fn open(window: &Window) -> Result<Self> {
        Ok(Self::named(&window.title))
    }

    fn roots(&mut self, _: &Window) -> Result<Option<Roots<usize>>> {
        let wakes_slowly = self.0.iter().any(|(_, facts)| screen::is_of_a_browser(&facts.class));
        Ok(Some(Roots { frame: self.found(0), menu_bar: None, popups: Vec::new(), wakes_slowly }))
    }

    fn children(&mut self, parent: &usize, _: bool) -> Result<Children<usize>> {
        let own = (0..self.0.len()).filter(|item| self.0[*item].0 == Some(*parent));
        Ok(Children { found: own.map(|item| self.found(item)).collect(), withheld: false })
    }

    fn is_focused(&mut self, _: &usize) -> Result<bool> {
        Ok(false)
    }

    fn lineage_at(&mut self, _: Point) -> Result<Vec<usize>> {
        Ok(Vec::new())
    }

    fn operate(&mut self, _: &usize, _: &Operation) -> Result<bool> {
        Ok(false)
    }
}

async fn replay(name: &str) -> Arc<Scene> {
    let recorded = Recorded::named(name);
    let (bounds, is_dock) = (recorded.0[0].1.bounds, recorded.is_the_taskbar());
    let window = Window { title: name.to_owned(), bounds, is_dock, focused: true, ..Window::default() };
    Finder::<Recorded>::default().read(&window, &Extent::Whole).await.unwrap()
}

/// Each instruction finds that control first and without doubt, and a click can reach it.
#[track_caller]
fn finds(scene: &Scene, role: Role, cases: &[(&str, &str)]) {
    for (instruction, label) in cases {
        let found = rank::rank(scene, &Query::of(instruction).unwrap(), Masking::Raw);
        let best: Vec<_> =
            rank::rivals(&found).iter().map(|it| (it.element.role, &*it.element.label, it.loose)).collect();
        assert_eq!(best, [(role, *label, false)], "{instruction}");
        assert!(scene.click_points(&found[0].element).is_ok(), "{instruction}");
    }
}

#[tokio::test]
#[ignore = "`tests/run recordings FOLDER` runs it"]
async fn an_electron_app_warns_until_it_has_woken_and_its_groups_are_then_buttons() {
    assert_eq!(
        replay("agent-desktop/obsidian.json#FirstContactPass").await.warnings,
        [Warning::PageNotPublished]
    );
    let scene = replay("agent-desktop/obsidian.json#SettledPass").await;
    assert_eq!(scene.warnings, []);
    let cases = [
        ("Close window", "Close window"),
        ("click New note", "New note"),
        ("open the command palette", "Open command palette"),
        ("Open graph view", "Open graph view"),
        ("새 폴더", "New folder"),
    ];
    finds(&scene, Role::Button, &cases);
}

#[tokio::test]
#[ignore = "`tests/run recordings FOLDER` runs it"]
async fn explorer_and_settings_have_their_controls_and_no_file_can_be_renamed_by_a_value() {
    let scene = replay("agent-desktop/explorer.json#Dump").await;
    finds(&scene, Role::RadioButton, &[("Large Icons", "Large Icons"), ("select Details", "Details")]);
    finds(&scene, Role::Button, &[("the Date modified button", "Date modified")]);
    let columns: Vec<_> = scene.elements().iter().filter(|it| it.role == Role::Cell).collect();
    assert!(columns.len() > 20 && !columns.iter().any(|it| it.is(State::Editable)));
    finds(
        &*replay("agent-desktop/settings.json#Dump").await,
        Role::Button,
        &[("Minimize Settings", "Minimize Settings")],
    );
}

#[tokio::test]
#[ignore = "`tests/run recordings FOLDER` runs it"]
async fn the_taskbar_and_wpfs_controls_are_found() {
    let cases = [
        ("Start", "Start"),
        ("open Spotify", "Spotify"),
        ("File Explorer", "File Explorer - 1 running window"),
        ("Windows Command Processor", "Windows Command Processor - 3 running windows"),
    ];
    finds(&*replay("axe-windows/Taskbar.snapshot").await, Role::DockItem, &cases);
    finds(&*replay("axe-windows/MonsterMenu.snapshot").await, Role::MenuItem, &[("the Font menu", "Font")]);
    let has = async |file: &str, role: Role, state: State| {
        let scene = replay(&format!("axe-windows/Monster{file}.snapshot")).await;
        assert!(scene.elements().iter().any(|it| it.role == role && it.is(state)), "{file}");
    };
    has("Edit", Role::TextField, State::Editable).await;
    has("Button", Role::Button, State::Enabled).await;
    has("ListView", Role::ListItem, State::Enabled).await;
    has("DataGrid", Role::Header, State::Enabled).await;
}
