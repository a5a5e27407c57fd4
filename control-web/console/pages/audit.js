// The audit record, with its filters and the state of its chain.

import { call, problemOf } from '../api.js';
import { field, fill, h, options } from '../dom.js';
import { live, outage, reloading } from '../live.js';
import { daemonsWords, emptiness, notice, paragraph } from '../notice.js';
import { timeline } from '../timeline.js';
import { say, timeOfDay } from '../words/index.js';

const TYPING_PAUSE_MS = 250;

/** @param {Element} element */
const topOf = (element) => element.getBoundingClientRect().top;

/** @returns {View} */
function chainStatus() {
  const [element, again] = [
    h('div', { role: 'status' }),
    h('button', { 'data-key': 'verify', onclick: verify }, say.verifyAgain),
  ];
  let isAsked = false;
  async function verify() {
    isAsked = true;
    try {
      /** @type {{ ok: boolean, records: number, problems: string[] }} */
      const { ok, records, problems } = await call('GET /api/console/audit/verify');
      const findings = [
        h('strong', {}, ok ? say.chainIntact(records) : say.chainBroken),
        // Verifying reads every record, so it is not repeated for each new one.
        paragraph(say.verifiedAt(timeOfDay(new Date()))),
        !ok && paragraph(say.chainAdvice),
        ...problems.map(daemonsWords),
      ];
      fill(
        element,
        h('div', { class: `notice ${ok ? 'good' : 'danger'}` }, h('div', {}, ...findings), again),
      );
    } catch (error) {
      fill(element, notice(problemOf(error), again));
    }
  }
  function update() {
    again.disabled = outage() !== null;
    if (!live.status) isAsked = false;
    else if (!isAsked) void verify();
  }
  return { element, update };
}

/** @returns {View} */
export function audit() {
  const event = h('select', {}, ...options([['', say.all], ...Object.entries(say.terms.events)]));
  const [client, app] = [h('input', { type: 'search' }), h('input', { type: 'search' })];
  const period = h('select', {}, ...options([['', say.all], ...Object.entries(say.terms.periods)]));
  const [chain, list] = [chainStatus(), h('div', {}, say.loading)];
  const older = h('button', { class: 'more', hidden: true, onclick: () => inTurn(loadOlder) }, say.older);
  /** @type {AuditRecord[]} */
  let records = [];
  /** @type {number | null} */
  let cursor = null;
  let [turn, isPaging, typing] = [Promise.resolve(true), false, 0];
  const failure = h('div', { role: 'alert' });

  /**
   * Each load builds on the one before.
   * @param {() => Promise<void>} load
   */
  function inTurn(load) {
    turn = turn.then(async () => {
      const problem = await load().catch(problemOf);
      fill(failure, problem ? notice(problem) : null);
      if (!problem) draw();
      return !problem;
    });
    return turn;
  }

  function filter() {
    const since = period.value && new Date(Date.now() - Number(period.value) * 1_000).toISOString();
    return { event: event.value, client: client.value.trim(), app: app.value.trim(), since };
  }
  let applied = filter();

  /** @type {(from: number | null) => Promise<{ records: AuditRecord[], next_cursor: number | null }>} */
  const pageFrom = (from) => call('GET /api/console/audit', { query: { ...applied, cursor: from } });

  async function loadOlder() {
    if (cursor === null) return;
    const page = await pageFrom(cursor);
    [records, cursor, isPaging] = [[...records, ...page.records], page.next_cursor, true];
  }

  /** Someone who is reading older records keeps them, under the new ones. */
  async function loadNewest() {
    if (!isPaging) applied = filter();
    const top = isPaging ? records[0] : undefined;
    let page = await pageFrom(null);
    const newest = [...page.records];
    while (top && page.next_cursor !== null && newest.every(({ seq }) => seq > top.seq)) {
      page = await pageFrom(page.next_cursor);
      newest.push(...page.records);
    }
    if (top && newest.some(({ seq, at }) => seq === top.seq && at === top.at))
      records = [...newest.filter(({ seq }) => seq > top.seq), ...records];
    else [records, cursor, isPaging] = [newest, page.next_cursor, false];
  }

  function draw() {
    const none = emptiness(
      say.noRecords,
      Object.values(applied).some(Boolean) ? say.noMatchingRecords : say.noRecordsAdvice,
    );
    const beingRead =
      scrollY > list.offsetTop && [...list.querySelectorAll('li')].find((it) => topOf(it) > 0);
    const place = beingRead && { seq: beingRead.dataset.seq, top: topOf(beingRead) };
    fill(list, ...(records.length > 0 ? timeline(records, 'h2') : [none]));
    older.hidden = cursor === null;
    const same = place && list.querySelector(`[data-seq="${place.seq}"]`);
    if (same) scrollBy(0, topOf(same) - place.top);
  }

  function filterChanged() {
    clearTimeout(typing);
    const startAnew = () => {
      isPaging = false;
      return loadNewest();
    };
    typing = setTimeout(() => inTurn(startAnew), TYPING_PAUSE_MS);
  }
  const fields = [
    field(say.event, event),
    field(say.client, client),
    field(say.app, app),
    field(say.period, period),
  ];
  const filters = h('fieldset', { class: 'fields', oninput: filterChanged }, ...fields);
  const reload = reloading(() => inTurn(loadNewest));
  return {
    element: h('div', {}, chain.element, filters, failure, list, h('div', {}, older)),
    update() {
      filters.disabled = older.disabled = outage() !== null;
      chain.update?.();
      void reload();
    },
  };
}
