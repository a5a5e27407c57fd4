// One window: its picture beside its tree, and what an instruction would mean in it.

import { call, problemOf } from '../api.js';
import { field, fill, foreign, h, options, spelledOut, svg } from '../dom.js';
import { live, outage } from '../live.js';
import { daemonsWords, emptiness, notice, sentence } from '../notice.js';
import { drawPicture, loadPicture, outline } from '../picture.js';
import { say, term } from '../words/index.js';
import { NEVER_SAVED, actionPanel, isPassword } from './action-panel.js';
import { describeElement, elementTree, outlineOf } from './element-tree.js';

const TYPING_PAUSE_MS = 200;
const SHOWN_CANDIDATES = 5;
const MENU_PATH = /\S\s*>\s*\S/;

/** @param {Candidate | undefined} candidate */
const wouldGetAPassword = (candidate) =>
  isPassword(candidate?.element) && ['type_text', 'set_value'].includes(candidate?.action_type ?? '');

/** @returns {View} */
export function inspector() {
  /** @type {HTMLSelectElement} */
  const windows = h('select', { onchange: switchWindow });
  const instruction = h('input', {
    ...NEVER_SAVED,
    type: 'search',
    maxlength: 1_000,
    placeholder: say.instructionExample,
    oninput: rankSoon,
  });
  const [sides, ranking, marks] = [h('div', {}, say.loading), h('div', { 'aria-live': 'polite' }), svg('g')];
  const panel = actionPanel({ started: forgetPassword, acted: read });
  /** @type {{ window_id: string, picture: Picture, tree: ReturnType<typeof elementTree> } | null} */
  let shown = null;
  /** @type {Candidate[]} */
  let candidates = [];
  /** The instruction that they were found for. */
  let ranked = '';
  /** @type {string | undefined} */
  let chosenId;
  let followsRanking = false;
  let [latestRead, latestRank, typing, isListed] = [0, 0, 0, false];

  async function list() {
    isListed = true;
    try {
      /** @type {AppWindow[]} */
      const readable = (await call('GET /api/automation/windows')).windows.filter(
        (/** @type {AppWindow} */ it) => it.readable,
      );
      const before = windows.value;
      fill(
        windows,
        ...options(
          readable.map((it) => [
            it.window_id,
            spelledOut(`${it.app_name} · ${it.window_title}`).slice(0, 90),
          ]),
        ),
      );
      if (readable.some((it) => it.window_id === before)) windows.value = before;
      await read();
    } catch (error) {
      showInstead(notice(problemOf(error)));
    }
  }

  function switchWindow() {
    forgetPassword();
    panel.forgetResult();
    void read();
  }

  const holdsPassword = () => instruction.type === 'password';

  function forgetPassword() {
    if (!holdsPassword()) return;
    [instruction.value, instruction.type] = ['', 'search'];
    dropRanking();
    choose(chosenId);
  }

  /** With any that is still on its way. */
  function dropRanking() {
    latestRank += 1;
    [candidates, ranked] = [[], ''];
    fill(ranking);
  }

  /** @param {HTMLElement} explanation */
  function showInstead(explanation) {
    shown = null;
    fill(sides, explanation);
    dropRanking();
    choose(undefined);
  }

  async function read() {
    const [thisRead, window_id] = [++latestRead, windows.value];
    if (!window_id) return showInstead(emptiness(say.noWindows, say.noWindowsAdvice));
    if (shown?.window_id !== window_id) showInstead(h('p', { class: 'detail' }, say.loading));
    const picture = await loadPicture(window_id).catch(problemOf);
    if (thisRead !== latestRead) return;
    if ('reason' in picture) return showInstead(notice(picture));
    const inView = outlineOf(picture.scene).filter(
      ({ element }) => element.parent_id && !element.state.includes('offscreen'),
    );
    const boxes = inView.map(({ element }) =>
      svg('rect', { class: 'box', ...element.bbox_abs, onclick: () => pick(element.element_id) }),
    );
    const tree = elementTree(picture.scene, (element) => pick(element.element_id));
    const remark = picture.problem
      ? [say.noPictureHere, daemonsWords(sentence(picture.problem.message))]
      : [picture.blanked.length > 0 && say.blanked(picture.blanked.length)];
    const frame = h(
      'div',
      { class: 'frame' },
      drawPicture(picture, say.pictureOfWindow, picture.bounds, ...boxes, marks),
    );
    fill(
      sides,
      h(
        'div',
        { class: 'sides panel' },
        h('figure', {}, frame, h('figcaption', {}, h('div', {}, ...remark))),
        tree.element,
      ),
    );
    shown = { window_id, picture, tree };
    choose(chosenId);
    await rank(false);
  }

  function rankSoon() {
    followsRanking = true;
    if (!instruction.value) forgetPassword();
    dropRanking();
    panel.forgetResult();
    choose(undefined);
    clearTimeout(typing);
    typing = setTimeout(() => rank(true), TYPING_PAUSE_MS);
  }

  /** @param {boolean} isNewInstruction */
  async function rank(isNewInstruction) {
    const thisRank = ++latestRank;
    const body = {
      window_id: shown?.window_id,
      instruction: instruction.value,
      max_candidates: SHOWN_CANDIDATES,
    };
    const found =
      shown && instruction.value.trim()
        ? await call('POST /api/automation/find', { body }).catch(problemOf)
        : { candidates: [] };
    if (thisRank !== latestRank) return;
    [candidates, ranked] = [found.candidates ?? [], body.instruction];
    // It stays hidden until it is emptied, and goes to no other kind of field.
    if (wouldGetAPassword(candidates[0])) instruction.type = 'password';
    if (holdsPassword()) candidates = candidates.filter(wouldGetAPassword);
    const isMenuPath = !holdsPassword() && MENU_PATH.test(ranked) && candidates.every(({ loose }) => loose);
    if (isMenuPath && followsRanking) {
      candidates = [];
      panel.offerMenu(ranked.trim());
      return;
    }
    const rows = h(
      'ol',
      { class: 'candidates panel', 'aria-label': say.candidates },
      ...candidates.map(candidateRow),
    );
    if (holdsPassword())
      fill(ranking, h('p', { class: 'detail' }, say.instructionHidden), candidates.length > 0 && rows);
    else fill(ranking, found.reason ? notice(found) : candidates.length > 0 && rows);
    choose(followsRanking && !chosenId ? candidates[0]?.element.element_id : chosenId);
    // The window has changed since its picture was taken.
    const isNew = (/** @type {Candidate} */ { element }) =>
      !element.state.includes('offscreen') && !elementOf(element.element_id);
    if (isNewInstruction && candidates.some(isNew)) await read();
  }

  /** @type {(candidate: Candidate, index: number) => HTMLElement} */
  function candidateRow({ element, score, ranking_reason, context }, index) {
    const reasons = ranking_reason
      .split(', ')
      .map((reason) => h('span', {}, term('rankings', reason, reason)));
    const hasNamesake = candidates.filter((it) => it.element.label === element.label).length > 1;
    const button = h(
      'button',
      { 'data-key': element.element_id, onclick: () => pick(element.element_id) },
      h('span', { class: 'number' }, String(index + 1)),
      h(
        'span',
        { class: 'name' },
        ...describeElement(element),
        hasNamesake && h('span', { class: 'detail' }, ' · ', foreign(context, 60)),
      ),
      h('span', { class: 'notes' }, ...reasons),
      h('span', { class: 'score', title: say.score }, score.toFixed(2)),
    );
    return h('li', {}, button);
  }

  /** @param {string | undefined} id */
  const elementOf = (id) => shown?.picture.scene.elements.find(({ element_id }) => element_id === id);

  /**
   * The person's own choice, which no ranking that is still on its way may replace.
   * @param {string} id
   */
  function pick(id) {
    followsRanking = false;
    if (id !== chosenId) panel.forgetResult();
    choose(id);
    if (holdsPassword() || !wouldGetAPassword(candidates.find((it) => it.element.element_id === id))) return;
    instruction.type = 'password';
    dropRanking();
    void rank(false);
  }

  /** @param {string | undefined} id */
  function choose(id) {
    chosenId = id;
    // One that is out of view need not be in the picture's scene.
    const candidate = candidates.find((it) => it.element.element_id === id);
    const element = candidate?.element ?? elementOf(id);
    const found = candidate && { instruction: ranked, candidate };
    panel.aimAt(
      shown?.window_id,
      shown && element
        ? { window_id: shown.window_id, scene_id: shown.picture.scene.scene_id, element, found }
        : null,
    );
    ranking
      .querySelectorAll('button')
      .forEach((button) => (button.ariaPressed = String(button.dataset.key === id)));
    if (!shown) return;
    const { bounds } = shown.picture;
    const number = candidates.findIndex((candidate) => candidate.element.element_id === id) + 1;
    const others = candidates.map(
      (candidate, index) =>
        candidate.eligible &&
        !candidate.element.state.includes('offscreen') &&
        outline(candidate.element.bbox_abs, 'candidate', bounds, index + 1),
    );
    fill(
      marks,
      ...others,
      element &&
        !element.state.includes('offscreen') &&
        outline(element.bbox_abs, 'chosen', bounds, number || undefined),
    );
    shown.tree.select(id);
  }

  const again = h('button', { onclick: list }, say.reread);
  const query = h(
    'fieldset',
    { class: 'fields' },
    field(say.window, windows),
    field(say.instruction, instruction),
    again,
  );
  return {
    element: h('div', { class: 'inspector' }, query, sides, ranking, panel.element),
    update() {
      query.disabled = outage() !== null;
      panel.update();
      // A daemon that has restarted knows nothing of the scene that is shown.
      if (!live.status) isListed = false;
      else if (!isListed) void list();
    },
    leave: panel.leave,
  };
}
