// What the console shows is how things stand now.

import assert from 'node:assert/strict';
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';

import { page, stage, turnExecution } from './shared.js';
import { waitFor } from './stage.js';

const shownRecords = () =>
  page.locator('.timeline li').evaluateAll((all) => all.map((it) => Number(it.dataset.seq)));

test('new records still arrive after “Show older records”, with no gap', async () => {
  // Pages of three, so that a few records make several.
  await page.route(/console\/audit(\?|$)/, (route) => {
    const url = new URL(route.request().url());
    url.searchParams.set('limit', '3');
    return route.continue({ url: url.href });
  });
  const addRecords = async () => {
    for (const command of ['stop', 'resume', 'stop', 'resume']) await stage.run(command);
    return (await stage.run('audit')).records.reduce((newest, { seq }) => Math.max(newest, seq), 0);
  };
  try {
    await addRecords();
    await addRecords();
    await stage.visit('audit');
    await stage.button('Show older records').click();
    const oldest = await waitFor('two pages', async () => (await shownRecords())[5]);
    const newest = await addRecords();
    await waitFor('the new records', async () => (await shownRecords())[0] === newest);
    assert.deepEqual(
      await shownRecords(),
      Array.from({ length: newest - oldest + 1 }, (_, index) => newest - index),
    );
  } finally {
    await stage.visit('doctor');
    await page.unrouteAll({ behavior: 'wait' });
  }
});

test('the doctor shows what is off as off, and a failure only while it lasts', async () => {
  const verdictOn = (check, tone) => page.locator(`[data-check="${check}"] .verdict.${tone}`);
  await stage.visit('doctor');
  await turnExecution(false);
  assert.equal(await verdictOn('execution', 'warning').innerText(), 'Off');
  const damaged = join(stage.home, 'state/portal.json');
  writeFileSync(damaged, '{', { mode: 0o600 });
  await stage.button('Check again').click();
  await verdictOn('state_files', 'bad').waitFor();
  await stage.audit('doctor-off');
  await turnExecution(true);
  await verdictOn('execution', 'good').waitFor();
  rmSync(damaged);
  await verdictOn('state_files', 'good').waitFor();
});

test('while the daemon is down the language can change, and afterwards no failure is left', async () => {
  await stage.visit('doctor');
  await stage.run('down');
  try {
    await stage.stateIs('Offline');
    await stage.button('한국어').click();
    await stage.stateIs('연결 끊김');
    assert.equal(await page.locator('html').getAttribute('lang'), 'ko');
    await stage.button('English').click();
    await stage.button('Stop').click();
    await stage.button('Sign out').click();
    await page.getByText('The stop did not get through').waitFor();
    await page.getByText('The login is still valid').waitFor();
  } finally {
    await stage.run('up');
  }
  await stage.stateIs('Ready');
  assert.deepEqual((await page.getByRole('alert').allInnerTexts()).filter(Boolean), []);
  assert.ok(await page.locator('.brand img').evaluate((it) => it.decode().then(() => true)));
});
