// A program written against 0.1.0. Every later version compiles and runs it as it is.
import assert from 'node:assert/strict';
import * as sdk from 'agent-teams-sdk';
import { evaluateHook, hookPayloadSchema, parseHookPayload, runHook, type Gates } from 'agent-teams-sdk/hooks';
import { createFakeTeam, type FakeTeam } from 'agent-teams-sdk/testing';

const [root, team] = [process.argv[2], 'crew'];
const wait: sdk.WaitOptions = { timeoutMs: 60_000, signal: new AbortController().signal };
const warnings: sdk.TeamsWarning[] = [];
const store = new sdk.TeamStore({
  root,
  fsync: false,
  limits: { depth: 32 },
  onWarning: (each) => warnings.push(each),
});

/** Stops compiling if `Payload` gains or loses a type. */
function kindOf(payload: sdk.Payload): string {
  switch (payload.type) {
    case 'text':
      return payload.text;
    case 'shutdown_request':
    case 'plan_approval_request':
    case 'permission_request':
    case 'sandbox_permission_request':
      return 'request';
    case 'shutdown_approved':
    case 'shutdown_rejected':
    case 'shutdown_response':
    case 'plan_approval_response':
    case 'permission_response':
    case 'sandbox_permission_response':
      return 'answer';
    case 'task_assignment':
    case 'task_completed':
    case 'idle_notification':
    case 'teammate_terminated':
    case 'mode_set_request':
    case 'message':
    case 'broadcast':
    case 'unknown':
      return 'other';
    default:
      return payload satisfies never;
  }
}

async function teams() {
  const config: sdk.TeamConfig = await store.create(team, { description: 'Reviews', ...wait });
  assert.equal(sdk.teamConfigSchema.parse(config).description, 'Reviews');
  for (const name of ['alice', 'bob', 'carol']) await store.addMember(team, { name, color: 'blue' });
  const member: sdk.Member = await store.updateMember(team, 'alice', { color: null, model: 'opus' });
  assert.deepEqual([sdk.memberSchema.parse(member).model, member.color], ['opus', undefined]);
  await store.removeMember(team, 'carol');
  assert.equal((await store.get(team)).members.length, 3);
  assert.equal((await store.list())[0].name, team);
  assert.equal(await store.find({ sessionId: 'none' }), undefined);
  await assert.rejects(store.get('missing'), (error) => sdk.isTeamsError(error, 'TEAM_NOT_FOUND'));
  assert.equal(new sdk.TeamsError('IO_ERROR', 'Failed', { path: '/a' }).path, '/a');
  assert.equal(new sdk.TeamsWarning('STALE_LOCK', 'Stale').code, 'STALE_LOCK');
  assert.deepEqual([sdk.toSlug('My Team'), sdk.toFileName('a/b')], ['my-team', 'a-b']);
  const launch: sdk.LaunchCommand = sdk.launchCommand({ store, team, name: 'alice', model: 'opus' });
  assert.ok(launch.args.includes('opus'));
}

async function messages() {
  const alice = new sdk.InboxClient({ store, team, name: 'alice', resendLost: true });
  const bob = new sdk.InboxClient({ store, team, name: 'bob' });
  const watcher = new sdk.TeamWatcher({ store, team, pollMs: 100 });
  await watcher.start(wait);
  const heard = new Promise<string>((resolve) => watcher.once('message', ({ message }) => resolve(message.body)));
  alice.on('lost', ({ receipt }) => assert.fail(receipt.id));

  const receipt: sdk.Receipt = await alice.send('bob', 'hello', { summary: 'Greeting', id: 'first' });
  await watcher.flush();
  assert.deepEqual([await heard, await alice.status(receipt)], ['hello', 'unread']);
  const [message] = await bob.read({ unread: true, from: 'alice', last: 1 });
  assert.deepEqual([kindOf(message.payload), sdk.envelopeSchema.parse(message.raw).from], ['hello', 'alice']);
  await bob.ack(message);
  assert.deepEqual([await alice.status(receipt), await bob.archive()], ['read', 1]);

  const request = sdk.build.shutdownRequest({ from: 'alice', to: 'bob', reason: 'Done' });
  assert.equal(kindOf(sdk.parseMessage(JSON.stringify(sdk.structuredMessageSchema.parse(request)))), 'request');
  await alice.send('bob', request);
  const { id, payload } = await bob.waitFor({ type: 'shutdown_request' }, wait);
  assert.equal(payload.reason, 'Done');
  await bob.ack([id]);
  assert.equal((await bob.broadcast('all')).sent.length, 2);
  for await (const each of alice.messages(wait)) if (each.body === 'all') break;
  await Promise.all([alice.close(), bob[Symbol.asyncDispose](), watcher.close()]);
}

async function tasks() {
  const queue = new sdk.TaskQueue({ store, team });
  const { lint, ship } = await queue.createMany([
    { key: 'lint', subject: 'Lint', maxAttempts: 1 },
    { key: 'ship', subject: 'Ship', blockedBy: ['lint'] },
  ]);
  assert.deepEqual([(await queue.ready()).length, await store.taskLists()], [1, [team]]);
  assert.equal((await queue.claimNext('alice', { leaseMs: 60_000, filter: () => true }))?.id, lint.id);
  assert.equal((await queue.renew(lint.id, { owner: 'alice', leaseMs: 90_000 })).lease?.durationMs, 90_000);
  assert.equal((await queue.fail(lint.id, { owner: 'alice', error: 'Broke' })).failure?.error, 'Broke');
  const outcomes: sdk.TaskOutcome[] = await queue.waitForAll([lint.id, ship.id], wait);
  assert.deepEqual([outcomes[0].outcome, outcomes[1].outcome], ['failed', 'blocked']);
  await queue.retry(lint.id);
  await queue.claim(lint.id, 'bob');
  await queue.release(lint.id, { owner: 'bob' });
  await queue.assign(lint.id, 'alice', { by: 'bob' });
  await queue.complete(lint.id, { owner: 'alice', result: { problems: 0 } });
  assert.deepEqual((await queue.waitFor(lint.id)).task?.result, { problems: 0 });
  await queue.update(ship.id, { description: 'Soon', removeBlockedBy: [lint.id] });
  assert.equal(sdk.taskSchema.parse(await queue.get(ship.id)).description, 'Soon');
  await queue.delete(ship.id);
  assert.deepEqual(await queue.list({ status: 'pending' }), []);
  await queue.close();
  const findings: sdk.Finding[] = await sdk.doctor({ store, team });
  assert.ok(findings.every(({ severity }) => severity === 'note'));
  await store.delete(team, { force: true });
}

async function agents() {
  const lead = new sdk.TeamLead({
    store,
    team: 'agents',
    onPlan: () => true,
    onPermission: () => ({ approved: false }),
  });
  await lead.start();
  const bot = new sdk.Teammate({
    store,
    team: lead.team,
    name: 'bot',
    claim: (task) => task.subject === 'Count',
    onTask: (task, { signal }) => `${task.subject}: ${signal.aborted}`,
    onMessage: (message, { reply }) => reply(message.body.toUpperCase()),
  });
  await bot.start();
  const { id } = await lead.tasks.create({ subject: 'Count' });
  assert.equal((await lead.tasks.waitFor(id, wait)).task?.result, 'Count: false');
  await lead.waitForIdle('bot', wait);
  assert.equal(await lead.ask('bot', 'ping', wait), 'PING');
  assert.equal((await bot.requestPlanApproval('A plan', wait)).approved, true);
  assert.equal((await bot.requestPermission({ toolName: 'Bash', input: {} }, wait)).approved, false);
  assert.equal((await lead.requestShutdown('bot', wait)).approved, true);
  await bot.closed;
  await lead.close();
}

async function fakeTeam() {
  const fake: FakeTeam = await createFakeTeam({
    members: ['alice'],
    bots: ['tool'],
    generation: 'old',
    timeoutMs: 60_000,
  });
  fake.member('alice').start({ onMessage: () => 'pong' });
  await new sdk.InboxClient({ store: fake.store, team: fake.team, name: 'tool' }).send('alice', 'ping');
  assert.equal((await fake.waitForMessage({ from: 'alice', to: 'tool', type: 'text' })).payload.text, 'pong');
  await fake.lead.createTask({ subject: 'Review' });
  assert.equal((await fake.waitForTask({ subject: /Review/ })).id, '1');
  fake.expectNoMessage({ type: 'shutdown_request' });
  assert.ok('tool' in fake.snapshot().inboxes);
  await fake.close();
}

async function hooks() {
  const gates: Gates = { TaskCompleted: ({ task_subject }) => ({ block: `${task_subject} has no test` }) };
  const input = JSON.stringify({ hook_event_name: 'TaskCompleted', task_id: '1', task_subject: 'Ship' });
  assert.equal(hookPayloadSchema.parse(parseHookPayload(input)).hook_event_name, 'TaskCompleted');
  const { exitCode, stderr } = await evaluateHook(input, gates, { maxBlocks: 3, stateDir: root });
  assert.deepEqual([exitCode, stderr.trim()], [2, 'Ship has no test']);
}

for (const part of [teams, messages, tasks, agents, fakeTeam, hooks]) {
  await part();
  console.log(part.name);
}
assert.deepEqual(warnings, []);
// It reads stdin and ends the process, so it comes last.
await runHook({ TeammateIdle: () => undefined }, { stateDir: root });
