// The question that waits for the person. It comes first on every page.

import { call, problemOf } from './api.js';
import { facts, fill, foreign, h, spelledOut } from './dom.js';
import { focusNearest, isTyping, lineageOf } from './focus.js';
import { live, outage, verdict } from './live.js';
import { daemonsWords, notice, paragraph, sentence, withCode } from './notice.js';
import { closeUp, drawPicture, loadPicture, outline } from './picture.js';
import { duration, say, secondsUntil, term } from './words/index.js';

/** A click that was meant for what was here before must not become an answer. */
const ARMING_MS = 500;

/** Their verbs say what kind of thing the target is. */
const BY_NAME = ['launch', 'script', 'run', 'menu'];

/** Their verbs say it all. */
const WITHOUT_TARGET = ['read_clipboard', 'set_clipboard'];

/** @param {{ role: string, label: string }} control */
export const describeControl = ({ role, label }) => [
  label && h('span', { class: 'label' }, foreign(label, 80)),
  label && ' ',
  h('span', { class: 'role' }, term('roles', role)),
];

/** @type {(approval: Approval, control: Control) => import('./dom.js').Child[]} */
function headline({ action_type: action, detail }, control) {
  if (WITHOUT_TARGET.includes(action)) return [term('actions', action)];
  const verb = term(
    'verbs',
    action === 'select' && detail ? 'select_option' : action,
    term('actions', action),
  );
  const parts = describeControl(control);
  if (BY_NAME.includes(action)) return say.actionOnName(verb, h('span', {}, parts[0]));
  return say.actionOn(verb, h('span', {}, ...parts));
}

/** @param {Approval} approval */
function details(approval) {
  const control = approval.controls.find(({ number }) => number === approval.number);
  const summary = say.summary(approval.kind, approval.summary);
  if (!control)
    return [
      h('h2', { id: 'question' }, term('requests', approval.kind)),
      summary && h('p', {}, foreign(summary)),
      h('p', { lang: 'en', class: summary !== '' && 'original' }, foreign(approval.summary)),
      approval.facts.length > 0 && facts(approval.facts.map(({ heading, text }) => [heading, foreign(text)])),
      approval.steps.length > 0 &&
        h('ol', { lang: 'en' }, ...approval.steps.map((step) => h('li', {}, spelledOut(step)))),
    ];
  const text = approval.text?.replaceAll('\n', '⏎\n').replaceAll('\t', '⇥');
  const typed = text === undefined ? say.hiddenPassword : h('pre', { tabindex: 0 }, spelledOut(text));
  const { action_type: action, context } = approval;
  return [
    h('h2', { id: 'question' }, ...headline(approval, control)),
    approval.risks.length > 0 &&
      h('ul', { class: 'risks' }, ...approval.risks.map((risk) => h('li', {}, term('risks', risk)))),
    approval.changed !== '' && h('p', { class: 'caution' }, say.changed, ' ', foreign(approval.changed, 300)),
    facts([
      [say.text, ['type_text', 'set_value', 'set_clipboard'].includes(action) && typed],
      [say.command, action === 'run' && typed],
      [say.argument, action === 'script' && text !== undefined && typed],
      [
        action === 'drag' ? say.to : say.detail,
        !approval.key &&
          action !== 'script' &&
          approval.detail &&
          foreign(say.detailOf(action, approval.detail), 500),
      ],
      [say.key, approval.key && h('kbd', {}, approval.key)],
      // A long folder must not hide that the client may type into the command.
      [term('contexts', action, say.context), context && foreign(context, action === 'run' ? Infinity : 300)],
      [say.appliesTo, approval.applies_to && foreign(approval.applies_to, 600)],
      [say.app, action !== 'run' && foreign(approval.app_name, 60)],
      [say.window, approval.window_title && foreign(approval.window_title, 120)],
    ]),
  ];
}

/**
 * @param {Approval} approval
 * @param {(scene: Scene) => void} seen
 */
function figure(approval, seen) {
  const [frame, caption] = [h('div', { class: 'frame' }, say.loading), h('figcaption')];
  /** @param {Picture & { problem?: Problem }} picture */
  function show(picture) {
    seen(picture.scene);
    if (picture.problem) return explain(picture.problem);
    /** @param {Control} control */
    const boxOf = ({ element_id, role }) =>
      role === 'command'
        ? picture.scene.focus.bounds
        : picture.scene.elements.find((element) => element.element_id === element_id)?.bbox_abs;
    const others = approval.controls.filter(({ number }) => number !== approval.number);
    const chosen = approval.controls.filter(({ number }) => number === approval.number);
    const ownTone = approval.risks.length > 0 ? 'risky' : 'chosen';
    const near = closeUp(picture.bounds, chosen.map(boxOf)[0] ?? picture.bounds);
    /** @param {Rect} part */
    function draw(part) {
      const marks = [...others, ...chosen].flatMap((control) => {
        const box = boxOf(control);
        const number = others.length > 0 ? control.number : undefined;
        return box ? [outline(box, others.includes(control) ? 'candidate' : ownTone, part, number)] : [];
      });
      fill(frame, drawPicture(picture, say.pictureOfTarget, part, ...marks));
    }
    draw(near);
    /** @type {HTMLInputElement} */
    const whole = h('input', {
      type: 'checkbox',
      onchange: () => draw(whole.checked ? picture.bounds : near),
    });
    const isCut = near.width < picture.bounds.width || near.height < picture.bounds.height;
    fill(
      caption,
      h('span', {}, picture.blanked.length > 0 && say.blanked(picture.blanked.length)),
      isCut && h('label', {}, whole, say.wholeWindow),
    );
  }
  /** @param {Problem} problem */
  const explain = ({ reason, message }) =>
    fill(
      frame,
      h('strong', {}, say.noPicture),
      paragraph(say.causeAlone(term('reasons', reason, ''))),
      daemonsWords(sentence(message)),
    );
  loadPicture(approval.window_id, approval.desktop).then(show, (error) => explain(problemOf(error)));
  return h('figure', {}, frame, caption);
}

/**
 * @param {Approval} approval
 * @returns {View}
 */
function question(approval) {
  const shownAt = performance.now();
  let [armedAt, isAnswering] = [Infinity, false];
  const [countdown, refusal] = [h('span', { role: 'timer' }), h('div', { role: 'alert' })];
  /** @type {(decision: string, number?: number) => Promise<void>} */
  async function answer(decision, number) {
    isAnswering = true;
    update();
    await call(`POST /api/console/approvals/${approval.approval_id}`, { body: { decision, number } }).catch(
      (error) => {
        fill(refusal, notice(problemOf(error)));
        isAnswering = false;
      },
    );
  }
  const approve = h('button', { class: 'primary', onclick: () => answer('approve') }, say.approve);
  const deny = h('button', { onclick: () => answer('deny') }, say.deny);
  const grantFor = approval.rememberable ? say.grantAndRemember : say.grantFor;
  const grant = approval.grantable
    ? h('button', { onclick: () => answer('grant') }, grantFor(duration(approval.grant_secs)))
    : h('button', { onclick: () => answer('always') }, say.always);
  /** @param {'label' | 'context'} part */
  const allAlike = (part) => new Set(approval.controls.map((control) => control[part])).size === 1;
  const picks = approval.controls.map(({ number, label, context }) =>
    h(
      'button',
      {
        'aria-pressed': String(number === approval.number),
        'data-key': `pick-${number}`,
        onclick: () => answer('pick', number),
      },
      h('span', { class: 'number' }, String(number)),
      ' ',
      foreign(
        [!allAlike('label') && label, !allAlike('context') && context].filter(Boolean).join(' · ') || label,
        60,
      ),
    ),
  );
  const mayAnswer = approval.channels.includes('console');
  picks.forEach((pick) => (pick.disabled = !mayAnswer));

  function update() {
    armedAt = document.hidden ? Infinity : Math.min(armedAt, performance.now() + ARMING_MS);
    // The verdict is that of the person's own desktop, which need not even have a screen.
    const isOnTheirOwn = ['action', 'plan'].includes(approval.kind) && !approval.desktop;
    const isBlocked = (isOnTheirOwn ? verdict() : outage()) !== null;
    approve.disabled = grant.disabled = isAnswering || isBlocked || !mayAnswer || performance.now() < armedAt;
    deny.disabled = isAnswering || performance.now() < shownAt + ARMING_MS;
    countdown.textContent = say.timeLeft(secondsUntil(approval.expires_at));
  }
  const ticking = setInterval(update, 100);

  const hasKeys = approval.channels.includes('keys');
  const keys = h('div', {}, hasKeys && paragraph(say.keysToo(approval.approve_key, approval.deny_key)));
  /** @param {Scene} scene */
  function warnOfOpenMenu({ elements }) {
    // A click here does not reach a menu on another desktop.
    if (approval.desktop || !elements.some(({ state }) => state.includes('in_popup'))) return;
    const way = hasKeys ? say.useTheKeys(approval.approve_key, approval.deny_key) : say.noKeysForMenu;
    const warning = h('div', {}, h('strong', {}, say.menuIsOpen), paragraph(way));
    fill(keys, h('div', { class: 'notice warning', role: 'alert' }, warning));
  }
  // The focus comes here and not to Approve, so that no key that was meant for something else is a yes.
  const answers = h(
    'div',
    { class: 'answers', role: 'group', 'aria-labelledby': 'question', tabindex: -1 },
    approval.replaced_unanswered && h('p', { class: 'caution' }, say.replaced),
    h('div', { class: 'buttons' }, approve, deny, (approval.grantable || approval.rememberable) && grant),
    !mayAnswer && h('p', {}, ...withCode(say.notAChannel)),
    keys,
    refusal,
  );
  const choices = picks.length > 1 && h('fieldset', {}, h('legend', {}, say.pickAnother), ...picks);
  const element = h(
    'section',
    {
      class: `approval ${approval.risks.length > 0 || approval.kind !== 'action' ? 'risky' : ''}`,
      'aria-labelledby': 'question',
    },
    h(
      'div',
      { class: 'who' },
      h('span', {}, h('strong', {}, foreign(term('askers', approval.client, approval.client))), say.asks),
      approval.desktop && h('a', { href: `#desktops/${approval.desktop}` }, say.onDesktop(approval.desktop)),
      countdown,
    ),
    h(
      'div',
      { class: 'body' },
      h('div', { class: 'what' }, ...details(approval), choices),
      approval.window_id && figure(approval, warnOfOpenMenu),
      answers,
    ),
  );
  return { element, update, leave: () => clearInterval(ticking) };
}

export function approvalCard() {
  const [holder, announcement] = [h('div'), h('div', { class: 'unseen', role: 'alert' })];
  /** @type {{ id?: string, view?: View }} */
  let shown = {};
  /** Where the focus was before it came to the question. @type {Element[]} */
  let origin = [];
  holder.addEventListener('focusin', ({ relatedTarget: from }) => {
    if (from instanceof Element && !holder.contains(from)) origin = lineageOf(from);
  });
  const hasFocus = () => holder.contains(document.activeElement);

  function focus() {
    if (!hasFocus()) origin = lineageOf(document.activeElement);
    focusNearest([...holder.querySelectorAll('.answers')]);
    scrollTo({ top: 0 });
  }

  /** @param {Approval | null} approval */
  function replace(approval) {
    const hadFocus = hasFocus();
    shown.view?.leave?.();
    shown = approval ? { id: approval.approval_id, view: question(approval) } : {};
    fill(holder, shown.view?.element);
    fill(announcement, approval && `${say.approvalNeeded}: ${holder.querySelector('h2')?.textContent}`);
    if (hadFocus && !hasFocus()) focusNearest([...origin, ...document.querySelectorAll('h1')]);
    if (!approval) return;
    scrollTo({ top: 0 });
    if (!hasFocus() && (hadFocus || !isTyping())) focus();
  }

  return {
    element: h('div', {}, announcement, holder),
    focus,
    update() {
      if (live.approval?.approval_id !== shown.id) replace(live.approval);
      shown.view?.update?.();
    },
    leave: () => shown.view?.leave?.(),
  };
}
