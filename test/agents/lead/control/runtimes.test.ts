import { describe, expect, onTestFinished, test } from 'vitest';
import { TeamLead } from '../../../../src/index.js';
import { createFakeTeam, scriptedRuntime } from '../../../../src/testing/index.js';
import { aborted, createTeam, eventually, latch } from '../../support/team.js';

const saying = (text) => scriptedRuntime({ onTurn: () => text });
const failure = (code, message) => ({ code, message: expect.stringMatching(message) });
const spending = (usage) => scriptedRuntime({ onTurn: (_, { reportUsage }) => (reportUsage(usage), 'done') });

/** A runtime with no modes, whose turns last until they are aborted. */
function stuckRuntime() {
  const [began, sessions] = [latch(), []];
  const runTurn = async (_, { signal }) => (began.open(), Promise.reject(await aborted(signal)));
  const start = async () => {
    const session = { runTurn, isClosed: false, close: async () => void (session.isClosed = true) };
    sessions.push(session);
    return session;
  };
  return { name: 'stuck', start, began, sessions };
}

async function ledTeam(options = {}) {
  const world = await createTeam();
  return { ...world, lead: await world.startLead(options) };
}

describe('spawn with a runtime', () => {
  test('gives a teammate that takes its prompt, questions and the tasks that it may claim', async () => {
    const { lead, tasks } = await ledTeam();
    const runtime = saying('done');
    const alice = await lead.spawn({ name: 'alice', prompt: 'Hello', runtime, claim: () => true });
    expect(alice).toEqual({ name: 'alice', closed: expect.any(Promise) });
    expect(await lead.ask('alice', 'Ready?')).toBe('done');
    const [{ task }] = await tasks.waitForAll([(await tasks.create({ subject: 'Build' })).id]);
    expect(task.result).toBe('done');
    expect(runtime.turns.map((turn) => turn.message?.body ?? turn.task.subject)).toEqual(['Hello', 'Ready?', 'Build']);
    expect(await lead.requestShutdown('alice')).toEqual({ approved: true });
    await alice.closed;
  });

  test('ends the teammate with the lead', async () => {
    const { lead, member } = await ledTeam();
    const runtime = stuckRuntime();
    await lead.spawn({ name: 'alice', prompt: 'Go', runtime });
    await runtime.began;
    await lead.close();
    expect([runtime.sessions[0].isClosed, await member('alice')]).toEqual([true, undefined]);
  });

  test.each([
    ['fails', () => Promise.reject(new Error('not signed in')), {}, /not signed in/],
    ['hangs', () => new Promise(() => {}), { timeoutMs: 50 }, /not ready after 50 ms/],
  ])('leaves the roster as it was, and the name free, if the start %s', async (_, onStart, limit, message) => {
    const { lead, store, team, inboxOf } = await ledTeam();
    const before = (await store.get(team)).members;
    const runtime = scriptedRuntime({ onStart, onTurn: () => '' });
    await expect(lead.spawn({ name: 'alice', prompt: 'Go', runtime, ...limit })).rejects.toMatchObject(
      failure('SPAWN_FAILED', message),
    );
    expect((await store.get(team)).members).toEqual(before);
    expect(await inboxOf('alice').read({ unread: true })).toEqual([]);
    await lead.spawn({ name: 'alice', runtime: saying('here') });
    expect(await lead.ask('alice', 'There?')).toBe('here');
  });

  test('refuses a name that is listed, and leaves its holder alone', async () => {
    const { lead, store, team, member } = await ledTeam();
    const listed = await store.addMember(team, { name: 'alice' });
    await expect(lead.spawn({ name: 'alice', runtime: saying('') })).rejects.toMatchObject({ code: 'MEMBER_EXISTS' });
    expect(await member('alice')).toEqual(listed);
  });

  test.each([{ cwd: '/tmp' }, { team: 'other' }, { prompt: 1 }, { runtime: undefined }, { runtime: {} }])(
    'refuses %o by name',
    async (bad) => {
      const { lead } = await ledTeam();
      await expect(lead.spawn({ name: 'alice', runtime: saying(''), ...bad })).rejects.toMatchObject(
        failure('INVALID_INPUT', Object.keys(bad)[0]),
      );
    },
  );

  test('works in a fake team in memory, with requests for permission', async () => {
    const fake = await createFakeTeam({ bots: ['team-lead'] });
    const lead = new TeamLead({
      store: fake.store,
      team: fake.team,
      onPermission: (call) => call.tool_name === 'Read',
    });
    onTestFinished(() => lead.close().then(() => fake.close()));
    await lead.start();
    const onTurn = async ({ message }, { requestPermission }) =>
      String((await requestPermission({ toolName: message.body })).approved);
    await lead.spawn({ name: 'alice', runtime: scriptedRuntime({ onTurn }) });
    expect([await lead.ask('alice', 'Read'), await lead.ask('alice', 'Bash')]).toEqual(['true', 'false']);
  });
});

describe('stop', () => {
  test('ends a running turn, and frees the task and the name', async () => {
    const { lead, tasks, member } = await ledTeam();
    const runtime = stuckRuntime();
    await lead.spawn({ name: 'alice', runtime, claim: () => true });
    const { id } = await tasks.create({ subject: 'Build' });
    await runtime.began;
    await lead.stop('alice');
    expect([runtime.sessions[0].isClosed, await member('alice')]).toEqual([true, undefined]);
    expect((await tasks.get(id)).status).toBe('pending');
    await lead.spawn({ name: 'alice', runtime: saying('done'), claim: () => true });
    expect((await tasks.waitForAll([id]))[0].task.result).toBe('done');
  });

  test('ends a start that is under way', async () => {
    const { lead, member } = await ledTeam();
    const began = latch();
    const runtime = scriptedRuntime({ onStart: () => (began.open(), new Promise(() => {})), onTurn: () => '' });
    const refused = expect(lead.spawn({ name: 'alice', runtime })).rejects.toThrow(/alice/);
    await began;
    await lead.stop('alice');
    await refused;
    expect(await member('alice')).toBeUndefined();
  });

  test('refuses a teammate that the lead did not spawn', async () => {
    const { lead, startBot, member } = await ledTeam();
    await startBot({});
    await expect(lead.stop('bot')).rejects.toMatchObject(failure('INVALID_INPUT', /not spawned.*requestShutdown/));
    await expect(lead.stop('nobody')).rejects.toMatchObject({ code: 'MEMBER_NOT_FOUND' });
    expect(await member('bot')).toBeDefined();
  });
});

describe('setPermissionMode', () => {
  test('holds from the next turn, also in a session that replaces a dead one', async () => {
    const { lead, warnings } = await ledTeam();
    const scripted = scriptedRuntime({ onTurn: (_, { permissionMode }) => permissionMode });
    const sessions = [];
    const start = async (host) => sessions[sessions.push(await scripted.start(host)) - 1];
    await lead.spawn({ name: 'alice', runtime: { name: 'dying', start } });
    await lead.setPermissionMode('alice', 'plan');
    expect(await lead.ask('alice', 'Mode?')).toBe('plan');
    expect(warnings).toEqual([]);
    sessions[0].hasEnded = true;
    expect([await lead.ask('alice', 'Mode?'), sessions.length]).toEqual(['plan', 2]);
  });

  test('fails for a runtime with no modes', async () => {
    const { lead } = await ledTeam();
    await lead.spawn({ name: 'alice', runtime: stuckRuntime() });
    await expect(lead.setPermissionMode('alice', 'plan')).rejects.toMatchObject(
      failure('INVALID_INPUT', /has no permission modes/),
    );
  });

  test('reaches a teammate that the lead did not spawn, and warns that it cannot check', async () => {
    const { lead, startBot, warnings } = await ledTeam();
    await startBot({ runtime: scriptedRuntime({ onTurn: (_, { permissionMode }) => permissionMode }) });
    await lead.setPermissionMode('bot', 'plan');
    expect(await lead.ask('bot', 'Mode?')).toBe('plan');
    expect(warnings).toMatchObject([{ member: 'bot', message: expect.stringContaining('cannot tell') }]);
  });

  test('fails for newer Claude Code in a terminal, which would ignore it', async () => {
    const fake = await createFakeTeam({ members: ['alice'], bots: ['team-lead'] });
    fake.member('alice').start({ onMessage: () => 'pong' });
    const lead = new TeamLead({ store: fake.store, team: fake.team });
    onTestFinished(() => lead.close().then(() => fake.close()));
    await lead.start();
    await lead.ask('alice', 'ping');
    await expect(lead.setPermissionMode('alice', 'plan')).rejects.toMatchObject(failure('INVALID_INPUT', /ignores/));
  });
});

describe('usage', () => {
  test('adds up the turns of all who held a name, and outlasts them', async () => {
    const { lead } = await ledTeam();
    await lead.spawn({ name: 'quiet', runtime: saying('') });
    for (const questions of [['a', 'b'], ['c']]) {
      await lead.spawn({ name: 'alice', runtime: spending({ inputTokens: 10, outputTokens: 1, costUsd: 0.25 }) });
      for (const question of questions) await lead.ask('alice', question);
      await lead.stop('alice');
    }
    await lead.close();
    expect(lead.usage()).toEqual({ alice: { inputTokens: 30, outputTokens: 3, costUsd: 0.75 } });
  });

  test('includes a teammate that the lead did not spawn, and invents no cost', async () => {
    const { lead, startBot } = await ledTeam();
    const usage = { inputTokens: 7, outputTokens: 2 };
    await startBot({ runtime: spending(usage) });
    await lead.ask('bot', 'Go');
    await eventually(() => expect(lead.usage()).toStrictEqual({ bot: usage }));
    await lead.requestShutdown('bot');
    expect(lead.usage()).toStrictEqual({ bot: usage });
  });
});
