// The terminal page, with real programs.

import assert from 'node:assert/strict';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';

import { card, page, stage, terminalInput, turnExecution } from './shared.js';
import { waitFor } from './stage.js';

const terminalText = async () =>
  (await page.locator('.xterm-rows > div').allTextContents()).join('\n').replaceAll('\u00a0', ' ');

const terminalShows = (pattern) => waitFor(pattern, async () => pattern.exec(await terminalText()));

const allowShell = (rules = '') =>
  stage.configure(
    `enabled = true\nallowed_commands = ["pwd", "sh"]\nworkspaces = ["${stage.home}"]\n${rules}`,
  );

async function runShell(words) {
  await stage.visit('terminal');
  await page.getByLabel('Program').selectOption('sh');
  await page.getByLabel('Arguments').fill(words);
  await page.keyboard.press('Enter');
}

test('the terminal asks first, then passes on keys and sizes, and shows only text', async () => {
  allowShell();
  await runShell('');
  await card().getByText('Can run any command').waitFor();
  assert.match(await card().innerText(), /Run sh.*Command\s+sh\s.*taking whatever the client types/s);
  assert.ok(!(await terminalInput().isEditable()));
  await stage.audit('terminal-question');
  await stage.button('Approve').click();
  await page.locator('.screen textarea:focus').waitFor();

  await page.keyboard.type('echo x');
  await page.keyboard.press('Backspace');
  await page.keyboard.insertText('안녕');
  await page.keyboard.type(
    String.raw` > typed; printf '\033[2J\033[3;5H\033[7m<b>%s\033[m\n' $(cat typed)` + '\n',
  );
  await terminalShows(/^ {4}<b>안녕$/m);
  assert.equal(readFileSync(join(stage.home, 'typed'), 'utf8'), '안녕\n');

  await page.keyboard.type(
    'trap "stty size" WINCH; echo was $(stty size); while :; do sleep 9 & wait; done\n',
  );
  const [, rows, columns] = await terminalShows(/was (\d+) (\d+)/);
  await stage.audit('terminal');
  await page.locator('.commands').evaluate((it) => (it.style.width = '50%'));
  const [, narrower] = await terminalShows(new RegExp(`^${rows} (\\d+)$`, 'm'));
  assert.ok(narrower < columns / 2);

  await page.keyboard.press('Control+c');
  await terminalShows(/\^C\s+[#$]/);
  await page.keyboard.press('Shift+Tab');
  await page.locator('.commands .buttons button:focus').waitFor();
  await page.keyboard.press('Tab');
  await page.keyboard.type('exit 3\n');
  await page.getByText('Exit code 3').waitFor();
  assert.ok(!(await terminalInput().isEditable()));
});

test('a command ends with End, with its page and with the verdict', async () => {
  for (const end of [
    () => stage.button('End').click(),
    () => stage.visit('approvals'),
    () => stage.configure('enabled = false'),
  ]) {
    allowShell('[[rule]]\napp = "sh"\ndecision = "allow"\nrisky = true');
    await stage.visit('approvals');
    await runShell(`-c 'echo "pid $$."; exec cat'`);
    const [, pid] = await terminalShows(/pid (\d+)\./);
    await end();
    await waitFor('the command to end', () => !existsSync(`/proc/${pid}`));
  }
  await page.locator('.commands [data-reason="exec_disabled"]').waitFor();

  await turnExecution(true);
  await page.locator('.commands').getByText('What was in the way has ended').waitFor();
  assert.equal(await page.getByText('Actions are turned off').count(), 0);
});

test('output has colours, and makes no link, title or clipboard text', async () => {
  const sequences = [
    '\x1b]0;retitled\x07\x1b]2;retitled\x07',
    `\x1b]52;c;${btoa('planted')}\x07`,
    '\x1b]8;;https://example.invalid/\x07a link\x1b]8;;\x07\n',
    '\x1b[38;2;255;170;0morange\x1b[m \x1b[32mgreen\x1b[m \x1b[7mreversed\x1b[m 한글\n',
  ];
  writeFileSync(join(stage.home, 'sequences'), sequences.join(''));
  allowShell('[[rule]]\napp = "sh"\ndecision = "allow"\nrisky = true');
  await stage.visit('approvals');
  await stage.raiseConsole();
  await page.context().grantPermissions(['clipboard-read', 'clipboard-write']);
  await page.evaluate(() => navigator.clipboard.writeText('the person’s'));
  await runShell(`-c 'cat sequences; exec cat'`);
  const styleOf = (text) =>
    page.locator('.xterm-rows span', { hasText: text }).evaluate((it) => getComputedStyle(it).color);
  await waitFor('the colour', async () => (await styleOf('orange')) === 'rgb(255, 170, 0)');
  assert.notEqual(await styleOf('green'), await styleOf('a link'));

  // A link would be underlined, and a click on it would ask whether to go there.
  page.once('dialog', (dialog) => stage.faults.push(dialog.message()) && dialog.dismiss());
  await page.locator('.xterm-screen').click({ position: { x: 12, y: 6 }, delay: 50 });
  assert.equal(
    await page.locator('.screen :is(a, .xterm-cursor-pointer, [class*=xterm-underline])').count(),
    0,
  );
  assert.equal(await page.title(), 'Terminal [Foreclick console]');
  assert.equal(await page.evaluate(() => navigator.clipboard.readText()), 'the person’s');
  await page.keyboard.press('Control+Shift+V');
  await terminalShows(/the person’s/);
  await page.getByLabel('Screen reader mode').check();
  await page.locator('.screen').getByRole('listitem').getByText('a link').waitFor({ state: 'attached' });
  await stage.audit('terminal-colours');
  await stage.visit('approvals');
  stage.configure('enabled = true');
});
