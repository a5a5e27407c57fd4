// The desktops that agents have to themselves: one of them live, and the way to take it over.

import { call, problemOf } from '../api.js';
import { fill, h, showing } from '../dom.js';
import { live, outage, reloading } from '../live.js';
import { emptiness, notice } from '../notice.js';
import { watch } from '../viewer.js';
import { say } from '../words/index.js';

const RETRY_MS = 1_000;

/**
 * Keeps one desktop's picture showing, through restarts of the daemon.
 * @param {Desktop} desktop
 */
function liveView({ name, width, height }) {
  const [holder, trouble] = [h('div', { class: 'live-view', role: 'group' }), h('div', { role: 'alert' })];
  holder.ariaLabel = say.liveView(name);
  holder.style.setProperty('--ratio', String(width / height));
  let [isWanted, takesInput] = [true, false];
  /** @type {Awaited<ReturnType<typeof watch>> | undefined} */
  let view;
  function applyInput() {
    holder.classList.toggle('taken-over', takesInput);
    if (view) view.screen.viewOnly = !takesInput;
  }
  async function keepShowing() {
    while (isWanted) {
      view = await watch(holder, name).catch(() => undefined);
      if (!view) return fill(trouble, emptiness(say.noViewer, say.noViewerAdvice));
      if (!isWanted) view.channel.close();
      applyInput();
      view.screen.addEventListener('connect', () => {
        holder.dataset.connected = '';
        fill(trouble);
      });
      const problem = await view.ended.catch(problemOf);
      delete holder.dataset.connected;
      if (problem && live.status) fill(trouble, notice(problem));
      await new Promise((resume) => setTimeout(resume, problem ? RETRY_MS : RETRY_MS / 10));
    }
  }
  void keepShowing();
  return {
    name,
    element: h('div', {}, trouble, holder),
    /** @param {boolean} isTakenOver */
    takeInput(isTakenOver) {
      if (takesInput === isTakenOver) return;
      takesInput = isTakenOver;
      applyInput();
    },
    focus: () => view?.screen.focus(),
    sent: () => view?.channel.sent(),
    end() {
      isWanted = false;
      view?.channel.close();
    },
  };
}

/**
 * @param {string} [wanted] The desktop that the address names.
 * @returns {View}
 */
export function desktops(wanted) {
  const [tabs, state] = [h('nav', { 'aria-label': say.whichDesktop }), h('p', { role: 'status' })];
  const button = h('button', { class: 'primary', onclick: () => void switchHolder() });
  const controls = h('div', { class: 'controls', hidden: true }, tabs, state, button);
  const [refusal, stage] = [h('div', { role: 'alert' }), h('div', {}, say.loading)];
  /** @type {Desktop | undefined} */
  let current;
  /** @type {ReturnType<typeof liveView> | undefined} */
  let view;
  let [hasLeft, isSwitching] = [false, false];

  /** @param {string[]} names */
  const buildTabs = (names) =>
    names.map((name) =>
      h('a', { href: `#desktops/${name}`, 'aria-current': name === wanted && 'page' }, name),
    );
  const showTabs = showing(tabs, buildTabs);

  /** @param {Desktop | undefined} desktop */
  function show(desktop) {
    current = desktop;
    if (view?.name !== desktop?.name || !desktop) {
      view?.end();
      view = desktop && liveView(desktop);
      fill(
        stage,
        view?.element ?? emptiness(wanted ? say.notRunning(wanted) : say.noDesktops, say.noDesktopsAdvice),
      );
    }
    button.hidden = state.hidden = !desktop;
    button.textContent = desktop?.taken_over ? say.handBack : say.takeOver;
    const words = desktop?.taken_over ? say.youHaveIt : say.agentsHaveIt;
    if (state.textContent !== words) state.textContent = words;
    view?.takeInput(desktop?.taken_over ?? false);
  }

  async function switchHolder() {
    if (!current || isSwitching) return;
    isSwitching = true;
    const [route, body] = [`POST /api/console/desktops/${current.name}`, { taken_over: !current.taken_over }];
    try {
      await view?.sent();
      const { desktop } = await call(route, { body });
      if (hasLeft) return;
      fill(refusal);
      show(desktop);
      if (desktop.taken_over) view?.focus();
    } catch (error) {
      fill(refusal, notice(problemOf(error)));
    } finally {
      // The second click of a double one must not hand it straight back.
      setTimeout(() => (isSwitching = false), RETRY_MS / 2);
    }
  }

  const reload = reloading(async () => {
    try {
      /** @type {{ desktops: Desktop[] }} */
      const { desktops: all } = await call('GET /api/console/desktops');
      if (hasLeft) return true;
      wanted ??= all[0]?.name;
      controls.hidden = all.length === 0;
      showTabs(all.map(({ name }) => name));
      fill(refusal);
      show(all.find(({ name }) => name === wanted));
      return true;
    } catch (error) {
      fill(refusal, notice(problemOf(error)));
      return false;
    }
  });
  return {
    element: h('div', { class: 'desktops' }, controls, refusal, stage),
    update() {
      button.disabled = outage() !== null;
      void reload();
    },
    leave() {
      hasLeft = true;
      view?.end();
    },
  };
}
