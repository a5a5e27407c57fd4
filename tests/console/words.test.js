// The console's wording, and its Korean for all that the daemon can say.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';

import { card, inKorean, page, stage } from './shared.js';

const HANGUL = /[가-힣]/;

/** From the daemon's source, so that a new word fails here until it is translated. */
function variants(file, name) {
  const source = readFileSync(new URL(`../../${file}`, import.meta.url), 'utf8');
  const [, body] = new RegExp(`pub enum ${name} \\{([^}]+)\\}`).exec(source);
  return body.match(/(?<=^ {4})\w+(?=,)/gm).map((word) => word.replace(/\B[A-Z]/g, '_$&').toLowerCase());
}

test('every word of the daemon’s vocabularies has Korean, and every reason a cause and a next step', async (t) => {
  await inKorean(t);
  const checks = (await stage.run('doctor')).checks.map(({ name }) => name);
  const caps = variants('daemon/core/src/apps/survey.rs', 'Cap');
  const reasons = variants('proto/vocabulary/src/error.rs', 'Reason');
  const vocabularies = {
    reasons,
    checks,
    whenPassed: checks,
    caps,
    capAdvice: caps,
    actions: variants('proto/vocabulary/src/action.rs', 'ActionType'),
    roles: variants('proto/vocabulary/src/role.rs', 'Role'),
    risks: variants('daemon/core/src/risk/mod.rs', 'Risk'),
    events: variants('daemon/core/src/audit.rs', 'AuditEvent'),
    requests: variants('daemon/core/src/prompt/mod.rs', 'PromptKind').filter((kind) => kind !== 'action'),
  };
  const shown = await page.evaluate(async (all) => {
    const [{ say, term }, { notice }] = [await import('/words/index.js'), await import('/notice.js')];
    const nextStep = (reason) =>
      notice({ reason, message: 'cause', hint: 'Hint.' }).querySelector('p').textContent;
    return [
      ...Object.entries(all).flatMap(([name, words]) => words.map((word) => [name, word, term(name, word)])),
      ...all.reasons.map((reason) => ['next step', reason, nextStep(reason)]),
      ...all.requests.map((kind) => ['summary', kind, say.summary(kind, '')]),
    ];
  }, vocabularies);
  assert.deepEqual(
    shown.filter(([, , words]) => !HANGUL.test(words)),
    [],
  );
});

test('in Korean, findings, refusals and questions come before the daemon’s English', async (t) => {
  await inKorean(t);
  t.after(() => stage.configure('enabled = true'));
  await stage.visit('doctor');
  await stage.run('stop');
  await page.locator('[data-check="execution"]', { hasText: /중지되었습니다.*재개할 때까지/ }).waitFor();
  await stage.audit('ko-doctor-failed');
  await stage.run('resume');
  for (const finding of await page.locator('[data-check] .detail p:first-child').allInnerTexts())
    assert.match(finding, HANGUL);

  await stage.visit('inspector');
  await page.getByLabel('지시').fill('Zebra');
  await page
    .locator('[data-reason="no_match"]', { hasText: /일치하는 대상이 없습니다.*트리에서.*Zebra/ })
    .waitFor();

  // A terminal that may not approve has to ask.
  stage.configure('enabled = true\n[approval]\nchannels = ["keys", "console"]');
  for (const [command, words] of [
    [
      ['grant', '--app', 'gtk_orders', '--action', 'click', '--uses', '5'],
      /"gtk_orders"에서.*10분 동안.*클릭, 5회까지/,
    ],
    [['unmask'], /local 클라이언트가 \d+(분|시간) 동안 가려진/],
    [['token', 'helper'], /helper 클라이언트의 권한/],
    [
      ['screenshot', '--app', 'gtk_orders', join(stage.home, 'denied.png')],
      /"gtk_orders"의 화면을 10분 동안/,
    ],
    [['do', '--app', 'gtk_orders', 'Name', '--text', 'Kim'], /Name 입력란에 텍스트 입력/],
  ]) {
    const asking = stage.run(...command);
    await card().getByText(words).waitFor();
    await stage.button('거부').click();
    await asking;
    await card().waitFor({ state: 'detached' });
  }
  // Permitting more again takes the person's yes.
  stage.configure('enabled = true');
  const reloading = stage.run('reload');
  await card().getByText('더 많은 것을 허용하게 합니다').waitFor();
  await stage.button('승인').click();
  assert.ifError((await reloading).error);
});

test('questions and periods read as English', async () => {
  await stage.visit('audit');
  assert.deepEqual(await page.getByLabel('Period').locator('option').allInnerTexts(), [
    'All',
    'Last 15 minutes',
    'Last hour',
    'Last 24 hours',
    'Last 7 days',
  ]);
  for (const [args, words] of [
    [['set Name to Kim'], 'Set the value of the Name text field'],
    [['--menu', 'File > Export'], 'Choose from the menu File'],
  ]) {
    const acting = stage.doing(...args);
    await card().getByRole('heading', { name: words, exact: true }).waitFor();
    await stage.button('Deny').click();
    await acting;
  }
});
