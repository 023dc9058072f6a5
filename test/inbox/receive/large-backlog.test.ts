import { expect, it, vi } from 'vitest';
import { TeamsError } from '../../../src/index.js';
import { HeapTally } from '../../../src/util/heap-limits.js';
import { ALICE, bodies, crewWorld, entry } from '../../support/worlds.js';

it('a backlog that does not fit in the heap is handed out in parts, and none of it is skipped', async () => {
  const world = await crewWorld('memory');
  world.write(ALICE, [entry('a'), entry('b'), entry('c')]);
  const full = () => {
    throw new TeamsError('TOO_LARGE', 'The heap is full.');
  };
  vi.spyOn(HeapTally.prototype, 'add').mockImplementationOnce(full).mockReturnValueOnce().mockImplementationOnce(full);
  const unread = world.inbox('alice').trackUnread();
  await expect(unread.take()).rejects.toMatchObject({ code: 'TOO_LARGE' });
  expect([bodies(await unread.take()), bodies(await unread.take())]).toEqual([['a'], ['b', 'c']]);
});
