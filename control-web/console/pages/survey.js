// How each app can be controlled.

import { call, problemOf } from '../api.js';
import { field, fill, foreign, h } from '../dom.js';
import { live, outage } from '../live.js';
import { daemonsWords, emptiness, notice, paragraph } from '../notice.js';
import { say, term } from '../words/index.js';

/** A second for each of the most apps that a survey takes. */
const PATIENCE_MS = 70_000;

const TONES = new Map(
  Object.entries({ R3_SCRIPTABLE: 'good', R2_ACCESSIBILITY: 'good', R1_VISION: 'warning' }),
);

/** @param {Probes} probes */
function probeList({ scripting, accessibility, menu_bar, window_server }) {
  /** @type {(name: string, probe: Probe, counts: Record<string, number>) => HTMLElement} */
  function probeResult(name, { problem }, counts) {
    const found = Object.entries(counts).flatMap(([thing, count]) =>
      count > 0 ? [say.counted(count, term('things', thing))] : [],
    );
    const words = found.join(', ') || (problem ? say.noAnswer : say.nothingFound);
    return h(
      'div',
      { class: found.length > 0 && 'open' },
      h('dt', {}, term('probes', name)),
      h('dd', {}, words),
    );
  }
  return h(
    'dl',
    { class: 'probes' },
    probeResult('scripting', scripting, {
      script: scripting.actions,
      interface: scripting.interfaces.length,
    }),
    probeResult('accessibility', accessibility, {
      control: accessibility.controls,
      element: accessibility.elements,
    }),
    probeResult('menu_bar', menu_bar, { command: menu_bar.commands }),
    probeResult('window_server', window_server, { window: window_server.windows }),
  );
}

/** @param {SurveyedApp} app */
function finding({ name, program, tier, summary, unattended, caps, notes, probes }) {
  const title = h(
    'div',
    { class: 'title' },
    h('h2', {}, foreign(name, 80)),
    h('span', { class: `verdict ${TONES.get(tier) ?? 'quiet'}` }, term('tiers', tier)),
    unattended && h('span', { class: 'chip' }, say.unattended),
  );
  const limits = caps.map((cap, index) =>
    h(
      'div',
      { class: 'cap', 'data-cap': cap },
      h('strong', {}, term('caps', cap)),
      paragraph(term('capAdvice', cap, '')),
      daemonsWords(notes[index] ?? ''),
    ),
  );
  return h(
    'li',
    { class: 'panel padded', 'data-tier': tier },
    h('div', {}, title, h('p', { class: 'notes' }, foreign(summary), program && foreign(program, 200))),
    probes && probeList(probes),
    ...limits,
  );
}

/** @returns {View} */
export function survey() {
  const names = h('input', { type: 'search', placeholder: say.appsExample, autocapitalize: 'off' });
  const [progress, findings] = [h('p', { class: 'detail', role: 'status' }), h('div')];
  let [latest, isAsked] = [0, false];

  async function measure() {
    const thisOne = ++latest;
    isAsked = true;
    fill(progress, say.surveying);
    const options = { query: { apps: names.value }, signal: AbortSignal.timeout(PATIENCE_MS) };
    const answer = await call('GET /api/automation/survey', options).catch(problemOf);
    if (thisOne !== latest) return;
    fill(progress, say.surveyNotice);
    if (!answer.apps) fill(findings, notice(answer));
    else if (answer.apps.length === 0) fill(findings, emptiness(say.noApps, say.noAppsAdvice));
    else fill(findings, h('ul', {}, ...answer.apps.map(finding)));
  }

  /** @param {SubmitEvent} event */
  function onsubmit(event) {
    event.preventDefault();
    void measure();
  }
  const query = h('fieldset', { class: 'fields' }, field(say.apps, names), h('button', {}, say.survey));
  return {
    element: h('div', { class: 'survey' }, h('form', { onsubmit }, query), progress, findings),
    update() {
      // Findings from before an outage say nothing about now.
      findings.hidden = query.disabled = outage() !== null;
      if (!live.status) {
        isAsked = false;
        fill(findings);
      } else if (!isAsked) void measure();
    },
  };
}
