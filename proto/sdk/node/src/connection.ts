import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { stat } from 'node:fs/promises';
import { connect } from 'node:net';
import { resolve } from 'node:path';
import { Duplex } from 'node:stream';
import { text } from 'node:stream/consumers';

import { socketPath } from './home.js';

/** Opens a connection to this user's own daemon, or rejects with the reason that there is none. */
export type Dial = () => Promise<Duplex>;

export function dialler(home?: string): Dial {
  const relay = process.env.FORECLICK_RELAY || (process.platform === 'win32' ? 'foreclick' : undefined);
  if (relay) return () => throughRelay(relay, home);
  const path = socketPath(home);
  return () => toSocket(path);
}

/** Node does not tell who the peer is, so the socket's owner stands for it. */
async function toSocket(path: string): Promise<Duplex> {
  const absent = (cause: NodeJS.ErrnoException) => {
    throw new Error(`no daemon answers at ${path}: ${cause.code}`);
  };
  const { uid } = await stat(path).catch(absent);
  if (uid !== process.geteuid?.()) throw new Error(`${path} belongs to another user`);
  const socket = connect(path);
  await once(socket, 'connect').catch(absent);
  return socket;
}

/** Any user can take a named pipe's name first. The CLI can ask who owns it, and Node cannot. */
async function throughRelay(program: string, home?: string): Promise<Duplex> {
  // Windows would otherwise look for the program in the working folder first.
  process.env.NoDefaultCurrentDirectoryInExePath ??= '1';
  const env = home ? { ...process.env, FORECLICK_HOME: resolve(home) } : process.env;
  const relay = spawn(program, ['relay'], { env, windowsHide: true });
  const complaint = text(relay.stderr);
  await once(relay, 'spawn').catch((cause: NodeJS.ErrnoException) => {
    throw new Error(
      `${program} cannot be started (${cause.code}); put it on the PATH, or name it in FORECLICK_RELAY`,
    );
  });
  // The daemon speaks first, so a relay that ends without a byte has not reached it.
  await once(relay.stdout, 'readable');
  if (relay.stdout.readableLength === 0) {
    throw new Error((await complaint).replace(/^error: /, '').split(/\r?\n/)[0]);
  }
  return Duplex.from({ readable: relay.stdout, writable: relay.stdin });
}
