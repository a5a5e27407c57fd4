// The inspector's calls that outline a control or act on it, through the same gate as any client.

import { Refusal, call } from '../api.js';

const SESSIONS = '/api/automation/gui/sessions';
const HIGHLIGHT_MS = 4_000;

/** It changes by itself. */
const CLOCK = /\d+(:\d\d)+(\.\d+)?/g;

/** A question can outlast the usual deadline. */
const unhurried = () => new AbortController().signal;

/**
 * @typedef {object} Target
 * @property {string} window_id
 * @property {string} scene_id
 * @property {SceneElement} element
 * @property {{ instruction: string, candidate: Candidate }} [found] If an instruction found it.
 */

/**
 * Opens a session, and outlines the target, which is scrolled to if it is out of view.
 * @param {Target} target
 */
async function outlined({ window_id, element, found }) {
  const query = found
    ? { instruction: found.instruction }
    : { target_role: element.role, max_candidates: 1_000 };
  const opened = await call(`POST ${SESSIONS}`, { body: { window_id, ...query } });
  const [path, sessionToken] = [`${SESSIONS}/${opened.session.session_id}`, opened.capability_token];
  const session = {
    /** @type {(name: string, body: object) => Promise<any>} */
    step: (name, body) => call(`POST ${path}/${name}`, { sessionToken, body, signal: unhurried() }),
    // If this fails, the session has ended already.
    cancel: () => void call(`DELETE ${path}`, { sessionToken }).catch(() => {}),
  };
  try {
    if (
      found &&
      !opened.session.candidates.some((/** @type {Candidate} */ now) => isAsShown(now, found.candidate))
    )
      throw new Refusal({ reason: 'scene_drift', message: '', hint: '', isStale: true });
    await session.step('highlight', { candidate_ids: [element.element_id] });
    return session;
  } catch (error) {
    session.cancel();
    throw error;
  }
}

/**
 * A list can give a row's controls to another record, so an id alone is not enough.
 * @type {(now: Candidate, shown: Candidate) => boolean}
 */
const isAsShown = (now, shown) =>
  now.element.element_id === shown.element.element_id &&
  now.element.label === shown.element.label &&
  now.context.replace(CLOCK, '') === shown.context.replace(CLOCK, '') &&
  now.action_type === shown.action_type;

/**
 * @param {Target} target
 * @returns {Promise<() => void>} Takes the outline away before its time.
 */
export async function highlight(target) {
  const { cancel } = await outlined(target);
  let isShown = true;
  function clear() {
    if (isShown) cancel();
    isShown = false;
  }
  setTimeout(clear, HIGHLIGHT_MS);
  return clear;
}

/**
 * @param {Target} target
 * @param {object} action Empty for what the instruction says.
 * @returns {Promise<{ result: ActionResult }>}
 */
export async function actOn(target, action) {
  const { scene_id, element, found } = target;
  if (!found) {
    const body = { scene_id, element_id: element.element_id, ...action };
    return call('POST /api/automation/execute-scene-action', { body, signal: unhurried() });
  }
  // Only a session keeps both the instruction's verb and text, and the person's choice among its candidates.
  const session = await outlined(target);
  try {
    const { ticket } = await session.step('confirm', { candidate_id: element.element_id, action });
    return await session.step('execute', { ticket });
  } catch (error) {
    session.cancel();
    throw error;
  }
}

/**
 * @param {string} window_id
 * @param {string} menu A path, as in `File > Save As`.
 * @returns {Promise<{ result: ActionResult }>}
 */
export const chooseFromMenu = (window_id, menu) =>
  call('POST /api/automation/act', { body: { window_id, action: { menu } }, signal: unhurried() });
