// The standing approvals, and the way to end them.

import { call, problemOf } from '../api.js';
import { fill, foreign, h, showing } from '../dom.js';
import { outage, reloading } from '../live.js';
import { emptiness, notice } from '../notice.js';
import { duration, say, secondsUntil, term } from '../words/index.js';

/** @typedef {{ id: string, client: string, app: string, notes: string[] }} Row */

/** @type {(grant: Grant) => Row} */
function ofGrant({ grant_id, client, app, actions, uses_left, expires_at, desktop }) {
  const scope = actions.map((action) => term('actions', action)).join(', ') || say.anyAction;
  const notes = [scope, say.endsIn(duration(secondsUntil(expires_at)))];
  if (desktop) notes.push(say.onDesktop(desktop));
  if (uses_left !== null) notes.push(say.usesLeft(uses_left));
  return { id: grant_id, client, app, notes };
}

/** @type {(answer: StandingAnswer) => Row} */
function ofAnswer({ answer_id, client, app, control }) {
  return { id: answer_id, client, app, notes: [say.control(control), say.fromNowOn] };
}

/** @returns {View} */
export function grants() {
  const [list, refusal] = [h('fieldset', {}, say.loading), h('div', { role: 'alert' })];
  /** @type {{ grants: Grant[], answers: StandingAnswer[] } | null} */
  let known = null;

  /** @param {string} path */
  const revoke = (path) =>
    call(`DELETE /api/console/grants${path}`).then(
      () => fill(refusal),
      (error) => fill(refusal, notice(problemOf(error))),
    );

  /** @param {Row} row */
  function row({ id, client, app, notes }) {
    const name = h('p', { id: `grant-${id}` }, h('strong', {}, foreign(client)), ' → ', foreign(app, 120));
    const button = h(
      'button',
      { 'data-key': id, 'aria-describedby': name.id, onclick: () => revoke(`/${id}`) },
      say.revoke,
    );
    const details = h('p', { class: 'notes' }, ...notes.map((note) => h('span', {}, foreign(note, 200))));
    return h('li', {}, h('div', {}, name, details), button);
  }

  /** @param {Row[]} rows */
  const build = (rows) => [
    rows.length === 0
      ? emptiness(say.noGrants, say.noGrantsAdvice)
      : h('ul', { class: 'rows panel' }, ...rows.map(row)),
    rows.length > 1 &&
      h('button', { class: 'more', 'data-key': 'all', onclick: () => revoke('') }, say.revokeAll),
  ];
  const show = showing(list, build);
  function tick() {
    if (!known) return;
    const inForce = known.grants.filter(({ expires_at }) => secondsUntil(expires_at) > 0);
    show([...inForce.map(ofGrant), ...known.answers.map(ofAnswer)]);
  }
  const ticking = setInterval(tick, 1_000);
  const reload = reloading(async () => {
    try {
      known = await call('GET /api/console/grants');
      fill(refusal);
      tick();
      return true;
    } catch (error) {
      fill(refusal, notice(problemOf(error)));
      return false;
    }
  });
  return {
    element: h('div', {}, refusal, list),
    update() {
      list.disabled = outage() !== null;
      void reload();
    },
    leave: () => clearInterval(ticking),
  };
}
