// What the daemon says now. Every control follows this, and none follows a setting.

import { call, problemOf, revisions } from './api.js';
import { isSignedIn, keepLogin } from './login.js';

const RETRY_MS = 1_000;
const STATUS_PATIENCE_MS = 8_000;

export const live = {
  /** Null while it is unknown. @type {Status | null} */
  status: null,
  /** Why it is unknown, unless it is merely on its way. @type {Problem | null} */
  failure: null,
  /** @type {Approval | null} */
  approval: null,
  /** Counts up whenever what the daemon holds may have changed. */
  changes: 0,
  /** When the latest status was asked for, by `performance.now()`. */
  askedAt: 0,
  /** Counts up each time that the daemon is reached anew. */
  connections: 0,
};

/** @returns {Problem | null} Why nothing can be asked of the daemon now. */
export function outage() {
  return live.status ? null : (live.failure ?? { reason: 'pending', message: '', hint: '' });
}

/** @returns {Problem | null} The refusal that an action would get now. */
export function verdict() {
  const { status } = live;
  if (!status || status.exec_available) return outage();
  return {
    reason: status.blocked_reason ?? '',
    message: status.blocked_message ?? '',
    hint: status.blocked_hint ?? '',
  };
}

async function refresh() {
  const [signal, askedAt] = [AbortSignal.timeout(STATUS_PATIENCE_MS), performance.now()];
  const [status, { approvals }] = await Promise.all([
    call('GET /api/automation/status', { signal }),
    call('GET /api/console/approvals', { signal }),
  ]);
  if (!live.status) live.connections += 1;
  // Not all of a status is in the summaries.
  if (JSON.stringify(status) !== JSON.stringify(live.status)) live.changes += 1;
  Object.assign(live, { status, askedAt, failure: null, approval: approvals[0] ?? null });
}

/**
 * Keeps `live` current until the login ends, through any number of restarts.
 * @param {() => void} changed
 */
export async function follow(changed) {
  while (isSignedIn()) {
    let failure = problemOf(null);
    try {
      // Also after a heartbeat, which says nothing of a daemon that hangs.
      for await (const revision of revisions()) {
        if (!isSignedIn()) break;
        await refresh();
        if (revision !== null) live.changes += 1;
        changed();
      }
    } catch (error) {
      failure = problemOf(error);
    }
    if (failure.reason === 'unauthorized') keepLogin(null);
    Object.assign(live, { status: null, failure, approval: null });
    changed();
    await new Promise((resume) => setTimeout(resume, RETRY_MS));
  }
}

/**
 * Makes an `update` that loads anew after each change, one load at a time.
 * @param {() => Promise<boolean>} load Says whether all is well. If not, each heartbeat tries again, since
 *   nothing announces the end of a failure.
 */
export function reloading(load) {
  let [loaded, triedAt, isWell, isLoading] = [-1, 0, true, false];
  const isDue = () => loaded !== live.changes || (!isWell && triedAt !== live.askedAt);
  return async () => {
    while (live.status && isDue() && !isLoading) {
      [loaded, triedAt, isLoading] = [live.changes, live.askedAt, true];
      isWell = await load().finally(() => (isLoading = false));
    }
  };
}
