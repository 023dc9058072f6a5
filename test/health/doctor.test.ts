import { spawnSync } from 'node:child_process';
import * as fs from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { memfs } from 'memfs';
import { describe, expect, test } from 'vitest';
import { doctor, InboxClient, TaskQueue, TeamStore } from '../../src/index.js';
import { memoryStorage } from '../../src/storage/memory-storage.js';
import { internalsOf, storeOn } from '../../src/teams/store-internals.js';
import { scratchFolder } from '../support/scratch.js';

const INBOX = 'teams/review/inboxes/alice.json';
const CONFIG = 'teams/review/config.json';
const SENT_AT = new Date().toISOString();
const entry = (fields) => ({ from: 'bob', text: 'hi', timestamp: SENT_AT, read: false, ...fields });
const task = (id, fields) => ({
  id,
  subject: 's',
  description: '',
  status: 'pending',
  blocks: [],
  blockedBy: [],
  ...fields,
});
const tasks = (...list) => Object.fromEntries(list.map((each) => [`tasks/review/${each.id}.json`, each]));
const roster = (names, fields) => ({ members: names.map((name) => ({ name, agentId: name })), ...fields });
const FOLDER = Symbol('folder');

/** A team with the member alice, and these files, each `ageS` seconds old. */
function rootWith(files, ageS = 600) {
  const root = scratchFolder();
  const put = (name, content) => {
    const path = join(root, name);
    fs.mkdirSync(content === FOLDER ? path : dirname(path), { recursive: true });
    const isBytes = typeof content === 'string' || Buffer.isBuffer(content);
    if (content !== FOLDER) fs.writeFileSync(path, isBytes ? content : JSON.stringify(content));
    for (const each of [path, dirname(path)]) fs.utimesSync(each, Date.now() / 1000 - ageS, Date.now() / 1000 - ageS);
  };
  for (const [name, content] of Object.entries({ [CONFIG]: roster(['team-lead', 'alice']), ...files }))
    put(name, content);
  const warnings = [];
  const store = new TeamStore({ root, onWarning: (warning) => warnings.push(warning) });
  const found = async (options) =>
    (await doctor({ store, ...options })).map(
      ({ severity, code, path }) => `${severity} ${code} ${relative(root, path)}`,
    );
  return { root, store, warnings, put, found };
}

function stateOf(root) {
  return ['.', ...fs.readdirSync(root, { recursive: true })].map((name) => {
    const { ino, size, mtimeMs, ctimeMs } = fs.statSync(join(root, name));
    return [name, ino, size, mtimeMs, ctimeMs];
  });
}

const endedPid = spawnSync(process.execPath, ['-e', '']).pid;
const TASK = 'tasks/review/1.json';
const split = { 'teams/my-team/config.json': roster(['alice'], { name: 'My_Team' }) };

describe.each([
  ['an inbox that is cut short', { [INBOX]: '[{"from":' }, `fault DAMAGED_FILE ${INBOX}`],
  ['an inbox that is no array', { [INBOX]: {} }, `fault DAMAGED_FILE ${INBOX}`],
  ['an empty inbox', { [INBOX]: '' }, `note DAMAGED_FILE ${INBOX}`],
  ['a folder in place of an inbox', { [INBOX]: FOLDER }, `fault UNREADABLE_FILE ${INBOX}`],
  ['a file in place of inboxes/', { 'teams/review/inboxes': 'x' }, 'fault UNREADABLE_FILE teams/review/inboxes'],
  ['an inbox with a BOM', { [INBOX]: '\uFEFF[]' }, `fault WRONG_ENCODING ${INBOX}`],
  [
    'an inbox in Latin-1',
    { [INBOX]: Buffer.from(JSON.stringify([entry({ text: 'é' })]), 'latin1') },
    `note WRONG_ENCODING ${INBOX}`,
  ],
  ['a null entry', { [INBOX]: [null] }, `fault INVALID_ENTRY ${INBOX}`],
  ['an entry with a null colour', { [INBOX]: [entry({ color: null })] }, `fault INVALID_ENTRY ${INBOX}`],
  [
    'a permission answer that is ignored',
    { [INBOX]: [entry({ text: '{"type":"permission_response","requestId":"1","approved":true}' })] },
    `fault INVALID_ENTRY ${INBOX}`,
  ],
  [
    'one id on two unread entries',
    { [INBOX]: [entry({ msg_id: 'a' }), entry({ msg_id: 'a' })] },
    `fault DUPLICATE_MESSAGE ${INBOX}`,
  ],
  ['a new message type', { [INBOX]: [entry({ text: '{"type":"new"}' })] }, `note UNKNOWN_TYPE ${INBOX}`],
  ['a new envelope version', { [INBOX]: [entry({ msgV: 2 })] }, `note UNKNOWN_VERSION ${INBOX}`],
  ['an inbox with too many entries', { [INBOX]: Array(1001).fill(entry()) }, `note OVERSIZED_INBOX ${INBOX}`],
  ['an inbox with too many bytes', { [INBOX]: [entry({ text: 'x'.repeat(5e6) })] }, `note OVERSIZED_INBOX ${INBOX}`],
  [
    'mail for no member',
    { 'teams/review/inboxes/eve.json': [entry()] },
    'fault ORPHAN_INBOX teams/review/inboxes/eve.json',
  ],
  [
    'mail in a folder with no roster',
    { 'teams/default/inboxes/eve.json': [entry()] },
    'fault ORPHAN_INBOX teams/default/inboxes/eve.json',
  ],
  [
    'mail in a file that no name leads to',
    { 'teams/review/inboxes/a.b.json': [entry()] },
    'fault ORPHAN_INBOX teams/review/inboxes/a.b.json',
  ],
  [
    'a damaged config, whose inboxes are no orphans',
    { [CONFIG]: '{', [INBOX]: [entry()] },
    `fault DAMAGED_FILE ${CONFIG}`,
  ],
  [
    'an unreadable config, whose inboxes are no orphans',
    { 'teams/b/config.json': FOLDER, 'teams/b/inboxes/a.json': [entry()] },
    'fault UNREADABLE_FILE teams/b/config.json',
  ],
  ['a config with a BOM', { [CONFIG]: '\uFEFF{"members":[]}' }, `note WRONG_ENCODING ${CONFIG}`],
  ['a member with no name', { [CONFIG]: { members: [{}] } }, `fault INVALID_MEMBER ${CONFIG}`],
  ['two members with one inbox', { [CONFIG]: roster(['a.b', 'a-b']) }, `fault SHARED_INBOX ${CONFIG}`],
  [
    'a dead lead',
    { [CONFIG]: roster(['team-lead'], { leadProcess: { pid: endedPid, procStart: '1' } }) },
    `fault DEAD_LEAD ${CONFIG}`,
  ],
  [
    'mail for a lead that does not poll yet',
    {
      'teams/session-1/config.json': { members: [{ name: 'team-lead', backendType: 'in-process' }] },
      'teams/session-1/inboxes/team-lead.json': [entry()],
    },
    'note LEAD_NOT_LISTENING teams/session-1/inboxes/team-lead.json',
  ],
  [
    'a split team that works',
    { ...split, 'teams/My_Team/inboxes/alice.json': [entry()] },
    'note SPLIT_TEAM teams/my-team/config.json',
  ],
  [
    'a split team with stray mail',
    { ...split, 'teams/My_Team/inboxes': FOLDER, 'teams/my-team/inboxes/alice.json': [entry()] },
    'fault SPLIT_TEAM teams/my-team/config.json',
  ],
  [
    'a split team with two lists',
    { ...split, 'tasks/My_Team/1.json': task('1'), 'tasks/my-team/1.json': task('1') },
    'fault SPLIT_TEAM teams/my-team/config.json',
  ],
  ['a stale lock', { [`${INBOX}.lock`]: FOLDER }, `note STALE_LOCK ${INBOX}.lock`],
  ['a stale lock that cannot be broken', { [`${CONFIG}.lock/pid`]: '1' }, `fault STALE_LOCK ${CONFIG}.lock`],
  ["a file in a lock's place", { 'tasks/review/.lock.lock': '' }, 'fault FILE_AT_LOCK tasks/review/.lock.lock'],
  ['the copy of a repaired file', { [`${INBOX}.corrupt-0a1b`]: '[' }, `note LEFTOVER ${INBOX}.corrupt-0a1b`],
  ['an old temporary file', { [`${INBOX}.tmp.sdk-0a1b`]: '[' }, `note LEFTOVER ${INBOX}.tmp.sdk-0a1b`],
  [
    'a damaged task, whose edges are not judged',
    { ...tasks(task('2', { blockedBy: ['1'] })), [TASK]: '{' },
    `fault DAMAGED_FILE ${TASK}`,
  ],
  ['a task with another status', tasks(task('1', { status: 'failed' })), `fault DAMAGED_FILE ${TASK}`],
  ['a task with a numeric id', tasks(task(1)), `fault INVALID_TASK ${TASK}`],
  ['a task with a null', tasks(task('1', { owner: null })), `fault INVALID_TASK ${TASK}`],
  ['a task with no description', tasks(task('1', { description: undefined })), `fault INVALID_TASK ${TASK}`],
  ["a task with another's id", { [TASK]: task('2') }, `fault INVALID_TASK ${TASK}`],
  ['a task with a BOM', { [TASK]: `\uFEFF${JSON.stringify(task('1'))}` }, `fault WRONG_ENCODING ${TASK}`],
  ['a field that Claude Code strips', tasks(task('1', { priority: 1 })), `note UNKNOWN_FIELD ${TASK}`],
  [
    'state from a later SDK',
    tasks(task('1', { metadata: { agentTeamsSdk: { v: 2 } } })),
    `note UNKNOWN_VERSION ${TASK}`,
  ],
  [
    'a damaged high-water mark',
    { 'tasks/review/.highwatermark': 'x' },
    'fault DAMAGED_FILE tasks/review/.highwatermark',
  ],
  ['a blocker that never existed', tasks(task('1', { blockedBy: ['9'] })), `fault BROKEN_EDGE ${TASK}`],
  ['an edge that holds nothing back', tasks(task('1', { blocks: ['2'] }), task('2')), `fault BROKEN_EDGE ${TASK}`],
  ['an edge that works from one end', tasks(task('1', { blockedBy: ['2'] }), task('2')), `note BROKEN_EDGE ${TASK}`],
  [
    'a budget that is spent',
    { [CONFIG]: roster(['team-lead'], { agentTeamsSdkSpending: { v: 1, accounts: [], budget: { tokens: 0 } } }) },
    `note BUDGET_REACHED ${CONFIG}`,
  ],
  [
    'a count of usage that cannot be read',
    { [CONFIG]: roster(['team-lead'], { agentTeamsSdkSpending: { v: 1 } }) },
    `fault DAMAGED_FILE ${CONFIG}`,
  ],
  ['a task that waits for itself', tasks(task('1', { blockedBy: ['1'] })), `fault TASK_CYCLE ${TASK}`],
  [
    'a cycle',
    tasks(task('1', { blocks: ['2'], blockedBy: ['2'] }), task('2', { blocks: ['1'], blockedBy: ['1'] })),
    'fault TASK_CYCLE tasks/review/2.json',
  ],
])('%s', (_, files, expected) => {
  test('is the one finding, with no warning and no change', async () => {
    const { root, found, warnings } = rootWith(files);
    const before = stateOf(root);
    expect(await found()).toEqual([expected]);
    expect(warnings).toEqual([]);
    expect(stateOf(root)).toEqual(before);
  });
});

test('what the SDK and Claude Code leave in the normal course is no finding', async () => {
  const { store, found } = rootWith(
    {
      'teams/review/.interrupt-alice': '',
      'teams/review/inboxes/gone.json': [entry({ read: true })],
      'teams/old.deleted-1/config.json': '{',
      [`${INBOX}.tmp.sdk-0a1b`]: '[',
      'tasks/wiped/.highwatermark': '4',
      'tasks/wiped/.lock': '',
      'tasks/wiped/5.json': task('5', { blockedBy: ['4'], owner: '' }),
    },
    0,
  );
  const inbox = new InboxClient({ store, team: 'review', name: 'alice' });
  await inbox.send('user', '{"type":"only text"}');
  await inbox.ack(await inbox.send('alice', 'hi'));
  expect(await inbox.archive()).toBe(1);
  const queue = new TaskQueue({ store, team: 'review' });
  await queue.createMany([
    { key: 'a', subject: 'a' },
    { key: 'b', subject: 'b', blockedBy: ['a'] },
  ]);
  await queue.claimNext('alice', { leaseMs: 60_000 });
  expect(await found()).toEqual([]);
});

test('a lock dated in the future is a fault', async () => {
  expect(await rootWith({ [`${INBOX}.lock`]: FOLDER }, -3600).found()).toEqual([`fault STALE_LOCK ${INBOX}.lock`]);
});

test('faults come first, and entries with one problem are one finding that numbers them', async () => {
  const { store, root } = rootWith({ [INBOX]: [entry({ msgV: 2 }), null, entry(), null] });
  expect(await doctor({ store })).toEqual([
    {
      code: 'INVALID_ENTRY',
      severity: 'fault',
      path: join(root, INBOX),
      problem: expect.stringMatching(/^Each of the entries 2, 4 is not an object/),
      cure: expect.stringContaining('remove the entry'),
    },
    expect.objectContaining({ severity: 'note' }),
  ]);
});

test('a team or a list can be examined alone, and a typo is an error', async () => {
  const { found } = rootWith({ [INBOX]: '[', 'tasks/solo/1.json': '{' });
  expect(await found({ team: 'review' })).toEqual([`fault DAMAGED_FILE ${INBOX}`]);
  expect(await found({ team: 'solo' })).toEqual(['fault DAMAGED_FILE tasks/solo/1.json']);
  await expect(found({ team: 'reveiw' })).rejects.toMatchObject({ code: 'TEAM_NOT_FOUND' });
  await expect(found({ signal: AbortSignal.abort('stop') })).rejects.toBe('stop');
});

describe('a write in progress is no damage', () => {
  /** Calls `finish` once doctor has read the file `name`. */
  function afterReading({ store, root }, name, finish) {
    const { storage } = internalsOf(store);
    const read = storage.read.bind(storage);
    storage.read = async (path, limit) => {
      const content = await read(path, limit);
      if (path === join(root, name)) finish();
      return content;
    };
  }

  test('half an inbox', async () => {
    const team = rootWith({ [INBOX]: '[{"from":' });
    afterReading(team, INBOX, () => team.put(INBOX, [entry()]));
    expect(await team.found()).toEqual([]);
  });

  test('half an edge', async () => {
    const team = rootWith(tasks(task('1', { blocks: ['2'] }), task('2')));
    afterReading(team, 'tasks/review/2.json', () => team.put('tasks/review/2.json', task('2', { blockedBy: ['1'] })));
    expect(await team.found()).toEqual([]);
  });

  test('mail for a member who has just joined', async () => {
    const team = rootWith({ 'teams/review/inboxes/eve.json': [entry()] });
    afterReading(team, 'teams/review/inboxes/eve.json', () => team.put(CONFIG, roster(['eve'])));
    expect(await team.found()).toEqual([]);
  });

  test('a writer that outlasts the wait is said to be unchecked', async () => {
    const locks = { [`${INBOX}.lock`]: FOLDER, 'tasks/review/.lock.lock': FOLDER };
    const team = rootWith({ [INBOX]: '[', ...tasks(task('1', { blocks: ['2'] }), task('2')), ...locks }, 0);
    // The locks stay fresh however slowly this runs.
    const { storage } = internalsOf(team.store);
    const now = Date.now();
    Object.defineProperty(storage, 'clock', { value: { ...storage.clock, now: () => now } });
    expect(await team.found({ timeoutMs: 0 })).toEqual([`note NOT_CHECKED ${INBOX}`, 'note NOT_CHECKED tasks/review']);
  });
});

test('it works on a team in memory', async () => {
  const { fs: memory } = memfs();
  const store = storeOn((options) => memoryStorage({ fs: memory }, options), { root: '/fake' });
  await store.create('review');
  memory.writeFileSync('/fake/teams/review/inboxes/team-lead.json', '[null]');
  expect(await doctor({ store })).toMatchObject([{ code: 'INVALID_ENTRY' }]);
});
