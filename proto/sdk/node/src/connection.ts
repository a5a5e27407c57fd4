import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { stat } from 'node:fs/promises';
import { connect } from 'node:net';
import { delimiter, isAbsolute, join, resolve } from 'node:path';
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

/** Windows would look in the working folder first, and a program there would get the token. */
function locate(program: string): string {
  if (isAbsolute(program)) return program;
  const folders = (process.env.PATH ?? '').split(delimiter).filter(isAbsolute);
  const found = folders
    .flatMap((folder) => [`${program}.exe`, program].map((name) => join(folder, name)))
    .find(existsSync);
  if (!found) throw new Error(`${program} is not on the PATH; give its whole path in FORECLICK_RELAY`);
  return found;
}

/** Any user can take a named pipe's name first. The CLI can ask who owns it, and Node cannot. */
async function throughRelay(program: string, home?: string): Promise<Duplex> {
  const env = home ? { ...process.env, FORECLICK_HOME: resolve(home) } : process.env;
  const relay = spawn(locate(program), ['relay'], { env, windowsHide: true });
  const complaint = text(relay.stderr);
  await once(relay, 'spawn');
  // The daemon speaks first, so a relay that ends without a byte has not reached it.
  await once(relay.stdout, 'readable');
  if (relay.stdout.readableLength === 0) {
    throw new Error((await complaint).replace(/^error: /, '').split(/\r?\n/)[0]);
  }
  return Duplex.from({ readable: relay.stdout, writable: relay.stdin });
}
