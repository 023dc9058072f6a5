import { expect } from 'vitest';
import { LARGE_INBOX_BYTES } from '../../../src/files/inbox/in-place-acks.js';
import { InboxClient, TaskQueue } from '../../../src/index.js';
import { bodies } from '../../testing/support.js';

/** The clients of one process. */
export function clientsOf(store, team) {
  return { store, team, inbox: new InboxClient({ store, team, name: 'bot' }), tasks: new TaskQueue({ store, team }) };
}

/** The team before each write. */
export const startingTeam = {
  bots: ['bot'],
  messages: [
    ...['read 1', 'read 2'].map((text) => ({ to: 'bot', text, read: true })),
    { to: 'bot', text: 'unread' },
    { to: 'alice', text: 'old' },
  ],
  tasks: [
    'first',
    { subject: 'second', blockedBy: ['1'] },
    { subject: 'mine', owner: 'bot', status: 'in_progress' },
    'free',
  ],
};

const inboxOf = ({ store, team }, name) => new InboxClient({ store, team, name }).read({ archived: true }).then(bodies);
const task =
  (id, view) =>
  async ({ tasks }) =>
    view(await tasks.get(id));
const claimOf = ({ status, owner, attempts, result, lease }) => [status, owner, attempts, result, lease?.owner].join();
const roster = async ({ store, team }) =>
  (await store.get(team)).members.map(({ name, model }) => model ?? name).join();
const teams = async ({ store }) =>
  (await store.list())
    .flatMap(({ name, config }) => (config ? name : []))
    .sort()
    .join();
const mail = async ({ inbox }) =>
  (await inbox.read({ archived: true })).map(({ body, read }) => `${body}${read ? '' : '!'}`).join();
const edges = async ({ tasks }) =>
  (await tasks.list())
    .map(({ subject, blockedBy }) => `${subject}<${blockedBy.join('+')}`)
    .slice(4)
    .join();
const readyTasks = async ({ tasks }) => (await tasks.ready()).map(({ subject }) => subject).join();

/**
 * Every kind of write. `look` sums up what the write is about, and `states` lists all that it may ever show: first the
 * state before, last the state after. `again` says that the write can be repeated, and must then reach the last state.
 */
export const writes = {
  send: {
    write: ({ inbox }) => inbox.send('alice', 'new', { id: 'one' }),
    look: async (sdk) => String(await inboxOf(sdk, 'alice')),
    states: ['old', 'old,new'],
    again: true,
  },
  'send to a new inbox': {
    write: ({ inbox }) => inbox.send('bob', 'new', { id: 'one' }),
    look: async (sdk) => String(await inboxOf(sdk, 'bob')),
    states: ['', 'new'],
    again: true,
  },
  'send past a stale lock': {
    prepare: (fake) => fake.faults.staleLock({ inbox: 'alice' }),
    write: ({ inbox }) => inbox.send('alice', 'new', { id: 'one' }),
    look: async (sdk) => String(await inboxOf(sdk, 'alice')),
    states: ['old', 'old,new'],
    again: true,
  },
  'send to a torn inbox': {
    async prepare(fake) {
      await fake.lead.send('alice', 'cut off'.padEnd(500));
      fake.faults.tear({ inbox: 'alice' });
    },
    write: ({ inbox }) => inbox.send('alice', 'new', { id: 'one' }),
    look: (sdk) => inboxOf(sdk, 'alice').then(String, (error) => error.code),
    states: ['CORRUPT_FILE', 'old,new'],
    again: true,
  },
  broadcast: {
    async write({ inbox }) {
      const { failed } = await inbox.broadcast('all');
      if (failed.length > 0) throw failed[0].error;
    },
    look: async (sdk) =>
      `${await inboxOf(sdk, 'alice')} / ${await inboxOf(sdk, 'bob')} / ${await inboxOf(sdk, 'team-lead')}`,
    states: ['old', 'old,all'].flatMap((a) => ['', 'all'].flatMap((b) => ['', 'all'].map((c) => `${a} / ${b} / ${c}`))),
  },
  ack: {
    write: async ({ inbox }) => inbox.ack(await inbox.read()),
    look: mail,
    states: ['read 1,read 2,unread!', 'read 1,read 2,unread'],
    again: true,
  },
  'ack in a large inbox': {
    // The inbox is large through its layout alone, so that it holds the same messages as the others.
    prepare({ fs, root, team }) {
      fs.appendFileSync(`${root}/teams/${team}/inboxes/bot.json`, ' '.repeat(LARGE_INBOX_BYTES));
    },
    write: async ({ inbox }) => inbox.ack(await inbox.read({ unread: true })),
    look: mail,
    states: ['read 1,read 2,unread!', 'read 1,read 2,unread'],
    again: true,
  },
  archive: {
    write: ({ inbox }) => inbox.archive(),
    look: async (sdk) => `${await mail(sdk)} / ${(await sdk.inbox.read()).length}`,
    states: ['read 1,read 2,unread! / 3', 'read 1,read 2,unread! / 1'],
    again: true,
  },
  'archive after an archive that failed halfway': {
    async prepare(fake) {
      const store = fake.storeWith((operation, path) => {
        if (operation === 'rename' && path.endsWith('bot.json')) throw new Error('cut short');
      });
      const { inbox } = clientsOf(store, fake.team);
      await expect(inbox.archive()).rejects.toThrow('cut short');
      await clientsOf(fake.openStore(), fake.team).inbox.ack(await inbox.read());
    },
    write: ({ inbox }) => inbox.archive(),
    look: async (sdk) => `${await mail(sdk)} / ${(await sdk.inbox.read()).length}`,
    states: ['read 1,read 2,unread / 3', 'read 1,read 2,unread / 0'],
    again: true,
  },
  'create a task': {
    write: ({ tasks }) => tasks.create({ subject: 'new', blockedBy: ['1'] }),
    look: edges,
    states: ['', 'new<1'],
  },
  'create a task that blocks another': {
    write: ({ tasks }) => tasks.create({ subject: 'new', blocks: ['4'] }),
    look: readyTasks,
    // Never `first,free,new`, in which the two could run side by side.
    states: ['first,free', 'first,new'],
  },
  createMany: {
    write: ({ tasks }) =>
      tasks.createMany([
        { key: 'c', subject: 'c', blockedBy: ['a', 'b'] },
        { key: 'b', subject: 'b', blockedBy: ['a'] },
        { key: 'a', subject: 'a' },
      ]),
    look: async (sdk) =>
      `${(await sdk.tasks.list())
        .map(({ subject }) => subject)
        .slice(4)
        .sort()
        .join('')} / ${await readyTasks(sdk)}`,
    states: [' / first,free', 'a / first,free,a', 'ab / first,free,a', 'abc / first,free,a'],
  },
  'createMany in two parts': {
    write: ({ tasks }) =>
      tasks.createMany(Array.from({ length: 17 }, (_, index) => ({ key: `k${index}`, subject: 'new' }))),
    look: async ({ tasks }) => (await tasks.list()).length - 4,
    states: Array.from({ length: 18 }, (_, count) => count),
  },
  'add an edge': {
    write: ({ tasks }) => tasks.update('4', { addBlockedBy: ['1'] }),
    look: async (sdk) => `${await readyTasks(sdk)} / ${(await sdk.tasks.get('1')).blocks}`,
    states: ['first,free / 2', 'first / 2', 'first / 2,4'],
    again: true,
  },
  'swap one edge for another': {
    write: ({ tasks }) => tasks.update('2', { addBlockedBy: ['3'], removeBlockedBy: ['1'] }),
    look: async (sdk) => `${await readyTasks(sdk)} / ${(await sdk.tasks.get('2')).blockedBy}`,
    states: ['first,free / 1', 'first,free / 3'],
    again: true,
  },
  'delete a task': {
    write: ({ tasks }) => tasks.delete('1', { force: true }),
    look: readyTasks,
    states: ['first,free', 'second,free'],
  },
  'delete the last task': {
    write: ({ tasks }) => tasks.delete('4'),
    look: readyTasks,
    states: ['first,free', 'first'],
  },
  assign: {
    write: ({ tasks }) => tasks.assign('4', 'bob', { by: 'team-lead' }),
    look: async (sdk) => `${(await sdk.tasks.get('4')).owner} / ${(await inboxOf(sdk, 'bob')).length}`,
    states: ['undefined / 0', 'bob / 0', 'bob / 1'],
  },
  claim: {
    write: ({ tasks }) => tasks.claim('4', 'bot', { leaseMs: 3_600_000 }),
    look: task('4', claimOf),
    states: ['pending,,0,,', 'in_progress,bot,0,,bot'],
  },
  claimNext: {
    write: ({ tasks }) => tasks.claimNext('bob'),
    look: task('1', claimOf),
    states: ['pending,,0,,', 'in_progress,bob,0,,'],
  },
  renew: {
    prepare: (fake) => clientsOf(fake.openStore(), fake.team).tasks.claim('4', 'bot', { leaseMs: 3_600_000 }),
    write: ({ tasks }) => tasks.renew('4', { owner: 'bot' }),
    look: task('4', claimOf),
    states: ['in_progress,bot,0,,bot'],
    again: true,
  },
  complete: {
    write: ({ tasks }) => tasks.complete('3', { owner: 'bot', result: 42 }),
    look: task('3', claimOf),
    states: ['in_progress,bot,0,,', 'completed,bot,0,42,'],
  },
  fail: {
    write: ({ tasks }) => tasks.fail('3', { owner: 'bot', error: 'oops' }),
    look: task('3', claimOf),
    states: ['in_progress,bot,0,,', 'pending,,1,,'],
  },
  release: {
    write: ({ tasks }) => tasks.release('3', { owner: 'bot' }),
    look: task('3', claimOf),
    states: ['in_progress,bot,0,,', 'pending,,0,,'],
  },
  retry: {
    prepare: (fake) => clientsOf(fake.openStore(), fake.team).tasks.fail('3', { error: 'oops' }),
    write: ({ tasks }) => tasks.retry('3'),
    look: task('3', claimOf),
    states: ['pending,,1,,', 'pending,,0,,'],
  },
  addMember: {
    write: ({ store, team }) => store.addMember(team, { name: 'carol' }),
    look: roster,
    states: ['team-lead,alice,bob,bot', 'team-lead,alice,bob,bot,carol'],
  },
  updateMember: {
    write: ({ store, team }) => store.updateMember(team, 'bob', { model: 'small' }),
    look: roster,
    states: ['team-lead,alice,bob,bot', 'team-lead,alice,small,bot'],
    again: true,
  },
  removeMember: {
    write: ({ store, team }) => store.removeMember(team, 'bob'),
    look: roster,
    states: ['team-lead,alice,bob,bot', 'team-lead,alice,bot'],
  },
  'create a team': {
    write: ({ store }) => store.create('other'),
    look: teams,
    states: ['test-team', 'other,test-team'],
  },
  'delete a team': {
    prepare: (fake) => fake.openStore().create('other'),
    write: ({ store }) => store.delete('other', { force: true }),
    look: teams,
    states: ['other,test-team', 'test-team'],
  },
};
