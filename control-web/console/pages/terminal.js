// Runs an allowed program in a terminal, through the same gate as any client.

import { field, fill, h, options, showing } from '../dom.js';
import { live, verdict } from '../live.js';
import { notice, withCode } from '../notice.js';
import { Run } from '../terminal/run.js';
import { terminalScreen } from '../terminal/screen.js';
import { say, term } from '../words/index.js';

const QUOTED = /'([^']*)'|"([^"]*)"/g;

/**
 * Quotes keep spaces in an argument. Nothing else is special, as there is no shell.
 * @param {string} text
 */
const splitArguments = (text) =>
  (text.match(/(?:[^\s'"]|'[^']*'|"[^"]*")+/g) ?? []).map((word) => word.replace(QUOTED, '$1$2'));

/** @param {RunResult | null} ending */
function describeEnding(ending) {
  if (ending?.error) return notice(ending.error);
  const words = ending ? say.exited(ending.exit_code ?? 0) : say.endedByYou;
  const tone = !ending ? 'quiet' : ending.exit_code === 0 ? 'good' : 'warning';
  return h('div', { class: `notice ${tone}` }, h('strong', {}, words));
}

/** @returns {View} */
export function terminal() {
  const asTyped = { autocapitalize: 'off', autocomplete: 'off', spellcheck: 'false' };
  const [program, workspaces] = [h('select', { required: true }), h('datalist', { id: 'workspaces' })];
  /** @type {HTMLInputElement} */
  const words = h('input', {
    ...asTyped,
    oninput: () => words.setCustomValidity(/['"]/.test(words.value.replace(QUOTED, '')) ? say.openQuote : ''),
  });
  const folder = h('input', { ...asTyped, list: workspaces.id });
  const [why, result] = [h('p', { id: 'why-not', class: 'detail' }), h('div', { role: 'status' })];
  const start = h('button', { class: 'primary', 'aria-describedby': why.id }, say.run);
  // Like Stop, it is never held back by the verdict.
  const end = h('button', { type: 'button', onclick: () => run?.end() }, say.end);
  const screen = terminalScreen({ typed: (input) => run?.type(input), resized: (size) => run?.resize(size) });
  /** @type {Run | null} */
  let run = null;

  /** @param {SubmitEvent} event */
  async function onsubmit(event) {
    event.preventDefault();
    const body = {
      program: program.value,
      arguments: splitArguments(words.value),
      folder: (!folder.disabled && folder.value.trim()) || undefined,
      size: screen.clear(),
    };
    run = new Run((problem) => fill(result, problem && notice(problem)));
    fill(result, h('p', { class: 'detail' }, say.working));
    update();
    function started() {
      fill(result);
      update();
      screen.focus();
    }
    const ending = await run.follow(body, { started, output: screen.write });
    run = null;
    fill(result, describeEnding(ending));
    update();
  }

  /** @param {string[]} names */
  const asOptions = (names) => options(names.map((name) => [name, name]));
  const [showPrograms, showWorkspaces] = [showing(program, asOptions), showing(workspaces, asOptions)];
  const fields = h(
    'fieldset',
    { class: 'fields' },
    field(say.program, program),
    field(say.arguments, words),
    field(say.folder, folder),
    workspaces,
  );

  function update() {
    const [refusal, { status }, chosen] = [verdict(), live, program.value];
    if (status) {
      showPrograms(status.allowed_commands);
      if (status.allowed_commands.includes(chosen)) program.value = chosen;
      showWorkspaces(status.workspaces);
      folder.placeholder = status.workspaces[0] ?? say.emptyFolder;
      folder.disabled = status.workspaces.length === 0;
    }
    fields.disabled = start.disabled = refusal !== null || run !== null || program.length === 0;
    end.disabled = run === null;
    screen.takeInput(refusal === null && run !== null && run.hasStarted);
    showWhy(refusal ? term('reasons', refusal.reason, say.blocked) : say.terminalAdvice);
  }
  const showWhy = showing(why, withCode);

  const form = h('form', { onsubmit }, fields, h('div', { class: 'buttons' }, start, end));
  return {
    element: h('div', { class: 'commands' }, form, why, screen.element, result),
    update,
    leave() {
      run?.end();
      screen.close();
    },
  };
}
