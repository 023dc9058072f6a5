import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { InboxClient, isTeamsError, TaskQueue, TeamStore } from '../../../src/index.js';
import { seededRandom } from '../../../src/testing/seeded-random.js';
import { scratchFolder } from '../../support/scratch.js';
import { readJournal, record } from './journal.js';
import { compile, start } from './processes.js';
import { forSeeds } from '../seeds.js';

const TEAM = 'faults';
const LEAD = 'team-lead';
const BOTS = ['ann', 'ben', 'cat', 'dan'];
const NAMES = [LEAD, ...BOTS];
const TASKS = 100;
const TASKS_PER_FAULT = 5;
// A ceiling for hangs. One step can wait for several locks of killed processes, at ten seconds each.
const PATIENCE_MS = 90_000;

/** The tasks and the faults of a seed. The lead is killed only in the first half: see `expectNoSilentFreeing`. */
function planFor(seed) {
  const random = seededRandom(seed);
  const below = (limit) => Math.floor(random() * limit);
  const tasks = Array.from({ length: TASKS }, (_, at) => ({
    key: `task-${at}`,
    subject: `Task ${at}`,
    blockedBy: at < 8 ? [] : [...new Set([below(at - 4), below(at - 4)])].map((blocker) => `task-${blocker}`),
    metadata: { takesMs: 50 + below(400) },
  }));
  const mixed = (faults) =>
    faults
      .map((fault) => ({ ...fault, order: random() }))
      .sort((a, b) => a.order - b.order)
      .map((fault) => ({ ...fault, delayMs: below(150) }));
  const half = () => [
    // A bot comes back at once, or after the lead has had time to free its task.
    ...[0, 0, 300, 1200].map((forMs) => ({ signal: 'SIGKILL', name: BOTS[below(4)], forMs })),
    // One stop is shorter than a lease, and one is longer.
    ...[below(800), 2500].map((forMs) => ({ signal: 'SIGSTOP', name: BOTS[below(4)], forMs })),
    { signal: 'SIGSTOP', name: LEAD, forMs: below(1500) },
  ];
  const leadKills = [0, below(1000), below(1000)].map((forMs) => ({ signal: 'SIGKILL', name: LEAD, forMs }));
  return { tasks, faults: [...mixed([...half(), ...leadKills]), ...mixed(half())] };
}

/** Each lock under the root, with what tells it from a later lock at the same path. */
function locksIn(root) {
  return [`teams/${TEAM}`, `teams/${TEAM}/inboxes`, `tasks/${TEAM}`].flatMap((folder) =>
    readdirSync(join(root, folder)).flatMap((name) => {
      const info = name.endsWith('.lock') && statSync(join(root, folder, name), { throwIfNoEntry: false });
      return info && info.isDirectory() ? [`${folder}/${name} ${info.ino} ${info.mtimeMs}`] : [];
    }),
  );
}

function lostMail(entries) {
  const handled = new Set(entries('handled').map(({ name, body }) => `${name} ${body}`));
  return entries('sent').filter(({ to, body }) => !handled.has(`${to} ${body}`));
}

async function runTeam(program, { tasks: graph, faults }) {
  const root = scratchFolder();
  const store = new TeamStore({ root, fsync: false, onWarning: () => undefined });
  const tasks = new TaskQueue({ store, team: TEAM });
  const running = new Map();
  const abandonedLocks = [];
  let failure;
  let isMailing = true;

  async function until(what, isTrue) {
    for (const since = performance.now(); !(await isTrue(readJournal(root))); await setTimeout(50)) {
      if (failure) throw failure;
      if (performance.now() - since < PATIENCE_MS) continue;
      const warnings = readJournal(root)('warning').map(({ name, message }) => `${name}: ${message}`);
      throw new Error(`Gave up waiting for ${what}. The last warnings:\n${warnings.slice(-10).join('\n')}`);
    }
  }
  async function launch(name) {
    record(root, { event: 'launched', name });
    const agent = start(program, [root, TEAM, name]);
    running.set(name, agent);
    void agent.closed.then(([code]) => {
      if (running.get(name) === agent) failure ??= new Error(`${name} ended unasked, with ${code}.`);
    });
    await until(
      `${name} to start`,
      (entries) => entries('started', { name }).length === entries('launched', { name }).length,
    );
  }
  async function strike({ signal, name, forMs }) {
    const { child, closed } = running.get(name);
    if (signal === 'SIGKILL') running.delete(name);
    child.kill(signal);
    if (signal === 'SIGSTOP') return setTimeout(forMs).then(() => child.kill('SIGCONT'));
    await closed;
    record(root, { event: 'killed', name });
    abandonedLocks.push(...locksIn(root));
    await setTimeout(forMs);
    return launch(name);
  }
  async function mail(to) {
    const inbox = new InboxClient({ store, team: TEAM, name: 'user' });
    for (let count = 0; isMailing; count++, await setTimeout(80)) {
      try {
        await inbox.send(to, `mail ${count}`);
        record(root, { event: 'sent', to, body: `mail ${count}` });
      } catch (error) {
        // The lead takes a dead bot off the roster until it is back.
        if (!isTeamsError(error, 'MEMBER_NOT_FOUND', 'LOCK_TIMEOUT')) failure ??= error;
      }
    }
  }
  async function close(name) {
    const { child } = running.get(name);
    running.delete(name);
    child.send('close');
    await until(`${name} to exit`, () => (child.exitCode ?? child.signalCode) !== null);
    expect(child.exitCode, `the exit code of ${name}`).toBe(0);
  }

  await launch(LEAD);
  await Promise.all(BOTS.map(launch));
  await tasks.createMany(graph);
  const mailing = Promise.all(NAMES.map(mail));
  try {
    // Faults follow the team's progress and not the clock, so they hit work on a machine of any speed. Faults of
    // different agents overlap.
    const strikes = new Map();
    for (const [at, fault] of faults.entries()) {
      await until('more tasks to begin', (entries) => entries('began').length >= (at + 1) * TASKS_PER_FAULT);
      await strikes.get(fault.name);
      await setTimeout(fault.delayMs);
      if (failure) throw failure;
      strikes.set(
        fault.name,
        strike(fault).catch((error) => (failure ??= error)),
      );
    }
    await Promise.all(strikes.values());
    await until('every task to end', (entries) => new Set(entries('ended').map(({ id }) => id)).size === TASKS);
    await until('every task to be completed', async () => (await tasks.list({ status: 'completed' })).length === TASKS);
  } finally {
    isMailing = false;
    await mailing;
  }
  await Promise.all(
    BOTS.map((name) => until(`the mail of ${name}`, (entries) => !lostMail(entries).some(({ to }) => to === name))),
  );
  await Promise.all(BOTS.map(close));
  await until('the mail of the lead', (entries) => lostMail(entries).length === 0);
  await close(LEAD);
  if (failure) throw failure;
  return {
    entries: readJournal(root),
    tasks: await tasks.list(),
    members: (await store.get(TEAM)).members.map(({ name }) => name),
    // The lock of a killed process stays until someone needs it.
    leakedLocks: locksIn(root).filter((lock) => !abandonedLocks.includes(lock)),
  };
}

function expectSoundResults({ entries, tasks }) {
  for (const { id, result: attempt, owner } of tasks) {
    expect(entries('ended', { id, attempt, name: owner }), `the attempt behind task ${id}`).toHaveLength(1);
    expect(entries('aborted', { attempt, code: 'CLAIM_LOST' }), `the signal of task ${id}`).toEqual([]);
  }
  expect(
    entries('began').filter(({ waitsFor }) => waitsFor.length > 0),
    'tasks that began early',
  ).toEqual([]);
}

/** An agent handles one message at a time, so only the last one before a kill may be handled again. */
function expectFewRepeats({ entries }) {
  for (const name of NAMES) {
    const handled = entries('handled', { name });
    const inHand = entries('killed', { name }).map(({ place }) => handled.findLast((each) => each.place < place));
    const repeated = handled.filter((first) =>
      handled.some(({ body, place }) => body === first.body && place > first.place),
    );
    expect(
      repeated.filter((first) => !inHand.includes(first)).map(({ body }) => body),
      `the messages that ${name} repeated`,
    ).toEqual([]);
  }
}

/**
 * A task that went to another bot before its lease ran out was freed, and someone must have said so. A lead that is
 * killed can die between the two steps, so only the attempts under the last lead count.
 */
function expectNoSilentFreeing({ entries, tasks }) {
  const lastLeadKill = entries('killed', { name: LEAD }).at(-1).place;
  for (const { id } of tasks) {
    const attempts = entries('began', { id }).sort((a, b) => a.claimedAt - b.claimedAt);
    attempts.forEach(({ name, place, expiresAt }, at) => {
      const next = attempts[at + 1];
      if (!next || next.name === name || next.claimedAt >= expiresAt || place < lastLeadKill) return;
      const warnings = [...entries('warning', { name: LEAD, member: name }), ...entries('warning', { taskId: id })];
      expect(
        warnings.filter((warning) => warning.place > place),
        `warnings that ${name} lost task ${id}`,
      ).not.toEqual([]);
    });
  }
}

test.skipIf(process.platform === 'win32')(
  'a lead and four bots finish their tasks and their mail under kills, stops and restarts',
  // Every wait has a ceiling of its own, whose failure names the seed.
  { timeout: 0 },
  async () => {
    const program = await compile('team-agent');
    await forSeeds(1, async (seed) => {
      const run = await runTeam(program, planFor(seed));
      expectSoundResults(run);
      expectNoSilentFreeing(run);
      expect(run.leakedLocks).toEqual([]);
      expect(run.members).toEqual([LEAD]);
      expectFewRepeats(run);
    });
  },
);
