import { describe, expect, onTestFinished, test } from 'vitest';
import { InboxClient, TaskQueue, TeamWatcher } from '../../src/index.js';
import { createFakeTeam } from '../../src/testing/index.js';
import { fakeTeam } from './support.js';

async function watch({ store, team }) {
  const watcher = new TeamWatcher({ store, team });
  onTestFinished(() => watcher.close());
  const events = [];
  void (async () => {
    // A replayed event is seen at a new time.
    for await (const event of watcher) events.push({ ...event, at: undefined });
  })();
  await watcher.start();
  return { watcher, events };
}

/** A run whose recording begins when the team already has members, mail and a task. */
async function recordedRun() {
  const fake = await fakeTeam({ bots: ['bot'], tasks: ['older'], messages: [{ to: 'bot', text: 'older' }] });
  const { store, team } = fake;
  const { watcher, events } = await watch(fake);
  const [inbox, tasks] = [new InboxClient({ store, team, name: 'bot' }), new TaskQueue({ store, team })];
  const steps = [
    async () => inbox.ack(await inbox.read()),
    () => tasks.claim('1', 'bot', { leaseMs: 60_000 }),
    () => store.addMember(team, { name: 'carol' }),
    ...[1, 2, 3].flatMap((count) => [() => inbox.send('alice', `${count}`), () => fake.member('alice').deliver()]),
    () => tasks.create({ subject: 'newer' }),
    () => tasks.complete('1', { owner: 'bot', result: { ok: true } }),
    () => store.updateMember(team, 'bob', { model: 'small' }),
    () => store.removeMember(team, 'alice'),
    () => tasks.delete('2'),
    () => fake.fs.rmSync(`${fake.root}/teams/${team}/config.json`),
  ];
  for (const step of steps) await Promise.resolve(step()).then(() => watcher.flush());
  await expect.poll(() => events.at(-1).type).toBe('team:deleted');
  return events;
}

const replayOf = (history, options = {}) => fakeTeam({ members: [], history, ...options });

describe.each([false, true])('with onDisk: %s', (onDisk) => {
  test('a watcher sees each recorded event of a replay, whole and in order', async () => {
    const history = await recordedRun();
    expect(new Set(history.map(({ type }) => type)).size).toBe(11);
    const fake = await replayOf(history, { onDisk });
    const { events } = await watch(fake);
    await fake.replay();
    expect(events).toEqual(history);
  });
});

test('a team whose creation was recorded does not exist until it is replayed', async () => {
  const source = await fakeTeam();
  const recording = await watch({ store: source.store, team: 'made' });
  await source.store.create('made');
  await recording.watcher.flush();
  const fake = await replayOf(recording.events);
  await expect(fake.store.get('made')).rejects.toMatchObject({ code: 'TEAM_NOT_FOUND' });
  const { events } = await watch(fake);
  await fake.replay();
  expect(events.map(({ type }) => type)).toEqual(['team:created', 'member:joined']);
  expect(events).toEqual(recording.events);
});

test('a replay can stop after some events, and go on from there', async () => {
  const history = await recordedRun();
  const fake = await replayOf(history);
  const { events } = await watch(fake);
  await fake.replay({ count: 2 });
  expect(events).toEqual(history.slice(0, 2));
  await fake.replay();
  expect(events).toEqual(history);
  expect(fake.messages({ to: 'alice' })).toHaveLength(3);
});

test('a history that cannot be played is refused, with the cause', async () => {
  const joined = (team) => ({ type: 'member:joined', team, member: { name: 'x' } });
  await expect(createFakeTeam({ history: [joined('a'), joined('b')] })).rejects.toThrow('one team');
  await expect(createFakeTeam({ history: [{ type: 'task:created', team: 'a' }] })).rejects.toThrow('task');
  await expect(createFakeTeam({ history: [], tasks: ['x'] })).rejects.toThrow('leave out "tasks"');
  await expect((await fakeTeam()).replay()).rejects.toThrow('nothing to replay');
});
