// Audit records as a list, newest first, under their days.

import { foreign, h } from './dom.js';
import { language, say, term, timeOfDay } from './words/index.js';

const TONES = new Map(
  Object.entries({
    executed: 'good',
    execution_failed: 'bad',
    stop: 'bad',
    unrecorded: 'bad',
    refused: 'warning',
    ticket_rejected: 'warning',
  }),
);

/** @param {AuditRecord} record */
function entry({ seq, at, event, client, approver, app, target, action, reason, effect, detail, desktop }) {
  const tone = event === 'command_ended' && reason ? 'warning' : TONES.get(event);
  const [verb = '', ...argument] = action.split(' ');
  const what = [term('actions', verb, term('requests', verb, verb)), ...argument].join(' ');
  const notes = [
    client,
    app,
    desktop && say.onDesktop(desktop),
    approver && say.approvedBy(term('approvers', approver.replace(/:.*/, ''))),
    effect && term('effects', effect),
    reason && term('reasons', reason),
  ].filter(Boolean);
  return h(
    'li',
    { class: tone, 'data-event': event, 'data-seq': seq },
    h('time', { datetime: at, title: `#${seq} · ${at}` }, timeOfDay(new Date(at))),
    h(
      'div',
      {},
      h(
        'p',
        {},
        h('strong', {}, term('events', event)),
        ' ',
        foreign(what, 200),
        what && target && ' · ',
        foreign(say.control(target)),
      ),
      h('p', { class: 'notes' }, ...notes.map((note) => foreign(note))),
      detail && event !== 'executed' && h('p', { class: 'notes', lang: 'en' }, foreign(detail)),
    ),
  );
}

/**
 * @param {AuditRecord[]} records
 * @param {'h2' | 'h3'} heading
 */
export function timeline(records, heading) {
  const date = new Intl.DateTimeFormat(language, { dateStyle: 'full' });
  const days = Map.groupBy(records, ({ at }) => date.format(new Date(at)));
  return [...days].flatMap(([day, ofDay]) => [
    h(heading, { class: 'day' }, day),
    h('ol', { class: 'timeline panel' }, ...ofDay.map(entry)),
  ]);
}
