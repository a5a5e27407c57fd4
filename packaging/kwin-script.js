// Tells foreclickd where windows are and which has the focus. The daemon loads it into KWin each time that it
// starts, after a line that sets SETTINGS. It talks to no other program, and can neither press nor take pictures.

/* global SETTINGS, QTimer, callDBus, workspace */

/** Qt gives up on a call after 25 seconds, and then never calls back. */
const RENEWAL_MILLISECONDS = 15000;
const LIFE_CHECK_MILLISECONDS = 1000;
/** While one of these shows, it has all input. */
const MODAL_EFFECTS = ['overview', 'windowview', 'tileseditor'];

const box = ({ x, y, width, height }) => [x, y, width, height].map(Math.round);
/** The start of its UUID. */
const idOf = (window) => (window ? parseInt(String(window.internalId).slice(1, 9), 16) : null);
const isPopup = (window) => window.popupWindow || !window.managed;
const isOverlay = (window) => window.resourceName === 'foreclick-overlay' && !window.wantsInput;
const isEffectInFront = () => MODAL_EFFECTS.some((effect) => workspace.isEffectActive(effect));

/** Something of the desktop's own, which is no app's window. */
const isFurniture = (window) =>
  window.desktopWindow ||
  window.notification ||
  window.criticalNotification ||
  window.onScreenDisplay ||
  window.tooltip ||
  window.inputMethod ||
  window.outline;

function isShown(window) {
  const isOnThisDesktop = window.onAllDesktops || window.desktops.includes(workspace.currentDesktop);
  const isInThisActivity =
    window.activities.length === 0 || window.activities.includes(workspace.currentActivity);
  return isOnThisDesktop && isInThisActivity && !window.minimized && !window.hidden;
}

/** As a click would find it, so it passes through the overlay. */
const windowAt = (x, y) => (isEffectInFront() ? undefined : workspace.windowAt({ x, y })[0]);

/** A tooltip is a popup too, but takes no input. */
function isOpenMenu(window) {
  const { x, y, width, height } = window.frameGeometry;
  const hit = isPopup(window) && !isFurniture(window) && windowAt(x + width / 2, y + height / 2);
  return Boolean(hit) && isPopup(hit);
}

const asHit = (window) => ({ id: idOf(window), pid: Math.max(window.pid, 0), popup: isPopup(window) });

function describe(window, focused) {
  return {
    id: idOf(window),
    pid: Math.max(window.pid, 0),
    title: window.captionNormal,
    names: [window.resourceClass, window.desktopFileName].filter(Boolean),
    frame: box(window.frameGeometry),
    buffer: box(window.bufferGeometry),
    client: box(window.clientGeometry),
    has_frame: window.frameGeometry.height > window.clientGeometry.height,
    owner: idOf(window.transientFor),
    focused: window === focused,
    hidden: !isShown(window),
    moving: false,
    modal: window.modal,
    dock: window.dock,
    wayland: !String(window).includes('X11Window'),
    object_path: null,
  };
}

const allWindows = () =>
  Array.from(workspace.stackingOrder).filter((window) => !window.deleted && !isOverlay(window));
const windowWithId = (id) => allWindows().find((window) => idOf(window) === id);
const pointer = () => [workspace.cursorPos.x, workspace.cursorPos.y].map(Math.round);

function layout(isLocked) {
  const stacked = allWindows();
  const isCovered = isLocked || isEffectInFront();
  const focused = isCovered ? null : workspace.activeWindow;
  const listed = stacked
    .filter((window) => !isPopup(window) && !isFurniture(window) && window.width > 0)
    .reverse();
  const screens = Array.from(workspace.screens);
  return {
    windows: listed
      .filter((window) => window === focused)
      .concat(listed.filter((window) => window !== focused))
      .map((window) => describe(window, focused)),
    stack: stacked.filter(isShown).map((window) =>
      Object.assign(asHit(window), {
        menu: isOpenMenu(window),
        area: box(isPopup(window) ? window.bufferGeometry : window.frameGeometry),
      }),
    ),
    covers: isCovered ? [box(workspace.virtualScreenGeometry)] : [],
    monitors: screens.map((screen) => box(screen.geometry)),
    scales: screens.map((screen) => screen.devicePixelRatio),
    pointer: pointer(),
  };
}

function answerTo(question, argument) {
  switch (question) {
    case 'hello':
      return null;
    case 'layout':
      return layout(argument);
    case 'pointer':
      return pointer();
    case 'hit': {
      const window = windowAt(argument[0], argument[1]);
      return window ? asHit(window) : null;
    }
    case 'ids_of_x11_windows':
      return argument.map((x11Id) => idOf(workspace.getClient(x11Id)));
    case 'activate':
      workspace.activeWindow = windowWithId(argument) ?? workspace.activeWindow;
      return null;
    case 'maximize':
      windowWithId(argument)?.setMaximize(true, true);
      return null;
    case 'close':
      windowWithId(argument)?.closeWindow();
      return null;
    default:
      throw new Error('unknown question');
  }
}

const callDaemon = (method, ...rest) =>
  callDBus(SETTINGS.daemon, '/', 'app.foreclick.KWin1', method, ...rest);

/** Gives the daemon an answer, if there is one, and a call to reply to with its next question. */
function offer(answer) {
  callDaemon('Next', JSON.stringify(answer), (reply) => {
    const request = JSON.parse(reply);
    if (!request) return;
    const [number, [question, argument]] = request;
    try {
      offer([number, { Ok: answerTo(question, argument) }]);
    } catch (error) {
      offer([number, { Err: String(error) }]);
    }
  });
}

/** KDE would keep the keys of a daemon that has died from every app. */
function leaveWithTheDaemon() {
  const bus = 'org.freedesktop.DBus';
  callDBus(bus, '/', bus, 'NameHasOwner', SETTINGS.daemon, (isThere) => {
    if (isThere) return;
    for (const action of SETTINGS.shortcuts)
      callDBus(
        'org.kde.kglobalaccel',
        '/kglobalaccel',
        'org.kde.KGlobalAccel',
        'unregister',
        SETTINGS.name,
        action,
      );
    callDBus('org.kde.KWin', '/Scripting', 'org.kde.kwin.Scripting', 'unloadScript', SETTINGS.name);
  });
}

/** Kept here, since a timer that nothing refers to is collected. */
const timers = [];

function every(milliseconds, work) {
  const timer = new QTimer();
  timer.timeout.connect(work);
  timer.start(milliseconds);
  timers.push(timer);
}

every(RENEWAL_MILLISECONDS, () => offer(null));
every(LIFE_CHECK_MILLISECONDS, leaveWithTheDaemon);
for (const signal of [workspace.windowAdded, workspace.windowRemoved, workspace.windowActivated])
  signal.connect((window) => window && !isOverlay(window) && callDaemon('Changed'));
offer(null);
