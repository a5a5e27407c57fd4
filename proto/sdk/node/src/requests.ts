// Turns options, named as the CLI's are, into messages.

import type { ActionOptions, Condition, PlanStep, QueryOptions } from './options.js';

/** A misspelt `app` would otherwise aim the action at the focused window. */
export function refuseUnknown(rest: object): void {
  const [name] = Object.keys(rest);
  if (name !== undefined) throw new TypeError(`unexpected option "${name}"`);
}

/** The query, and the options that are not part of it. */
export function takeQuery<T extends QueryOptions>(options: T) {
  const { instruction, ref, role, exact, app, window, hintRect, minConfidence, maxCandidates, ...rest } =
    options;
  const query = {
    instruction,
    ref,
    targetRole: role,
    appName: app,
    windowId: window,
    hintRect,
    exact,
    minConfidence,
    maxCandidates,
  };
  return { query, rest };
}

export function toAction(options: ActionOptions) {
  const { action, text, key, menu, script, to, direction, amount, ...others } = options;
  const { at, toAt, toWindow, via, hold, caret, occurrence, ...rest } = others;
  refuseUnknown(rest);
  const points = { at: at?.join(), toAt: toAt?.join(), via: via?.join(' '), toWindow, hold };
  return { actionType: action, text, key, menu, script, to, direction, amount, caret, occurrence, ...points };
}

export function toCondition({ gone, value, timeoutSecs, ...rest }: Condition) {
  refuseUnknown(rest);
  return { gone, value, timeoutSecs };
}

export function toStep(step: PlanStep) {
  if ('wait' in step) {
    const { wait, ...options } = step;
    const { query, rest } = takeQuery(options);
    refuseUnknown(rest);
    return { query, wait: toCondition(wait) };
  }
  const { mayDoNothing, ...options } = step;
  const { query, rest } = takeQuery(options);
  return { query, action: toAction(rest), mayDoNothing };
}
