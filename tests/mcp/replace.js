// Cancels one call and then does a whole task, with the official TypeScript client. test_mcp.py runs it.

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';

import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';

const [command, steps] = process.argv.slice(2);
const client = new Client({ name: 'test', version: '1' });
const env = { FORECLICK_HOME: process.env.FORECLICK_HOME };
await client.connect(new StdioClientTransport({ command, args: ['mcp'], env }));
assert.equal((await client.listTools()).tools.length, 15);

async function call(name, options, requestOptions) {
  const request = { name, arguments: { app: 'mousepad', ...options } };
  const result = await client.callTool(request, undefined, requestOptions);
  assert.ok(!result.isError, result.content[0].text);
}

// Closing a window asks even under the rule.
const cancelling = new AbortController();
const onprogress = ({ message }) => message.includes('approve') && cancelling.abort();
await assert.rejects(call('act', { action: 'close_window' }, { signal: cancelling.signal, onprogress }));
assert.ok(cancelling.signal.aborted);
const deadline = Date.now() + 30_000;
while (JSON.parse(execFileSync(command, ['--json', 'approvals'])).approvals.length > 0) {
  assert.ok(Date.now() < deadline, 'the question stayed');
}

await call('act', { role: 'text_field', text: 'Hello world' });
await call('plan', { steps: JSON.parse(steps) });
await call('act', { menu: 'File > Save' });
await client.close();
