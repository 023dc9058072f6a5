import { once } from 'node:events';
import { expect, onTestFinished, test } from 'vitest';
import { doctor, InboxClient, Teammate } from '../../src/index.js';
import { scriptedRuntime } from '../../src/testing/index.js';
import { crewWorld } from '../support/worlds.js';
import { serve } from './in-process.js';
import { SLOW } from './support.js';

async function ledWorld(options = {}) {
  const world = await crewWorld('memory');
  const lead = await serve(world, 'team-lead', options);
  const startBot = async (handlers) => {
    const bot = new Teammate({ store: world.store, team: 'crew', name: 'helper', ...handlers });
    onTestFinished(() => bot.close());
    await bot.start();
    return bot;
  };
  return { world, lead, startBot, tasks: world.tasks() };
}

async function nextPayload(call, wanted) {
  for (;;) {
    const [{ type, payload }] = (await call('wait_for_messages', { limit: 1 })).messages;
    if (type === wanted) return payload;
  }
}

test('a graph is made once, and its results are held to their schema', async () => {
  const { world, lead } = await ledWorld();
  const worker = await serve(world, 'alice');
  const typed = { type: 'count', input: { path: 'a' }, result_schema: { type: 'integer' } };
  const tasks = [
    { key: 'a', subject: 'Count', description: null, ...typed },
    { key: 'b', subject: 'Report', blocked_by: ['a'], input: null },
  ];
  const made = await lead('ensure_tasks', { tasks });
  expect(made.tasks).toMatchObject({ a: { id: '1' }, b: { id: '2', blocked_by: ['1'] } });
  expect(await lead('ensure_tasks', { tasks })).toEqual(made);
  expect((await worker('claim_task', { id: 1 })).task).toMatchObject(typed);
  expect((await worker('complete_task', { id: 1, result: 'many' })).error.code).toBe('INVALID_INPUT');
  expect(await lead('wait_for_tasks', { ids: [1, 2], timeout_ms: 1 })).toMatchObject({
    done: false,
    tasks: [{ state: 'running' }, { state: 'blocked', description: '' }],
  });
  await worker('complete_task', { id: 1, result: 3 });
  expect(await lead('wait_for_tasks', { ids: [1], timeout_ms: 0 })).toMatchObject({
    done: true,
    tasks: [{ outcome: 'completed', result: 3 }],
  });
  expect((await lead('wait_for_tasks', { ids: [2, 9], timeout_ms: 0 })).error.code).toBe('TASK_NOT_FOUND');
  expect((await lead('ensure_tasks', { tasks: [{ ...tasks[1], blockedBy: [] }] })).refusal).toContain('blockedBy');
});

test('a task that is completed at its second attempt has no error', async () => {
  const { lead } = await ledWorld();
  await lead('create_task', { subject: 'Count' });
  await lead('claim_task', { id: 1 });
  await lead('fail_task', { id: 1, error: 'Broke' });
  expect((await lead('claim_task', { id: 1 })).task.error).toBe('Broke');
  await lead('complete_task', { id: 1, result: 0 });
  const [task] = (await lead('wait_for_tasks', { ids: [1] })).tasks;
  expect(task).toMatchObject({ outcome: 'completed', attempts: 1, result: 0 });
  expect(task).not.toHaveProperty('error');
});

test('each result that awaits approval comes as mail, and a task that is given up as a problem', async () => {
  const { lead, startBot } = await ledWorld();
  await startBot({ claim: () => true, onTask: () => 'Draft' });
  await lead('create_task', { subject: 'Write', approval: 'after', max_attempts: 1 });
  const request = { type: 'task_approval_request', task_id: '1', subject: 'Write', approval: 'after' };
  expect(await nextPayload(lead, request.type)).toEqual(request);
  await lead('reject_task', { id: 1, reason: 'Too short' });
  expect((await nextPayload(lead, 'problem')).problem).toMatchObject({
    type: 'task-failed',
    task_id: '1',
    reason: 'Too short',
  });
  expect((await lead('wait_for_tasks', { ids: [1] })).tasks).toMatchObject([{ outcome: 'failed', error: 'Too short' }]);
  await lead('retry_task', { id: 1 });
  expect(await nextPayload(lead, request.type)).toEqual(request);
  await lead('approve_task', { id: 1 });
  expect((await lead('wait_for_tasks', { ids: [1] })).tasks).toMatchObject([{ outcome: 'completed', result: 'Draft' }]);
});

test('a second result is announced while the request for the first is still unread', async () => {
  const { world, lead, startBot } = await ledWorld();
  await startBot({ claim: () => true, onTask: () => 'Draft' });
  await lead('create_task', { subject: 'Write', approval: 'after' });
  await nextPayload(lead, 'task_approval_request');
  await lead('reject_task', { id: 1, reason: 'Again' });
  const inbox = new InboxClient({ store: world.store, team: 'crew', name: 'team-lead' });
  await expect.poll(() => inbox.read({ unread: true, from: 'team-lead' }), SLOW).toHaveLength(2);
});

test('the lead sees what a task and the team have spent, and hears when the budget is reached', async () => {
  const { lead, startBot } = await ledWorld({ budget: { costUsd: 1 } });
  const spent = { inputTokens: 7, outputTokens: 3, costUsd: 2 };
  const runtime = scriptedRuntime({ onTurn: (_, { reportUsage }) => (reportUsage(spent), 'Draft') });
  await startBot({ claim: () => true, runtime });
  await lead('create_task', { subject: 'Write' });
  const usage = { input_tokens: 7, output_tokens: 3, cost_usd: 2 };
  expect((await nextPayload(lead, 'problem')).problem).toMatchObject({ type: 'budget', usage });
  expect((await lead('wait_for_tasks', { ids: [1] })).tasks).toMatchObject([{ outcome: 'completed', usage }]);
  expect(await lead('get_snapshot')).toMatchObject({ usage, usage_by_member: { helper: usage } });
});

test('the lead is told by mail that its budget misses a worker, and the next server does not repeat it', async () => {
  const { world, lead, startBot } = await ledWorld({ budget: { costUsd: 1 } });
  await startBot({ claim: () => true, runtime: scriptedRuntime({ onTurn: () => 'Draft' }) });
  await lead('create_task', { subject: 'Write' });
  const isOfHelper = (payload) => payload?.type === 'warning' && payload.member === 'helper';
  let warning;
  while (!isOfHelper(warning)) warning = await nextPayload(lead, 'warning');
  expect(warning).toMatchObject({ code: 'BUDGET_INCOMPLETE', message: expect.stringContaining('report its cost') });
  await lead.stop();
  const next = await serve(world, 'team-lead', { budget: { costUsd: 1 } });
  await next('create_task', { subject: 'Deploy', approval: 'before' });
  const mail = [];
  while (!mail.some(({ type }) => type === 'task_approval_request'))
    mail.push(...(await next('wait_for_messages')).messages);
  expect(mail.filter(({ payload }) => isOfHelper(payload))).toHaveLength(1);
});

test.each([true, false])('the next server asks once about an undecided task (acked: %s)', async (isAcked) => {
  const { world, lead } = await ledWorld();
  await lead('create_task', { subject: 'Deploy', approval: 'before' });
  await nextPayload(lead, 'task_approval_request');
  if (isAcked) await lead('ack_messages');
  await lead.stop();
  const next = await serve(world, 'team-lead');
  expect((await next('wait_for_messages')).messages).toMatchObject([{ payload: { task_id: '1' } }]);
  expect((await next('wait_for_messages', { timeout_ms: 50 })).messages).toEqual([]);
});

test('the answer to ask does not come again as mail', async () => {
  const { lead, startBot } = await ledWorld();
  await startBot({ onMessage: ({ body }, { reply }) => reply(`Re: ${body}`) });
  expect(await lead('ask', { to: 'helper', text: 'Ready?' })).toEqual({ answer: 'Re: Ready?' });
  expect((await lead('read_messages')).messages.filter(({ type }) => type === 'text')).toEqual([]);
});

test("interrupt aborts a bot's handler", async () => {
  const { lead, startBot } = await ledWorld();
  const signals = [];
  await startBot({ onMessage: (_, { signal }) => (signals.push(signal), once(signal, 'abort')) });
  await lead('send_message', { to: 'helper', text: 'Work' });
  await expect.poll(() => signals).toHaveLength(1);
  await lead('interrupt', { to: 'helper', reason: 'Stop' });
  await expect.poll(() => signals[0].aborted).toBe(true);
});

test.each([
  ['requestPermission', { toolName: 'Bash' }, { approved: false, reason: 'No' }, { approved: false, reason: 'No' }],
  [
    'requestPermission',
    { toolName: 'Bash', input: { n: 1 } },
    { approved: true },
    { approved: true, updatedInput: { n: 1 } },
  ],
  ['requestPermission', { toolName: 'Bash' }, { approved: true, updated_input: { n: 2 } }, { updatedInput: { n: 2 } }],
  ['requestPlanApproval', 'Drop it', { approved: true }, { approved: true, permissionMode: 'default' }],
])('%s(%j) outlasts a server, and is answered with %j', async (method, asked, answer, verdict) => {
  const { world, lead, startBot } = await ledWorld();
  const verdicts = [];
  const bot = await startBot({ onMessage: () => bot[method](asked).then((each) => void verdicts.push(each)) });
  await lead('send_message', { to: 'helper', text: 'Work' });
  let unanswered = [];
  while (unanswered.length === 0) ({ unanswered } = await lead('wait_for_messages'));
  await lead('send_message', { to: 'helper', text: 'Wait', reply_to: unanswered[0] });
  await lead('read_messages');
  await lead('ack_messages');
  await lead.stop();

  const next = await serve(world, 'team-lead');
  const [{ id }] = (await next('wait_for_messages')).messages;
  expect([id]).toEqual(unanswered);
  expect(await next('answer_request', { id, ...answer })).toEqual({ to: 'helper', approved: answer.approved });
  await expect.poll(() => verdicts[0]).toMatchObject(verdict);
  expect((await next('read_messages')).unanswered).not.toContain(id);
  expect((await next('answer_request', { id, approved: !answer.approved })).error.code).toBe('DUPLICATE_ID');
});

test.each([true, false])('a request for network access is answered with allow: %s', async (approved) => {
  const { world, lead } = await ledWorld();
  await world.store.addMember('crew', { name: 'boxed' });
  const inbox = new InboxClient({ store: world.store, team: 'crew', name: 'boxed' });
  const hostPattern = { host: 'example.com' };
  await inbox.send('team-lead', { type: 'sandbox_permission_request', requestId: 'r1', hostPattern });
  const { messages, unanswered } = await lead('wait_for_messages');
  expect(messages).toMatchObject([{ id: unanswered[0], payload: { hostPattern } }]);
  expect(await lead('answer_request', { id: unanswered[0], approved })).toEqual({ to: 'boxed', approved });
  expect(await inbox.read({ type: 'sandbox_permission_response' })).toMatchObject([
    { payload: { requestId: 'r1', host: 'example.com', allow: approved } },
  ]);
  expect((await lead('read_messages')).unanswered).toEqual([]);
});

test('a request for network access that names no host is denied, and the lead is told why', async () => {
  const { world, lead } = await ledWorld();
  await world.store.addMember('crew', { name: 'boxed' });
  const inbox = new InboxClient({ store: world.store, team: 'crew', name: 'boxed' });
  await inbox.send('team-lead', { type: 'sandbox_permission_request', requestId: 'r1' });
  const [id] = (await lead('wait_for_messages')).unanswered;
  const answer = await lead('answer_request', { id, approved: true });
  expect(answer).toEqual({ to: 'boxed', approved: false, problem: 'it names no host.' });
  expect(await inbox.read()).toMatchObject([{ payload: { requestId: 'r1', allow: false } }]);
});

test("a task's denials have keys in the tools' style, and its input keeps its own", async () => {
  const { lead, startBot } = await ledWorld();
  const onTurn = async (_, { requestPermission }) => (await requestPermission({ toolName: 'Bash' }), 'Draft');
  await startBot({ claim: () => true, runtime: scriptedRuntime({ onTurn }) });
  await lead('create_task', { subject: 'Write', input: { fileName: 'a' } });
  let unanswered = [];
  while (unanswered.length === 0) ({ unanswered } = await lead('wait_for_messages'));
  await lead('answer_request', { id: unanswered[0], approved: false, reason: 'No' });
  expect((await lead('wait_for_tasks', { ids: [1] })).tasks).toMatchObject([
    { input: { fileName: 'a' }, denials: [{ tool_name: 'Bash', reason: 'No' }] },
  ]);
});

test('the lead that asks for a snapshot is working', async () => {
  const { lead } = await ledWorld();
  expect((await lead('get_snapshot')).members[0]).toMatchObject({ name: 'team-lead', health: 'working' });
});

test('answer_request names the tool for a task that awaits approval', async () => {
  const { lead } = await ledWorld();
  await lead('create_task', { subject: 'Deploy', approval: 'before' });
  const [{ id }] = (await lead('wait_for_messages')).messages;
  expect(JSON.stringify((await lead('answer_request', { id, approved: true })).error)).toContain('approve_task');
});

test('a request whose sender has left is refused an answer, and does not come again', async () => {
  const { lead, startBot } = await ledWorld();
  const bot = await startBot({ onMessage: () => undefined });
  const asking = bot.requestPlanApproval('Drop it').catch((error) => error.code);
  let unanswered = [];
  while (unanswered.length === 0) ({ unanswered } = await lead('wait_for_messages'));
  await bot.close();
  expect(await asking).toBe('CLOSED');
  expect((await lead('answer_request', { id: unanswered[0], approved: true })).error.code).toBe('MEMBER_NOT_FOUND');
  expect((await lead('read_messages')).unanswered).toEqual([]);
});

const planRequest = (requestId) => ({
  type: 'plan_approval_request',
  from: 'bob',
  requestId,
  planContent: 'Drop it',
  planFilePath: 'plan.md',
  timestamp: new Date().toISOString(),
});

test("the answer to a member's request does not go to a later holder of its name", async () => {
  const { world, lead } = await ledWorld();
  const bob = world.inbox('bob');
  await bob.send('team-lead', planRequest('r1'));
  const [id] = (await lead('wait_for_messages')).unanswered;
  await world.store.updateMember('crew', 'bob', { joinedAt: Date.now() + 1000 });
  expect((await lead('answer_request', { id, approved: true, reason: 'Go' })).error?.code).toBe('DUPLICATE_ID');
  expect(await bob.read()).toEqual([]);
  expect((await lead('read_messages')).unanswered).toEqual([]);
});

test('a request is answered once, if it is sent again and if its answer was taken', async () => {
  const { world, lead } = await ledWorld();
  const bob = world.inbox('bob');
  const answerNext = async (approved) => {
    await bob.send('team-lead', planRequest('r1'));
    const [id] = (await lead('wait_for_messages')).unanswered;
    return { id, ...(await lead('answer_request', { id, approved })) };
  };
  const first = await answerNext(false);
  expect(first.approved).toBe(false);
  const taken = world.text('teams/crew/inboxes/bob.json');
  world.write('teams/crew/inboxes/bob.json', []);
  expect((await lead('answer_request', { id: first.id, approved: true })).error?.code).toBe('DUPLICATE_ID');
  world.write('teams/crew/inboxes/bob.json', taken);
  expect((await answerNext(true)).error?.code).toBe('DUPLICATE_ID');
  expect(await bob.read()).toMatchObject([{ payload: { approved: false } }]);
});

test('a broken request is refused with no help from the client, so that its sender does not wait', async () => {
  const { world, lead } = await ledWorld();
  const bob = world.inbox('bob');
  await bob.send('team-lead', { type: 'unknown', value: { type: 'permission_request', request_id: 'r1' } });
  expect((await lead('read_messages')).messages).toEqual([]);
  expect((await bob.waitFor({ type: 'permission_response' })).payload).toMatchObject({ subtype: 'error' });
});

test.each(['cancels the call', 'goes'])('the answer to ask comes as mail if the client %s', async (fate) => {
  const { world, lead, startBot } = await ledWorld();
  await startBot({ onMessage: (_, { reply }) => reply('Yes') });
  expect(await lead('ask', { to: 'helper', text: 'Ready?' })).toEqual({ answer: 'Yes' });
  await (fate === 'goes' ? lead.stop() : lead.cancelLast());
  const next = fate === 'goes' ? await serve(world, 'team-lead') : lead;
  expect((await next('read_messages')).messages.filter(({ text }) => text === 'Yes')).toHaveLength(1);
});

test('a long answer to ask comes in parts', async () => {
  const { lead, startBot } = await ledWorld();
  await startBot({ onMessage: (_, { reply }) => reply(`${'x'.repeat(16_000)}end`) });
  const { answer, id, next_offset: offset } = await lead('ask', { to: 'helper', text: 'All?' });
  expect(answer).toHaveLength(16_000);
  expect(await lead('get_message_text', { id, offset })).toEqual({ text: 'end' });
});

test('a result that a wait has cut can be got after the wipe', async () => {
  const { world, lead, tasks } = await ledWorld();
  await lead('create_task', { subject: 'Write' });
  await tasks.complete('1', { result: `${'x'.repeat(16_000)}end` });
  world.write('tasks/crew/.highwatermark', 1);
  world.remove('tasks/crew/1.json');
  expect((await lead('wait_for_tasks', { ids: [1] })).tasks).toMatchObject([{ truncated: ['result'] }]);
  expect(await lead('get_task', { id: 1, field: 'result', offset: 16_000 })).toEqual({ text: 'end' });
  expect((await lead('get_task', { id: 2 })).error.code).toBe('TASK_NOT_FOUND');
});

test("an interrupt frees the task of a teammate's client, whose next call gives the reason", async () => {
  const { world, lead, tasks } = await ledWorld();
  const worker = await serve(world, 'carol');
  await lead('create_task', { subject: 'Write' });
  await worker('claim_task');
  await lead('interrupt', { to: 'carol', reason: 'Wrong file' });
  await expect.poll(() => tasks.get('1'), SLOW).toMatchObject({ status: 'pending', attempts: 0 });
  expect((await worker('list_tasks')).error).toMatchObject({
    code: 'CLAIM_LOST',
    message: expect.stringContaining('Wrong file'),
  });
  expect((await worker('list_tasks')).total).toBe(1);
});

test("the lead is told that its budget misses what a teammate's client spends", async () => {
  const { world, lead } = await ledWorld({ budget: { costUsd: 1 } });
  await serve(world, 'carol');
  expect(await nextPayload(lead, 'warning')).toMatchObject({ code: 'BUDGET_INCOMPLETE', member: 'carol' });
});

test("doctor knows the server's notices to its lead", async () => {
  const { world, lead } = await ledWorld();
  await lead('create_task', { subject: 'Deploy', approval: 'before' });
  await nextPayload(lead, 'task_approval_request');
  const findings = await doctor({ store: world.store, team: 'crew' });
  expect(findings.map(({ code }) => code)).not.toContain('UNKNOWN_TYPE');
});
