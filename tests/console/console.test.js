// Every test of the console. Those of the imported topics run first.

import assert from 'node:assert/strict';
import { createServer } from 'node:http';
import { test } from 'node:test';

import './answering.test.js';
import './freshness.test.js';
import './inspector.test.js';
import './runs.test.js';
import './terminal.test.js';
import './words.test.js';
import { card, inspect, page, reasonOf, stage, terminalInput } from './shared.js';
import { waitFor, xdotool } from './stage.js';

/** It leaves the inspector open. */
async function assertTerminalBlocked(words) {
  await stage.visit('terminal');
  assert.match(await page.locator('#why-not').innerText(), words);
  for (const control of [stage.button('Run'), page.getByLabel('Program')])
    assert.ok(await control.isDisabled());
  assert.ok(!(await terminalInput().isEditable()));
  await stage.visit('inspector');
}

/** Execute is disabled, and the page gives the reason that the server gives. */
async function assertBlocked(reason) {
  await page.locator(`.banner [data-reason="${reason}"]`).waitFor();
  assert.ok(await stage.button('Execute').isDisabled());
  assert.ok(await stage.button('Stop').isEnabled());
  await stage.audit(reason);
}

async function assertReady() {
  await stage.stateIs('Ready');
  await inspect('Apply');
  await stage.button('Execute').click({ trial: true });
}

test('a real click on Approve takes the focus, and the action still happens in the app', async () => {
  await stage.audit('idle');
  const acting = stage.doing('Name', '--text', '안녕 <b>');
  await card().locator('.outline.chosen').waitFor();
  assert.equal(await card().locator('h2').innerText(), 'Type into the Name text field');
  assert.equal(await card().locator('pre').innerText(), '안녕 <b>');
  await stage.audit('approval');
  await stage.clickOnScreen(stage.button('Approve'));

  assert.equal((await acting).result?.effect, 'verified');
  assert.deepEqual(await stage.effects(), ['text Name 안녕 <b>']);
  assert.equal((await stage.run('audit', '--event', 'executed')).records[0].approver, 'console');
  await card().waitFor({ state: 'detached' });
});

test('an agent can neither read nor operate the console, even under a rule for every app', async () => {
  stage.configure('enabled = true\n[[rule]]\napp = "*"\ndecision = "allow"\nrisky = true');
  await stage.raiseConsole();
  const refusesAll = async () => {
    for (const command of [
      ['scene'],
      ['find', 'Stop'],
      ['do', 'Stop'],
      ['do', '--key', 'tab'],
      ['session', 'propose'],
    ]) {
      assert.equal(await reasonOf(stage.run(...command, '--window', stage.window)), 'policy_denied');
    }
    assert.equal((await stage.run('windows')).windows[0].window_title, '[masked:title]');
    assert.equal((await stage.run('scene')).focus.app_name, 'gtk_orders');
  };
  await refusesAll();

  // Its process is enough, whatever its title.
  await page.evaluate(() =>
    Object.defineProperty(document, 'title', { set() {} })
      .querySelector('title')
      .replaceChildren('News'),
  );
  await waitFor('the new title', () => xdotool('getwindowname', stage.window) === 'News');
  await refusesAll();
  await page.reload();
  stage.configure('enabled = true');
});

test('by keyboard alone, the person picks another control, then denies', async () => {
  const acting = stage.doing('Archive');
  await card().locator('.outline.chosen').waitFor();
  await stage.audit('picking');
  stage.saveScreen('console-desktop');
  const pressOn = async (name) => {
    await waitFor(name, async () => {
      await page.keyboard.press('Tab');
      return page.evaluate(
        (wanted) =>
          document.activeElement.matches('button') && document.activeElement.textContent.includes(wanted),
        name,
      );
    });
    await page.keyboard.press('Enter');
  };
  await pressOn('Bananas');
  await card().locator('dd', { hasText: 'Bananas' }).waitFor();
  await pressOn('Approve');
  await acting;

  const denied = stage.doing('Delete');
  await card().getByText('May delete something').waitFor();
  await pressOn('Deny');
  assert.equal(await reasonOf(denied), 'approval_denied');
  assert.deepEqual(await stage.effects(), ['press Archive Bananas']);
});

test('a grant from the card covers the next action until it is revoked', async () => {
  const acting = stage.doing('Apply');
  await stage.button('Allow this app for 10 minutes, and remember this yes').click();
  await acting;
  await stage.doing('Apply');
  const unfamiliar = stage.doing('Other');
  await stage.button('Approve from now on').click();
  await unfamiliar;
  await stage.doing('Other');
  assert.deepEqual(await stage.effects(), ['press Apply', 'press Apply', 'press Other', 'press Other']);

  await stage.visit('grants');
  await page.getByText('the button "Other"').waitFor();
  await stage.audit('grants');
  await stage.button('Revoke').first().click();
  await page.getByText('any harmless action').waitFor({ state: 'detached' });
  await stage.button('Revoke all').click();
  await page.getByText('No grants').waitFor();
  assert.deepEqual((await stage.run('grant')).grants, []);
});

test('an app’s text stays text', async () => {
  await stage.effects('retitle <img src=x onerror=alert(1)> a\u202eb');
  const acting = stage.doing('Apply');
  await card().getByText('<img src=x onerror=alert(1)> a<U+202E>b').waitFor();
  await stage.button('Deny').click();
  await acting;
  await stage.effects('retitle Orders');
});

test('the survey gives each app its best interface, and says when it cannot tell', async () => {
  await stage.visit('survey');
  await page.getByRole('heading', { name: 'gtk_orders' }).waitFor();
  await page.getByLabel('Apps').fill('gtk_orders, <b>gimp');
  await page.keyboard.press('Enter');
  const closed = page.locator('[data-tier="R0_UNREACHABLE"]', { hasText: '<b>gimp' });
  await closed.locator('[data-cap="inconclusive"]').waitFor();
  assert.match(await page.locator('.survey li').first().innerText(), /gtk_orders.*Window server\s+1 window/s);
  await page.getByText('Reachable does not mean permitted').waitFor();
  await stage.audit('survey');
});

test('a script’s question shows its argument', async () => {
  const app = await stage.startWindowless();
  try {
    const acting = stage.run('do', '--app', 'gtk_windowless', '--script', 'greet', '--text', 'a\u202e<b>');
    await card().getByRole('heading', { name: 'Call the script app.greet' }).waitFor();
    assert.equal(await card().locator('pre').innerText(), 'a<U+202E><b>');
    await stage.button('Approve').click();
    await acting;
    assert.equal((await app.lines.next()).value, 'greet a\u202e<b>');
  } finally {
    app.kill();
  }
});

test('the audit page filters the record and reports its chain; the doctor lists its findings', async () => {
  await stage.visit('audit');
  await page.getByText(/The chain of \d+ records is intact/).waitFor();
  await page.locator('[data-event="executed"]').first().waitFor();
  await stage.audit('audit');
  await page.getByLabel('Event').selectOption('executed');
  await page.getByLabel('Client').fill('console');
  await page.getByLabel('App', { exact: true }).fill('gtk_orders');
  const others = page.locator('.timeline li').filter({ hasNotText: /^[\d:]+Executed.*consolegtk_orders/ });
  await waitFor('only those records', async () => (await others.count()) === 0);
  await page
    .locator('.timeline li', { hasText: /Other.*approved by console/ })
    .first()
    .waitFor();

  await stage.visit('doctor');
  await page.locator('[data-check="overlay"]', { hasText: 'Passed' }).waitFor();
  await stage.audit('doctor');
});

test('Stop stops, and Resume lifts it', async () => {
  await assertReady();
  await stage.button('Stop').click();
  await assertBlocked('stopped');
  assert.equal(await reasonOf(stage.doing('Apply')), 'stopped');
  await stage.button('Resume').click();
  await assertReady();
});

test('off: reading works and executing does not', async () => {
  stage.configure('enabled = false');
  await assertBlocked('exec_disabled');
  assert.ok(await stage.button('Highlight').isEnabled());
  await assertTerminalBlocked(/Actions are turned off/);
  stage.configure('enabled = true');
  await assertReady();
});

test('partly on: neither setting is enough by itself', async () => {
  stage.configure('enabled = false\nallow_remote = true');
  await assertBlocked('exec_disabled');
  stage.configure('enabled = true\n[approval]\nchannels = ["keys", "terminal"]');
  await stage.stateIs('Ready');
  const acting = stage.doing('Apply');
  await card().getByText('you can only deny').waitFor();
  await waitFor('the question to be armed', async () => (await stage.run('approvals')).approvals[0].armed);
  assert.ok(await stage.button('Approve').isDisabled());
  await stage.button('Deny').click();
  assert.equal(await reasonOf(acting), 'approval_denied');
  stage.configure('enabled = true');
});

test('remote-bound: the setting is on, and the controls follow the verdict', async () => {
  const open = stage.spawn('foreclick-web', '--bind', '0.0.0.0:0');
  try {
    await assertBlocked('exec_remote_bind_disabled');
    const { exec_enabled, bind_address } = await stage.run('status');
    assert.ok(exec_enabled && (await page.locator('.banner').innerText()).includes(bind_address));
    await assertTerminalBlocked(/open to the network/);
    stage.configure('enabled = true\nallow_remote = true');
    await assertReady();
  } finally {
    open.kill();
    stage.configure('enabled = true');
  }
});

test('status pending: nothing is enabled until the daemon has answered', async () => {
  const { pid } = await stage.run('status');
  process.kill(pid, 'SIGSTOP');
  try {
    await page.reload();
    await page.locator('.banner [data-reason="pending"]').waitFor();
    for (const name of ['Execute', 'Highlight', 'Read again'])
      assert.ok(await stage.button(name).isDisabled());
    await stage.button('Stop').click({ trial: true });
    await assertTerminalBlocked(/Asking the daemon/);
  } finally {
    process.kill(pid, 'SIGCONT');
  }
  await assertReady();
});

test('daemon down: it says so, and recovers from a crash and from a restart of everything', async () => {
  for (const end of [
    async () => process.kill((await stage.run('status')).pid, 'SIGKILL'),
    () => stage.run('down'),
  ]) {
    await end();
    await assertBlocked('daemon_unreachable');
    assert.ok(await stage.button('Highlight').isDisabled());
    await assertTerminalBlocked(/does not answer/);
    await stage.run('up');
    await assertReady();
  }
  const acting = stage.doing('Apply');
  await stage.button('Approve').click();
  await acting;
  assert.deepEqual(await stage.effects(), ['press Apply']);
});

test('whoever takes the port while Foreclick is down is not sent the login', async () => {
  await stage.run('down');
  await stage.stateIs('Offline');
  const requests = [];
  const squatter = createServer((request, response) => {
    requests.push(`${request.url} ${request.headers.authorization}`);
    response
      .writeHead(503, { connection: 'close' })
      .end('{"error": {"reason": "daemon_unreachable", "message": ""}}');
  });
  squatter.listen(new URL(page.url()).port, '127.0.0.1');
  await stage.button('Stop').click();
  await page.getByText('The stop did not get through').waitFor();
  await waitFor('the console to try again', () => requests.length >= 3);
  await new Promise((closed) => squatter.close(closed));
  assert.deepEqual(new Set(requests), new Set(['/api/console/proof undefined']));
  assert.equal(await page.evaluate(() => sessionStorage.length), 0);
  await stage.run('up');
  await assertReady();
});

test('a desktop shows live, takes the person’s keys only once taken over, and is then closed to agents', async (t) => {
  const there = (...args) => stage.run('--desktop', 'work', ...args);
  const text = async () => (await there('read', '--app', 'mousepad')).text.trim();
  await stage.run('desktop', 'start', 'work', '--size', '900x600');
  t.after(() => stage.run('desktop', 'stop', 'work', '--force'));
  const launching = there('do', 'launch Mousepad');
  await card().getByRole('link', { name: 'On the desktop work' }).click();
  await stage.button('Approve').click();
  assert.equal((await launching).result.effect, 'verified');
  const canvas = page.locator('.live-view[data-connected] canvas');
  const brightness = (it) => it.getContext('2d').getImageData(450, 350, 1, 1).data[1];
  await waitFor('the editor to show', async () => (await canvas.evaluate(brightness)) > 200);

  await stage.clickOnScreen(canvas);
  xdotool('type', 'watching');
  const waiting = there('wait', 'Never there', '--timeout', '60');
  await stage.clickOnScreen(stage.button('Take over'));
  await page.locator('.live-view.taken-over').waitFor();
  assert.equal(await reasonOf(waiting), 'person_interrupted');
  await stage.clickOnScreen(canvas);
  await canvas.evaluate((it) => it.addEventListener('keyup', ({ key }) => (it.dataset.last = key)));
  xdotool('type', 'Signed in 42');
  await page.locator('canvas[data-last="2"]').waitFor();
  assert.equal(await reasonOf(there('scene')), 'person_interrupted');
  await stage.audit('desktops');

  await waitFor('the hand-back', async () => {
    if (await stage.button('Hand back').isVisible()) await stage.button('Hand back').click({ delay: 100 });
    return !(await stage.run('desktop', 'list')).desktops[0].taken_over;
  });
  await waitFor('the person’s text', async () => (await text()) === 'Signed in 42');
  await canvas.waitFor();
  await stage.visit('approvals');
});

test('every page holds in Korean and in the dark, also at phone width', async () => {
  await stage.button('Dark theme').click();
  await stage.button('한국어').click();
  await stage.stateIs('준비됨');
  await stage.run('grant', '--app', 'mousepad', '--action', 'click,key', '--uses', '5');
  for (const [size, width] of Object.entries({ wide: 1_040, phone: 360 })) {
    await page.setViewportSize({ width, height: 700 });
    const ready = {
      desktops: '.empty',
      inspector: '.tree',
      survey: '.probes',
      terminal: '.screen',
      audit: '.timeline',
      grants: '.rows',
      doctor: '.rows',
      approvals: '.timeline',
    };
    for (const [name, content] of Object.entries(ready)) {
      await stage.visit(name);
      await page.locator(content).first().waitFor();
      await stage.audit(`ko-${size}-${name}`);
    }
    const acting = stage.doing('Delete');
    await card().locator('.outline.risky').waitFor();
    await stage.button('승인').click({ trial: true });
    await stage.audit(`ko-${size}-approval`);
    await stage.button('거부').click();
    await acting;
  }
});

test('signing out ends the login, and a new link starts another', async () => {
  await stage.run('console', '--logout');
  await page.getByText('로그아웃되었습니다').waitFor();
  await stage.audit('signed-out');
  await page.goto((await stage.run('console', '--print')).url);
  await stage.stateIs('준비됨');
  assert.ok(!page.url().includes('login'));
});
