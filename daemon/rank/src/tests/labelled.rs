//! Reads the labelled instructions in `tests/instructions`, and the scenes that were recorded from real apps.

use std::{
    fs,
    path::{Path, PathBuf},
};

use crate::{
    desktop::Window,
    geometry::Rect,
    scene::{Element, Handle, Role, Scene, Source, State},
};

/// `NAME.tsv` mostly keeps to the labels' words, and `NAME.free.tsv` often does not.
pub const PLAIN: &str = "tsv";
pub const FREE: &str = "free.tsv";

pub struct Labelled {
    /// The app's name, a hyphen, and the window's.
    pub name: String,
    pub scene: Scene,
    /// The instructions, each with the positions of its right answers.
    pub instructions: Vec<(String, Vec<usize>)>,
}

type Line = (usize, Option<usize>, Role, String, Option<String>, String, [i32; 4]);

fn scene(file: &Path) -> Scene {
    let handle = |number: usize| Handle(format!("{number:04}").into());
    let element = |line: &str| {
        let (number, parent, role, label, value, states, [x, y, width, height]): Line =
            serde_json::from_str(line).unwrap();
        let states = states
            .split_whitespace()
            .map(|state| crate::text::parse_word::<State>("state", state).unwrap())
            .collect();
        Element {
            label,
            value,
            states,
            ..Element::new(
                handle(number),
                parent.map(handle),
                role,
                Source::Accessibility,
                Rect::new(x, y, width, height),
            )
        }
    };
    let elements: Vec<Element> = fs::read_to_string(file).unwrap().lines().map(element).collect();
    let menus = elements.iter().filter(|it| it.is(State::InPopup)).map(|it| it.bounds).collect();
    Scene::new(Window { focused: true, menus, ..Window::default() }, elements, Vec::new())
}

pub fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/instructions")
}

pub fn labelled(set: &str, wording: &str) -> Vec<Labelled> {
    let mut files: Vec<_> =
        fs::read_dir(folder().join(set)).unwrap().map(|entry| entry.unwrap().path()).collect();
    files.retain(|file| file.extension().unwrap() == "scene");
    files.sort();
    let read = |file: &Path| {
        let scene = scene(file);
        let position = |number: &str| {
            Some(number.parse::<usize>().unwrap()).filter(|at| *at < scene.elements().len()).unwrap()
        };
        let instruction = |line: &str| {
            let (words, answers) = line.split_once('\t').unwrap();
            (words.to_owned(), answers.split(',').filter(|it| *it != "-").map(position).collect())
        };
        let instructions =
            fs::read_to_string(file.with_extension(wording)).unwrap().lines().map(instruction).collect();
        Labelled { name: file.file_stem().unwrap().display().to_string(), scene, instructions }
    };
    files.iter().map(|file| read(file)).collect()
}
