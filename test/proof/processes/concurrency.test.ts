import { fork } from 'node:child_process';
import { once } from 'node:events';
import { expect, it, onTestFinished } from 'vitest';
import { ALICE, crewWorld, ids } from '../../support/worlds.js';

const range = (count) => Array.from({ length: count }, (_, index) => index);
const eight = (job, count = 1) => range(8).map((index) => [job, `w${index}`, count]);

/** Starts the workers at one moment, and resolves to their reports once all have ended cleanly. */
async function runTogether(root, workers) {
  const children = workers.map(([job, name, count]) => {
    const child = fork(new URL('worker.js', import.meta.url), [job, root, name, count], { execArgv: [], silent: true });
    onTestFinished(() => child.kill());
    const result = { stderr: '', report: undefined };
    child.stderr.on('data', (data) => (result.stderr += data));
    child.on('message', (report) => (result.report = report));
    const ended = Promise.all([once(child, 'exit'), once(child, 'disconnect'), once(child.stderr, 'end')]);
    return { child, result, ended };
  });
  await Promise.all(children.map(({ child, ended }) => Promise.race([once(child, 'message'), ended])));
  for (const { child } of children) child.send('go');
  await Promise.all(children.map(({ ended }) => ended));
  expect(children.map(({ child, result }) => [child.exitCode, result.stderr])).toEqual(children.map(() => [0, '']));
  return children.map(({ result }) => result.report);
}

function expectEachInOrder(entries, workers) {
  const textsOf = (name) => entries.filter(({ from }) => from === name).map(({ text }) => text);
  for (const [, name, count] of workers) expect(textsOf(name)).toEqual(range(count).map((index) => `${name} ${index}`));
}

it('8 processes send 200 messages each to one inbox, and all are there once', async () => {
  const { root, json, list } = await crewWorld('disk');
  await runTogether(root, eight('send', 200));
  expectEachInOrder(json(ALICE), eight('send', 200));
  expect([json(ALICE).length, list('teams/crew/inboxes')]).toEqual([1600, ['alice.json']]);
});

it('8 processes create 50 tasks each, under 400 ids', async () => {
  const { root, tasks } = await crewWorld('disk');
  const given = (await runTogether(root, eight('create', 50))).flat();
  const listed = await tasks().list();
  expect(given.sort((a, b) => a - b)).toEqual(range(400).map((index) => String(index + 1)));
  expect([ids(listed), new Set(listed.map(({ subject }) => subject)).size]).toEqual([given, 400]);
});

it('8 workers finish 120 dependent tasks, with none claimed twice or early', async () => {
  const { root, tasks } = await crewWorld('disk');
  const blockersOf = (index) =>
    [index - 10, index - 13].filter((blocker) => blocker >= 0).map((blocker) => `k${blocker}`);
  await tasks().createMany(
    range(120).map((index) => ({ key: `k${index}`, subject: 'x', blockedBy: blockersOf(index) })),
  );
  const claims = (await runTogether(root, eight('work'))).flat();
  expect(ids(claims).sort((a, b) => a - b)).toEqual(ids(await tasks().list({ status: 'completed' })));
  expect([claims.length, new Set(claims.flatMap(({ blockers }) => blockers))]).toEqual([120, new Set(['completed'])]);
});

it('8 processes join at once, and all are on the roster', async () => {
  const { root, store } = await crewWorld('disk');
  await runTogether(root, eight('join'));
  const joined = (await store.get('crew')).members.slice(3).map(({ name }) => name);
  expect(joined.sort()).toEqual(range(8).map((index) => `w${index}`));
});

it('another program that takes the lock gets its writes in beside ours', async () => {
  const { root, json, write } = await crewWorld('disk');
  write(ALICE, []);
  const workers = [...eight('send', 100).slice(0, 4), ['foreign', 'other', 50]];
  await runTogether(root, workers);
  expectEachInOrder(json(ALICE), workers);
});
