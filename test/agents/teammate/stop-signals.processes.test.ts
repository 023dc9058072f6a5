import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { setTimeout } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { expect, onTestFinished, test } from 'vitest';
import { createTeam } from '../support/team.js';

/** Starts two bots in one process, and resolves once each is in a task. */
async function busyBots(habit = 'plain') {
  const { root, team, tasks, store } = await createTeam();
  for (const subject of ['a', 'b']) await tasks.create({ subject });
  const script = fileURLToPath(new URL('../support/busy-bots.js', import.meta.url));
  const child = spawn(process.execPath, [script, root, team, habit], { stdio: ['ignore', 'pipe', 'inherit'] });
  onTestFinished(() => void child.kill('SIGKILL'));
  const ended = once(child, 'exit').then(([code, signal]) => signal ?? code);
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  const nextLine = async () => (await lines.next()).value;
  expect([await nextLine(), await nextLine()]).toEqual(['busy', 'busy']);
  const left = async () => ({
    locks: readdirSync(root, { recursive: true }).filter((path) => path.endsWith('.json.lock')),
    members: (await store.get(team)).members.map(({ name }) => name),
    tasks: (await tasks.list()).map(({ status, attempts, crashes = 0 }) => [status, attempts, crashes]),
  });
  return { child, ended, nextLine, left };
}

const CLEAN = { locks: [], members: ['team-lead'], tasks: Array(2).fill(['pending', 0, 0]) };

test.each([
  ['SIGINT', 'plain'],
  ['SIGTERM', 'signal-exit'],
])('%s, sent twice, closes every bot and then ends a %s program', async (signal, habit) => {
  const { child, ended, left } = await busyBots(habit);
  child.kill(signal);
  await setTimeout(50);
  child.kill(signal);
  expect(await ended).toBe(signal);
  expect(await left()).toEqual(CLEAN);
});

test('a later Ctrl-C ends the process before its bots have closed', async () => {
  const { child, ended, left } = await busyBots('deaf');
  const timer = setInterval(() => child.kill('SIGINT'), 100);
  expect(await ended.finally(() => clearInterval(timer))).toBe('SIGINT');
  expect(await left()).toMatchObject({ locks: [], members: { length: 3 } });
});

test('a signal that the program listens for is left to the program', async () => {
  const { child, nextLine } = await busyBots('listener');
  child.kill('SIGINT');
  expect(await nextLine()).toBe('closing: false');
});

test('run() listens only while it runs, and not at all with a signal', async () => {
  const bot = await (await createTeam()).startBot();
  const before = process.listenerCount('SIGINT');
  const added = () => process.listenerCount('SIGINT') - before;
  const runs = [bot.run({ signal: new AbortController().signal })];
  expect(added()).toBe(0);
  runs.push(bot.run());
  expect(added()).toBe(1);
  await Promise.all([bot.close(), ...runs]);
  expect(added()).toBe(0);
});
