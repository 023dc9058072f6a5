import { TaskQueue, Teammate } from '../../../../src/index.js';
import { expect, test } from 'vitest';
import { runtimeOf } from '../../support/runtime.js';
import { aborted, createTeam, eventually } from '../../support/team.js';

const asking = () =>
  runtimeOf(async (_, { host }) => JSON.stringify(await host.requestPermission({ toolName: 'Bash' })));

async function verdictFor({ store, team, inboxOf }) {
  await store.addMember(team, { name: 'peer' });
  await inboxOf('peer').send('bot', 'Go.');
  return JSON.parse((await inboxOf('peer').waitFor({ type: 'text' })).body);
}

async function failureFor({ store, team }) {
  const tasks = new TaskQueue({ store, team });
  const { id } = await tasks.create({ subject: 'Go' });
  await tasks.update(id, { owner: 'bot' });
  const { outcome, task } = await tasks.waitFor(id);
  expect([outcome, task.attempts]).toEqual(['failed', 1]);
  return task.failure.error;
}

test.each([{ onTask: () => 1 }, { onMessage: () => 1 }, { concurrency: 2 }, { runtime: () => 1 }])(
  'a runtime with %o is refused',
  async (options) => {
    const { store, team } = await createTeam();
    expect(() => new Teammate({ store, team, name: 'bot', runtime: asking(), ...options })).toThrow(/runtime/);
  },
);

test.each(['bot', 'listed'])(
  'a runtime that cannot start as %s leaves the roster and the tasks as they were',
  async (name) => {
    const { store, team, tasks, startBot } = await createTeam();
    await store.addMember(team, { name: 'listed' });
    await tasks.update((await tasks.create({ subject: 'mine' })).id, { owner: name });
    const before = await store.get(team);
    const runtime = { name: 'broken', start: () => Promise.reject(new Error('not signed in')) };
    await expect(startBot({ name, runtime })).rejects.toThrow('not signed in');
    expect([await store.get(team), (await tasks.get('1')).owner]).toEqual([before, name]);
  },
);

test('a shutdown is served during a turn, and closes the session', async () => {
  const { startBot, startLead } = await createTeam();
  const lead = await startLead();
  const runtime = runtimeOf(async (_, { signal }) => Promise.reject(await aborted(signal)));
  const bot = await startBot({ runtime });
  await lead.inbox.send('bot', 'Work for ever.');
  await eventually(() => expect(runtime.turns).toHaveLength(1));
  await lead.requestShutdown('bot');
  await bot.closed;
  expect([bot.closeReason, runtime.sessions[0].isClosed]).toEqual(['shutdown', true]);
});

test("a session that died is replaced, in the lead's mode and no one else's, and usage adds up", async () => {
  const { startBot, startLead, inboxOf } = await createTeam();
  const lead = await startLead();
  const runtime = runtimeOf((_, { host, session }) => {
    host.reportUsage({ inputTokens: 10, outputTokens: 1, costUsd: 0.25 });
    session.hasEnded = true;
    return 'ok';
  });
  await startBot({ runtime });
  await lead.inbox.send('bot', { type: 'mode_set_request', mode: 'plan' });
  await inboxOf('peer').send('bot', { type: 'mode_set_request', mode: 'bypassPermissions' });
  await lead.ask('bot', 'one');
  await lead.ask('bot', 'two');
  expect(runtime.sessions).toMatchObject([
    { modes: ['plan'], isClosed: true },
    { modes: ['plan'], isClosed: false },
  ]);
  expect(lead.usage().bot).toEqual({ inputTokens: 20, outputTokens: 2, costUsd: 0.5 });
});

test('a session that works on after an abort is closed before the next turn', async () => {
  const { startBot, startLead } = await createTeam();
  const lead = await startLead();
  const runtime = runtimeOf(({ message }) => (message.body === 'hang' ? new Promise(() => undefined) : 'fresh'));
  await startBot({ runtime });
  await lead.inbox.send('bot', 'hang');
  await eventually(() => expect(runtime.turns).toHaveLength(1));
  await lead.interrupt('bot', 'stop');
  expect(await lead.ask('bot', 'There?')).toBe('fresh');
  expect(runtime.sessions.map(({ isClosed }) => isClosed)).toEqual([true, false]);
});

test('the lead is told when a runtime has no permission modes', async () => {
  const { startBot, leadInbox } = await createTeam();
  await startBot({ runtime: runtimeOf(() => '', { setPermissionMode: undefined }) });
  await leadInbox.send('bot', { type: 'mode_set_request', mode: 'plan' });
  expect((await leadInbox.waitFor({ type: 'text' })).body).toContain('has no permission modes');
});

test('the lead decides a request for permission', async () => {
  const world = await createTeam();
  await world.startLead({ onPermission: () => true });
  await world.startBot({ runtime: asking() });
  expect(await verdictFor(world)).toMatchObject({ approved: true });
});

test('a task that needs a permission fails after permissionTimeoutMs', async () => {
  const world = await createTeam();
  await world.startLead({ onPermission: (_, { signal }) => aborted(signal) });
  await world.startBot({ runtime: asking(), permissionTimeoutMs: 100 });
  expect(await failureFor(world)).toContain('The lead did not answer within 100 ms.');
});

test('a task that needs a permission fails at once if no lead runs', async () => {
  const world = await createTeam();
  await world.startBot({ runtime: asking() });
  expect(await failureFor(world)).toContain('The lead cannot answer: no lead is running');
});

test('a task that needs a permission fails when the lead dies before it has answered', async () => {
  const world = await createTeam();
  const lead = await world.startProcess('lead');
  process.kill(lead.pid, 'SIGSTOP');
  await world.startBot({ runtime: asking() });
  const failure = failureFor(world);
  await world.leadInbox.waitFor({ type: 'permission_request' });
  await lead.crash();
  expect(await failure).toContain('The lead cannot answer: its process has ended');
});

test('a task that needs a permission fails at once if the lead is a Claude Code session that does not poll', async () => {
  const { store, startBot } = await createTeam();
  const team = 'session-1234';
  await store.create(team);
  await store.updateMember(team, 'team-lead', { backendType: 'in-process' });
  await startBot({ team, runtime: asking() });
  expect(await failureFor({ store, team })).toContain('a teammate of its own');
});

test('an agent that does not start again costs the next task no attempt', async () => {
  const { startBot, startLead, tasks } = await createTeam();
  const problems = [];
  await startLead({ onProblem: (problem) => problems.push(problem) });
  const working = runtimeOf((_, { session }) => ((session.hasEnded = true), 'ok'));
  let starts = 0;
  const start = (host) => ([2, 3].includes(++starts) ? Promise.reject(new Error('signed out')) : working.start(host));
  await startBot({ runtime: { name: 'flaky', start }, claim: () => true, retryDelayMs: 10 });
  const ids = [(await tasks.create({ subject: 'a' })).id, (await tasks.create({ subject: 'b' })).id];
  const done = { outcome: 'completed', task: { attempts: 0 } };
  expect(await tasks.waitForAll(ids)).toMatchObject([done, done]);
  await eventually(() =>
    expect(problems).toMatchObject([{ type: 'unavailable', reason: expect.stringContaining('signed out') }]),
  );
});
