// The doctor's findings, and what this daemon is.

import { call, problemOf } from '../api.js';
import { facts, fill, h, showing } from '../dom.js';
import { live, outage, reloading } from '../live.js';
import { keepLogin } from '../login.js';
import { daemonsWords, lostRequest, nextStep, notice, paragraph, sentence } from '../notice.js';
import { say, term } from '../words/index.js';

/** A part that is off or not installed is no fault to the daemon, and only its message tells. */
const OFF = /^(off|none|not available|not running)\b/;

const TONES = { passed: 'good', off: 'warning', failed: 'bad' };

/** @param {Check} check */
function finding({ name, ok, reason, message, hint }) {
  const state = !ok ? 'failed' : OFF.test(message) ? 'off' : 'passed';
  const words = {
    passed: term('whenPassed', name, ''),
    off: term('whenOff', name, ''),
    failed: say.checkFailed(
      term('reasons', reason ?? '', say.refused),
      term('whenFailed', name, '') || nextStep(reason ?? ''),
    ),
  }[state];
  return h(
    'li',
    { 'data-check': name },
    h(
      'div',
      {},
      h('p', {}, h('strong', {}, term('checks', name))),
      h(
        'div',
        { class: 'detail' },
        paragraph(words),
        daemonsWords([sentence(message), hint].filter(Boolean).join(' ')),
      ),
    ),
    h('span', { class: `verdict ${TONES[state]}` }, say[state]),
  );
}

/** @param {Status | null} status */
const about = (status) => [
  status &&
    facts([
      [say.version, status.version],
      [say.channels, status.approval_channels.map((channel) => term('approvers', channel)).join(', ')],
      [say.masking, term('maskings', status.masking)],
      [say.openSessions, String(status.active_sessions)],
    ]),
];

/** @returns {View} */
export function doctor() {
  const [findings, daemon, signOutFailure] = [h('div', {}, say.loading), h('div'), lostRequest()];
  let latest = 0;

  async function check() {
    const thisOne = ++latest;
    /** @type {{ ok: boolean, checks: Check[] } | Problem} */
    const answer = await call('GET /api/automation/doctor').catch(problemOf);
    if (thisOne !== latest) return false;
    if ('reason' in answer) fill(findings, notice(answer));
    else fill(findings, h('ul', { class: 'rows panel' }, ...answer.checks.map(finding)));
    return 'ok' in answer && answer.ok;
  }

  async function signOut() {
    await call('POST /api/console/logout');
    keepLogin(null);
    location.reload();
  }

  const [again, reload, showDaemon] = [
    h('button', { class: 'more', onclick: check }, say.checkAgain),
    reloading(check),
    showing(daemon, about),
  ];
  const side = h(
    'section',
    { class: 'panel padded' },
    h('h2', {}, say.daemon),
    daemon,
    h(
      'button',
      { onclick: () => signOut().catch(() => signOutFailure.show(say.signOutFailed)) },
      say.signOut,
    ),
    signOutFailure.element,
  );
  return {
    element: h('div', { class: 'doctor' }, h('div', {}, findings, again), side),
    update() {
      findings.hidden = again.disabled = outage() !== null;
      // Findings from before an outage say nothing about now.
      if (findings.hidden) fill(findings, say.loading);
      showDaemon(live.status);
      signOutFailure.update();
      void reload();
    },
  };
}
