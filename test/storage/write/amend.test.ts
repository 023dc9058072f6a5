import fs from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { diskStorage } from '../../../src/storage/disk-storage.js';
import { scratchFolder } from '../../support/scratch.js';
import { withCode } from '../../support/worlds.js';

const START = Buffer.alloc(100_000, 'a');
const LONGER = [START, Buffer.from('new end')];

async function staging() {
  const root = scratchFolder();
  const path = join(root, 'file');
  fs.writeFileSync(path, 'old');
  const storage = diskStorage({ fsync: true }, { root, warn: () => undefined });
  const staged = await storage.stage(path, [START, Buffer.from('end')]);
  const temporary = join(
    root,
    fs.readdirSync(root).find((name) => name !== 'file'),
  );
  return { root, path, staged, temporary };
}

test('an amended file is synced before it is committed, and holds the new content', async () => {
  const { path, staged } = await staging();
  const fsync = vi.spyOn(fs, 'fsync');
  onTestFinished(() => fsync.mockRestore());
  const amended = await staged.amend(LONGER);
  expect([fsync.mock.calls.length, fs.readFileSync(path, 'utf8')]).toEqual([1, 'old']);
  await amended.commit();
  expect(fs.readFileSync(path).equals(Buffer.concat(LONGER))).toBe(true);
});

test('a short write of the new end is an error, and changes nothing', async () => {
  const { root, path, staged } = await staging();
  const writeSync = vi.spyOn(fs, 'writeSync').mockReturnValue(2);
  const amending = staged.amend(LONGER).finally(() => writeSync.mockRestore());
  await expect(amending).rejects.toThrow(withCode('IO_ERROR', /only 100002 of 100007 bytes fit/));
  await staged.discard();
  expect([fs.readdirSync(root), fs.readFileSync(path, 'utf8')]).toEqual([['file'], 'old']);
});

test.each([
  ['is gone', () => undefined],
  ['has become a symbolic link', fs.symlinkSync],
  ['has become a hard link to another file', fs.linkSync],
])('a temporary file that %s is not amended', async (_, link) => {
  const { root, staged, temporary } = await staging();
  const [other, content] = [join(root, 'other'), fs.readFileSync(temporary)];
  fs.writeFileSync(other, content);
  fs.rmSync(temporary);
  link(other, temporary);
  expect(await staged.amend(LONGER)).toBeUndefined();
  expect(fs.readFileSync(other).equals(content)).toBe(true);
});
