// Tells foreclickd where windows are and which has the focus, holds its approval keys, and passes its text to the
// focused field. It answers no other program, and can neither press anything nor take pictures.

const PATH = '/app/foreclick/Shell';
const INTERFACE = `<node><interface name="app.foreclick.Shell1"><method name="Ask">
  <arg name="request" type="s" direction="in"/><arg name="answer" type="s" direction="out"/>
</method></interface></node>`;
const MAX_WAITING_EVENTS = 64;
/** How long a device outlives its one move, which must have been delivered by then. */
const DEVICE_SECONDS = 2;
const MAX_PAUSE_MICROSECONDS = 1_000_000;
/** How long a key may take from its device to the Shell, and then through IBus. Together, too short for it to repeat. */
const KEY_ARRIVAL_MILLISECONDS = 10;
const KEY_PATIENCE_MILLISECONDS = 100;
const IBUS_MILLISECONDS = 300;
const IBUS_RELEASE_MASK = 1 << 30;
const IBUS_TOGGLE = 1;
const MAX_REMEMBERED_PRESSES = 16;
/** The bus names of those that get their connection from the Shell, by what their windows call them. */
const SERVICE_CLIENTS = new Map([
  ['xdg-desktop-portal-gnome', 'org.freedesktop.impl.portal.desktop.gnome'],
  ['org.gnome.Nautilus', 'org.gnome.Nautilus'],
]);

const { MENU, POPUP_MENU, DROPDOWN_MENU, COMBO, DESKTOP, DOCK, MODAL_DIALOG, OVERRIDE_OTHER } =
  Meta.WindowType;
const MENUS = [MENU, POPUP_MENU, DROPDOWN_MENU, COMBO];

const box = ({ x, y, width, height }) => [x, y, width, height].map(Math.round);
const idOf = (window) => window?.get_stable_sequence() ?? null;
const isMenu = (window) => MENUS.includes(window.get_window_type());
const isPopup = (window) => window.is_override_redirect() || isMenu(window);

/** The bus itself answers this at once. */
function pidOnTheBus(name) {
  const [bus, asked] = ['org.freedesktop.DBus', new GLib.Variant('(s)', [name])];
  return Gio.DBus.session
    .call_sync(bus, '/', bus, 'GetConnectionUnixProcessID', asked, null, 0, 1000, null)
    .deepUnpack()[0];
}

const SHELL_PID = new Gio.Credentials().get_unix_pid();
const realPids = new WeakMap();

/** Files and the portal get their connection from the Shell, which before 49 then takes their windows for its own. */
function pidOf(window) {
  if (window.get_pid() !== SHELL_PID) return Math.max(window.get_pid(), 0);
  if (isPopup(window) && window.get_transient_for()) return pidOf(window.get_transient_for());
  const name = window.get_gtk_unique_bus_name() ?? SERVICE_CLIENTS.get(window.get_wm_class());
  try {
    if (name && !realPids.has(window)) realPids.set(window, pidOnTheBus(name));
  } catch {
    // It has left the bus, and its window is about to close.
  }
  return realPids.get(window) ?? 0;
}

/** The overview, or a menu or dialog of the Shell's own, has all input. */
const isShellInFront = () => Main.modalCount > 0 || Main.overview.visible;

const isOverlay = (window) => window.is_override_redirect() && window.get_wm_class() === 'foreclick-overlay';

/** The Shell passes over an XWayland window's own word that it takes no clicks. */
function letClicksThrough(window) {
  const actor = window.get_compositor_private();
  if (actor && isOverlay(window)) Shell.util_set_hidden_from_pick(actor, true);
}

function boxOfActor(actor) {
  const [[x, y], [width, height]] = [actor.get_transformed_position(), actor.get_transformed_size()];
  return box({ x, y, width, height });
}

/** As a click would find it, so it passes through the overlay. */
function windowAt(x, y) {
  let actor = global.stage.get_actor_at_pos(Clutter.PickMode.REACTIVE, x, y);
  while (actor && !actor.meta_window) actor = actor.get_parent();
  return isShellInFront() ? undefined : actor?.meta_window;
}

/** A tooltip has a menu's type, but takes no input. Chromium's lists on X11 have no type. */
function isOpenMenu(window) {
  const { x, y, width, height } = window.get_frame_rect();
  const mayBeOne = (it) => isMenu(it) || (it.get_window_type() === OVERRIDE_OTHER && !isOverlay(it));
  const hit = mayBeOne(window) && windowAt(x + width / 2, y + height / 2);
  return Boolean(hit) && mayBeOne(hit);
}

function describe(window, focused) {
  const actor = window.get_compositor_private();
  const wayland = window.get_client_type() === Meta.WindowClientType.WAYLAND;
  return {
    id: idOf(window),
    pid: pidOf(window),
    title: window.get_title() ?? '',
    names: [window.get_wm_class(), window.get_gtk_application_id()].filter(Boolean),
    frame: box(window.get_frame_rect()),
    buffer: box(window.get_buffer_rect()),
    client: box(window.frame_rect_to_client_rect(window.get_frame_rect())),
    has_frame: window.decorated && !wayland,
    owner: idOf(window.get_transient_for()),
    focused: window === focused,
    hidden: !actor?.visible || window.minimized,
    // While the Shell animates it, it is not where its box says.
    moving: Boolean(actor) && (actor.is_scaled() || actor.translation_x !== 0 || actor.translation_y !== 0),
    modal: window.get_window_type() === MODAL_DIALOG,
    dock: window.get_window_type() === DOCK,
    wayland,
    object_path: window.get_gtk_window_object_path(),
  };
}

function inputSource() {
  const { currentSource, _keyboardManager: keyboard } = Keyboard.getInputSourceManager();
  // An input method such as Mozc names no layout, and leaves the last one on.
  const [layout, variant] = (keyboard?._current?.id ?? currentSource?.xkbId ?? 'default').split('+');
  return {
    is_an_input_method: currentSource?.type === 'ibus',
    layout: {
      layout: layout === 'default' ? 'us' : layout,
      variant: variant ?? '',
      options: keyboard?._xkbOptions?.join(',') ?? '',
    },
  };
}

/** Switches the input method between its own letters and Latin ones. Returns how it was, or null if it has no such switch. */
function compose(isOn, answer) {
  const { currentSource, _ibusManager: ibus } = Keyboard.getInputSourceManager();
  for (let index = 0, property; (property = currentSource?.properties?.get(index)); index++) {
    if (property.get_key() !== 'InputMode' || property.get_prop_type() !== IBUS_TOGGLE) continue;
    const wasOn = Boolean(property.get_state());
    if (wasOn === isOn) return answer(wasOn);
    ibus.activateProperty('InputMode', Number(isOn));
    return once(Keyboard.getInputSourceManager(), 'current-source-changed', () => answer(wasOn));
  }
  return answer(null);
}

function once(emitter, signal, react) {
  const id = emitter.connect(signal, () => {
    emitter.disconnect(id);
    react();
  });
}

/** Gives text to the focused field of that window, as an input method does. */
function commit([id, text], answer) {
  if (!Main.inputMethod.currentFocus || idOf(focusedWindow()) !== id) return answer(false);
  Main.inputMethod.commit(text);
  // The Shell ends the message when it is next idle, and more text before that would take its place.
  GLib.idle_add(GLib.PRIORITY_HIGH_IDLE, () => {
    answer(true);
    return GLib.SOURCE_REMOVE;
  });
}

function focusedWindow() {
  let focused = isShellInFront() ? null : global.display.focus_window;
  while (focused && isPopup(focused)) focused = focused.get_transient_for();
  return focused;
}

function layout() {
  const stacked = global
    .get_window_actors()
    .map((actor) => actor.meta_window)
    .filter((window) => window && !window.unmanaging);
  const shown = stacked.filter((window) => window.get_compositor_private()?.visible && !isOverlay(window));
  const order = global.display.get_tab_list(Meta.TabList.NORMAL_ALL, null);
  const place = (window) => (order.includes(window) ? order.indexOf(window) : order.length);
  const focused = focusedWindow();
  const banners = Main.messageTray.visible
    ? Main.messageTray.get_children().flatMap((bin) => bin.get_children())
    : [];
  const covers = isShellInFront() ? [global.stage] : [Main.panel, ...banners].filter((actor) => actor.mapped);
  const [x, y, modifiers] = global.get_pointer();
  return {
    windows: stacked
      .filter(
        (window) =>
          !isPopup(window) && window.get_window_type() !== DESKTOP && window.get_frame_rect().width > 0,
      )
      .sort((one, other) => place(one) - place(other))
      .map((window) => describe(window, focused)),
    stack: shown.map((window) => ({
      id: idOf(window),
      pid: pidOf(window),
      popup: isPopup(window),
      menu: isOpenMenu(window),
      area: box(isPopup(window) ? window.get_buffer_rect() : window.get_frame_rect()),
    })),
    covers: covers.map(boxOfActor),
    monitors: Main.layoutManager.monitors.map(box),
    scales: Main.layoutManager.monitors.map((monitor) => global.display.get_monitor_scale(monitor.index)),
    pointer: [x, y],
    pointer_gain: St.ThemeContext.get_for_stage(global.stage).scale_factor,
    modifiers,
    source: inputSource(),
    takes_text: Boolean(Main.inputMethod.currentFocus),
  };
}

function windowWithId(id) {
  const found = global.get_window_actors().find((actor) => idOf(actor.meta_window) === id);
  return found?.meta_window;
}

function focus(window) {
  if (window.get_compositor_private() && !window.unmanaging)
    window.focus(global.display.get_current_time_roundtrip());
}

/** A device that the kernel does not know is a remote desktop's. Tools that go through uinput name themselves. */
const isHardware = (device) => Boolean(device?.get_device_node()) && !/dotool/.test(device.get_device_name());

const seat = () => (global.stage.context?.get_backend() ?? Clutter.get_default_backend()).get_default_seat();

function keyboards() {
  const isKeyboard = (device) => device.get_device_type() === Clutter.InputDeviceType.KEYBOARD_DEVICE;
  return seat()
    .list_devices()
    .filter((device) => isKeyboard(device) && isHardware(device))
    .map((device) => device.get_device_name());
}

/**
 * Takes the pointer back to where a drag began. GNOME is about to release the button of a daemon that has died,
 * and would drop the thing wherever it is. It takes a device, since apps are not told of a mere warp.
 */
function putBack(x, y) {
  const pointer = seat().create_virtual_device(Clutter.InputDeviceType.POINTER_DEVICE);
  pointer.notify_absolute_motion(GLib.get_monotonic_time(), x, y);
  GLib.timeout_add_seconds(GLib.PRIORITY_DEFAULT, DEVICE_SECONDS, () => {
    pointer.run_dispose();
    return GLib.SOURCE_REMOVE;
  });
}

/**
 * Calls `done` once the keys that are down have come back from IBus. The app gets them with the modifiers that are
 * held at that moment. IBus answers in order, so it is asked about the release of a key that does not exist.
 */
function afterInputMethod(done) {
  const context = Main.inputMethod.currentFocus && Main.inputMethod._context;
  if (!context) return done();
  GLib.timeout_add(GLib.PRIORITY_DEFAULT, KEY_ARRIVAL_MILLISECONDS, () => {
    context.process_key_event_async(
      Clutter.KEY_VoidSymbol,
      0,
      IBUS_RELEASE_MASK,
      IBUS_MILLISECONDS,
      null,
      () => done(),
    );
    return GLib.SOURCE_REMOVE;
  });
}

/** By the file itself, since a process can give its program any path. */
function isRunning(pid, program) {
  const identity = (path) =>
    Gio.File.new_for_path(path).query_info('id::file', 0, null).get_attribute_string('id::file');
  try {
    return identity(`/proc/${pid}/exe`) === identity(program);
  } catch {
    return false;
  }
}

/** One daemon that has been let in. Its keys are let go when it leaves the bus. */
class Daemon {
  constructor(name, onLeaving) {
    this.grabs = new Map();
    this.events = [];
    this.waiting = null;
    this.dragStart = null;
    this.pausedUntil = 0;
    this.isSending = false;
    this.typingInto = null;
    this.wantsTheFocus = null;
    this.expectedSince = 0;
    this.watch = Gio.bus_watch_name_on_connection(Gio.DBus.session, name, 0, null, onLeaving);
  }

  grab(accelerators) {
    for (const [accelerator, action] of this.grabs) {
      if (accelerators.includes(accelerator)) continue;
      global.display.ungrab_accelerator(action);
      this.grabs.delete(accelerator);
    }
    for (const accelerator of accelerators.filter((wanted) => !this.grabs.has(wanted))) {
      const action = global.display.grab_accelerator(accelerator, Meta.KeyBindingFlags.IGNORE_AUTOREPEAT);
      if (action === Meta.KeyBindingAction.NONE) continue;
      Main.wm.allowKeybinding(Meta.external_binding_name_for_action(action), Shell.ActionMode.ALL);
      this.grabs.set(accelerator, action);
    }
    return accelerators.filter((wanted) => !this.grabs.has(wanted));
  }

  /** Puts off painting. This idle task comes before a frame, but after input and calls. */
  pause(isOn) {
    this.isSending = isOn;
    if (!isOn) return;
    this.expectInput();
    this.pausedUntil = GLib.get_monotonic_time() + MAX_PAUSE_MICROSECONDS;
    GLib.idle_add(GLib.PRIORITY_HIGH_IDLE, () => {
      const isOver = !this.isSending && this.hasInputArrived();
      if (isOver || GLib.get_monotonic_time() >= this.pausedUntil) {
        this.endKey();
        return GLib.SOURCE_REMOVE;
      }
      GLib.usleep(500);
      return GLib.SOURCE_CONTINUE;
    });
  }

  /** Pauses for one key, which is for that window alone. False if another has the focus. */
  beginKey(id) {
    // The last key's pause may not have ended yet.
    this.endKey();
    if (idOf(focusedWindow()) !== id) return false;
    this.typingInto = focusedWindow();
    this.pause(true);
    return true;
  }

  /** Another app's window waits for the focus until the key has arrived. */
  onFocus() {
    const [target, now] = [this.typingInto, focusedWindow()];
    if (!target || !now || pidOf(now) === pidOf(target)) return;
    this.wantsTheFocus = now;
    // This comes before the next input, and after the change that is under way.
    GLib.idle_add(GLib.PRIORITY_HIGH, () => {
      if (this.typingInto === target) focus(target);
      return GLib.SOURCE_REMOVE;
    });
  }

  endKey() {
    const waiting = this.wantsTheFocus;
    this.typingInto = this.wantsTheFocus = null;
    if (waiting) focus(waiting);
  }

  /** Input comes through the portal, and can arrive later than the daemon's word that it has been sent. */
  expectInput() {
    // The Shell counts idle time in whole milliseconds.
    this.expectedSince = GLib.get_monotonic_time() + 1000;
  }

  hasInputArrived() {
    const idle = 1000 * global.backend.get_core_idle_monitor().get_idletime();
    return GLib.get_monotonic_time() - idle >= this.expectedSince;
  }

  /** Calls `done` once the presses have arrived, and from then on expects their releases. */
  afterPresses(done) {
    const deadline = GLib.get_monotonic_time() + 1000 * KEY_PATIENCE_MILLISECONDS;
    GLib.timeout_add(GLib.PRIORITY_DEFAULT, 1, () => {
      if (!this.hasInputArrived() && GLib.get_monotonic_time() < deadline) return GLib.SOURCE_CONTINUE;
      afterInputMethod(() => {
        this.expectInput();
        done();
      });
      return GLib.SOURCE_REMOVE;
    });
  }

  /** With no event, it only says that windows have changed. */
  tell(...events) {
    this.events = [...this.events, ...events].slice(-MAX_WAITING_EVENTS);
    this.waiting?.(this.events.splice(0));
    this.waiting = null;
  }

  leave() {
    if (this.dragStart) putBack(...this.dragStart);
    this.tell();
    this.grab([]);
    Gio.bus_unwatch_name(this.watch);
  }
}

class Service {
  constructor(metadata) {
    this.program = metadata.foreclickd;
  }

  enable() {
    this.daemons = new Map();
    const stir = () => this.daemons.forEach((daemon) => daemon.tell());
    this.signals = [
      global.display.connect('accelerator-activated', (_, action, device, time) =>
        this.onAccelerator(action, isHardware(device) || this.wasHardwareAt(time)),
      ),
      global.display.connect('window-created', (_, window) => letClicksThrough(window)),
      global.display.connect('restacked', stir),
      global.display.connect('notify::focus-window', stir),
      global.display.connect('notify::focus-window', () => this.daemons.forEach((it) => it.onFocus())),
    ];
    this.watchInputMethod();
    global.get_window_actors().forEach((actor) => letClicksThrough(actor.meta_window));
    this.exported = Gio.DBusExportedObject.wrapJSObject(INTERFACE, this);
    this.exported.export(Gio.DBus.session, PATH);
  }

  disable() {
    this.exported.unexport();
    delete Main.inputMethod.notify_key_event;
    this.signals.forEach((signal) => global.display.disconnect(signal));
    this.daemons.forEach((daemon) => daemon.leave());
    this.daemons.clear();
  }

  /** From 45 to 49, a key in a text field goes through IBus first, and comes back without its device. */
  watchInputMethod() {
    this.presses = [];
    const passOn = Main.inputMethod.notify_key_event.bind(Main.inputMethod);
    Main.inputMethod.notify_key_event = (event, isFiltered) => {
      const press = { time: event.get_time(), hardware: isHardware(event.get_source_device()) };
      if (event.type() === Clutter.EventType.KEY_PRESS)
        this.presses = [...this.presses, press].slice(-MAX_REMEMBERED_PRESSES);
      passOn(event, isFiltered);
    };
  }

  /** An injected key can come in the same millisecond as one of the person's. */
  wasHardwareAt(time) {
    const presses = this.presses.filter((press) => press.time === time);
    return presses.length > 0 && presses.every((press) => press.hardware);
  }

  onAccelerator(action, hardware) {
    for (const daemon of this.daemons.values())
      for (const [accelerator, own] of daemon.grabs)
        if (own === action) daemon.tell({ accelerator, hardware, at: GLib.get_monotonic_time() });
  }

  admit(name) {
    if (!isRunning(pidOnTheBus(name), this.program)) return undefined;
    const forget = () => {
      this.daemons.get(name)?.leave();
      this.daemons.delete(name);
    };
    return this.daemons.set(name, new Daemon(name, forget)).get(name);
  }

  AskAsync([request], invocation) {
    const answer = (value) =>
      invocation.return_value(new GLib.Variant('(s)', [JSON.stringify(value ?? null)]));
    try {
      const daemon = this.daemons.get(invocation.get_sender()) ?? this.admit(invocation.get_sender());
      if (daemon) this.serve(daemon, JSON.parse(request), answer);
      else
        invocation.return_dbus_error(
          'org.freedesktop.DBus.Error.AccessDenied',
          'This is only for foreclickd.',
        );
    } catch (error) {
      invocation.return_dbus_error('org.freedesktop.DBus.Error.Failed', String(error));
    }
  }

  serve(daemon, [question, argument], answer) {
    switch (question) {
      case 'layout':
        return answer(layout());
      case 'hit': {
        const window = windowAt(...argument);
        return answer(window && { id: idOf(window), pid: pidOf(window), popup: isPopup(window) });
      }
      case 'activate':
        return answer(
          [windowWithId(argument)]
            .filter(Boolean)
            .forEach((window) => Main.activateWindow(window, global.display.get_current_time_roundtrip())),
        );
      case 'maximize':
        // From GNOME 49 on it takes no argument, and ignores this one.
        return answer(windowWithId(argument)?.maximize(Meta.MaximizeFlags.BOTH));
      case 'close':
        return answer(windowWithId(argument)?.delete(global.display.get_current_time_roundtrip()));
      case 'drag':
        daemon.dragStart = argument;
        return answer();
      case 'pause':
        return answer(daemon.pause(argument));
      case 'begin_key':
        return answer(daemon.beginKey(argument));
      case 'keys_taken':
        return daemon.afterPresses(answer);
      case 'commit':
        return commit(argument, answer);
      case 'compose':
        return compose(argument, answer);
      case 'keyboards':
        return answer(keyboards());
      case 'grab':
        return answer(daemon.grab(argument));
      case 'next':
        daemon.waiting = answer;
        return daemon.events.length > 0 && daemon.tell();
      default:
        throw new Error('unknown question');
    }
  }
}
