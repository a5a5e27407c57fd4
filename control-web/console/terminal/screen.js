// Shows a terminal with xterm.js, and takes what is typed into it.

import { h } from '../dom.js';
import { FitAddon } from '../vendor/addon-fit.mjs';
import { Terminal } from '../vendor/xterm.mjs';
import { say } from '../words/index.js';
import { divertStyles } from './strict-styles.js';

/** The most that the daemon takes. */
const LARGEST = { columns: 1_000, rows: 500 };

/** The commands for titles, links and the clipboard. A program's output stays text. */
const IGNORED_COMMANDS = [0, 1, 2, 8, 52];

/** @param {{ typed: (input: string) => void, resized: (size: TerminalSize) => void }} listener */
export function terminalScreen({ typed, resized }) {
  Terminal.strings.promptLabel = say.terminalInput;
  Terminal.strings.tooMuchOutput = say.tooMuchOutput;
  const terminal = new Terminal({
    disableStdin: true,
    fontFamily: "ui-monospace, 'DejaVu Sans Mono', Consolas, monospace",
    fontSize: 13,
    logLevel: 'off',
    minimumContrastRatio: 4.5,
    scrollback: 1_000,
    // Dark in both themes, as programs choose their colours for that.
    theme: { background: '#101218', foreground: '#e9ebf0' },
  });
  const [fitter, holder] = [new FitAddon(), h('div', { class: 'output' })];
  terminal.loadAddon(fitter);
  for (const command of IGNORED_COMMANDS) terminal.parser.registerOscHandler(command, () => true);
  terminal.onData(typed);
  terminal.onResize(({ cols, rows }) => terminal.options.disableStdin || resized({ columns: cols, rows }));
  terminal.attachCustomKeyEventHandler(isForTheTerminal);
  const restoreStyles = divertStyles();

  /** @param {KeyboardEvent} event */
  function isForTheTerminal({ key, shiftKey }) {
    if (!terminal.options.disableStdin) return !(key === 'Tab' && shiftKey);
    // With no program, it keeps only the keys that scroll.
    return shiftKey && ['PageUp', 'PageDown'].includes(key);
  }

  function fit() {
    if (!holder.isConnected) return;
    // It measures its font as it opens, so it must be on the page by then.
    if (!terminal.element) terminal.open(holder);
    const room = fitter.proposeDimensions();
    if (!room?.cols || !room.rows) return;
    terminal.resize(Math.min(room.cols, LARGEST.columns), Math.min(room.rows, LARGEST.rows));
  }
  const watcher = new ResizeObserver(fit);
  watcher.observe(holder);

  // Not the default, since xterm.js then drops what an on-screen keyboard types.
  /** @type {HTMLInputElement} */
  const readsAloud = h('input', {
    type: 'checkbox',
    onchange: () => (terminal.options.screenReaderMode = readsAloud.checked),
  });
  const foot = h(
    'div',
    { class: 'foot detail' },
    h('span', {}, say.terminalKeys),
    h('label', {}, readsAloud, say.forScreenReaders),
  );

  return {
    element: h('div', {}, h('div', { class: 'screen' }, holder), foot),
    /** @returns {TerminalSize} Its size, once it has been emptied. */
    clear() {
      // In turn with the output, so that nothing of the last program is drawn after it.
      terminal.write('\x1bc');
      fit();
      return { columns: terminal.cols, rows: terminal.rows };
    },
    /** @param {Uint8Array} bytes */
    write: (bytes) => terminal.write(bytes),
    /** @param {boolean} isOn */
    takeInput(isOn) {
      if (terminal.options.disableStdin === !isOn) return;
      terminal.options.disableStdin = !isOn;
      // The size may have changed while the question waited.
      if (isOn) resized({ columns: terminal.cols, rows: terminal.rows });
    },
    focus: () => terminal.focus(),
    close() {
      watcher.disconnect();
      terminal.dispose();
      restoreStyles();
    },
  };
}
