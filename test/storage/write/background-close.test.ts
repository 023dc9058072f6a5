import fs from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { freeInBackground } from '../../../src/storage/write/background-close.js';
import { scratchFolder } from '../../support/scratch.js';

test.each([1, 100])('of %i replaced files, few are open at a time, and all are closed', async (count) => {
  const path = join(scratchFolder(), 'file');
  fs.writeFileSync(path, '');
  const [open, close] = [vi.spyOn(fs, 'openSync'), vi.spyOn(fs, 'close')];
  onTestFinished(() => void vi.restoreAllMocks());
  const action = vi.fn();
  for (let done = 0; done < count; done++) freeInBackground(path, action);
  const opened = open.mock.results.map(({ value }) => value);
  expect(action).toHaveBeenCalledTimes(count);
  expect(opened.length).toSatisfy((length) => length > 0 && length <= 20);
  await vi.waitFor(() => expect(close.mock.calls.map(([fd]) => fd)).toEqual(expect.arrayContaining(opened)), 60_000);
});
