import { describe, expect, test } from 'vitest';
import { isTeamsError } from '../../../src/index.js';
import { sleep } from '../../../src/util/async/clock.js';
import { simulatedTeam } from '../seeds.js';
import { historyWrites } from './history-writes.js';
import { taskControlWrites } from './task-control-writes.js';
import { clientsOf, startingTeam, writes as basicWrites } from './writes.js';

const writes = { ...basicWrites, ...taskControlWrites, ...historyWrites };
const never = new Promise(() => undefined);
const pathsIn = ({ fs, root }) => fs.readdirSync(root, { recursive: true });

/** What the next process does: a write of each kind, in each folder. */
async function carryOn(fake) {
  const { store, team, inbox, tasks } = clientsOf(fake.openStore(), fake.team);
  await inbox.ack((await inbox.send('bot', 'later')).id);
  expect(await inbox.archive()).not.toBe(0);
  const all = (await inbox.read({ archived: true })).map(({ body }) => body);
  expect(all.sort()).toEqual(['later', 'read 1', 'read 2', 'unread']);
  for (const { name, config } of await store.list()) {
    if (config) await store.addMember(name, { name: 'later' });
    if (config && name !== team) await clientsOf(store, name).tasks.create({ subject: 'later' });
  }

  const known = await tasks.list();
  const { id } = await tasks.create({ subject: 'later' });
  // Not the id of a deleted task, and not one that a half-written edge points to.
  expect(['4', ...known.flatMap(({ id, blocks, blockedBy }) => [id, ...blocks, ...blockedBy])]).not.toContain(id);
  for (const task of known) await tasks.update(task.id, { description: 'later' });
  // Claude Code must see every task too, and be able to write.
  expect(await fake.lead.listTasks()).toHaveLength(known.length + 1);
  expect(await fake.lead.send('bot', 'from Claude Code')).toBe(true);
}

/** Runs a write that `trouble` hits before its operation number `at`, and checks the team. False if it has fewer. */
async function survives({ prepare, write, look, check, checkAtEnd, states, again }, at, trouble, seen) {
  await using fake = await simulatedTeam(1, startingTeam);
  await prepare?.(fake);
  let count = 0;
  let onDeath;
  const died = new Promise((resolve) => (onDeath = resolve));
  const store = fake.storeWith(() => {
    const isHit = trouble === 'crash' ? count++ >= at : count++ === at;
    if (!isHit) return undefined;
    if (trouble === 'error') throw Object.assign(new Error('EIO: i/o error'), { code: 'EIO' });
    onDeath('died');
    return never;
  });
  const failed = (error) => (isTeamsError(error, 'IO_ERROR') ? 'failed' : Promise.reject(error));
  const outcome = await Promise.race([died, write(clientsOf(store, fake.team)).then(() => 'done', failed)]);

  const fresh = () => clientsOf(fake.openStore(), fake.team);
  await check?.(fake);
  const state = await look(fresh());
  seen.add(state);
  expect(outcome === 'done' ? states.slice(-1) : states).toContain(state);

  await sleep(fake.clock, 31_000);
  // Whatever has not happened at all can be done afresh.
  if (again || state === states[0]) {
    await write(fresh());
    expect(await look(fresh())).toBe(states.at(-1));
    await check?.(fake);
  }
  await carryOn(fake);
  await checkAtEnd?.(fake);
  expect(pathsIn(fake).filter((path) => /\.tmp\.|\.pending$/.test(path))).toEqual([]);
  const expected = [
    'STALE_LOCK',
    'FILE_REPAIRED',
    'CLEANUP_FAILED',
    'HISTORY_NOT_WRITTEN',
    'END_NOT_RECORDED',
    'LEAD_NOT_TOLD',
    'DELIVERY_UNCHECKED',
  ];
  expect(fake.warnings.filter(({ code }) => !expected.includes(code))).toEqual([]);
  return count > at;
}

describe.each(['crash', 'error'])(
  'with one %s at each file operation, the team reads and can be used after',
  (trouble) => {
    test.for(Object.keys(writes))('%s', async (name, { annotate }) => {
      const { states } = writes[name];
      const seen = new Set();
      let at = 0;
      try {
        while (await survives(writes[name], at, trouble, seen)) at++;
      } catch (error) {
        error.message = `Before operation ${at}: ${error.message}`;
        throw error;
      }
      expect([...seen]).toEqual(expect.arrayContaining([states[0], states.at(-1)]));
      await annotate(`${at} operations`);
    });
  },
);
