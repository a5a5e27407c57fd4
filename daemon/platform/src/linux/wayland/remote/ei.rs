//! A connection to the compositor's libei server, and the devices that it lends.

use std::{
    fs::File,
    net::Shutdown,
    os::{
        fd::{AsFd, OwnedFd},
        unix::{fs::FileExt, net::UnixStream},
    },
    sync::Arc,
    thread,
    time::Duration,
};

use async_trait::async_trait;
use foreclick_core::{Error, Reason, Result, geometry::Point};
use reis::{
    PendingRequestResult,
    ei::{self, button::ButtonState, handshake::ContextType, keyboard::KeyState},
    event::{Connection, Device, DeviceCapability, EiEvent, EiEventConverter},
    handshake::ei_handshake_blocking,
};
use rustix::event::{PollFd, PollFlags, poll};
use tokio::{
    sync::watch,
    time::{sleep, timeout},
};

use super::RemoteInput;
use crate::linux::{display::no_display, wayland::client::monotonic_time};

const PATIENCE: Duration = Duration::from_secs(2);
/// Apps must first ask for the events of a new device.
const ARRIVAL: Duration = Duration::from_millis(200);
const STEPS_PER_NOTCH: i32 = 120;

#[derive(Default)]
struct State {
    connection: Option<Connection>,
    /// Those that take events. The compositor replaces them when monitors or layouts change.
    devices: Vec<Device>,
    /// The request that the compositor has last caught up with.
    synced: Option<ei::Callback>,
}

impl State {
    fn device(&self, capability: DeviceCapability) -> Option<&Device> {
        self.devices.iter().find(|device| device.has_capability(capability))
    }
}

pub struct Ei {
    socket: UnixStream,
    state: watch::Receiver<State>,
    sending: tokio::sync::Mutex<()>,
}

fn broken(error: impl std::fmt::Display) -> Error {
    no_display(format!("the compositor's input connection broke: {error}"))
}

/// Keeps the state up to date until the connection ends.
fn listen(context: &ei::Context, state: &watch::Sender<State>) -> Result<()> {
    let greeting = ei_handshake_blocking(context, "foreclick", ContextType::Sender).map_err(broken)?;
    let mut converter = EiEventConverter::new(context, greeting);
    let connection = converter.connection().clone();
    state.send_modify(|state| state.connection = Some(connection.clone()));
    let mut sequence = 0;
    loop {
        while let Some(pending) = context.pending_event() {
            match pending {
                PendingRequestResult::Request(ei::Event::Callback(callback, _)) => {
                    state.send_modify(|state| state.synced = Some(callback));
                }
                PendingRequestResult::Request(event) => converter.handle_event(event).map_err(broken)?,
                PendingRequestResult::ParseError(error) => return Err(broken(error)),
                PendingRequestResult::InvalidObject(_) => {}
            }
        }
        while let Some(event) = converter.next_event() {
            match event {
                EiEvent::SeatAdded(added) => {
                    use DeviceCapability::*;
                    added.seat.bind_capabilities(Pointer | PointerAbsolute | Keyboard | Scroll | Button);
                }
                EiEvent::DeviceResumed(resumed) => {
                    sequence += 1;
                    resumed.device.device().start_emulating(resumed.serial, sequence);
                    state.send_modify(|state| state.devices.push(resumed.device));
                }
                EiEvent::DevicePaused(_) | EiEvent::DeviceRemoved(_) => {
                    state.send_modify(|state| state.devices.retain(|device| Some(device) != event.device()));
                }
                EiEvent::Disconnected(ended) => return Err(broken(ended.explanation.unwrap_or_default())),
                _ => {}
            }
        }
        connection.flush().map_err(broken)?;
        rustix::io::retry_on_intr(|| poll(&mut [PollFd::new(context, PollFlags::IN)], None))
            .map_err(broken)?;
        context.read().map_err(broken)?;
    }
}

impl Ei {
    pub async fn connect(socket: OwnedFd) -> Result<Arc<Self>> {
        let socket = UnixStream::from(socket);
        let context = socket.try_clone().and_then(ei::Context::new).map_err(broken)?;
        let (sender, state) = watch::channel(State::default());
        let listening = move || {
            if let Err(error) = listen(&context, &sender) {
                tracing::debug!("{error}");
            }
        };
        thread::Builder::new().name("libei".into()).spawn(listening).map_err(Error::internal)?;
        let ei = Self { socket, state, sending: tokio::sync::Mutex::default() };
        ei.device(DeviceCapability::Keyboard).await?;
        ei.device(DeviceCapability::Button).await?;
        sleep(ARRIVAL).await;
        Ok(Arc::new(ei))
    }

    pub fn is_open(&self) -> bool {
        self.state.has_changed().is_ok()
    }

    /// Another handle to the connection. The devices last until every handle is closed.
    pub fn socket(&self) -> Result<OwnedFd> {
        self.socket.as_fd().try_clone_to_owned().map_err(Error::internal)
    }

    async fn wait_for<T>(&self, what: &str, find: impl Fn(&State) -> Option<T>) -> Result<T> {
        let mut state = self.state.clone();
        let found = timeout(PATIENCE, state.wait_for(|state| find(state).is_some())).await;
        let missing =
            || Reason::Busy.error(format!("the compositor gives no {what}"), "Try again in a moment.");
        find(&*found.map_err(|_| missing())?.map_err(broken)?).ok_or_else(missing)
    }

    async fn device(&self, capability: DeviceCapability) -> Result<Device> {
        self.wait_for("input device", |state| state.device(capability).cloned()).await
    }

    /// The layout that the compositor reads our keys with, in XKB's text format.
    pub async fn keymap(&self) -> Result<String> {
        let keyboard = self.device(DeviceCapability::Keyboard).await?;
        let keymap = keyboard.keymap().ok_or_else(|| broken("its keyboard has no layout"))?;
        let mut text = vec![0; keymap.size as usize];
        keymap
            .fd
            .try_clone()
            .and_then(|file| File::from(file).read_exact_at(&mut text, 0))
            .map_err(broken)?;
        String::from_utf8(text).map_err(broken)
    }

    /// Sends each step as a frame of the device, all in one write, so that no delay can make a key repeat.
    async fn emit<I: ei::Interface, Step>(
        &self,
        capability: DeviceCapability,
        steps: &[Step],
        request: impl Fn(&I, &Step),
    ) -> Result<()> {
        let _sending = self.sending.lock().await;
        let device = self.device(capability).await?;
        let connection = self.wait_for("connection", |state| state.connection.clone()).await?;
        let interface = device.interface::<I>().ok_or_else(|| broken("a device lacks its interface"))?;
        for step in steps {
            request(&interface, step);
            device.device().frame(connection.serial(), monotonic_time().as_micros() as u64);
        }
        let callback = connection.connection().sync(1);
        connection.flush().map_err(broken)?;
        self.wait_for("answer to input", |state| {
            state.synced.as_ref().filter(|it| **it == callback).map(drop)
        })
        .await
    }

    pub async fn move_to(&self, points: &[Point]) -> Result<()> {
        let request =
            |pointer: &ei::PointerAbsolute, to: &Point| pointer.motion_absolute(to.x as f32, to.y as f32);
        self.emit(DeviceCapability::PointerAbsolute, points, request).await
    }
}

#[async_trait]
impl RemoteInput for Ei {
    async fn send_keys(&self, events: &[(u32, bool)]) -> Result<()> {
        let request = |keyboard: &ei::Keyboard, &(code, is_down): &(u32, bool)| {
            keyboard.key(code, if is_down { KeyState::Press } else { KeyState::Released });
        };
        self.emit(DeviceCapability::Keyboard, events, request).await
    }

    async fn push(&self, button: u32, states: &[bool]) -> Result<()> {
        let request = |buttons: &ei::Button, is_down: &bool| {
            buttons.button(button, if *is_down { ButtonState::Press } else { ButtonState::Released });
        };
        self.emit(DeviceCapability::Button, states, request).await
    }

    async fn turn_wheel(&self, is_vertical: bool, notch: i32) -> Result<()> {
        let steps = if is_vertical { (0, notch * STEPS_PER_NOTCH) } else { (notch * STEPS_PER_NOTCH, 0) };
        self.emit(DeviceCapability::Scroll, &[steps], |wheel: &ei::Scroll, &(x, y)| {
            wheel.scroll_discrete(x, y)
        })
        .await
    }

    async fn move_by(&self, across: f64, down: f64) -> Result<()> {
        let request = |pointer: &ei::Pointer, &(x, y): &(f32, f32)| pointer.motion_relative(x, y);
        self.emit(DeviceCapability::Pointer, &[(across as f32, down as f32)], request).await
    }
}

impl Drop for Ei {
    fn drop(&mut self) {
        let _ = self.socket.shutdown(Shutdown::Both);
    }
}
