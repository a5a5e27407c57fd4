//! A real desktop with real apps, the real programs, and a stand-in for the person.

mod agents;
mod asking;
mod compositor;
mod daemon;
mod desktop;
mod fixture;
mod http;
mod office;
mod sampler;
mod screen;
mod sessions;
mod wine;
mod workplace;

use std::{
    path::PathBuf,
    thread::sleep,
    time::{Duration, Instant},
};

pub use agents::AgentDesktop;
pub use asking::Asking;
pub use compositor::{Compositor, Wayland};
pub use daemon::{Foreclick, Ran, Running};
pub use desktop::{Desktop, Process};
pub use fixture::{Fixture, Toolkit};
pub use http::{Answer, Http, Line};
pub use office::Office;
pub use sampler::{Kit, Sampler};
pub use screen::{Bystander, Cover, Screen, Shot};
pub use sessions::{Client, Proposed, click, key, typing};
pub use wine::{Wine, built, windows_path, wine_program};
pub use workplace::Workplace;

pub const APPROVE: &str = "ctrl+alt+enter";
pub const TERMINAL_APPROVES: &str = "[approval]\nchannels = [\"keys\", \"terminal\", \"console\"]\n";

/// Harmless actions go unasked, and others ask.
pub const ALLOW_HARMLESS: &str = "[[rule]]\napp = \"*\"\ndecision = \"allow\"\n";
/// So do the fixtures' ordinary controls.
pub const ALLOW_ORDINARY: &str =
    "[[rule]]\napp = \"*\"\ndecision = \"allow\"\nallow_labels = [\"Apply\", \"Archive\", \"ctrl+m\"]\n";
pub const ALLOW_ALL: &str = "[[rule]]\napp = \"*\"\ndecision = \"allow\"\nrisky = true\n";

/// Generous, since it is only ever waited out by a test that is about to fail.
const PATIENCE: Duration = Duration::from_secs(45);

#[track_caller]
pub fn wait_for<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let began = Instant::now();
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(began.elapsed() < PATIENCE, "gave up waiting for {what}");
        // Each look may start a program, and takes time from what is being waited for.
        sleep((began.elapsed() / 4).clamp(Duration::from_millis(10), Duration::from_millis(200)));
    }
}

#[track_caller]
pub fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    wait_for(what, || holds().then_some(()));
}

pub fn repository() -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).parent().unwrap().to_owned()
}

/// One of the programs that `cargo build` has put above the running test.
pub fn program(name: &str) -> PathBuf {
    let path = std::env::current_exe().unwrap().ancestors().nth(2).unwrap().join(name);
    assert!(path.exists(), "{} is missing; run the tests with tests/run", path.display());
    path
}

/// SplitMix64, so that a seed gives the same trials everywhere.
pub struct Dice(pub u64);

impl Dice {
    pub fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((mixed ^ mixed >> 31) % bound as u64) as usize
    }
}

/// A desktop with the daemon up, execution on, and a fixture app in front.
pub struct Stage {
    pub app: Fixture,
    pub foreclick: Foreclick,
    pub client: Client,
    pub screen: Screen,
    pub desktop: Desktop,
}

impl Stage {
    pub fn new(toolkit: Toolkit, config: &str) -> Self {
        Self::on(Desktop::start(), toolkit, config)
    }

    pub fn on(desktop: Desktop, toolkit: Toolkit, config: &str) -> Self {
        let foreclick = Foreclick::up(&desktop, config);
        let client = foreclick.client(None);
        let (app, screen) = (Fixture::open(&desktop, toolkit, &client), Screen::open(&desktop));
        // First, since a read that finds no tree yet asks for a picture, and the portal's dialog would keep the focus.
        screen.allow_portal(&foreclick, &app.window_id());
        Self { app: app.once_ready(&client), foreclick, client, screen, desktop }
    }

    /// `foreclick do` on the fixture.
    pub fn start_doing(&self, arguments: &[&str]) -> Running {
        self.foreclick.start(&[&["do", "--window", &self.app.window_id()], arguments].concat())
    }

    pub fn doing(&self, arguments: &[&str]) -> Ran {
        self.start_doing(arguments).finish()
    }
}
