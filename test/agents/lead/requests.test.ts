import { expect, test } from 'vitest';
import { build } from '../../../src/index.js';
import { aborted, createTeam, eventually, latch } from '../support/team.js';

async function withAlice(options) {
  const made = await createTeam();
  await made.store.addMember(made.team, { name: 'alice' });
  const alice = made.inboxOf('alice');
  async function request(payload) {
    await alice.send('team-lead', payload);
    return (await alice.waitFor({ requestId: payload.requestId ?? payload.request_id })).payload;
  }
  return { ...made, alice, request, lead: await made.startLead(options) };
}

const call = () => build.permissionRequest({ from: 'alice', toolName: 'Bash', input: { command: 'ls' } });
const plan = () => build.planApprovalRequest({ from: 'alice', team: 'review', planContent: 'Do it' });
const allowed = (input) => ({ subtype: 'success', response: { updated_input: input } });
const denied = (reason) => ({ subtype: 'error', error: expect.stringContaining(reason) });

test.each([
  ['true', () => true, allowed({ command: 'ls' })],
  ['a new input', () => ({ approved: true, updatedInput: { command: 'pwd' } }), allowed({ command: 'pwd' })],
  [
    'a reason',
    ({ tool_name }, { from }) => ({ approved: false, reason: `${from}: no ${tool_name}` }),
    denied('alice: no Bash'),
  ],
  ['false', () => false, denied('no reason given')],
  ['no handler', undefined, denied('no onPermission handler')],
  ['a throw', () => Promise.reject(new Error('boom')), denied('onPermission failed: boom')],
  ['a forgotten return', () => {}, denied('return true, false or { approved }')],
  ['a truthy string', () => 'no', denied('return true, false or { approved }')],
  ['an input that JSON cannot hold', () => ({ approved: true, updatedInput: { n: 1n } }), denied('updatedInput')],
])('answers a permission request for %s', async (_, onPermission, response) => {
  const { request } = await withAlice({ onPermission });
  expect(await request(call())).toMatchObject(response);
});

test.each([
  [
    { onPlan: () => true, permissionMode: 'acceptEdits' },
    { approved: true, permissionMode: 'acceptEdits' },
  ],
  [
    { onPlan: () => true, permissionMode: 'plan' },
    { approved: true, permissionMode: 'default' },
  ],
  [{ onPlan: () => ({ approved: true, permissionMode: 'dontAsk' }) }, { approved: true, permissionMode: 'dontAsk' }],
  [{ onPlan: () => ({ approved: false, reason: 'Too vague' }) }, { approved: false, feedback: 'Too vague' }],
  [{}, { approved: false, feedback: expect.stringContaining('no onPlan handler') }],
])('answers a plan (%#)', async (options, response) => {
  const { request } = await withAlice(options);
  expect(await request(plan())).toMatchObject(response);
});

test('answers a request once, though it arrives three times', async () => {
  let asked = 0;
  const { alice, leadInbox, request } = await withAlice({ onPermission: () => ++asked > 0 });
  const payload = call();
  await Promise.all([request(payload), request(payload)]);
  await alice.send('team-lead', payload);
  await eventually(async () => expect(await leadInbox.read({ unread: true })).toEqual([]));
  expect([asked, (await alice.read()).length]).toEqual([1, 1]);
});

test('a slow handler holds up no other request', async () => {
  const hang = (_, { signal }) => aborted(signal);
  const { alice, request } = await withAlice({ onMessage: hang, onPlan: hang, onPermission: () => true });
  await alice.send('team-lead', 'hello');
  await alice.send('team-lead', plan());
  expect((await request(call())).subtype).toBe('success');
});

test('a request that is open when the lead closes goes to the next lead', async () => {
  const entered = latch();
  const { alice, lead, request, startLead } = await withAlice({
    onPlan: (_, { signal }) => (entered.open(), aborted(signal)),
  });
  const answer = request(plan());
  await entered;
  await lead.close();
  expect(await alice.read()).toEqual([]);

  await startLead({ onPlan: () => true });
  expect((await answer).approved).toBe(true);
});

test("a handler's signal aborts when the one who asked leaves", async () => {
  const entered = latch();
  const { store, team, alice } = await withAlice({
    onPlan: (_, { signal }) => (entered.open(signal), aborted(signal)),
  });
  await alice.send('team-lead', plan());
  const signal = await entered;
  await store.removeMember(team, 'alice');
  expect((await aborted(signal)).name).toBe('AbortError');
});

test('onMessage gets plain messages in order and no notices; without it, they stay unread', async () => {
  const { alice, lead, leadInbox, startLead } = await withAlice();
  for (const message of ['one', 'two', build.idleNotification({ from: 'alice' })])
    await alice.send('team-lead', message);
  await eventually(async () => expect((await leadInbox.read()).map(({ read }) => read)).toEqual([false, false, true]));
  await lead.close();

  const seen = [];
  await startLead({ onMessage: ({ body }) => seen.push(body) });
  await alice.send('team-lead', build.idleNotification({ from: 'alice' }));
  await eventually(async () => expect(await leadInbox.read({ unread: true })).toEqual([]));
  expect(seen).toEqual(['one', 'two']);
});
