import { cpSync } from 'node:fs';
import { expect, test } from 'vitest';
import { crewWorld, emptyWorld } from '../../support/worlds.js';

const BUILD = { key: 'build', subject: 'Build' };
const SHIP = { key: 'ship', subject: 'Ship' };
const AFTER_BUILD = { ...SHIP, blockedBy: ['build'] };
const queue = async () => (await crewWorld('memory')).tasks();

test('a pending task follows an edit, and a field that the graph drops goes back to its default', async () => {
  const tasks = await queue();
  await tasks.ensure([{ ...SHIP, description: 'production', priority: 2, timeLimitMs: 5, metadata: { a: 1, b: 1 } }]);
  const { ship } = await tasks.ensure([{ ...SHIP, description: 'staging', metadata: { a: 2 } }]);
  expect([ship.description, ship.priority, ship.timeLimitMs, ship.metadata]).toEqual([
    'staging',
    0,
    undefined,
    { a: 2 },
  ]);
  expect(await tasks.list()).toEqual([ship]);
});

test.each([undefined, null])('an input that the graph changes to %s is what a new task would have', async (input) => {
  const tasks = await queue();
  await tasks.ensure([{ ...SHIP, type: 'ship', input: 'production' }]);
  expect((await tasks.ensure([{ ...SHIP, type: 'ship', input }])).ship.input).toBe(input);
});

test('a call undoes no update, neither at a restart nor beside an edit of another field', async () => {
  const tasks = await queue();
  await tasks.ensure([BUILD, AFTER_BUILD]);
  await tasks.update('2', { description: 'By hand', metadata: { mine: 1 }, removeBlockedBy: ['1'] });
  const byHand = { description: 'By hand', metadata: { mine: 1 }, blockedBy: [] };
  expect((await tasks.ensure([BUILD, AFTER_BUILD])).ship).toMatchObject(byHand);
  const edited = [BUILD, { ...AFTER_BUILD, subject: 'Send' }];
  expect((await tasks.ensure(edited)).ship).toMatchObject({ ...byHand, subject: 'Send' });
  await tasks.update('2', { subject: 'Mine' });
  expect((await tasks.ensure(edited)).ship.subject).toBe('Mine');
});

test('an edge that the graph drops is removed, unless someone else made it', async () => {
  const tasks = await queue();
  const lint = { key: 'lint', subject: 'Lint' };
  await tasks.ensure([BUILD, AFTER_BUILD, lint]);
  await tasks.update('2', { addBlockedBy: ['3'] });
  await tasks.ensure([BUILD, { ...SHIP, blockedBy: ['build', 'lint'] }, lint]);
  expect(await tasks.ensure([BUILD, SHIP, lint])).toMatchObject({ build: { blocks: [] }, ship: { blockedBy: ['3'] } });
});

test('an edge stays while any key names it, also a key of another call', async () => {
  const tasks = await queue();
  await tasks.ensure([BUILD, AFTER_BUILD]);
  expect((await tasks.ensure([{ ...BUILD, blocks: ['ship'] }, SHIP])).ship.blockedBy).toEqual(['1']);
  expect((await tasks.ensure([SHIP])).ship.blockedBy).toEqual(['1']);
  await tasks.ensure([BUILD]);
  expect((await tasks.get('2')).blockedBy).toEqual([]);
});

test('an order can be turned round, with a new task in between', async () => {
  const tasks = await queue();
  await tasks.ensure([BUILD, AFTER_BUILD]);
  const between = { key: 'wait', subject: 'Wait', blockedBy: ['ship'] };
  expect(await tasks.ensure([{ ...BUILD, blockedBy: ['wait'] }, SHIP, between])).toMatchObject({
    build: { blockedBy: ['3'], blocks: [] },
    ship: { blockedBy: [], blocks: ['3'] },
  });
});

test('an edit that would make a cycle changes nothing', async () => {
  const tasks = await queue();
  const before = await tasks.ensure([BUILD, AFTER_BUILD]);
  await expect(tasks.ensure([{ ...BUILD, subject: 'New', blockedBy: ['ship'] }])).rejects.toThrow(/cycle|wait for/);
  expect(await tasks.list()).toEqual(Object.values(before));
});

test('a running task keeps its text with a warning, and follows the graph once it is pending again', async () => {
  const world = await crewWorld('memory');
  const tasks = world.tasks();
  await tasks.ensure([SHIP]);
  await tasks.claim('1', 'bot');
  const edited = [{ ...SHIP, subject: 'Send' }];
  expect((await tasks.ensure(edited)).ship.subject).toBe('Ship');
  expect(world.warnings).toMatchObject([{ code: 'EDIT_NOT_APPLIED' }]);
  await tasks.fail('1', { error: 'No such ship' });
  expect((await tasks.ensure(edited)).ship).toMatchObject({ subject: 'Send', attempts: 1 });
});

test("a task of 0.2.0 keeps the fields that differ, with a warning, and follows the graph's edges and later edits", async () => {
  const { root, tasks, warnings } = emptyWorld('disk');
  cpSync(new URL('../../stored/0.2.0', import.meta.url), root, { recursive: true });
  await tasks().release('2');
  expect((await tasks().ensure([BUILD, SHIP])).ship).toMatchObject({ priority: 5, blockedBy: [] });
  expect(warnings).toMatchObject([{ code: 'EDIT_NOT_APPLIED', message: expect.stringContaining('"priority"') }]);
  const { ship } = await tasks().ensure([BUILD, { ...SHIP, subject: 'Send' }]);
  expect(ship).toMatchObject({ subject: 'Send', priority: 5 });
});
