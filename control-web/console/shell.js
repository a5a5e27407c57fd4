// What is on every page: navigation, the daemon's verdict, and Stop.

import { call, problemOf } from './api.js';
import { fill, h, showing, svg } from './dom.js';
import { live, verdict } from './live.js';
import { daemonsWords, lostRequest, notice, paragraph, retireNotices } from './notice.js';
import { language, say, term } from './words/index.js';

const THEME = 'foreclick-theme';

/** Made once, since the header may be built again while the server is down. */
const ICON = h('img', { src: '/icon.svg', alt: '' });

const isDark = () =>
  (localStorage.getItem(THEME) ?? (matchMedia('(prefers-color-scheme: dark)').matches && 'dark')) === 'dark';

export function applyTheme() {
  document.documentElement.dataset.theme = localStorage.getItem(THEME) ?? '';
}

function themeSwitch() {
  const moon = svg(
    'svg',
    { viewBox: '0 0 20 20', 'aria-hidden': 'true' },
    svg('path', { d: 'M17 12A7.5 7.5 0 0 1 8 3a7.5 7.5 0 1 0 9 9z' }),
  );
  const button = h(
    'button',
    { class: 'plain', 'aria-label': say.darkTheme, title: say.darkTheme, 'aria-pressed': String(isDark()) },
    moon,
  );
  button.addEventListener('click', () => {
    localStorage.setItem(THEME, isDark() ? 'light' : 'dark');
    button.ariaPressed = String(isDark());
    applyTheme();
  });
  return button;
}

/**
 * @param {string[]} pages
 * @param {{ switchLanguage: () => void, skip: () => void }} listener
 */
export function header(pages, { switchLanguage, skip }) {
  const links = pages.map((page) => h('a', { href: `#${page}` }, term('pages', page)));
  const [state, failure] = [h('span', { role: 'status' }), lostRequest()];
  failure.element.className = 'stop-failure';
  const shortcut = h('button', { class: 'skip', onclick: skip });
  // Never disabled: whatever the page believes, a stop is worth trying.
  const stop = () =>
    call('POST /api/automation/stop', { signal: AbortSignal.timeout(2_000) }).then(failure.clear, () =>
      failure.show(say.stopFailed),
    );
  const bar = h(
    'div',
    { class: 'bar' },
    h('span', { class: 'brand' }, ICON, h('span', {}, 'Foreclick')),
    h('nav', { 'aria-label': say.navigation }, ...links),
    h(
      'div',
      { class: 'tools' },
      state,
      h(
        'button',
        {
          class: 'plain',
          lang: language === 'ko' ? 'en' : 'ko',
          'data-key': 'language',
          onclick: switchLanguage,
        },
        say.otherLanguage,
      ),
      themeSwitch(),
      h('button', { class: 'stop', title: say.stopExplained, onclick: stop }, say.stop),
    ),
  );
  return {
    element: h('header', {}, shortcut, bar, failure.element),
    /** @param {string} current */
    markCurrent(current) {
      links.forEach((link) => (link.ariaCurrent = link.hash === `#${current}` ? 'page' : null));
    },
    update() {
      const reason = verdict()?.reason;
      const words = reason === undefined ? say.ready : term('states', reason, say.blocked);
      if (state.textContent !== words) state.textContent = words;
      state.className = `state ${reason ?? 'ready'}`;
      links[0]?.classList.toggle('waiting', live.approval !== null);
      shortcut.textContent = live.approval ? say.skipToQuestion : say.skipToPage;
      if (live.status?.stopped) failure.clear();
      failure.update();
    },
  };
}

/** @returns {View} */
export function banner() {
  const [element, refusal] = [h('div', { class: 'banner', 'aria-live': 'polite' }), h('div')];
  const resume = () =>
    call('POST /api/console/resume', { signal: new AbortController().signal }).then(
      () => fill(refusal),
      (error) => fill(refusal, notice(problemOf(error))),
    );
  /** @param {{ problem: Problem | null, stopped?: boolean, warning?: string | null }} state */
  const build = ({ problem, stopped, warning }) => [
    problem && notice(problem, stopped && h('button', { onclick: resume }, say.resume)),
    stopped && refusal,
    warning &&
      h(
        'div',
        { class: 'notice warning' },
        h('div', {}, h('strong', {}, say.configWarning), paragraph(say.configAdvice), daemonsWords(warning)),
      ),
  ];
  const show = showing(element, build);
  return {
    element,
    update() {
      if (!live.status?.stopped) fill(refusal);
      retireNotices(refusal);
      show({ problem: verdict(), stopped: live.status?.stopped, warning: live.status?.config_warning });
    },
  };
}
