import * as fs from 'node:fs';
import { hostname, tmpdir } from 'node:os';
import { join } from 'node:path';

export const pidSpace = `${hostname()}#${fs.readlinkSync('/proc/self/ns/pid')}`;

/** Makes a sample name no real machine. A history counts bytes, so each new text is as long as the one that it replaces. */
export function hideMachine(sample, { root, installed }) {
  const standIns = [
    [root, '/home/me/'],
    [installed, '/opt/sdk'],
    [process.execPath, '/bin/node'],
    [pidSpace, 'elsewhere#'],
    [fs.readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').trim(), 'another-boot-'],
    [tmpdir(), '/run'],
  ];
  const hide = (text, [real, madeUp]) => text.replaceAll(real, madeUp.padEnd(real.length, 'x').slice(0, real.length));
  for (const name of fs.readdirSync(sample, { recursive: true })) {
    const path = join(sample, name);
    if (fs.statSync(path).isFile()) fs.writeFileSync(path, standIns.reduce(hide, fs.readFileSync(path, 'utf8')));
  }
}
