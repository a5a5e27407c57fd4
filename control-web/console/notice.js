// Says what is wrong and what to do: in the person's language, then in the server's own words.

import { fill, foreign, h } from './dom.js';
import { live } from './live.js';
import { language, say, term } from './words/index.js';

/** Causes that the status reports for as long as they last. */
const REPORTED = [
  'daemon_unreachable',
  'stopped',
  'exec_disabled',
  'exec_remote_bind_disabled',
  'secret_missing',
  'overlay_unavailable',
  'audit_unavailable',
  'config_invalid',
];

/**
 * Sets what is between backticks as code.
 * @param {string} text
 */
export const withCode = (text) =>
  text.split('`').map((part, index) => (index % 2 ? h('code', {}, foreign(part)) : foreign(part)));

/** @param {string} text */
export const sentence = (text) =>
  text && text.charAt(0).toUpperCase() + text.slice(1) + (/[.?!]$/.test(text) ? '' : '.');

/**
 * The daemon's English. In another language it is only a detail, under that language's own words.
 * @param {string} text
 */
export const daemonsWords = (text) =>
  text && h('p', { lang: 'en', class: language !== 'en' && 'original' }, ...withCode(text));

/** @param {string} text */
export const paragraph = (text) => text && h('p', {}, ...withCode(text));

/** @param {string} reason */
export const nextStep = (reason) => term('advice', reason, '') || term('nextSteps', reason, '');

/**
 * @param {Problem} problem
 * @param {...import('./dom.js').Child} actions
 */
export function notice({ reason, message, hint, dispatched }, ...actions) {
  const tone =
    { pending: 'quiet', no_match: 'quiet', stopped: 'danger', daemon_unreachable: 'danger' }[reason] ??
    'warning';
  const details = [sentence(message), !term('advice', reason, '') && hint].filter(Boolean).join(' ');
  const explanation = [daemonsWords(details), paragraph(nextStep(reason))];
  return h(
    'div',
    { class: `notice ${tone}`, 'data-reason': reason, 'data-at': performance.now() },
    h(
      'div',
      {},
      h(
        'div',
        { class: 'cause' },
        h('strong', {}, term('reasons', reason, say.refused)),
        reason !== 'pending' && h('code', { class: 'reason' }, reason),
        ...(language === 'en' ? explanation : explanation.toReversed()),
      ),
      (dispatched === 'partial' || dispatched === 'unknown') && h('p', {}, term('dispatched', dispatched)),
    ),
    ...actions,
  );
}

/**
 * Puts each failure whose cause has ended in the past. It stays, since what failed is still not done.
 * @param {Element} container
 */
export function retireNotices(container) {
  const { status, askedAt } = live;
  if (!status) return;
  for (const shown of container.querySelectorAll('.notice[data-reason]')) {
    const reason = shown.getAttribute('data-reason') ?? '';
    const hasEnded = reason === 'daemon_unreachable' || status.exec_available;
    if (!REPORTED.includes(reason) || !hasEnded || Number(shown.getAttribute('data-at')) > askedAt) continue;
    shown.className = 'notice quiet past';
    shown.removeAttribute('data-reason');
    const cause = shown.querySelector('.cause');
    if (cause) fill(cause, h('strong', {}, say.notFinished), paragraph(say.causeEnded));
  }
}

/** A line for a request that did not reach the daemon. It empties once the daemon is back. */
export function lostRequest() {
  const element = h('div', { role: 'alert' });
  let connection = 0;
  return {
    element,
    /** @param {string} words */
    show(words) {
      connection = live.connections;
      fill(element, ...withCode(words));
    },
    clear: () => fill(element),
    update() {
      if (live.connections !== connection && element.hasChildNodes()) fill(element);
    },
  };
}

/**
 * @param {string} title
 * @param {string} text
 */
export const emptiness = (title, text) =>
  h('div', { class: 'empty' }, h('strong', {}, title), h('p', {}, ...withCode(text)));
