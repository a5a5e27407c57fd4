// One command in a terminal, from its question to its end.

import { call, events, problemOf } from '../api.js';

const TERMINALS = 'POST /api/automation/terminals';

/** Each is at most 4 bytes, and a request takes 16 KiB. */
const CHARACTERS_AT_ONCE = 4_096;

export class Run {
  #hangUp = new AbortController();
  #id = '';
  #input = '';
  /** @type {TerminalSize | undefined} */
  #size;
  #isFeeding = false;
  #refused;

  /** @param {(problem: Problem | null) => void} refused Is told of input that did not arrive, and null once some has. */
  constructor(refused) {
    this.#refused = refused;
  }

  get hasStarted() {
    return this.#id !== '';
  }

  /**
   * @param {object} body
   * @param {{ started: () => void, output: (bytes: Uint8Array) => void }} listener
   * @returns {Promise<RunResult | null>} Null if it was ended from here.
   */
  async follow(body, { started, output }) {
    const { signal } = this.#hangUp;
    try {
      for await (const arrived of events(TERMINALS, { body, signal })) {
        for (const event of arrived) {
          if (event.ended) return event.ended;
          if (event.output) output(Uint8Array.from(atob(event.output), (byte) => byte.charCodeAt(0)));
          if (!event.started) continue;
          this.#id = event.started;
          started();
        }
      }
      return { exit_code: null, error: problemOf(null) };
    } catch (error) {
      return signal.aborted ? null : { exit_code: null, error: problemOf(error) };
    } finally {
      this.end();
    }
  }

  /** Withdraws its question, or ends it with all that it has started. */
  end() {
    this.#hangUp.abort();
  }

  /** @param {string} input */
  type(input) {
    this.#input += input;
    void this.#feed();
  }

  /** @param {TerminalSize} size */
  resize(size) {
    this.#size = size;
    void this.#feed();
  }

  /** One request at a time, so that keys arrive in their order. */
  async #feed() {
    if (this.#isFeeding) return;
    this.#isFeeding = true;
    const { signal } = this.#hangUp;
    while ((this.#input || this.#size) && !signal.aborted) {
      const input = [...this.#input.slice(0, 2 * CHARACTERS_AT_ONCE)].slice(0, CHARACTERS_AT_ONCE).join('');
      const body = { input: input.toWellFormed(), resize: this.#size };
      [this.#input, this.#size] = [this.#input.slice(input.length), undefined];
      try {
        await call(`${TERMINALS}/${this.#id}`, { body, signal });
        if (input && !signal.aborted) this.#refused(null);
      } catch (error) {
        // What follows a gap could mean something else.
        this.#input = '';
        if (!signal.aborted && problemOf(error).reason !== 'not_found') this.#refused(problemOf(error));
      }
    }
    this.#isFeeding = false;
  }
}
