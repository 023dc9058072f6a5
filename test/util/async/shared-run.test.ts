import { expect, it } from 'vitest';
import { SharedRun } from '../../../src/util/async/shared-run.js';

it('one run serves all who ask before it starts, and a later caller gets a run of its own', async () => {
  let [runs, late] = [0, undefined];
  const shared = new SharedRun(async () => {
    late ??= shared.run();
    return ++runs;
  });
  expect(await Promise.all([shared.run(), shared.run()])).toEqual([1, 1]);
  expect(await late).toBe(2);
});

it('a run that fails does not stop the next', async () => {
  let runs = 0;
  const shared = new SharedRun(async () => (++runs === 1 ? Promise.reject(new Error('first')) : runs));
  await expect(shared.run()).rejects.toThrow('first');
  expect(await shared.run()).toBe(2);
});
