import { getEventListeners } from 'node:events';
import { expect, it } from 'vitest';
import { systemClock } from '../../../src/util/async/clock.js';
import { raceDeadline } from '../../../src/util/async/deadline.js';

const never = new Promise(() => {});

it('a wait ends with the reason of whichever signal aborts, and leaves no listener on the others', async () => {
  const [one, other] = [new AbortController(), new AbortController()];
  const waiting = raceDeadline(systemClock, { signals: [one.signal, undefined, other.signal] }, never);
  other.abort('stop');
  await expect(waiting).rejects.toBe('stop');
  expect(getEventListeners(one.signal, 'abort')).toEqual([]);
});

it('a signal that has aborted already ends the wait at once', async () => {
  await expect(raceDeadline(systemClock, { signals: [AbortSignal.abort('early')] }, never)).rejects.toBe('early');
});

it('a time limit ends the wait with its own error', async () => {
  const deadline = { signals: [], timeoutMs: 1, timeoutError: () => new Error('late') };
  await expect(raceDeadline(systemClock, deadline, never)).rejects.toThrow('late');
});
