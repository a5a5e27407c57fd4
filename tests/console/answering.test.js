// Pressing things: once only, by keyboard, and beside an open menu.

import assert from 'node:assert/strict';
import { test } from 'node:test';

import { card, inspect, page, reasonOf, stage } from './shared.js';
import { waitFor, xdotool } from './stage.js';

/** The browser counts a click as the second of a pair by its time and place, whatever is there by then. */
async function secondClickOn(button) {
  await button.hover();
  await button.click({ trial: true });
  await page.mouse.down({ clickCount: 2 });
  await page.mouse.up({ clickCount: 2 });
}

const focused = (selector) => page.locator(`${selector}:focus`).waitFor();

test('a double-click on Deny does not answer the next question', async () => {
  await stage.visit('approvals');
  const first = stage.doing('Apply');
  await card().getByRole('heading', { name: 'Apply' }).waitFor();
  const second = stage.doing('Other');
  await stage.button('Deny').click();
  assert.equal(await reasonOf(first), 'approval_denied');
  await card().getByRole('heading', { name: 'Other' }).waitFor();
  await secondClickOn(stage.button('Deny'));
  await stage.button('Approve').click();
  await second;
  assert.deepEqual(await stage.effects(), ['press Other']);
});

test('a double-click or a held Enter on Revoke ends one grant', async (t) => {
  t.after(() => stage.run('revoke', '--all'));
  for (const action of ['click', 'key', 'scroll', 'hover'])
    await stage.run('grant', '--app', 'gtk_orders', '--action', action);
  const left = (count) =>
    waitFor(`${count} grants`, async () => (await stage.button('Revoke').count()) === count);
  await stage.visit('grants');
  await left(4);
  await stage.button('Revoke').first().click();
  await left(3);
  await secondClickOn(stage.button('Revoke').first());

  await stage.button('Revoke').last().focus();
  await page.keyboard.down('Enter');
  await left(2);
  await focused('main fieldset');
  await page.keyboard.press('Tab');
  await focused('.rows button');
  await page.keyboard.down('Enter');
  await page.keyboard.up('Enter');
  assert.equal((await stage.run('grant')).grants.length, 2);
});

test('Approve is one Tab from a new question, and the focus then goes back', async () => {
  await inspect('Other');
  await page.getByLabel('Action').last().selectOption('click');
  await stage.button('Execute').press('Enter');
  await focused('.answers');
  await page.locator('.answers .primary:enabled').waitFor();
  await page.keyboard.press('Enter');
  assert.equal(await page.evaluate(() => scrollY), 0);
  await page.keyboard.press('Tab');
  await focused('.answers .primary');
  await page.keyboard.press('Enter');
  await page.locator('.action').getByText('Verified').waitFor();
  await focused('.action .primary');
  assert.deepEqual(await stage.effects(), ['press Other']);
});

test('a question leaves the focus to someone who is typing, and the first Tab stop leads to it', async () => {
  await stage.visit('audit');
  await page.getByLabel('Client').focus();
  const acting = stage.doing('Apply');
  await stage.button('Approve').click({ trial: true });
  await focused('input');
  assert.equal(await page.locator('a, button').first().innerText(), 'Go to the question');
  await stage.button('Go to the question').press('Enter');
  for (const key of ['Tab', 'Tab', 'Enter']) await page.keyboard.press(key);
  assert.equal(await reasonOf(acting), 'approval_denied');
});

test('the focus stays by a button that goes, and on one that is built again', async () => {
  await stage.button('Stop').press('Enter');
  await stage.button('Resume').press('Enter');
  await stage.stateIs('Ready');
  await page.locator('.banner:focus').waitFor({ state: 'attached' });
  await stage.button('한국어').press('Enter');
  await focused('[data-key="language"][lang="en"]');
  await page.keyboard.press('Enter');
  await focused('[data-key="language"][lang="ko"]');
});

test('a question about an open menu says to use the keys', async () => {
  await stage.visit('approvals');
  const opening = stage.doing('File');
  await card().locator('.outline.chosen').waitFor();
  assert.equal(await card().getByText('A menu is open').count(), 0);
  await stage.button('Approve').click();
  await opening;
  const choosing = stage.doing('Export');
  await card().getByRole('alert').getByText('use the keys').waitFor();
  const [{ deny_key }] = (await stage.run('approvals')).approvals;
  assert.ok((await card().locator('.notice').innerText()).includes(`${deny_key} denies`));
  await stage.screenshot('open-menu');
  await stage.button('Deny').click();
  await choosing;
  xdotool('key', 'Escape');
  await stage.effects('reset');
});
