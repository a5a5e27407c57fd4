// Highlights or acts on the element that is chosen in the inspector, through the same gate as any client.

import { problemOf } from '../api.js';
import { describeControl } from '../approval-card.js';
import { field, fill, foreign, h, options, showing } from '../dom.js';
import { outage, verdict } from '../live.js';
import { notice } from '../notice.js';
import { say, term } from '../words/index.js';
import { actOn, chooseFromMenu, highlight } from './acting.js';
import { describeElement } from './element-tree.js';

const SHOWN_CHANGES = 8;
const NOT_OFFERED = [
  'activate_window',
  'maximize_window',
  'close_window',
  'read_clipboard',
  'set_clipboard',
  'launch',
  'script',
  'run',
];
const TAKE_TEXT = ['type_text', 'set_value', 'select', 'select_text'];

/** The value of the choice that leaves the action and its text to the instruction. */
const AS_INSTRUCTED = '';

/** Unlike `off`, this keeps a browser from offering to save a password. */
export const NEVER_SAVED = { autocomplete: 'one-time-code', spellcheck: 'false' };

/** @typedef {import('./acting.js').Target} Target */

/** @param {SceneElement | undefined} element */
export const isPassword = (element) => element?.state.includes('password') ?? false;

/** @param {string} states As in `enabled focused`. */
const statesInWords = (states) =>
  states
    .split(' ')
    .map((state) => term('elementStates', state))
    .join(', ');

/** @param {ActionResult} result */
function report({ effect, changes, more_changes, new_windows, elapsed_ms }) {
  /** @param {Change} change */
  const line = (change) => {
    const sides = [change.before, change.after]
      .filter((side) => side !== null)
      .map((side) => foreign(`“${change.kind === 'state' ? statesInWords(side) : side}”`, 60));
    return h(
      'p',
      {},
      ...describeControl(change),
      ` · ${term('changes', change.kind)} `,
      sides[0],
      sides.length > 1 && ' → ',
      sides[1],
    );
  };
  const windows = new_windows.map(({ window_title }) =>
    h('p', {}, `${say.newWindow} · `, foreign(window_title, 80)),
  );
  const unlisted = more_changes + Math.max(0, changes.length - SHOWN_CHANGES);
  const title = h('strong', {}, `${term('effects', effect)} · ${elapsed_ms} ms`);
  return h(
    'div',
    { class: `notice ${effect === 'verified' ? 'good' : 'quiet'}` },
    h(
      'div',
      {},
      title,
      ...windows,
      ...changes.slice(0, SHOWN_CHANGES).map(line),
      unlisted > 0 && h('p', {}, say.moreChanges(unlisted)),
    ),
  );
}

/**
 * @param {object} listener
 * @param {() => void} listener.started Called once an action has been read from the fields.
 * @param {() => void} listener.acted Called once an attempt may have changed the window.
 */
export function actionPanel({ started, acted }) {
  const [subject, why, result] = [
    h('p', { class: 'subject' }),
    h('p', { id: 'why-not', class: 'detail' }),
    h('div', { role: 'status' }),
  ];
  const instructed = h('option', { value: AS_INSTRUCTED });
  const kind = h(
    'select',
    {
      onchange: () => {
        forgetResult();
        update();
      },
    },
    ...options(Object.entries(say.terms.actions).filter(([name]) => !NOT_OFFERED.includes(name))),
  );
  const [text, key, to, menu] = [
    h('input', NEVER_SAVED),
    h('input', { placeholder: 'ctrl+s' }),
    h('input', { placeholder: say.dropExample }),
    h('input', { placeholder: say.menuExample }),
  ];
  const direction = h('select', {}, ...options(Object.entries(say.terms.directions)));
  /** What an action takes, by its name in the API. */
  const parts = [
    { name: 'text', control: text, takers: TAKE_TEXT, row: field(say.text, text) },
    { name: 'key', control: key, takers: ['key'], row: field(say.key, key) },
    { name: 'direction', control: direction, takers: ['scroll'], row: field(say.direction, direction) },
    { name: 'to', control: to, takers: ['drag'], row: field(say.to, to) },
    { name: 'menu', control: menu, takers: ['menu'], row: field(say.menuPath, menu) },
  ];
  const show = h('button', { onclick: () => attempt(showOnScreen) }, say.highlight);
  const execute = h(
    'button',
    { class: 'primary', 'aria-describedby': why.id, onclick: () => attempt(act) },
    say.execute,
  );
  /** @type {Target | null} */
  let target = null;
  /** @type {string | undefined} */
  let windowId;
  let [preparedFor, isUnderWay] = ['', false];
  let clearHighlight = () => {};

  function forgetResult() {
    if (!isUnderWay) fill(result);
  }

  /** @param {() => Promise<void>} work */
  async function attempt(work) {
    if (isUnderWay) return;
    clearHighlight();
    isUnderWay = true;
    fill(result);
    await work();
    isUnderWay = false;
  }

  /** @param {Problem} problem */
  const explain = (problem) =>
    problem.isStale || problem.reason === 'not_found' ? h('p', {}, say.staleScene) : notice(problem);

  async function showOnScreen() {
    try {
      if (target) clearHighlight = await highlight(target);
    } catch (error) {
      fill(result, explain(problemOf(error)));
      if (problemOf(error).isStale) acted();
    }
  }

  function chosenAction() {
    if (kind.value === AS_INSTRUCTED) return {};
    // To select with no text is to select the element itself.
    if (kind.value === 'select' && !text.value) return { action_type: 'select' };
    const taken = parts.filter(({ takers }) => takers.includes(kind.value));
    return { action_type: kind.value, ...Object.fromEntries(taken.map((it) => [it.name, it.control.value])) };
  }

  async function act() {
    const isMenu = kind.value === 'menu';
    const acting = isMenu
      ? windowId && chooseFromMenu(windowId, menu.value)
      : target && actOn(target, chosenAction());
    if (!acting) return;
    // The answer may come after another control has been chosen, so it names its own.
    const verb = term('actions', kind.value || (target?.found?.candidate.action_type ?? ''));
    const object = isMenu || !target ? [foreign(menu.value, 120)] : describeControl(target.element);
    const about = h('p', { class: 'about detail' }, `${verb} · `, ...object);
    fill(result, about, h('p', { class: 'detail' }, say.working));
    if (isPassword(target?.element)) text.value = '';
    started();
    try {
      fill(result, about, report((await acting).result));
    } catch (error) {
      const problem = problemOf(error);
      const dispatched = problem.reason === 'daemon_unreachable' ? 'unknown' : undefined;
      fill(result, about, explain({ dispatched, ...problem }));
    }
    acted();
  }

  /** @param {SceneElement | string} shown */
  const describe = (shown) =>
    typeof shown === 'string' ? [h('span', { class: 'detail' }, shown)] : describeElement(shown);
  const showSubject = showing(subject, describe);
  function update() {
    const [refusal, isMenu] = [verdict(), kind.value === 'menu'];
    showSubject(isMenu ? say.menuOfWindow : (target?.element ?? say.nothingChosen));
    for (const { row, takers } of parts) row.hidden = !takers.includes(kind.value);
    show.disabled = !target || isMenu || outage() !== null;
    execute.disabled = !(isMenu ? windowId : target) || refusal !== null;
    why.textContent = refusal ? term('reasons', refusal.reason, say.blocked) : '';
  }

  /** Nothing that was entered for one control may go into another. */
  function prepare() {
    for (const input of [text, key, to, menu]) input.value = '';
    text.type = isPassword(target?.element) ? 'password' : 'text';
    const implied = target?.found?.candidate.action_type;
    if (implied) {
      instructed.textContent = say.asInstructed(term('actions', implied));
      kind.prepend(instructed);
      kind.value = AS_INSTRUCTED;
      return;
    }
    instructed.remove();
    kind.value = target?.element.state.includes('editable') ? 'type_text' : 'click';
  }

  const controls = h(
    'div',
    { class: 'fields' },
    field(say.action, kind),
    ...parts.map(({ row }) => row),
    h('div', { class: 'buttons' }, show, execute),
  );
  return {
    element: h(
      'section',
      { class: 'action panel padded', 'aria-label': say.action },
      subject,
      controls,
      why,
      result,
    ),
    update,
    forgetResult,
    /** @type {(window: string | undefined, chosen: Target | null) => void} */
    aimAt(window, chosen) {
      [windowId, target] = [window, chosen];
      const aim = JSON.stringify([
        window,
        chosen?.element.element_id,
        isPassword(chosen?.element),
        chosen?.found?.candidate.action_type,
      ]);
      if (aim !== preparedFor) prepare();
      preparedFor = aim;
      update();
    },
    /** @param {string} path */
    offerMenu(path) {
      [kind.value, menu.value, preparedFor] = ['menu', path, ''];
      update();
    },
    leave: () => clearHighlight(),
  };
}
