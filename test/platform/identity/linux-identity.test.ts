import { expect, test, vi } from 'vitest';
import { livenessOf, thisProcess } from '../../../src/platform/identity/process-identity.js';

const host = vi.hoisted(() => ({ name: 'before' }));
vi.mock('node:os', async (original) => ({ ...(await original()), hostname: () => host.name }));

test.runIf(process.platform === 'linux')('a new host name hides neither a live process nor a dead one', () => {
  const alive = thisProcess();
  const dead = { ...alive, procStart: '1' };
  host.name = 'after';
  expect([alive, dead].map(livenessOf)).toEqual(['alive', 'dead']);
  expect(livenessOf({ ...dead, machine: 'another boot' })).toBe('unknown');
  expect(livenessOf({ ...dead, pidSpace: 'container#pid:[1]' })).toBe('unknown');
});
