// Highlights or acts on the element that is chosen in the inspector, through the same gate as any client.

import { call, problemOf } from '../api.js';
import { describeControl } from '../approval-card.js';
import { field, fill, foreign, h, options, showing } from '../dom.js';
import { outage, verdict } from '../live.js';
import { notice } from '../notice.js';
import { say, term } from '../words/index.js';
import { describeElement } from './element-tree.js';

const SESSIONS = '/api/automation/gui/sessions';
const HIGHLIGHT_MS = 4_000;
const SHOWN_CHANGES = 8;
const NOT_FOR_ONE_ELEMENT = [
  'drag',
  'menu',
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

/** @typedef {{ window_id: string, scene_id: string, element: SceneElement }} Target */

/** @param {ActionResult} result */
function report({ effect, changes, new_windows, elapsed_ms }) {
  /** @param {Change} change */
  const line = (change) => {
    const sides = [change.before, change.after]
      .filter((side) => side !== null)
      .map((side) => foreign(`“${side}”`, 60));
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
  const title = h('strong', {}, `${term('effects', effect)} · ${elapsed_ms} ms`);
  return h(
    'div',
    { class: `notice ${effect === 'verified' ? 'good' : 'quiet'}` },
    h('div', {}, title, ...windows, ...changes.slice(0, SHOWN_CHANGES).map(line)),
  );
}

/** @param {() => void} acted Called once an attempt may have changed the window. */
export function actionPanel(acted) {
  const [subject, why, result] = [
    h('p', { class: 'subject' }),
    h('p', { id: 'why-not', class: 'detail' }),
    h('div', { role: 'status' }),
  ];
  const kind = h(
    'select',
    { onchange: update },
    ...options(Object.entries(say.terms.actions).filter(([name]) => !NOT_FOR_ONE_ELEMENT.includes(name))),
  );
  const [text, key] = [h('input'), h('input', { placeholder: 'ctrl+s' })];
  const [textField, keyField] = [field(say.text, text), field(say.key, key)];
  const highlight = h('button', { onclick: () => attempt(showOnScreen) }, say.highlight);
  const execute = h(
    'button',
    { class: 'primary', 'aria-describedby': why.id, onclick: () => attempt(act) },
    say.execute,
  );
  /** @type {Target | null} */
  let target = null;
  /** @type {AbortController | null} */
  let underWay = null;
  let clearHighlight = () => {};

  /** @param {(target: Target, signal: AbortSignal) => Promise<void>} work */
  async function attempt(work) {
    if (!target || underWay) return;
    clearHighlight();
    underWay = new AbortController();
    fill(result);
    await work(target, underWay.signal).catch((error) => fill(result, notice(problemOf(error))));
    underWay = null;
  }

  /** @param {Target} chosen */
  async function showOnScreen({ window_id, element }) {
    const body = { window_id, target_role: element.role, max_candidates: 1_000, session_ttl_secs: 30 };
    const { session, capability_token: sessionToken } = await call(`POST ${SESSIONS}`, { body });
    const timer = setTimeout(() => clearHighlight(), HIGHLIGHT_MS);
    clearHighlight = () => {
      clearTimeout(timer);
      clearHighlight = () => {};
      // If this fails, the session has ended already or is about to expire.
      call(`DELETE ${SESSIONS}/${session.session_id}`, { sessionToken }).catch(() => {});
    };
    await call(`POST ${SESSIONS}/${session.session_id}/highlight`, {
      sessionToken,
      body: { candidate_ids: [element.element_id] },
    });
  }

  /** @type {(chosen: Target, signal: AbortSignal) => Promise<void>} */
  async function act({ scene_id, element }, signal) {
    const argument = {
      type_text: { text: text.value },
      set_value: { text: text.value },
      select: { text: text.value || undefined },
      key: { key: key.value },
    }[kind.value];
    const body = { scene_id, element_id: element.element_id, action_type: kind.value, ...argument };
    fill(result, h('p', { class: 'detail' }, say.working));
    const answer = await call('POST /api/automation/execute-scene-action', { body, signal }).catch(problemOf);
    acted();
    if (answer.reason === 'not_found') fill(result, h('p', {}, say.staleScene));
    else fill(result, answer.reason ? notice(answer) : report(answer.result));
  }

  /** @param {SceneElement | undefined} element */
  const describe = (element) =>
    element ? describeElement(element) : [h('span', { class: 'detail' }, say.nothingChosen)];
  const showSubject = showing(subject, describe);
  function update() {
    const refusal = verdict();
    showSubject(target?.element);
    textField.hidden = !TAKE_TEXT.includes(kind.value);
    keyField.hidden = kind.value !== 'key';
    highlight.disabled = !target || outage() !== null;
    execute.disabled = !target || refusal !== null;
    why.textContent = refusal ? term('reasons', refusal.reason, refusal.message) : '';
  }

  const controls = h(
    'div',
    { class: 'fields' },
    field(say.action, kind),
    textField,
    keyField,
    h('div', { class: 'buttons' }, highlight, execute),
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
    /** @param {Target | null} chosen */
    aimAt(chosen) {
      if (chosen && chosen.element.element_id !== target?.element.element_id)
        kind.value = chosen.element.state.includes('editable') ? 'type_text' : 'click';
      target = chosen;
      update();
    },
    leave() {
      clearHighlight();
    },
  };
}
