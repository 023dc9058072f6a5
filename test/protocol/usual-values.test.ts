import { expect, test } from 'vitest';
import { memberSchema, taskSchema, teamConfigSchema, TeamStore } from '../../src/index.js';
import { compareIds, sortIds } from '../../src/protocol/task-file.js';
import { storedSchema } from '../../src/protocol/task-state.js';
import { processIdentitySchema } from '../../src/protocol/team-config.js';
import {
  isUsualConfig,
  isUsualMember,
  isUsualProcess,
  isUsualTask,
  isUsualTaskState,
} from '../../src/protocol/usual-values.js';
import { withFields, withoutEmpty } from '../../src/util/objects.js';
import { scratchFolder } from '../support/scratch.js';
import { taskFile, withCode } from '../support/worlds.js';

const member = { name: 'alice', agentId: 'alice@crew' };
const claim = { id: 'c', owner: 'alice', attempts: 0, expiresAt: 1 };
const lease = { owner: 'alice', expiresAt: 1, durationMs: 1 };
const withOneWrong = (usual) =>
  Object.keys(usual).flatMap((key) => [
    { ...usual, [key]: null },
    { ...usual, [key]: Infinity },
  ]);
const VALUES = [
  ...[claim, lease].flatMap(withOneWrong),
  ...[undefined, null, true, '', 'text', 'pending', 0, -1, 1, 1.5, 2 ** 53, Infinity, NaN],
  ...[[], ['1'], [1], [member], [{}], {}, { pid: 1 }, { pid: '1' }],
];

test.each([
  ['a process', isUsualProcess, processIdentitySchema(), { pid: 7 }],
  ['a member', isUsualMember, memberSchema, member],
  ['a config', isUsualConfig, teamConfigSchema, { name: 'crew', members: [member] }],
  ['a task', isUsualTask, taskSchema, taskFile('1')],
  ["a task's state", isUsualTaskState, storedSchema(), { v: 1, claim, lease, startedAt: 1 }],
])('the quick check of %s passes nothing that its schema refuses', (_, isUsual, schema, usual) => {
  expect(isUsual(usual)).toBe(true);
  const variants = Object.keys(schema.shape).flatMap((key) => VALUES.map((value) => ({ ...usual, [key]: value })));
  const refused = variants.filter((variant) => !schema.safeParse(variant).success);
  expect(refused.length).toBeGreaterThan(VALUES.length);
  expect(refused.filter(isUsual)).toEqual([]);
});

test.each([{ root: '' }, { root: 'a\0b' }, { root: 1 }, { fsync: 'no' }, { onWarning: true }, { rooot: 'x' }])(
  'a store still refuses the options %j',
  (options) => {
    expect(() => new TeamStore({ root: scratchFolder(), ...options })).toThrow(withCode('INVALID_INPUT'));
  },
);

test('a key named __proto__ is copied as an ordinary key', () => {
  const value = JSON.parse('{"__proto__":{"admin":true},"a":1}');
  for (const copy of [withoutEmpty(value), withFields(value, {}), withFields({}, value)]) {
    expect([JSON.stringify(copy), copy.admin]).toEqual([JSON.stringify(value), undefined]);
  }
});

test.each([[['10', '9', '100', '1']], [['10', '09', '9', '0']], [['4294967296', '2']], [['b', '2', 'a', '10']]])(
  'sortIds orders %j as compareIds does',
  (ids) => expect(sortIds(ids)).toEqual(ids.toSorted(compareIds)),
);
