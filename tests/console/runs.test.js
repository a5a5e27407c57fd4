// The Runs page: a job's progress, its steps, its report, and going on with it.

import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';

import { card, inKorean, page, stage } from './shared.js';

test('a job is approved, followed, resumed and reported on', async (t) => {
  const [plan, rows] = ['names.toml', 'names.csv'].map((name) => join(stage.home, name));
  const steps = "{ do = 'set Name to {{Name}}' }, { expect = 'Name', value = '{{Check}}', timeout = 0 }";
  writeFileSync(plan, `version = 2\napp = 'gtk_orders'\nstep = [${steps}]`);
  // The last row leaves the field empty, as the other tests expect it.
  writeFileSync(rows, 'Id,Name,Check\n1,<b>Kim</b>,<b>Kim</b>\n2,Lee,Park\n3,,\n');
  await stage.visit('runs');
  const running = stage.run('plan', plan, '--rows', rows);
  await card().getByText('"names.csv", 3 rows').waitFor();
  await stage.audit('job-question');
  await stage.button('Approve').click();
  assert.equal((await running).error.reason, 'value_mismatch');

  const run = page.locator('.runs > li').first();
  await run.getByText('1 of 3 rows').waitFor();
  await run.getByText('Row 3, step 2').waitFor();
  await stage.audit('runs');
  await run.getByRole('button', { name: 'Leave the row to me' }).click();
  await card().getByText('row 3 is left to you').waitFor();
  await stage.button('Approve').click();
  await page.locator('.runs > li[data-state="finished"]', { hasText: '3 of 3 rows' }).waitFor();

  await run.getByRole('link', { name: 'Steps' }).click();
  await page.locator('.timeline', { hasText: '<b>Kim</b>' }).waitFor();
  await inKorean(t);
  await page.getByText('3개 행 중 3개').waitFor();
  await stage.audit('ko-run');
  const [download] = await Promise.all([page.waitForEvent('download'), stage.button('보고서 저장').click()]);
  assert.match(readFileSync(await download.path(), 'utf8'), /직접 처리할 행<\/dt><dd>3행/);
  await stage.effects();
});
