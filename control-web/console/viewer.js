// A desktop's live picture: the distribution's noVNC, over the console's own calls in place of a WebSocket.

import { call, events } from './api.js';

const NO_VNC = '/novnc/core/rfb.js';

/** Well within the limit of a request. */
const MAX_FEED_BYTES = 32_768;

/** What noVNC needs of a WebSocket. */
class Channel {
  binaryType = 'arraybuffer';
  protocol = '';
  /** @type {number} */
  readyState = WebSocket.CONNECTING;
  onopen = () => {};
  onerror = () => {};
  /** @type {(event: { data: ArrayBuffer }) => void} */
  onmessage = () => {};
  /** @type {(event: { code: number }) => void} */
  onclose = () => {};

  #hangUp = new AbortController();
  #viewId = '';
  /** @type {number[]} */
  #unsent = [];
  #sending = Promise.resolve();

  /**
   * Passes on what the desktop sends, until the view ends.
   * @param {string} desktop
   */
  async listen(desktop) {
    const route = `GET /api/console/desktops/${encodeURIComponent(desktop)}/view`;
    try {
      for await (const together of events(route, { signal: this.#hangUp.signal })) {
        for (const { opened, data } of together) {
          if (opened) {
            [this.#viewId, this.readyState] = [opened, WebSocket.OPEN];
            this.onopen();
          } else {
            this.onmessage({ data: Uint8Array.from(atob(data), (byte) => byte.charCodeAt(0)).buffer });
          }
        }
      }
    } catch (error) {
      if (!this.#hangUp.signal.aborted) throw error;
    } finally {
      this.readyState = WebSocket.CLOSED;
      this.onclose({ code: 1000 });
    }
  }

  /**
   * One call at a time, so that keys stay in their order.
   * @param {Uint8Array} bytes
   */
  send(bytes) {
    for (const byte of bytes) this.#unsent.push(byte);
    this.#sending = this.#sending.then(() => this.#feed()).catch(() => this.close());
  }

  async #feed() {
    while (this.#unsent.length > 0) {
      const data = btoa(String.fromCharCode(...this.#unsent.splice(0, MAX_FEED_BYTES)));
      await call(`POST /api/console/views/${this.#viewId}`, { body: { data } });
    }
  }

  /** Resolves once all that the person has typed so far has been passed on. */
  sent() {
    return this.#sending;
  }

  close() {
    this.#hangUp.abort();
  }
}

/**
 * Shows the desktop in `holder`. It rejects if noVNC is not installed.
 * @param {HTMLElement} holder
 * @param {string} desktop
 */
export async function watch(holder, desktop) {
  /** @type {{ default: new (holder: HTMLElement, channel: Channel) => NoVnc }} */
  const { default: RFB } = await import(NO_VNC);
  const channel = new Channel();
  const screen = Object.assign(new RFB(holder, channel), { scaleViewport: true, background: 'none' });
  return { screen, channel, ended: channel.listen(desktop) };
}
