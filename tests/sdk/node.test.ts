// The installed npm package. test_examples.py provides the daemon and mousepad, and checks the saved file.

import assert from 'node:assert/strict';
import { appendFileSync, existsSync } from 'node:fs';
import http2 from 'node:http2';
import { mock, test } from 'node:test';

import { Client, ForeclickError, type QueryOptions } from 'foreclick';

const app = 'mousepad';
const text = 'Hello 안녕 é😀';
const home = process.env.FORECLICK_HOME ?? assert.fail('run this through tests/sdk/run');
const client = new Client();
// It only watches: each call still goes to the daemon.
const called = new Set<string | undefined>();
const { connect } = http2;
mock.method(http2, 'connect', (address: string, options: http2.ClientSessionOptions) => {
  const session = connect(address, options);
  const request = session.request.bind(session);
  session.request = (headers, settings) => {
    called.add(
      String((headers as http2.OutgoingHttpHeaders)[':path'])
        .split('/')
        .at(-1),
    );
    return request(headers, settings);
  };
  return session;
});

test('reading', async () => {
  assert((await client.status()).execAvailable);
  assert.equal((await client.windows())[0].appName, app);
  const { sceneId } = await client.scene({ app });
  assert.equal((await client.scene({ since: sceneId })).since, sceneId);
  assert.equal((await client.find({ app, instruction: 'File' })).candidates[0].element?.label, 'File');
  await assert.rejects(client.wait({ app, instruction: 'Rocket', timeoutSecs: 0 }), {
    reason: 'wait_timeout',
  });
});

test('the doctor, the identity, summaries and a screenshot', async () => {
  assert((await client.doctor()).checks.length > 0);
  assert.equal(await client.identity(), 'local');
  const summaries = client.summaries();
  assert.equal((await summaries.next()).value.execAvailable, true);
  await summaries.return(undefined);
  const { png } = await client.screenshot({ app });
  assert.equal(Buffer.from(png).toString('latin1', 1, 4), 'PNG');
});

test('mistakes', async () => {
  await assert.rejects(client.do({ ap: app } as QueryOptions), TypeError);
  await assert.rejects(client.find({ instruction: 'x'.repeat(300_000) }), { reason: 'limit_exceeded' });
  await assert.rejects(new Client({ token: 'wrong' }).status(), { reason: 'unauthorized' });
  await new Client({ token: '' }).status();
  await assert.rejects(new Client({ desktop: 'other' }).windows(), { reason: 'not_found' });
  await assert.rejects(new Client({ desktop: '업무' }).windows(), { reason: 'bad_request' });
  const nobody = new Client({ home: `${home}/nobody` });
  await assert.rejects(nobody.do({ key: 'a' }), {
    reason: 'daemon_unreachable',
    dispatched: 'none',
    hint: /foreclick up/,
  });
});

test('Windows goes through the relay, which says when there is no daemon', async (context) => {
  const { platform } = process;
  context.after(() => Object.defineProperty(process, 'platform', { value: platform }));
  Object.defineProperty(process, 'platform', { value: 'win32' });
  assert.equal(await new Client().identity(), 'local');
  await assert.rejects(new Client({ home: `${home}/none` }).do({ app, key: 'a' }), {
    reason: 'daemon_unreachable',
    dispatched: 'none',
    message: /^no daemon answers at /,
  });
});

test('a signal withdraws the question', { timeout: 30_000 }, async () => {
  const controller = new AbortController();
  const options = { app, role: 'text_field', text: 'never', signal: controller.signal };
  await assert.rejects(client.do({ ...options, onWaiting: () => controller.abort() }), {
    name: 'AbortError',
  });
  while ((await client.status()).activeSessions > 0);
});

test('events follow a session until it is cancelled', async () => {
  const session = await client.propose({ app, role: 'text_field' });
  const states = [];
  for await (const { state } of session.events()) {
    if (states.push(state) === 1) await session.cancel();
  }
  assert.deepEqual(states, ['proposed', 'cancelled']);
  assert.equal((await session.events({ after: 1n }).next()).value.state, 'cancelled');
});

test('the survey, menus and scripts', async () => {
  const { apps } = await client.survey(app, 'gimp');
  assert.deepEqual([apps[0].running, apps[1].caps], [true, ['inconclusive']]);
  assert((await client.menu({ app })).some(({ path }) => path === 'File > Save'));
  assert((await client.scripts({ app })).some(({ name }) => name === 'win.file.save'));
});

test('commands', { timeout: 30_000 }, async () => {
  const ran = await client.run(['sh', '-c', 'pwd; printf "$0" >&2; exit 7', text], { cwd: 'inner' });
  assert.deepEqual([ran.exitCode, ran.stdout, ran.stderr], [7, `${home}/work/inner\n`, text]);
  await assert.rejects(client.run(['sh', '-c', 'yes']), {
    reason: 'limit_exceeded',
    stdout: 'y\n'.repeat(512),
  });
  await assert.rejects(client.run(['pwd']), { reason: 'policy_denied', dispatched: 'none' });

  const controller = new AbortController();
  let shell = '';
  const onOutput = (_: string, pid: Uint8Array) => {
    shell = `/proc/${Buffer.from(pid).toString().trim()}`;
    controller.abort();
  };
  const running = client.run(['sh', '-c', 'echo $$; sleep 600'], { onOutput, signal: controller.signal });
  await assert.rejects(running, { name: 'AbortError' });
  while (existsSync(shell)) await client.status();
});

test('a terminal', { timeout: 30_000 }, async () => {
  const ran = await client.run(['sh', '-c', 'read line; echo "$TERM $(stty size) got $line"'], {
    terminal: { columns: 80, rows: 24 },
    terminalType: 'vt100',
    onStarted: async (id) => {
      await client.feed(id, { resize: { columns: 50, rows: 9 } });
      await client.feed(id, { text: '안녕\n' });
    },
  });
  assert.match(ran.stdout, /vt100 9 50 got 안녕/);
});

test('under a rule', async () => {
  appendFileSync(`${home}/config.toml`, `\n[[rule]]\napp = "${app}"\ndecision = "allow"\n`);
  await assert.rejects(
    client.do({ app, role: 'menu_item' }),
    (error) => error instanceof ForeclickError && error.reason === 'ambiguous' && error.candidates.length > 1,
  );

  const session = await client.propose({ app, role: 'text_field' });
  await session.highlight();
  await session.execute(await session.confirm(session.candidates[0], { text: 'draft' }));
  assert.equal((await session.show()).state, 'executed');
  const scene = await client.scene({ app });
  const field = scene.elements.find(({ value }) => value === 'draft') ?? assert.fail('nothing was typed');
  await client.doElement(scene, field, { action: 'set_value', text: '' });

  const { ref } = field;
  await client.do({ ref, text: 'one two' });
  await client.do({ ref, text: 'two', caret: 'before' });
  await client.do({ ref, text: 'and ' });
  await client.do({ ref, at: [100, 80] });
  await assert.rejects(client.do({ ref, at: [9, 9], via: [[12, 9000]], toAt: [14, 9] }), {
    reason: 'candidate_invalid',
  });
  assert.equal((await client.read({ app })).text, 'one and two');
  await client.do({ ref, action: 'set_value', text: '' });

  const ran: number[] = [];
  const steps = [
    { app, role: 'text_field', text },
    { app, role: 'text_field', wait: { value: text } },
    { app, instruction: 'Rocket', wait: { timeoutSecs: 0 } },
  ];
  await assert.rejects(client.plan(steps, { onStep: ({ step }) => ran.push(step) }), {
    reason: 'wait_timeout',
    step: 3,
  });
  assert.deepEqual(ran, [1, 2]);
  assert.equal((await client.plan([{ app, script: 'win.file.save' }])).length, 1);

  assert((await client.stop()).stopped);
  await assert.rejects(client.do({ app, key: 'a' }), { reason: 'stopped', dispatched: 'none' });
});

test('a daemon that dies during a call', async () => {
  const { pid } = await client.status();
  const events = (await client.propose({ app })).events();
  await events.next();
  process.kill(pid, 'SIGKILL');
  await assert.rejects(events.next(), { reason: 'daemon_unreachable' });
});

test('the tests above have made every call that the service has for clients', () => {
  assert.deepEqual(called, new Set(process.env.CLIENT_RPCS?.split(' ')));
});
