// The inspector, judged by what the app says was done to it.

import assert from 'node:assert/strict';
import { test } from 'node:test';

import { allowTheApp, card, inspect, page, stage } from './shared.js';
import { waitFor } from './stage.js';

const panel = () => page.locator('.action');
const instruction = () => page.getByLabel('Instruction');
const text = () => panel().getByLabel('Text', { exact: true });

async function openAnew(window = 'gtk_orders · Orders') {
  await stage.visit('approvals');
  await stage.visit('inspector');
  await page.getByLabel('Window').first().selectOption({ label: window });
  await page.getByRole('treeitem', { name: window.split(' · ')[1] }).waitFor();
}

async function instruct(words, subject) {
  await instruction().fill(words);
  await page.locator('.subject', { hasText: subject }).waitFor();
}

async function choose(name) {
  await page.getByRole('treeitem', { name }).first().click();
  await page.locator('.subject', { hasText: name }).waitFor();
}

/** Resolves with the answer's words, once the window has been read again. */
async function execute() {
  const reread = page.waitForResponse(/console\/picture/);
  await stage.button('Execute').click();
  await reread;
  return panel().getByRole('status').innerText();
}

test('the inspector ranks, highlights and executes through the gate', async () => {
  await inspect('Archive');
  assert.match(await page.locator('.candidates button').first().innerText(), /label matches/);
  assert.equal(await page.locator('figcaption').innerText(), '3 sensitive regions blanked');
  assert.equal(await page.locator('option:is([value=launch], [value=script], [value=run])').count(), 0);
  await stage.audit('inspector');

  await page.getByRole('treeitem', { name: 'Apply' }).click();
  await page.keyboard.press('ArrowDown');
  await page.locator('.subject', { hasText: 'Other' }).waitFor();
  await stage.button('Highlight').click();
  await waitFor(
    'the app to be raised',
    async () => (await stage.run('windows')).windows[0].app_name === 'gtk_orders',
  );
  await stage.clickOnScreen(stage.button('Execute'));
  await card().getByText('console asks').waitFor();
  await stage.button('Approve').click();
  await page.locator('.action').getByText('Verified').waitFor();
  assert.deepEqual(await stage.effects(), ['press Other']);
});

test('instructions tick, reach a button out of view, scroll up and use a menu', async (t) => {
  allowTheApp(t, 'gtk_sampler');
  const app = await stage.startSampler();
  t.after(app.end);
  await openAnew('gtk_sampler · Sampler');
  await instruct('tick Agree', 'Agree');
  assert.match(await execute(), /^Check · Agree/);
  await execute();

  await instruct('Row 29', 'offscreen');
  await execute();
  await instruct('scroll up Row 28', 'Row 28');
  assert.match(await execute(), /Row 2[0-6] button · appeared/);
  await page
    .getByRole('treeitem', { name: /^Row \d+ button$/ })
    .first()
    .click();
  await panel().getByLabel('Action').selectOption('scroll');
  await panel().getByLabel('Direction').selectOption('up');
  assert.match(await execute(), /Row (1\d|2[0-3]) button · appeared/);

  await instruct('Tools > More > Deep', 'menus');
  await execute();
  assert.deepEqual(app.lines, ['check True', 'press Row 29', 'menu Deep']);
});

test('an instruction’s text is what is entered, and neither text nor result stays for the next control', async (t) => {
  allowTheApp(t);
  t.after(() => stage.effects('reset'));
  await openAnew();
  await choose('Note');
  await text().fill('left over');
  await instruct('set Name to Kim', 'Name');
  assert.match(await execute(), /Verified/);
  assert.deepEqual(await stage.effects(), ['text Name Kim']);

  await choose('Note');
  assert.equal(await text().inputValue(), '');
  assert.equal(await panel().getByText('Verified').count(), 0);
});

test('a candidate that has come to stand for another record is not pressed', async (t) => {
  allowTheApp(t);
  t.after(() => stage.effects('reset'));
  await openAnew();
  await instruct('click Archive', 'Archive');
  await page.locator('.candidates button').nth(1).click();
  await stage.effects('recycle');
  assert.match(await execute(), /Nothing was done/);
  await page.locator('.candidates [aria-pressed="true"]', { hasText: 'Cherries' }).waitFor();
  await execute();
  assert.deepEqual(await stage.effects(), ['press Archive Cherries']);
});

test('a password is hidden, is used once, and reaches no other field and no record', async (t) => {
  allowTheApp(t);
  t.after(() => stage.effects('reset'));
  const isAnywhere = (secret) =>
    page.evaluate(
      (it) =>
        [document.body.innerText, ...[...document.querySelectorAll('input')].map(({ value }) => value)]
          .join()
          .includes(it),
      secret,
    );
  await openAnew();
  await choose('Secret');
  await text().fill('plum-unused');
  assert.equal(await text().getAttribute('type'), 'password');
  await choose('Note');
  assert.ok(!(await isAnywhere('plum')));

  await choose('Secret');
  await panel().getByLabel('Action').selectOption('set_value');
  await text().fill('plum1');
  await execute();
  assert.equal((await stage.effects()).at(-1), 'text Secret plum1');
  assert.ok(!(await isAnywhere('plum')));

  await instruct('set Secret to plum2', 'Secret');
  await page.getByText('The instruction has a password').waitFor();
  assert.equal(await instruction().getAttribute('type'), 'password');
  await stage.audit('inspector-password');
  await execute();
  assert.equal((await stage.effects()).at(-1), 'text Secret plum2');
  assert.ok(!(await isAnywhere('plum')));
  assert.doesNotMatch(JSON.stringify(await stage.run('audit')), /plum/);
});
