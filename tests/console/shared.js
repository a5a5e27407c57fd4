// The one stage that the tests share. Each leaves it as it found it.

import assert from 'node:assert/strict';
import { after, afterEach, before } from 'node:test';

import { Stage } from './stage.js';

export const stage = new Stage();
export let page;

before(async () => {
  await stage.start();
  page = stage.page;
});

afterEach(() => assert.deepEqual([...new Set(stage.faults.splice(0))], []));

after(() => stage.end());

export const card = () => page.locator('.approval');

export const reasonOf = async (acting) => (await acting).error?.reason;

export async function inspect(instruction) {
  await stage.visit('inspector');
  await page.getByLabel('Instruction').fill(instruction);
  await page.locator('.candidates button', { hasText: instruction }).first().waitFor();
}

export const terminalInput = () => page.getByLabel('Terminal input');

/** Waits until the console has heard of it. */
export async function turnExecution(isOn) {
  stage.configure(`enabled = ${isOn}`);
  await page.locator(isOn ? '.state.ready' : '.state.exec_disabled').waitFor();
}

/** Until the test ends, nothing in the app asks. */
export function allowTheApp(t, app = 'gtk_orders') {
  stage.configure(`enabled = true\n[[rule]]\napp = "${app}"\ndecision = "allow"\nrisky = true`);
  t.after(() => stage.configure('enabled = true'));
}

/** Until the test ends, the console is in Korean. */
export async function inKorean(t) {
  await stage.button('한국어').click();
  t.after(() => stage.button('English').click());
}
