//! The person's side of the desktop: eyes, a hardware keyboard, and other windows.

use std::{
    os::{
        linux::net::SocketAddrExt,
        unix::net::{SocketAddr, UnixStream},
    },
    process::Stdio,
    sync::mpsc::{Receiver, channel},
    time::Instant,
};

use foreclick_proto::v1::Rect;
use serde_json::{Value, json};
use x11rb::{
    COPY_FROM_PARENT, CURRENT_TIME,
    connection::{Connection, RequestConnection},
    protocol::{
        Event,
        xinput::{self, ConnectionExt as _},
        xproto::{self, AtomEnum, ClientMessageEvent, ConnectionExt as _, CreateWindowAux, EventMask},
        xtest::ConnectionExt as _,
    },
    rust_connection::{DefaultStream, RustConnection},
};

use crate::{Compositor, Desktop, Foreclick, Process, Wayland, wait_for, wait_until};

/// The outline's colours: candidate, chosen and risky.
const ACCENTS: [u32; 3] = [0x38_bd_f8, 0xff_c4_00, 0xff_5c_5c];

pub struct Screen {
    conn: RustConnection,
    root: u32,
    pub compositor: Option<Compositor>,
}

pub struct Shot {
    width: i32,
    pixels: Vec<u32>,
}

impl Shot {
    pub fn at(&self, x: i32, y: i32) -> u32 {
        self.pixels[(y * self.width + x) as usize]
    }

    /// The bright band runs just outside the box, and a dark line outside that.
    pub fn has_outline_around(&self, Rect { x, y, width, height }: Rect) -> bool {
        let sides = |out: i32| {
            [
                (x - out, y + height - 4),
                (x + width + out - 1, y + height - 4),
                (x + width / 2, y + height + out - 1),
                (x + width - 2, y - out),
            ]
        };
        let band = sides(2).iter().all(|(x, y)| ACCENTS.iter().any(|accent| self.is_about(*x, *y, *accent)));
        band && self.is_about(x - 4, y + height - 4, 0x14_16_1c)
    }

    /// GNOME lays a faint shadow over the overlay.
    pub fn is_about(&self, x: i32, y: i32, color: u32) -> bool {
        self.at(x, y)
            .to_be_bytes()
            .into_iter()
            .zip(color.to_be_bytes())
            .all(|(own, wanted)| own.abs_diff(wanted) <= 8)
    }

    pub fn overlay_pixels(&self) -> usize {
        self.pixels.iter().filter(|pixel| ACCENTS.contains(pixel)).count()
    }

    /// Into the build folder, for a person to look at.
    pub fn save(&self, name: &str) -> std::path::PathBuf {
        let bytes = self.pixels.iter().flat_map(|pixel| (pixel << 8 | 255).to_be_bytes()).collect();
        let size =
            tiny_skia::IntSize::from_wh(self.width as u32, self.pixels.len() as u32 / self.width as u32)
                .unwrap();
        let folder = crate::program("foreclick").with_file_name("screenshots");
        std::fs::create_dir_all(&folder).unwrap();
        let file = folder.join(format!("{name}.png"));
        tiny_skia::Pixmap::from_vec(bytes, size).unwrap().save_png(&file).unwrap();
        file
    }
}

impl Screen {
    pub fn open(desktop: &Desktop) -> Self {
        let outer = desktop.environment.get("OUTER_DISPLAY");
        Self::of_server(desktop, outer.unwrap_or(&desktop.environment["DISPLAY"]))
    }

    fn of_server(desktop: &Desktop, display: &str) -> Self {
        // GNOME's XWayland asks for its cookie, which ends the file.
        let cookie = desktop.environment.get("XAUTHORITY").map(|file| std::fs::read(file).unwrap());
        let (method, cookie) = cookie
            .map(|file| (b"MIT-MAGIC-COOKIE-1".to_vec(), file[file.len() - 16..].to_vec()))
            .unwrap_or_default();
        // KWin, in looking for a free display, removes the socket's file of any that has no lock file.
        let address = SocketAddr::from_abstract_name(format!("/tmp/.X11-unix/X{}", &display[1..])).unwrap();
        let socket = UnixStream::connect_addr(&address).unwrap();
        let conn = RustConnection::connect_to_stream_with_auth_info(
            DefaultStream::from_unix_stream(socket).unwrap().0,
            0,
            method,
            cookie,
        )
        .unwrap();
        conn.xinput_xi_query_version(2, 2).unwrap().reply().unwrap();
        Self { root: conn.setup().roots[0].root, conn, compositor: Compositor::of(desktop) }
    }

    fn gnome(&self) -> Option<&Compositor> {
        self.compositor.as_ref().filter(|it| it.kind == Wayland::Gnome)
    }

    /// On GNOME, has the portal ask by wanting a picture of the window, and says yes.
    pub fn allow_portal(&self, foreclick: &Foreclick, window_id: &str) {
        if let Some(gnome) = self.gnome() {
            // A window is listed before it is painted, and could then come up over the dialog.
            let window = u32::from_str_radix(&window_id[2..], 16).unwrap();
            wait_until("the window to show", || self.has_window(window));
            // On a busy machine the read can run out of time before it wants the picture.
            wait_until("the portal to be asked", || {
                foreclick.run(&["scene", "--ocr", "--window", window_id]);
                !foreclick.read(&["doctor"]).contains("(it asks at")
            });
            // A portal that remembers the yes shows no dialog.
            wait_until("the portal's session", || {
                if gnome.is_portal_asking() {
                    gnome.answer_portal("Share");
                }
                foreclick.read(&["doctor"]).contains("(allowed)")
            });
        }
    }

    pub fn shot(&self) -> Shot {
        if let Some(picture) = self.gnome().map(Compositor::gnome_screenshot) {
            let pixels =
                picture.data().as_chunks().0.iter().map(|bytes| u32::from_be_bytes(*bytes) >> 8).collect();
            return Shot { width: picture.width().cast_signed(), pixels };
        }
        let size = self.conn.get_geometry(self.root).unwrap().reply().unwrap();
        let image = self
            .conn
            .get_image(xproto::ImageFormat::Z_PIXMAP, self.root, 0, 0, size.width, size.height, !0)
            .unwrap();
        let pixels = image
            .reply()
            .unwrap()
            .data
            .as_chunks()
            .0
            .iter()
            .map(|bytes| u32::from_le_bytes(*bytes) & 0xff_ff_ff)
            .collect();
        Shot { width: size.width.into(), pixels }
    }

    /// Apps repaint what the overlay covered in their own time.
    #[track_caller]
    pub fn wait_until_clear(&self) {
        wait_until("the overlay to go", || self.shot().overlay_pixels() == 0);
    }

    fn atom(&self, name: &str) -> u32 {
        self.conn.intern_atom(false, name.as_bytes()).unwrap().reply().unwrap().atom
    }

    fn numbers(&self, name: &str) -> Vec<u32> {
        let reply = self
            .conn
            .get_property(false, self.root, self.atom(name), AtomEnum::ANY, 0, 256)
            .unwrap()
            .reply()
            .unwrap();
        reply.value32().map(Iterator::collect).unwrap_or_default()
    }

    pub fn active_window(&self) -> u32 {
        match &self.compositor {
            Some(compositor) => compositor.windows().iter().find(|it| it.focused).map_or(0, |it| it.id),
            None => self.numbers("_NET_ACTIVE_WINDOW").first().copied().unwrap_or(0),
        }
    }

    fn windows(&self) -> Vec<u32> {
        match &self.compositor {
            Some(compositor) => compositor.windows().iter().map(|it| it.id).collect(),
            None => self.numbers("_NET_CLIENT_LIST"),
        }
    }

    pub fn pointer(&self) -> Value {
        if let Some(gnome) = self.gnome() {
            return gnome.shell("global.get_pointer().slice(0, 2)");
        }
        if let Some(kde) = self.compositor.as_ref().filter(|it| it.kind == Wayland::Kde) {
            return kde.kwin("[workspace.cursorPos.x, workspace.cursorPos.y]");
        }
        let pointer = self.conn.query_pointer(self.root).unwrap().reply().unwrap();
        json!([pointer.root_x, pointer.root_y])
    }

    pub fn has_window(&self, window: u32) -> bool {
        self.windows().contains(&window)
    }

    fn ask_manager(&self, window: u32, request: &str, data: [u32; 5]) {
        let mask = EventMask::SUBSTRUCTURE_REDIRECT | EventMask::SUBSTRUCTURE_NOTIFY;
        self.conn
            .send_event(false, self.root, mask, ClientMessageEvent::new(32, window, self.atom(request), data))
            .unwrap()
            .check()
            .unwrap();
    }

    pub fn activate(&self, window: u32) {
        match &self.compositor {
            Some(compositor) => compositor.activate(window),
            None => self.ask_manager(window, "_NET_ACTIVE_WINDOW", [2, CURRENT_TIME, 0, 0, 0]),
        }
        wait_until("the window to take the focus", || self.active_window() == window);
    }

    pub fn close(&self, window: u32) {
        match &self.compositor {
            Some(compositor) => compositor.close(window),
            None => self.ask_manager(window, "_NET_CLOSE_WINDOW", [CURRENT_TIME, 2, 0, 0, 0]),
        }
        wait_until("the window to close", || !self.has_window(window));
    }

    pub fn bounds(&self, window: u32) -> Rect {
        if let Some(compositor) = &self.compositor {
            return compositor.windows().iter().find(|it| it.id == window).unwrap().bounds;
        }
        let size = self.conn.get_geometry(window).unwrap().reply().unwrap();
        let origin = self.conn.translate_coordinates(window, self.root, 0, 0).unwrap().reply().unwrap();
        Rect {
            x: origin.dst_x.into(),
            y: origin.dst_y.into(),
            width: size.width.into(),
            height: size.height.into(),
        }
    }

    pub fn place(&self, window: u32, to: Rect) {
        // Static gravity, all four values, on the user's behalf.
        let flags = 10 | 0xf << 8 | 2 << 12;
        if self.compositor.is_none() {
            self.ask_manager(
                window,
                "_NET_MOVERESIZE_WINDOW",
                [flags, to.x as u32, to.y as u32, to.width as u32, to.height as u32],
            );
        }
        wait_until("the window to move", || {
            // On Wayland the app answers a new size later, and may be moved again for it.
            self.compositor.iter().for_each(|compositor| compositor.place(window, to));
            let now = self.bounds(window);
            now.x.abs_diff(to.x) <= 1 && now.y.abs_diff(to.y) <= 1 && now.width == to.width
        });
    }

    /// Presses or releases keys on the server's own keyboard device, as hardware would.
    pub fn hardware(&self, keys: &[&str], down: bool) {
        let codes = [
            ("esc", 9),
            ("2", 11),
            ("0", 19),
            ("enter", 36),
            ("s", 39),
            ("d", 40),
            ("ctrl", 37),
            ("a", 38),
            ("g", 42),
            ("backslash", 51),
            ("alt", 64),
            ("caps", 66),
            ("down", 116),
            ("hangul", 130),
        ];
        let codes = keys.iter().map(|key| codes.into_iter().find(|(name, _)| name == key).unwrap().1);
        if let Some(gnome) = self.gnome() {
            return codes.for_each(|code| gnome.key(code, down));
        }
        let event = if down { xinput::DEVICE_KEY_PRESS_EVENT } else { xinput::DEVICE_KEY_RELEASE_EVENT };
        codes.for_each(|code| self.send_as_device("Xvfb keyboard", event, code));
    }

    /// Presses or releases the left button of the server's own mouse, as the person would.
    pub fn hardware_button(&self, down: bool) {
        let event =
            if down { xinput::DEVICE_BUTTON_PRESS_EVENT } else { xinput::DEVICE_BUTTON_RELEASE_EVENT };
        self.send_as_device("Xvfb mouse", event, 1);
    }

    fn send_as_device(&self, name: &str, event: u8, detail: u8) {
        let devices = self.conn.xinput_xi_query_device(xinput::Device::ALL).unwrap().reply().unwrap().infos;
        let device = devices.iter().find(|device| device.name == name.as_bytes()).unwrap().deviceid;
        let extension = self.conn.extension_information(xinput::X11_EXTENSION_NAME).unwrap().unwrap();
        self.conn
            .xtest_fake_input(
                extension.first_event + event,
                detail,
                CURRENT_TIME,
                self.root,
                0,
                0,
                device as u8,
            )
            .unwrap()
            .check()
            .unwrap();
    }

    /// A chord such as `ctrl+alt+enter`, with the modifiers let go first, which is the harder order.
    pub fn press(&self, chord: &str) {
        let keys: Vec<&str> = chord.split('+').collect();
        self.hardware(&keys, true);
        self.hardware(&keys, false);
    }

    /// When each synthetic press reaches the server, as another client sees it.
    pub fn synthetic_presses(self) -> Receiver<Instant> {
        let devices = self.conn.xinput_xi_query_device(xinput::Device::ALL).unwrap().reply().unwrap().infos;
        let mask = vec![xinput::XIEventMask::RAW_KEY_PRESS | xinput::XIEventMask::RAW_BUTTON_PRESS];
        let xtest = devices.iter().filter(|device| String::from_utf8_lossy(&device.name).contains("XTEST"));
        let masks: Vec<_> =
            xtest.map(|device| xinput::EventMask { deviceid: device.deviceid, mask: mask.clone() }).collect();
        self.conn.xinput_xi_select_events(self.root, &masks).unwrap().check().unwrap();
        let (sender, presses) = channel();
        std::thread::spawn(move || {
            while let Ok(event) = self.conn.wait_for_event() {
                if matches!(event, Event::XinputRawKeyPress(_) | Event::XinputRawButtonPress(_)) {
                    let _ = sender.send(Instant::now());
                }
            }
        });
        presses
    }

    pub fn keys_down(&self) -> u32 {
        self.conn.query_keymap().unwrap().reply().unwrap().keys.iter().map(|byte| byte.count_ones()).sum()
    }

    pub fn is_button_down(&self) -> bool {
        self.conn
            .query_pointer(self.root)
            .unwrap()
            .reply()
            .unwrap()
            .mask
            .contains(xproto::KeyButMask::BUTTON1)
    }

    pub fn keymap(&self) -> Vec<Vec<u32>> {
        let mapping = self.conn.get_keyboard_mapping(8, 248).unwrap().reply().unwrap();
        mapping
            .keysyms
            .chunks(mapping.keysyms_per_keycode.into())
            .map(|keysyms| keysyms[..2].to_vec())
            .collect()
    }
}

/// A window that takes no focus, and covers what is under it until this is dropped.
pub struct Cover {
    screen: Screen,
    window: u32,
}

impl Cover {
    pub fn open(desktop: &Desktop, at: Rect) -> Self {
        let screen = Screen::of_server(desktop, &desktop.environment["DISPLAY"]);
        let (conn, window) = (&screen.conn, screen.conn.generate_id().unwrap());
        let settings = CreateWindowAux::new().background_pixel(0x80_80_80).override_redirect(1);
        // XWayland, and a picture of the screen, may each have several pixels for a unit.
        let units = desktop.wayland.map(|_| desktop.monitor_widths().iter().sum::<i32>());
        let in_pixels = |length: i32, pixels: i32| length * pixels / units.unwrap_or(pixels);
        let x11_width = conn.get_geometry(screen.root).unwrap().reply().unwrap().width.into();
        let [x, y, width, height] =
            [at.x, at.y, at.width, at.height].map(|length| in_pixels(length, x11_width));
        let (x, y, width, height) = (x as i16, y as i16, width as u16, height as u16);
        let class = xproto::WindowClass::INPUT_OUTPUT;
        conn.create_window(
            0,
            window,
            screen.root,
            x,
            y,
            width,
            height,
            0,
            class,
            COPY_FROM_PARENT,
            &settings,
        )
        .unwrap();
        conn.map_window(window).unwrap().check().unwrap();
        // A compositor shows it some time after XWayland has it.
        let eyes = Screen::open(desktop);
        let (x, y) = (at.x + 9, at.y + 9);
        wait_until("the cover", || match &eyes.compositor {
            None => true,
            // The pictures of its monitors lie over one another.
            Some(kwin) if kwin.kind == crate::Wayland::Kde => {
                kwin.kwin(&format!("workspace.windowAt({{ x: {x}, y: {y} }}).some(it => !it.managed)"))
                    == true
            }
            Some(_) => {
                let shot = eyes.shot();
                shot.at(in_pixels(x, shot.width), in_pixels(y, shot.width)) == 0x80_80_80
            }
        });
        Self { screen, window }
    }
}

impl Drop for Cover {
    fn drop(&mut self) {
        if let Ok(destroying) = self.screen.conn.destroy_window(self.window) {
            let _ = destroying.check();
        }
    }
}

/// Another program's window, which takes the focus and must never get any input.
pub struct Bystander {
    process: Process,
    screen: Screen,
    pub window: u32,
}

impl Bystander {
    /// `geometry` is as in `600x400+300+200`.
    pub fn open(desktop: &Desktop, geometry: &str) -> Self {
        let screen = Screen::open(desktop);
        let known = screen.windows();
        let mut command = desktop.command("xev");
        command.args(["-geometry", geometry, "-event", "keyboard", "-event", "button"]);
        let process = Process(command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap());
        let window =
            wait_for("the bystander", || screen.windows().into_iter().find(|id| !known.contains(id)));
        screen.activate(window);
        Self { process, screen, window }
    }

    /// Closes it, and counts the presses that it got.
    pub fn presses(mut self) -> usize {
        self.screen.close(self.window);
        let log = std::io::read_to_string(self.process.0.stdout.take().unwrap()).unwrap();
        log.matches("Press event").count()
    }
}
