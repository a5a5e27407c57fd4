// Plans, jobs and agents' stretches of actions: how far each has come, its steps, its report, and the way to go on.

import { call, problemOf } from '../api.js';
import { fill, foreign, h, showing } from '../dom.js';
import { outage, reloading } from '../live.js';
import { daemonsWords, emptiness, notice, paragraph, sentence } from '../notice.js';
import { duration, language, say, term, timeOfDay } from '../words/index.js';

const PAGE = 20;
const LATEST_STEPS = 100;

/** A job writes many records a second, and each would have the page load anew. */
const REST_MS = 400;

/** @param {RunStep} step */
function stepLine({ at, row, step, action, label, instruction, role, argument, outcome, reason, value }) {
  const name = label === '' || role === 'cell' ? instruction : label;
  const isWell = ['done', 'approved'].includes(outcome);
  const notes = [
    say.placeInRun(row, step),
    argument !== '' && argument !== value && foreign(argument, 120),
    value !== '' && h('span', {}, say.valueIs, ' ', foreign(value, 120)),
    !isWell && term('reasons', reason, say.notKnownIfLanded),
  ];
  return h(
    'li',
    { class: isWell ? '' : 'has-failed' },
    h('time', { datetime: at }, timeOfDay(new Date(at))),
    h(
      'div',
      {},
      h('p', {}, h('strong', {}, term('runSteps', action, term('actions', action))), foreign(name, 80)),
      h('p', { class: 'notes' }, ...notes.map((note) => note && h('span', {}, note))),
    ),
  );
}

/** @param {string} id */
async function saveReport(id) {
  const query = { language, time_zone: Intl.DateTimeFormat().resolvedOptions().timeZone };
  const { html } = await call(`GET /api/console/runs/${id}/report`, { query });
  const href = URL.createObjectURL(new Blob([html], { type: 'application/octet-stream' }));
  h('a', { href, download: `foreclick-run-${id}.html` }).click();
  URL.revokeObjectURL(href);
}

/**
 * @param {string} [opened] The run whose steps are shown.
 * @returns {View}
 */
export function runs(opened) {
  const [list, refusal, failure] = [
    h('fieldset', {}, say.loading),
    h('div', { role: 'alert' }),
    h('div', { role: 'alert' }),
  ];
  let limit = PAGE;
  /** The runs whose app no longer has the row that they stopped in. @type {Set<string>} */
  const lost = new Set();
  /** When each running job was first seen here, and how far it was then. @type {Map<string, [number, number]>} */
  const paces = new Map();

  /** @type {(id: string, decision?: string) => Promise<void>} */
  async function resume(id, decision) {
    const problem = await call(`POST /api/console/runs/${id}/resume`, { body: { decision } }).then(
      () => null,
      problemOf,
    );
    fill(refusal, problem && notice(problem));
    if (problem?.reason === 'wrong_state') lost.add(id);
    await load();
  }

  /** @param {Run} run */
  function timeLeft({ run_id, state, rows, rows_ended }) {
    if (state !== 'running') paces.delete(run_id);
    else if (!paces.has(run_id) && rows_ended > 0) paces.set(run_id, [Date.now(), rows_ended]);
    const [since = 0, then = rows_ended] = paces.get(run_id) ?? [];
    const seconds = (((Date.now() - since) / 1_000) * (rows - rows_ended)) / (rows_ended - then);
    return rows_ended > then && say.aboutLeft(duration(seconds));
  }

  /** @param {Run} run */
  function buttons({ run_id: id, resumable, in_doubt, row }) {
    /** @type {(key: string, label: string, onclick: () => unknown) => HTMLElement} */
    const button = (key, label, onclick) =>
      h('button', { 'data-key': `${key}-${id}`, 'aria-describedby': `run-${id}`, onclick }, label);
    const decisions = [
      ...(in_doubt ? ['landed', 'not_landed'] : []),
      ...(lost.has(id) || in_doubt ? ['redo_row'] : []),
      ...(row === null ? [] : ['next_row']),
    ];
    return h(
      'div',
      { class: 'buttons' },
      resumable && !in_doubt && button('resume', say.resume, () => resume(id)),
      ...(resumable ? decisions : []).map((it) => button(it, term('decisions', it), () => resume(id, it))),
      button('report', say.saveReport, () =>
        saveReport(id).catch((error) => fill(refusal, notice(problemOf(error)))),
      ),
      h(
        'a',
        { href: id === opened ? '#runs' : `#runs/${id}`, 'data-key': `steps-${id}` },
        id === opened ? say.allRuns : say.steps,
      ),
    );
  }

  /** @param {Run} run */
  function item(run) {
    const { run_id, kind, name, data_name, state, rows, rows_ended, reason } = run;
    const began = new Date(run.started_at).toLocaleString(language, {
      dateStyle: 'medium',
      timeStyle: 'short',
    });
    const notes = [
      term('runKinds', kind),
      foreign(run.client),
      run.desktop && say.onDesktop(run.desktop),
      began,
      run_id,
    ];
    const cause = [say.placeInRun(run.row, run.step), reason && term('reasons', reason)]
      .filter(Boolean)
      .join(': ');
    return h(
      'li',
      { 'data-state': state },
      h(
        'p',
        { id: `run-${run_id}` },
        h('strong', {}, foreign(name, 80)),
        data_name !== null && ' · ',
        foreign(data_name ?? '', 80),
        h('span', { class: 'run-state' }, term('runStates', state)),
      ),
      h('p', { class: 'notes' }, ...notes.map((note) => note && h('span', {}, note))),
      rows > 1 &&
        h(
          'p',
          { class: 'progress' },
          h('progress', { max: rows, value: rows_ended, 'aria-labelledby': `run-${run_id}` }),
          h('span', {}, say.rowsEnded(rows_ended, rows)),
          h('span', {}, timeLeft(run)),
        ),
      cause !== '' && h('p', { class: 'why' }, cause),
      daemonsWords(sentence(run.message)),
      run.in_doubt && paragraph(say.inDoubt),
      buttons(run),
    );
  }

  function showOlder() {
    limit = Math.min(1_000, limit + PAGE);
    return load();
  }

  /** @param {{ runs: Run[], steps: RunStep[], hasMore: boolean, lost: string[] }} known */
  const build = ({ runs, steps, hasMore }) => [
    runs.length === 0
      ? emptiness(say.noRuns, say.noRunsAdvice)
      : h('ul', { class: 'runs panel' }, ...runs.map(item)),
    steps.length > 0 && h('h2', { class: 'day' }, hasMore ? say.latestSteps(LATEST_STEPS) : say.steps),
    steps.length > 0 && h('ul', { class: 'timeline panel' }, ...steps.toReversed().map(stepLine)),
    hasMore &&
      !opened &&
      h('button', { class: 'more', 'data-key': 'older', onclick: showOlder }, say.olderRuns),
  ];
  const show = showing(list, build);

  async function load() {
    try {
      const known = opened
        ? await call(`GET /api/console/runs/${encodeURIComponent(opened)}`, {
            query: { latest: LATEST_STEPS },
          })
        : await call('GET /api/console/runs', { query: { limit } });
      const hasMore = Boolean(known.has_earlier_steps ?? known.next_cursor);
      show({ runs: known.runs ?? [known.run], steps: known.steps ?? [], hasMore, lost: [...lost] });
      fill(failure);
      return true;
    } catch (error) {
      fill(failure, notice(problemOf(error)));
      return false;
    }
  }
  const reload = reloading(async () => {
    const isWell = await load();
    await new Promise((rested) => setTimeout(rested, REST_MS));
    return isWell;
  });
  return {
    element: h('div', {}, failure, refusal, list),
    update() {
      list.disabled = outage() !== null;
      void reload();
    },
  };
}
