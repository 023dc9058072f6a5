import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { build } from '../../../src/index.js';
import { aborted, createTeam, eventually, latch } from '../support/team.js';

const call = (from = 'alice') => build.permissionRequest({ from, toolName: 'Bash' });
const sandbox = { type: 'sandbox_permission_request', requestId: 's1', hostPattern: { host: 'example.test' } };
const unanswered = (why) => [{ code: 'REQUEST_UNANSWERED', message: expect.stringContaining(why) }];
const SECOND = Date.parse('2020-01-01T00:00:05Z');

/** Starts a lead whose inbox holds these entries, as another program wrote them. Alice joined half-way through `SECOND`. */
async function leadWith(entries, options = {}) {
  const made = await createTeam();
  await made.store.addMember(made.team, { name: 'alice', backendType: 'tmux', joinedAt: SECOND + 500 });
  const folder = join(made.root, 'teams', made.team, 'inboxes');
  mkdirSync(folder, { recursive: true });
  const envelopes = entries.map(([body, fields]) => ({
    ...{ from: 'alice', text: JSON.stringify(body), timestamp: new Date().toISOString(), read: false },
    ...fields,
  }));
  writeFileSync(join(folder, 'team-lead.json'), JSON.stringify(envelopes));
  const settled = async () => {
    await eventually(async () => expect(await made.leadInbox.read({ unread: true })).toEqual([]));
    return (await made.inboxOf('alice').read()).map(({ payload }) => payload);
  };
  return { ...made, settled, lead: await made.startLead(options) };
}

test('denies a sandbox request by default, and says why', async () => {
  const { settled } = await leadWith([[sandbox]]);
  expect(await settled()).toMatchObject([
    { type: 'sandbox_permission_response', requestId: 's1', host: 'example.test', allow: false },
    { text: expect.stringContaining('no onSandbox handler') },
  ]);
});

test('onSandbox can allow a host', async () => {
  const { settled } = await leadWith([[sandbox]], { onSandbox: (asked) => asked.hostPattern.host === 'example.test' });
  expect(await settled()).toMatchObject([{ allow: true }]);
});

test.each(['05Z', '05+00:00', '05.5Z', '05.500123Z'])(
  'answers a request stamped %s, as the member joined',
  async (end) => {
    const { settled } = await leadWith([[call(), { timestamp: `2020-01-01T00:00:${end}` }]], {
      onPermission: () => true,
    });
    expect(await settled()).toMatchObject([{ subtype: 'success' }]);
  },
);

test.each([
  ['is not on the roster', call(), { from: 'stranger' }],
  ['the lead itself', call(), { from: 'team-lead' }],
  ['older than the member', call(), { timestamp: '2020-01-01T00:00:04Z' }],
  ['older than the member', call(), { timestamp: '2020-01-01T00:00:05.499Z' }],
  ['a field is missing', { type: 'permission_request' }, {}],
  ['no such request', build.modeSetRequest({ from: 'alice', mode: 'plan' }), {}],
])('warns of a request that it cannot answer: %s', async (why, request, fields) => {
  const { settled, warnings } = await leadWith([[request, fields]], { onPermission: () => true });
  expect(await settled()).toEqual([]);
  expect(warnings).toMatchObject(unanswered(why));
});

test.each([
  [{ type: 'permission_request', request_id: 'r' }, { subtype: 'error' }],
  [{ type: 'plan_approval_request', requestId: 'r' }, { approved: false }],
  [{ type: 'sandbox_permission_request', requestId: 'r' }, { allow: false }],
  [{ type: 'shutdown_request', requestId: 'r' }, { type: 'shutdown_rejected' }],
])('refuses %j, which no handler can decide, and warns', async (request, response) => {
  const yes = () => true;
  const { settled, warnings } = await leadWith([[request]], { onPermission: yes, onPlan: yes, onSandbox: yes });
  expect(await settled()).toMatchObject([response]);
  expect(warnings).toMatchObject(unanswered(request.type));
});

test('onMessage still gets a broken request', async () => {
  const seen = [];
  const onMessage = ({ payload }) => seen.push(payload.type);
  await (await leadWith([[{ type: 'permission_request', request_id: 'r' }]], { onMessage })).settled();
  expect(seen).toEqual(['unknown']);
});

test('warns when the sender leaves before the answer is ready', async () => {
  const entered = latch();
  const onPermission = (_, { signal }) => (entered.open(), aborted(signal));
  const { store, team, warnings } = await leadWith([[call()]], { onPermission });
  await entered;
  await store.removeMember(team, 'alice');
  await eventually(() => expect(warnings).toMatchObject(unanswered('left before')));
});

test("an approval's reason reaches Claude Code as a message, and a bot in its verdict", async () => {
  const approve = () => ({ approved: true, reason: 'Only this once' });
  const { settled, startBot, inboxOf } = await leadWith([[call()]], { onPermission: approve, onPlan: approve });
  expect(await settled()).toMatchObject([{ subtype: 'success' }, { text: expect.stringContaining('Only this once') }]);

  const bot = await startBot();
  expect(await bot.requestPermission({ toolName: 'Bash' })).toMatchObject(approve());
  expect(await bot.requestPlanApproval('Do it')).toMatchObject(approve());
  expect(await inboxOf('bot').read()).toHaveLength(2);
});

test.each([
  ['a program', {}, { msgV: 1, messageId: 'x' }],
  ['newer Claude Code', { backendType: 'tmux' }, { msgV: 1 }],
])('acks each message from %s before it handles the next, so a crash repeats only one', async (_, profile, marks) => {
  const { root, store, team, startLead, leadInbox } = await createTeam();
  await store.addMember(team, { name: 'alice', ...profile });
  const timestamp = new Date().toISOString();
  const entries = ['a', 'b', 'c'].map((text) => ({ from: 'alice', text, timestamp, msg_id: text, ...marks }));
  mkdirSync(join(root, 'teams', team, 'inboxes'), { recursive: true });
  writeFileSync(join(root, 'teams', team, 'inboxes', 'team-lead.json'), JSON.stringify(entries));
  const unread = [];
  await startLead({ onMessage: async () => unread.push((await leadInbox.read({ unread: true })).length) });
  await eventually(() => expect(unread).toHaveLength(3));
  expect(unread).toEqual([3, 2, 1]);
});
