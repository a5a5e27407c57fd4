//! Tells the person's chords from all the keys that a system-wide hook sees. Which other keys they were is not kept.

use std::{collections::HashMap, time::Duration};

use foreclick_core::{
    chord::Modifiers,
    config::KeyCommand,
    ports::{KeyPress, PersonsInput},
};
use tokio::{sync::mpsc, time::Instant};

/// A key that has not repeated for this long is up. The system does not know of one that was kept from it,
/// and some keyboards never report the release of Hangul or Kanji.
const LONG_HOLD: Duration = Duration::from_secs(3);

#[derive(Clone, Copy)]
pub struct KeyEvent {
    pub code: u16,
    /// What it is, if it is a modifier.
    pub modifier: Option<Modifiers>,
    pub is_down: bool,
    pub from_hardware: bool,
}

struct Held {
    modifier: Option<Modifiers>,
    is_taken: bool,
    last_seen: Instant,
}

pub struct Chords {
    /// Asks the system. A hook misses the releases that happen on a lock screen.
    is_down: fn(u16) -> bool,
    wanted: Vec<(u16, Modifiers, KeyCommand)>,
    presses: Option<mpsc::Sender<KeyPress>>,
    held: HashMap<(bool, u16), Held>,
    last_pressed: Option<Instant>,
}

impl Chords {
    pub fn new(is_down: fn(u16) -> bool) -> Self {
        Self { is_down, wanted: Vec::new(), presses: None, held: HashMap::new(), last_pressed: None }
    }

    pub fn want(&mut self, chords: Vec<(u16, Modifiers, KeyCommand)>, presses: mpsc::Sender<KeyPress>) {
        (self.wanted, self.presses) = (chords, Some(presses));
    }

    fn forget_released(&mut self) {
        let is_down = self.is_down;
        self.held.retain(|(_, code), key| {
            (key.is_taken || is_down(*code))
                && (key.modifier.is_some() || key.last_seen.elapsed() < LONG_HOLD)
        });
    }

    /// Returns whether the key is to be kept from the apps.
    pub fn on_key(&mut self, KeyEvent { code, modifier, is_down, from_hardware }: KeyEvent) -> bool {
        if !is_down {
            return self.held.remove(&(from_hardware, code)).is_some_and(|key| key.is_taken);
        }
        self.forget_released();
        let at = Instant::now();
        if let Some(repeating) = self.held.get_mut(&(from_hardware, code)) {
            repeating.last_seen = at;
            return repeating.is_taken;
        }
        // A synthetic Ctrl+Alt must not turn the person's own Enter into a yes.
        let alike = self.held.iter().filter(|((is_hardware, _), _)| *is_hardware == from_hardware);
        let modifiers = alike.filter_map(|(_, key)| key.modifier).fold(Modifiers::default(), Modifiers::with);
        let chord = self.wanted.iter().find(|(own, held, _)| (*own, *held) == (code, modifiers));
        match (chord, &self.presses) {
            (Some((.., command)), Some(presses)) => {
                _ = presses.try_send(KeyPress { command: *command, from_hardware, at })
            }
            _ if from_hardware && modifier.is_none() => self.last_pressed = Some(at),
            _ => {}
        }
        let is_taken = chord.is_some() && from_hardware;
        self.held.insert((from_hardware, code), Held { modifier, is_taken, last_seen: at });
        is_taken
    }

    /// The person has pressed a button of their pointer.
    pub fn on_click(&mut self) {
        self.last_pressed = Some(Instant::now());
    }

    pub fn recent_input(&mut self) -> PersonsInput {
        self.forget_released();
        let is_holding = self.held.keys().any(|(from_hardware, _)| *from_hardware);
        PersonsInput { last_delivered: self.last_pressed, is_holding, ..PersonsInput::default() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const CTRL: u16 = 1;
    const ENTER: u16 = 2;

    /// Each key is a code, whether it goes down, and whether it is hardware. Returns which were kept from the
    /// apps, and whether each reported press was hardware.
    fn play(is_down: fn(u16) -> bool, keys: &[(u16, bool, bool)]) -> (Vec<bool>, Vec<bool>) {
        let (ctrl, mut chords) = (Modifiers { ctrl: true, ..Modifiers::default() }, Chords::new(is_down));
        let (presses, mut heard) = mpsc::channel(8);
        chords.want(vec![(ENTER, ctrl, KeyCommand::Approve)], presses);
        let play = |&(code, is_down, from_hardware): &(u16, bool, bool)| {
            chords.on_key(KeyEvent { code, modifier: (code == CTRL).then_some(ctrl), is_down, from_hardware })
        };
        (
            keys.iter().map(play).collect(),
            std::iter::from_fn(|| Some(heard.try_recv().ok()?.from_hardware)).collect(),
        )
    }

    #[test]
    fn a_chord_counts_once_and_none_of_its_key_reaches_the_app() {
        let keys = [
            (CTRL, true, true),
            (ENTER, true, true),
            (ENTER, true, true),
            (ENTER, false, true),
            (CTRL, false, true),
        ];
        assert_eq!(play(|_| true, &keys), (vec![false, true, true, true, false], vec![true]));
    }

    #[test]
    fn synthetic_keys_are_never_a_hardware_chord_even_mixed_with_real_ones() {
        for (ctrl, enter, reported) in
            [(false, false, vec![false]), (false, true, vec![]), (true, false, vec![])]
        {
            assert_eq!(
                play(|_| true, &[(CTRL, true, ctrl), (ENTER, true, enter)]),
                (vec![false; 2], reported)
            );
        }
    }

    #[tokio::test(start_paused = true)]
    async fn a_key_that_is_never_released_does_not_keep_the_person_busy() {
        let (mut chords, pressed) = (Chords::new(|_| true), Instant::now());
        chords.on_key(KeyEvent { code: 0x15, modifier: None, is_down: true, from_hardware: true });
        tokio::time::advance(LONG_HOLD).await;
        assert_eq!(chords.recent_input().last_delivered, Some(pressed));
    }

    #[test]
    fn a_key_that_was_already_held_or_whose_release_was_missed_makes_no_chord() {
        assert!(play(|_| true, &[(ENTER, true, true), (CTRL, true, true), (ENTER, true, true)]).1.is_empty());
        assert!(play(|_| false, &[(CTRL, true, true), (ENTER, true, true)]).1.is_empty());
    }
}
