//! What a rule's lists of labels, and an answer that the person gave earlier, know an action by.

use super::{
    Risk, dialog, harmless, may_press_others, of_words, pressed_control, within_reach_of_keys,
    words::{is_a_mild_path, is_a_mild_script},
};
use crate::{
    action::Action,
    chord::{Chord, Key, NamedKey},
    crypto::digest,
    privacy::Masking,
    rank::is_same_label,
    scene::{Element, Scene, State},
    text::{clip, plain, quote},
};

#[derive(Clone, Debug, Default)]
pub struct Stakes {
    label: Label,
    /// What else it presses on the way, or may press.
    other_labels: Vec<String>,
    /// `None` if it is known to be harmless.
    pub unfamiliar: Option<Unfamiliar>,
}

#[derive(Clone, Debug, Default)]
enum Label {
    #[default]
    None,
    Words(String),
    Chord(Chord),
    /// A script's name or a command line, in which every character counts.
    Exact(String),
}

/// An action that is not known to be harmless. Both parts are stored, and only the description is ever shown.
#[derive(Clone, Debug)]
pub struct Unfamiliar {
    /// The same whenever that control is used in that way again.
    pub key: String,
    pub description: String,
}

impl Unfamiliar {
    /// `place` is what else must be the same.
    fn new(what: &str, place: &[&str]) -> Self {
        let fields: Vec<String> =
            [what].iter().chain(place).map(|text| Masking::Standard.text(text)).collect();
        Self { key: digest(&Vec::from_iter(fields.iter().map(String::as_str))), description: described(what) }
    }

    /// For a script or a command line, where another address is another action.
    fn exactly(what: &str, place: &[&str]) -> Self {
        Self { key: digest(&[&[what], place].concat()), description: described(what) }
    }

    fn of_control(scene: &Scene, target: &Element, action: &Action) -> Self {
        let control = pressed_control(scene, target);
        let named = if control.parent.is_none() { "the window".to_owned() } else { control.describe() };
        let is_a_shortcut =
            |chord: &Chord| !matches!(chord.key, Key::Named(NamedKey::Enter | NamedKey::Space));
        let (what, is_of_the_control) = match action {
            Action::Menu(path) => (describe_path(path), false),
            Action::Key(chord) if is_a_shortcut(chord) => (format!("the key {chord}"), false),
            Action::Key(chord) => (format!("the key {chord} in {named}"), true),
            Action::TypeText(text) if !target.is(State::Editable) => {
                (format!("the keys {} in {named}", quote(text)), true)
            }
            Action::SetValue(_) if target.accepts.is_edited_in_place() => {
                ("editing an item in place".to_owned(), false)
            }
            Action::SetValue(_) if target.accepts.is_chosen() => (format!("choosing for {named}"), true),
            Action::TypeText(_) | Action::SetValue(_) => {
                (format!("Enter or Tab in the text for {named}"), true)
            }
            Action::DoubleClick => (format!("a double click on {named}"), true),
            Action::TripleClick => (format!("a triple click on {named}"), true),
            Action::MiddleClick => (format!("a middle click on {named}"), true),
            Action::Drag(_) => (format!("dragging {named}"), true),
            _ => (named, true),
        };
        let site =
            scene.page_of(target).and_then(|page| page.value.as_deref()).map(site_of).unwrap_or_default();
        let mut place = vec![without_particulars(&dialog::question(scene, control))];
        if is_of_the_control {
            // A description cuts a long label short.
            place.extend(control.parent.is_some().then(|| control.label.clone()));
            place.extend(control.label.is_empty().then(|| position(scene, control)));
        }
        // Where a text goes into a chooser or a cell's editor, it is data. Elsewhere each key may be a command.
        let is_data = matches!(action, Action::SetValue(_))
            && (target.accepts.is_chosen() || target.accepts.is_edited_in_place());
        if !is_data && !target.is(State::Editable) {
            place.extend(action.text().map(str::to_owned));
        }
        let what = if site.is_empty() { what } else { format!("{what} at {site}") };
        let mut named = Self::new(&what, &Vec::from_iter(place.iter().map(String::as_str)));
        if !place[0].trim().is_empty() {
            named.description = described(&format!("{what}, under {}", quote(&place[0])));
        }
        named
    }
}

fn described(what: &str) -> String {
    clip(&plain(&Masking::Strict.text(what)), 200)
}

fn describe_path(path: &[String]) -> String {
    format!("the menu command \"{}\"", path.join(" > "))
}

/// A page's scheme and host. A local file is a site by itself.
fn site_of(address: &str) -> &str {
    let address = address.split(['?', '#']).next().unwrap_or(address);
    let Some((scheme, rest)) = address.split_once("://").filter(|(scheme, _)| *scheme != "file") else {
        return address;
    };
    &address[..scheme.len() + "://".len() + rest.find('/').unwrap_or(rest.len())]
}

/// A question without its numbers and quoted names, which differ each time that it is asked.
fn without_particulars(question: &str) -> String {
    let mut is_quoted = false;
    let mut kept = String::new();
    for letter in question.chars() {
        match letter {
            '"' | '“' | '”' | '„' | '«' | '»' | '「' | '」' => is_quoted = !is_quoted,
            '\n' => is_quoted = false,
            _ if is_quoted || letter.is_numeric() => {}
            _ => kept.push(letter),
        }
    }
    kept
}

/// All that tells a control without a name from the next one: its size, and its place at each level of the tree.
fn position(scene: &Scene, control: &Element) -> String {
    let place = |element: &Element| {
        let siblings = scene.elements().iter().filter(|other| other.parent == element.parent);
        let before = siblings.clone().take_while(|other| other.handle != element.handle).count();
        format!("{} {before}/{}", element.role, siblings.count())
    };
    let places: Vec<String> = scene.lineage(control).map(place).collect();
    let address = scene.page_of(control).and_then(|page| page.value.as_deref()).unwrap_or_default();
    format!("{}x{} {} {address}", control.bounds.width, control.bounds.height, places.join(" "))
}

impl Stakes {
    pub fn of_control(scene: &Scene, target: &Element, action: &Action) -> Self {
        let own = || pressed_control(scene, target).label.clone();
        let (label, mut other_labels) = match action {
            Action::Menu(path) => return Self::of_menu(path).unless_harmless(scene, target, action),
            Action::Hover | Action::Scroll(..) | Action::Focus | Action::ActivateWindow => {
                return Self::default();
            }
            Action::Key(chord) => (Label::Chord(*chord), vec![own()]),
            Action::Select(Some(option)) => (Label::Words(option.clone()), vec![own()]),
            _ => (Label::Words(own()), Vec::new()),
        };
        if may_press_others(scene, target, action) {
            other_labels.extend(within_reach_of_keys(scene, target).map(|control| control.label.clone()));
        }
        Self { label, other_labels, unfamiliar: None }.unless_harmless(scene, target, action)
    }

    fn unless_harmless(self, scene: &Scene, target: &Element, action: &Action) -> Self {
        let is_harmless = harmless::is_harmless(scene, target, action);
        Self { unfamiliar: (!is_harmless).then(|| Unfamiliar::of_control(scene, target, action)), ..self }
    }

    /// Adds where a drag ends. For an end at an exact point, `spot` has what tells that from others.
    pub fn ending_at(mut self, destination: &Element, spot: Option<&Self>) -> Self {
        let spot = spot.and_then(|it| it.unfamiliar.as_ref());
        self.other_labels.push(destination.label.clone());
        self.unfamiliar = self.unfamiliar.map(|start| {
            let keys: Vec<&str> = [&start].into_iter().chain(spot).map(|it| &*it.key).collect();
            Unfamiliar::new(&format!("{} to {}", start.description, destination.describe()), &keys)
        });
        self
    }

    /// Adds what else tells it from other uses of its control, such as a held key. That makes it unfamiliar.
    pub fn refined(self, scene: &Scene, target: &Element, action: &Action, how: &str) -> Self {
        let plain = self.unfamiliar.unwrap_or_else(|| Unfamiliar::of_control(scene, target, action));
        let unfamiliar = Unfamiliar::new(&format!("{} {how}", plain.description), &[&plain.key, how]);
        Self { unfamiliar: Some(unfamiliar), ..self }
    }

    pub fn of_menu(path: &[String]) -> Self {
        Self {
            label: path.last().cloned().map_or(Label::None, Label::Words),
            other_labels: path.to_vec(),
            unfamiliar: (!is_a_mild_path(path)).then(|| Unfamiliar::new(&describe_path(path), &[""])),
        }
    }

    pub fn of_script(name: &str, argument: Option<&str>) -> Self {
        let is_harmless = argument.is_none() && is_a_mild_script(name);
        let what = format!("the script {name} {}", argument.unwrap_or_default());
        Self {
            label: Label::Exact(name.to_owned()),
            other_labels: Vec::new(),
            unfamiliar: (!is_harmless).then(|| Unfamiliar::exactly(what.trim_end(), &[])),
        }
    }

    pub fn of_launch(name: &str) -> Self {
        Self { label: Label::Words(name.to_owned()), ..Self::default() }
    }

    /// An answer is for one command line in one place, since other arguments can make a program start another.
    pub fn of_command(line: &str, place: &str, is_harmless: bool) -> Self {
        Self {
            label: Label::Exact(line.to_owned()),
            other_labels: Vec::new(),
            unfamiliar: (!is_harmless).then(|| Unfamiliar::exactly(&format!("`{line}` {place}"), &[])),
        }
    }

    fn is_called(&self, listed: &str) -> bool {
        match &self.label {
            Label::None => false,
            Label::Words(label) => !label.is_empty() && is_same_label(label, listed),
            // A listed capital stands for its key with Shift and without.
            Label::Chord(chord) => [listed, &listed.to_ascii_lowercase()]
                .iter()
                .any(|it| it.parse().is_ok_and(|it: Chord| it == *chord)),
            Label::Exact(text) => text == listed,
        }
    }

    /// Whether it presses, or may press, a control that has this label.
    pub fn may_press(&self, listed: &str) -> bool {
        self.is_called(listed) || self.other_labels.iter().any(|label| is_same_label(label, listed))
    }

    /// Whether allowing this label allows it. Whoever lists OK has not thought of the OK that deletes.
    pub fn is_allowed_by(&self, listed: &str, risks: &[Risk]) -> bool {
        let is_foreseen = |risk: &Risk| match &self.label {
            Label::Exact(_) => true,
            Label::Chord(_) => !matches!(risk, Risk::Password | Risk::Terminal | Risk::Unseen),
            Label::Words(_) | Label::None => *risk == Risk::Destructive || of_words(listed).contains(risk),
        };
        self.is_called(listed) && risks.iter().all(is_foreseen)
    }
}
