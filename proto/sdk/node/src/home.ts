import { statSync } from 'node:fs';
import { homedir } from 'node:os';
import { isAbsolute, join, resolve } from 'node:path';

/** Finds the daemon's socket as the CLI does. */
export function socketPath(home?: string): string {
  return join(runFolder(home || process.env.FORECLICK_HOME), 'foreclickd.sock');
}

function runFolder(home?: string): string {
  if (home) return resolve(home, 'run');
  if (process.platform === 'darwin') return join(homedir(), 'Library/Application Support/foreclick/run');
  // Not XDG_RUNTIME_DIR: agent hosts drop it from the environment.
  const runtime = `/run/user/${process.geteuid?.()}`;
  if (statSync(runtime, { throwIfNoEntry: false })?.isDirectory()) return join(runtime, 'foreclick');
  const state = process.env.XDG_STATE_HOME ?? '';
  return join(isAbsolute(state) ? state : join(homedir(), '.local/state'), 'foreclick/run');
}
