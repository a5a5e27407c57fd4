// The first page. The question itself is above it, as on every page.

import { call } from '../api.js';
import { h, showing } from '../dom.js';
import { live, reloading } from '../live.js';
import { emptiness } from '../notice.js';
import { timeline } from '../timeline.js';
import { say } from '../words/index.js';

const RECENT = 6;

/** Steps on the way to a result, which would only crowd it out. */
const MINOR = ['execution_started', 'raised', 'token', 'raw_read'];

/** @returns {View} */
export function approvals() {
  const [idle, recent] = [emptiness(say.nothingWaiting, say.nothingWaitingAdvice), h('section')];
  /** @param {AuditRecord[]} records */
  const build = (records) => {
    const title = h(
      'div',
      { class: 'heading' },
      h('h2', {}, say.recent),
      h('a', { href: '#audit', 'data-key': 'audit' }, say.wholeRecord),
    );
    return records.length > 0 ? [title, ...timeline(records, 'h3')] : [];
  };
  const show = showing(recent, build);
  const reload = reloading(async () => {
    /** @type {{ records: AuditRecord[] } | null} */
    const page = await call('GET /api/console/audit').catch(() => null);
    show(page?.records.filter(({ event }) => !MINOR.includes(event)).slice(0, RECENT) ?? []);
    return page !== null;
  });
  return {
    element: h('div', {}, idle, recent),
    update() {
      idle.hidden = !live.status || live.approval !== null;
      void reload();
    },
  };
}
