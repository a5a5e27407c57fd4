//! Wayland, where a client can ask nothing of other windows, so each compositor has an adapter of its own.
//! No compositor lets a check and the input be one step, so each check comes right before its input.

mod client;
mod compositor;
mod gnome;
mod kde;
mod keymap;
mod pixels;
mod remote;
mod snapshot;
mod sway;
mod typing;
mod wlroots;
mod xwayland;

use std::{
    sync::{Arc, Mutex},
    time::Duration,
};

use foreclick_core::{
    Reason, Result,
    action::Direction,
    chord::Modifiers,
    desktop::{Desktop, Surface, Window, WindowId},
    geometry::{Point, Rect},
    gestures::{Drag, KeyRun, PointerEvent, checks},
    image::Image,
    lock,
    permit::Permit,
    ports::ProbeResult,
    scene::State,
};
use tokio::time::Instant;

use self::{
    client::{open_socket, peer},
    compositor::{Compositor, Layout, Unknown, button_code},
};
use super::{
    camera::check_size,
    display::{BETWEEN_CLICKS, Framing, Listing, Outcome, PersistentState, Typist, WindowSystem},
    process, x11,
};
use crate::drag_guard::{self, DragGuard};

/// How long GNOME's extension gets to take back the pointer of a daemon that has died.
const SHELL_PUTTING_BACK: Duration = Duration::from_secs(2);
const RELEASE_LAG: Duration = Duration::from_millis(500);

pub struct Wayland {
    compositor: Arc<dyn Compositor>,
    /// The focused window's menus, as of its last read.
    noted_menus: Mutex<Option<(WindowId, Vec<Rect>)>>,
}

/// What seems held may be our own last input, whose release is still on its way.
fn ready_layout(compositor: &dyn Compositor, window: &Window) -> Outcome<Layout> {
    let deadline = Instant::now() + RELEASE_LAG;
    loop {
        let layout = compositor.layout()?;
        if !layout.is_something_held || Instant::now() >= deadline {
            return layout.check_ready(window).map(|()| layout);
        }
        std::thread::sleep(RELEASE_LAG / 50);
    }
}

fn release_keys(compositor: &dyn Compositor, held: Modifiers) -> Outcome<()> {
    if held.is_empty() {
        return Ok(());
    }
    std::thread::sleep(drag_guard::REST);
    compositor.hold_keys(held, false)
}

fn put_back(compositor: &dyn Compositor, drag: Drag) -> Outcome<()> {
    let retreated = drag_guard::retreat(|| compositor.move_to(drag.from));
    let released = compositor.push(button_code(drag.button), &[false]);
    release_keys(compositor, drag.held).and(released).and(retreated)
}

/// Releases the button of a daemon that has died.
pub fn put_back_abandoned(drag: Drag) -> Outcome<()> {
    let pid = peer(&open_socket()?).unwrap_or(0);
    if let Some(sway) = sway::Sway::open(pid, &Arc::default()) {
        return put_back(&sway, drag);
    }
    if !kde::put_back_abandoned(pid, drag)? {
        std::thread::sleep(SHELL_PUTTING_BACK);
    }
    Ok(())
}

/// Installs what this compositor needs of ours, and returns what the person should know of that.
pub async fn install_extension() -> Result<Option<String>> {
    let Some(pid) = open_socket().ok().and_then(|socket| peer(&socket)) else { return Ok(None) };
    match gnome::install::install(pid).await? {
        None => kde::install::install(pid).await,
        said => Ok(said),
    }
}

impl Wayland {
    pub fn connect(persistent: Arc<PersistentState>) -> Outcome<Self> {
        let pid = peer(&open_socket()?).unwrap_or(0);
        let compositor: Arc<dyn Compositor> = if let Some(sway) = sway::Sway::connect(pid, &persistent)? {
            sway
        } else if let Some(gnome) = gnome::Gnome::connect(pid, &persistent) {
            gnome
        } else if let Some(kde) = kde::Kde::connect(pid, &persistent)? {
            kde
        } else {
            Arc::new(Unknown(process::identify(pid)))
        };
        Ok(Self { compositor, noted_menus: Mutex::default() })
    }

    fn layout(&self) -> Outcome<Layout> {
        self.compositor.layout().map(|layout| self.with_noted_menus(layout))
    }

    fn with_noted_menus(&self, mut layout: Layout) -> Layout {
        let mut noted = lock(&self.noted_menus);
        // A menu closes when its window loses the focus.
        noted.take_if(|(id, _)| layout.window(*id).ok().is_none_or(|it| !it.window.focused));
        if let Some((id, menus)) = &*noted {
            let pid = layout.window(*id).map_or(0, |it| it.window.process.pid);
            layout.stack.extend(menus.iter().map(|menu| (Surface::Popup { pid }, *menu)));
            layout.menus.extend(menus.iter().map(|menu| (pid, *menu)));
        }
        layout
    }

    fn surface_in(&self, layout: &Layout, point: Point) -> Outcome<Surface> {
        let surface = self.compositor.surface_at(point, layout)?;
        let noted = lock(&self.noted_menus).clone();
        match noted.filter(|(id, menus)| {
            surface == Surface::Window(*id) && menus.iter().any(|it| it.contains(point))
        }) {
            Some((id, _)) => Ok(Surface::Popup { pid: layout.window(id)?.window.process.pid }),
            None => Ok(surface),
        }
    }

    /// Moves the pointer there, and checks everything once more.
    fn aim(&self, permit: &Permit, at: &ProbeResult) -> Outcome<()> {
        let check = || {
            let layout = self.with_noted_menus(ready_layout(&*self.compositor, &at.window)?);
            let surface = self.surface_in(&layout, at.point)?;
            Outcome::Ok(checks::check_place(at, layout.window(at.window.id)?.window.bounds, surface)?)
        };
        check()?;
        permit.check_stop()?;
        self.compositor.move_to(at.point)?;
        // An X11 menu belongs to no window as far as the compositor knows.
        if !at.element.is(State::InPopup) || self.framing(at.window.id)?.is_wayland {
            self.compositor.check_pointer_is_over(at.window.id)?;
        }
        check()?;
        Ok(permit.checkpoint()?)
    }

    /// Keys and the pointer are separate devices, so an app gets a moment to hear of the one before the other.
    /// The place is checked again after that.
    fn hold_keys(&self, permit: &Permit, at: &ProbeResult, held: Modifiers) -> Outcome<()> {
        if held.is_empty() {
            return Ok(());
        }
        self.compositor.hold_keys(held, true)?;
        std::thread::sleep(drag_guard::REST);
        let layout = self.with_noted_menus(self.layout()?);
        let surface = self.surface_in(&layout, at.point)?;
        checks::check_place(at, layout.window(at.window.id)?.window.bounds, surface)?;
        Ok(permit.checkpoint()?)
    }
}

impl WindowSystem for Wayland {
    fn describe(&self) -> Outcome<String> {
        self.compositor.describe()
    }

    fn is_lost(&self) -> bool {
        self.compositor.is_lost()
    }

    fn x11(&self) -> Option<&Arc<x11::Server>> {
        None
    }

    fn windows(&self) -> Outcome<Option<Listing>> {
        let layout = match self.layout() {
            Err(fault) if matches!(fault.0.reason, Reason::Unsupported | Reason::PermissionMissing) => {
                return Ok(None);
            }
            layout => layout?,
        };
        let windows = &layout.windows;
        let has_sibling = |window: &Window| {
            windows.iter().any(|it| it.window.process == window.process && it.window.id != window.id)
        };
        let doubtful = windows.iter().filter(|it| {
            it.may_be_modal && !it.window.modal && !it.window.minimized && has_sibling(&it.window)
        });
        let maybe_modal = doubtful.map(|it| it.window.id).collect();
        let with_menus = |window: &Window| Window { menus: layout.menus_of(window), ..window.clone() };
        let mut windows: Vec<Window> = windows.iter().map(|it| with_menus(&it.window)).collect();
        process::adopt_portal_dialogs(&mut windows);
        Ok(Some(Listing { desktop: Desktop { windows }, maybe_modal }))
    }

    fn surface_at(&self, point: Point) -> Outcome<Surface> {
        self.surface_in(&self.layout()?, point)
    }

    fn framing(&self, id: WindowId) -> Outcome<Framing> {
        self.layout()?.framing(id)
    }

    fn object_path(&self, id: WindowId) -> Outcome<Option<String>> {
        Ok(self.layout()?.window(id)?.object_path.clone())
    }

    fn has_keyboard_focus(&self, window: &Window) -> Outcome<bool> {
        self.is_active(window.id)
    }

    fn is_active(&self, id: WindowId) -> Outcome<bool> {
        Ok(self.layout()?.window(id)?.window.focused)
    }

    /// Only the screen can be taken, so whatever covers the window is blanked.
    fn capture(&self, window: &Window) -> Outcome<Image> {
        let whole = window.menus.iter().copied().fold(window.bounds, Rect::joined);
        check_size(whole)?;
        let before = self.layout()?;
        let screen = self.compositor.screenshot(whole, &before)?;
        let mut image = Image::blank(whole);
        let mut is_shown = false;
        for (pass, layout) in [before, self.layout()?].iter().enumerate() {
            if layout.window(window.id)?.window.bounds != window.bounds {
                return Err(Reason::SceneDrift.drift("the window moved while its picture was taken").into());
            }
            let is_own = |surface: &Surface| {
                [Surface::Window(window.id), Surface::Popup { pid: window.process.pid }].contains(surface)
            };
            let from_window =
                layout.stack.iter().skip_while(|(surface, _)| *surface != Surface::Window(window.id));
            is_shown = from_window.clone().next().is_some();
            for (surface, area) in from_window {
                match (is_own(surface), pass) {
                    (true, 0) => image.paste(&pixels::cut(&screen, *area)),
                    (true, _) => {}
                    (false, _) => image.erase(*area),
                }
            }
        }
        if !is_shown {
            return Err(Reason::Unsupported
                .error("the window is not on the screen", "Activate it first.")
                .into());
        }
        Ok(image)
    }

    fn note_menus(&self, window: WindowId, mut menus: Vec<Rect>) -> Outcome<Vec<Rect>> {
        let layout = self.compositor.layout()?;
        let listed = layout.menus_of(&layout.window(window)?.window);
        menus.retain(|menu| !listed.iter().any(|own| own.contains(menu.center())));
        let mut noted = lock(&self.noted_menus);
        if !menus.is_empty() || noted.as_ref().is_some_and(|(id, _)| *id == window) {
            *noted = Some((window, menus.clone()));
        }
        Ok([listed, menus].concat())
    }

    fn may_send_input(&self) -> Outcome<bool> {
        self.compositor.may_send_input()
    }

    fn activate(&self, permit: &Permit, id: WindowId) -> Outcome<()> {
        permit.checkpoint()?;
        self.compositor.activate(id)
    }

    fn close(&self, permit: &Permit, id: WindowId) -> Outcome<()> {
        permit.checkpoint()?;
        self.compositor.close(id)
    }

    fn maximize(&self, permit: &Permit, id: WindowId) -> Outcome<()> {
        permit.checkpoint()?;
        self.compositor.maximize(id)
    }

    fn send(&self, permit: &Permit, at: &ProbeResult, event: PointerEvent, held: Modifiers) -> Outcome<()> {
        self.aim(permit, at)?;
        let sent = self.hold_keys(permit, at, held).and_then(|()| match event {
            PointerEvent::Move => Ok(()),
            PointerEvent::Click(button, times) => (0..times).try_for_each(|sent| {
                if sent > 0 {
                    std::thread::sleep(BETWEEN_CLICKS);
                }
                self.compositor.push(button_code(button), &[true, false])
            }),
            PointerEvent::Wheel(direction, notches) => {
                let notch = match direction {
                    Direction::Up | Direction::Left => -1,
                    Direction::Down | Direction::Right => 1,
                };
                (0..notches).try_for_each(|_| self.compositor.turn_wheel(direction.is_vertical(), notch))
            }
        });
        release_keys(&*self.compositor, held).and(sent)
    }

    fn hold(&self, permit: &Permit, at: &ProbeResult, drag: Drag) -> Outcome<Option<DragGuard>> {
        let mut guard = self.compositor.guard_drag(drag)?;
        self.aim(permit, at).inspect_err(|_| self.compositor.forget_drag())?;
        if let Some(guard) = &mut guard {
            guard.arm(drag)?;
        }
        let pressed = self
            .hold_keys(permit, at, drag.held)
            .and_then(|()| self.compositor.push(button_code(drag.button), &[true]));
        pressed.inspect_err(|_| drop(release_keys(&*self.compositor, drag.held)))?;
        Ok(guard)
    }

    fn move_held(&self, permit: &Permit, point: Point) -> Outcome<()> {
        permit.checkpoint()?;
        self.compositor.move_to(point)
    }

    fn finish_drag(&self, drag: Drag) -> Outcome<()> {
        // The person's hand may keep the pointer from the approved place.
        if let Err(fault) = self.compositor.move_to(drag.to) {
            let _ = self.cancel_drag(drag);
            return Err(fault);
        }
        let released = self.compositor.push(button_code(drag.button), &[false]);
        release_keys(&*self.compositor, drag.held).and(released)?;
        self.compositor.forget_drag();
        Ok(())
    }

    fn cancel_drag(&self, drag: Drag) -> Outcome<()> {
        let released = put_back(&*self.compositor, drag);
        self.compositor.forget_drag();
        released
    }

    fn typist(&self, run: &KeyRun) -> Outcome<Box<dyn Typist>> {
        Ok(Box::new(typing::Keys::open(&self.compositor, run)?))
    }

    fn tells_hardware(&self) -> bool {
        self.compositor.tells_hardware()
    }

    fn grab_chords(&self) -> Outcome<()> {
        self.compositor.grab_chords()
    }

    fn describe_keyboards(&self) -> Outcome<String> {
        self.compositor.describe_keyboards()
    }
}
