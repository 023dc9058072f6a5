import { expect, test } from 'vitest';
import { InboxClient } from '../../../src/index.js';
import { sleep } from '../../../src/util/async/clock.js';
import { textsOf } from '../../testing/support.js';
import { simulatedTeam } from '../seeds.js';

/** One process freezes before its operation number `at`, for so long that another breaks its lock and writes. */
async function sendsWithStall(at) {
  await using fake = await simulatedTeam(1, { messages: [{ to: 'alice', text: 'old' }] });
  const clientOn = (store) => new InboxClient({ store, team: fake.team, name: 'tool' });
  const other = clientOn(fake.store);
  let [count, stall, operation] = [0];
  const store = fake.storeWith((next) => {
    if (count++ === at) [operation, stall] = [next, sleep(fake.clock, 11_000).then(() => other.send('alice', 'b'))];
    return stall;
  });
  await clientOn(store).send('alice', 'a');
  if (!stall) return undefined;
  return { operation, texts: textsOf(fake, 'alice').sort().join(), status: await other.status(await stall) };
}

test('a writer that stalls until its lock is broken overwrites no one, unless it stalls right at the rename', async () => {
  const results = [];
  for (let result; (result = await sendsWithStall(results.length));) results.push(result);
  // No system call checks a lock and renames a file in one step. The other sender can still tell.
  expect(results.filter(({ texts, status }) => texts !== 'a,b,old' || status !== 'unread')).toEqual([
    { operation: 'rename', texts: 'a,old', status: 'lost' },
  ]);
  expect(results.map(({ operation }) => operation)).toEqual(expect.arrayContaining(['lock', 'check-lock', 'unlock']));
});
