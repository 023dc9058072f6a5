import * as fs from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { breakIfStale } from '../../src/storage/stale-lock.js';
import { scratchFolder } from '../support/scratch.js';

test('a lock that is dated in the future is broken once it has not been refreshed for ten seconds', async () => {
  const path = join(scratchFolder(), 'config.json.lock');
  let elapsed = 0;
  const run = async (_operation, _path, action) => action();
  const io = { fs, run, runIfThere: run, clock: { now: () => Date.now() - 3_600_000, elapsed: () => elapsed } };
  const isBrokenAt = (ms) => ((elapsed = ms), breakIfStale(io, path, fs.lstatSync(path)));
  fs.mkdirSync(path);
  expect([await isBrokenAt(0), await isBrokenAt(9000)]).toEqual([false, false]);
  fs.utimesSync(path, new Date(), new Date(Date.now() + 9000));
  expect([await isBrokenAt(11_000), await isBrokenAt(21_001)]).toEqual([false, true]);
  expect(fs.existsSync(path)).toBe(false);
});
