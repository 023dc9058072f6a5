import { setTimeout } from 'node:timers/promises';
import { expect, test, vi } from 'vitest';
import { InboxClient } from '../../src/index.js';
import { internalsOf } from '../../src/teams/store-internals.js';
import { Scheduler } from '../../src/testing/scheduler.js';
import { fakeTeam, inboxPath, textsOf } from './support.js';

const seeds = Array.from({ length: 12 }, (_, seed) => seed);

async function race(seed) {
  const fake = await fakeTeam({ seed });
  const mkdir = vi.spyOn(fake.fs, 'mkdirSync');
  const send = (name) => new InboxClient({ store: fake.openStore(), team: fake.team, name }).send('alice', name);
  await Promise.all([send('a'), send('b'), fake.lead.send('alice', 'c'), fake.member('bob').send('alice', 'd')]);
  return `${textsOf(fake, 'alice').join('')} after ${mkdir.mock.calls.length} tries`;
}

test('the same seed gives the same run, alone or among others, and other seeds give other runs', async () => {
  const together = await Promise.all(seeds.map(race));
  const alone = [];
  for (const seed of seeds) alone.push(await race(seed));
  expect(alone).toEqual(together);
  expect(new Set(alone.map((run) => run.slice(0, 4))).size).toBeGreaterThan(3);
});

test('with a seed, a reader can catch an in-place write empty and half done', async () => {
  const fake = await fakeTeam({ seed: 1, generation: 'old', messages: [{ to: 'alice', text: 'a' }] });
  const seen = new Set();
  let isDone = false;
  void fake.lead.send('alice', 'b').then(() => (isDone = true));
  while (!isDone) {
    const text = fake.fs.readFileSync(inboxPath(fake, 'alice'), 'utf8');
    seen.add(text === '' ? 'empty' : text.endsWith(']') ? 'whole' : 'half');
    await new Promise(setImmediate);
  }
  expect([...seen]).toEqual(['whole', 'empty', 'half']);
});

test('seeded time does not run ahead while the test waits for something else', async () => {
  const members = Array.from({ length: 20 }, (_, index) => `m${index}`);
  const fake = await fakeTeam({ seed: 1, members, tasks: [{ subject: 'taken', owner: 'team-lead' }] });
  for (const name of members) fake.member(name).start({ onTask: () => 'done' });
  fake.lead.start();
  // The clients of earlier tests still check on their sends, each on its own team's clock.
  const step = vi.spyOn(internalsOf(fake.store).storage.clock, 'step');
  const waiting = fake.waitForMessage({ type: 'idle_notification' });
  await setTimeout(50);
  expect(step).not.toHaveBeenCalled();
  await fake.lead.send('m0', 'late');
  expect((await waiting).from).toBe('m0');
  expect(step).toHaveBeenCalled();
});

test('timers fire in the order of their times, and a cancelled one never', async () => {
  const clock = new Scheduler(1, true);
  const fired = [];
  clock.timer(2000, () => fired.push('background'), { background: true });
  clock.timer(1000, () => fired.push('first'));
  clock.timer(1500, () => fired.push('cancelled'))();
  await new Promise((resolve) => clock.timer(3_600_000, resolve));
  expect(fired).toEqual(['first', 'background']);
  expect(clock.elapsed()).toBe(3_600_000);
});
