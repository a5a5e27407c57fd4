// The real programs, a real app and the console in real Chromium, all on the desktop that this runs on.

import assert from 'node:assert/strict';
import { execFile, execFileSync, spawn } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';

import axe from 'axe-core';
import { chromium } from 'playwright-core';

const PROGRAMS = process.env.FORECLICK_PROGRAMS;
const SCREENSHOTS = join(PROGRAMS, 'screenshots');
const PATIENCE_MS = 45_000;

/** A refusal, and Chromium's advice on making a password easier for it to save. */
const EXPECTED_LOG = /^(Failed to load|\[DOM\] Password field)/;

export async function waitFor(what, look) {
  for (const deadline = Date.now() + PATIENCE_MS; ; await sleep(20)) {
    const found = await look();
    if (found) return found;
    assert.ok(Date.now() < deadline, `gave up waiting for ${what}`);
  }
}

export const xdotool = (...args) => execFileSync('xdotool', args.map(String), { encoding: 'utf8' }).trim();

/** It stays the same when the control plane restarts, so it is below those that the kernel hands out. */
async function freePort() {
  for (;;) {
    const port = randomInt(20_000, 32_000);
    const server = createServer();
    const isFree = await new Promise((told) =>
      server.on('error', () => told(false)).listen(port, '127.0.0.1', () => server.close(() => told(true))),
    );
    if (isFree) return port;
  }
}

function startFixture(name, ...args) {
  const script = new URL(`../fixtures/${name}.py`, import.meta.url).pathname;
  return spawn('/usr/bin/python3', ['-B', script, ...args], { stdio: ['pipe', 'pipe', 'ignore'] });
}

export class Stage {
  home = mkdtempSync(join(process.env.HOME, 'foreclick-'));
  /** What the page logged or threw, such as a breach of its content security policy. */
  faults = [];
  #lines = [];

  async start() {
    this.env = {
      ...process.env,
      FORECLICK_HOME: this.home,
      FORECLICK_WEB_BIND: `127.0.0.1:${await freePort()}`,
    };
    await this.run('setup');
    this.configure('enabled = true');
    assert.ifError((await this.run('up')).error);
    await this.#startApp();
    await this.#openConsole();
  }

  /** Resolves with what `foreclick --json` prints, errors too. */
  run(...args) {
    return new Promise((finished) => {
      execFile(join(PROGRAMS, 'foreclick'), ['--json', ...args], { env: this.env }, (_, out) =>
        finished(JSON.parse(out)),
      );
    });
  }

  spawn(program, ...args) {
    return spawn(join(PROGRAMS, program), args, { env: this.env, stdio: 'ignore' });
  }

  /** `exec` is that table's keys, and any tables after it. */
  configure(exec) {
    const approval = exec.includes('[approval]')
      ? ''
      : '[approval]\nchannels = ["keys", "terminal", "console"]\n';
    writeFileSync(join(this.home, 'draft'), `[exec]\n${exec}\n${approval}`);
    renameSync(join(this.home, 'draft'), join(this.home, 'config.toml'));
  }

  doing(...args) {
    return this.run('do', '--app', 'gtk_orders', ...args);
  }

  async #startApp() {
    this.app = startFixture('gtk_orders');
    createInterface(this.app.stdout).on('line', (line) => this.#lines.push(line));
    await waitFor('the app', async () => (await this.run('find', '--app', 'gtk_orders', 'Apply')).candidates);
  }

  /** An app with scripts. `lines` has what it is made to do. */
  async startWindowless() {
    const app = startFixture('gtk_windowless');
    const lines = createInterface(app.stdout)[Symbol.asyncIterator]();
    assert.equal((await lines.next()).value, 'ready');
    return { lines, kill: () => app.kill() };
  }

  /** An app with one of each control. `lines` has what it is made to do. */
  async startSampler() {
    const app = startFixture('gtk_sampler', '3');
    const lines = [];
    createInterface(app.stdout).on('line', (line) => lines.push(line));
    await waitFor(
      'the sampler',
      async () => (await this.run('find', '--app', 'gtk_sampler', 'Go')).candidates,
    );
    async function end() {
      app.kill();
      await once(app, 'exit');
    }
    return { lines, end };
  }

  /** Has the app make a change, and returns what input has made it do since the last call. */
  async effects(command = 'sync') {
    this.app.stdin.write(`${command}\n`);
    await waitFor('the app to answer', () => this.#lines.includes('done'));
    return this.#lines.splice(0).filter((line) => line !== 'done');
  }

  async #openConsole() {
    // The browser that `foreclick console` starts, with a way in for the test and a tree for the daemon.
    const browser = join(this.home, 'chromium');
    const flags = '--remote-debugging-port=0 --disable-gpu --disable-quic --force-renderer-accessibility';
    writeFileSync(browser, `#!/bin/sh\nACCESSIBILITY_ENABLED=1 exec chromium ${flags} "$@"\n`, {
      mode: 0o700,
    });
    assert.equal((await this.run('console', '--browser', browser)).browser, browser);
    const portFile = join(this.home, 'state/foreclick-console-profile/chromium/DevToolsActivePort');
    const port = await waitFor(
      'the browser',
      () => existsSync(portFile) && parseInt(readFileSync(portFile, 'utf8')),
    );
    // Playwright attaches only after the redirect, which moves the page to another process.
    const devtools = `http://127.0.0.1:${port}`;
    await waitFor('the console to take its login', async () => {
      const targets = await (await fetch(`${devtools}/json/list`)).json();
      return targets.some(({ url }) => url.startsWith('http') && !url.includes('login'));
    });
    this.browser = await chromium.connectOverCDP(devtools);
    this.page = await waitFor('the page', () =>
      this.browser
        .contexts()[0]
        .pages()
        .find((page) => page.url().startsWith('http')),
    );
    this.page.setDefaultTimeout(PATIENCE_MS);
    this.page.on('pageerror', (error) => this.faults.push(error.message));
    this.page.on('console', (line) => EXPECTED_LOG.test(line.text()) || this.faults.push(line.text()));
    await this.stateIs('Ready');
    this.window = await waitFor('the browser’s window', async () => {
      const { windows } = await this.run('windows');
      return windows.find(({ app_name }) => app_name === 'chromium')?.window_id;
    });
  }

  button(name) {
    return this.page.getByRole('button', { name, exact: true });
  }

  stateIs(words) {
    return this.page.locator('.state', { hasText: words }).waitFor();
  }

  async visit(name) {
    await this.page.locator(`nav a[href="#${name}"]`).click();
    await this.page.locator(`nav a[href="#${name}"][aria-current]`).waitFor();
  }

  async raiseConsole() {
    xdotool('windowactivate', this.window);
    const active = () => execFileSync('xprop', ['-root', '_NET_ACTIVE_WINDOW'], { encoding: 'utf8' });
    await waitFor('the console to have the focus', () => active().includes(this.window));
  }

  /** With the X server's pointer, as the person would. */
  async clickOnScreen(button) {
    await this.raiseConsole();
    await button.click({ trial: true });
    const { x, y, width, height } = await button.boundingBox();
    const above = await this.page.evaluate(() => outerHeight - innerHeight);
    xdotool(
      'mousemove',
      '--window',
      this.window,
      Math.round(x + width / 2),
      Math.round(above + y + height / 2),
      'click',
      1,
    );
  }

  /** For a person to look at. */
  async screenshot(name) {
    mkdirSync(SCREENSHOTS, { recursive: true });
    await this.page.screenshot({ path: join(SCREENSHOTS, `console-${name}.png`), fullPage: true });
  }

  /** Saves the page, and checks it with axe and for sideways scrolling. */
  async audit(name) {
    await this.raiseConsole();
    await this.screenshot(name);
    await this.page.evaluate(axe.source);
    const { violations } = await this.page.evaluate('axe.run({ preload: false })');
    assert.deepEqual(
      violations.map(({ id, nodes }) => `${name}: ${id}: ${nodes[0].html} ${nodes[0].failureSummary}`),
      [],
    );
    assert.ok(
      await this.page.evaluate(() => document.documentElement.scrollWidth <= innerWidth),
      `${name} is too wide`,
    );
    const stop = await this.page
      .locator('button.stop')
      .evaluateAll((all) => all.map((it) => it.getBoundingClientRect().top));
    assert.ok(stop.every((top) => top >= 0 && top < 60));
  }

  saveScreen(name) {
    execFileSync(
      'sh',
      [
        '-c',
        'xwd -root -silent | xwdtopnm | pnmdepth 255 | pnmtopng > "$0"',
        join(SCREENSHOTS, `${name}.png`),
      ],
      { stdio: 'ignore' },
    );
  }

  /** Also after a start that failed, since a child that is left would keep Node running. */
  async end() {
    this.app?.kill();
    await this.run('down');
    // It may go before it answers.
    await this.browser
      ?.newBrowserCDPSession()
      .then((session) => session.send('Browser.close'))
      .catch(() => {});
  }
}
