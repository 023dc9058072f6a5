import { expect, test, vi } from 'vitest';
import { AgentContext } from '../../../../src/agents/shared/agent-context.js';
import { SessionKeeper } from '../../../../src/agents/teammate/runtime/session-keeper.js';
import { createTeam, eventually } from '../../support/team.js';

/** A runtime that numbers its conversations, and notes for each turn where it ran and whether it was told of a loss. */
function rememberingRuntime() {
  const turns = [];
  let count = 0;
  const runtime = {
    name: 'remembering',
    canResume: true,
    async start({ cwd, conversationId }) {
      if (conversationId && !runtime.canResume) throw new Error('No such conversation');
      const session = {
        conversationId: conversationId ?? `c${++count}`,
        hasEnded: false,
        async runTurn({ prompt }) {
          turns.push(
            [session.conversationId, cwd, prompt.includes('be continued') && 'told'].filter(Boolean).join(' '),
          );
          session.hasEnded = /die$|overflow$/.test(prompt);
          if (prompt.endsWith('overflow')) session.conversationId = undefined;
          return { text: '' };
        },
        close: async () => {},
      };
      return session;
    },
  };
  return { runtime, turns };
}

async function setUp() {
  const world = await createTeam();
  const { runtime, turns } = rememberingRuntime();
  /** A new keeper stands for a new process of the teammate. */
  function start(name = 'alice') {
    const agent = new AgentContext(world.store, world.team, name);
    const keeper = new SessionKeeper(agent, runtime, { signal: agent.signal });
    return (prompt, cwd?) => keeper.runTurn({ type: 'message', prompt }, agent.signal, cwd);
  }
  return { ...world, runtime, turns, start };
}

test('a conversation outlasts its agent and its teammate, and belongs to one name', async () => {
  const { start, turns, warnings } = await setUp();
  const turn = start();
  await turn('die');
  await turn('go');
  await start()('go');
  await start('bob')('go');
  expect(turns).toEqual(['c1', 'c1', 'c1', 'c2']);
  expect(warnings).toEqual([]);
});

test("a task's folder has a conversation of its own, in which any teammate's next attempt goes on", async () => {
  const { start, turns } = await setUp();
  const turn = start();
  for (const cwd of [undefined, '/a', '/b', undefined, '/a']) await turn('go', cwd);
  await start('bob')('go', '/b');
  expect(turns).toEqual(['c1', 'c2 /a', 'c3 /b', 'c1', 'c2 /a', 'c3 /b']);
});

test('an agent is told once of a conversation that has overflowed or cannot be resumed', async () => {
  const { start, turns, runtime } = await setUp();
  await start()('overflow');
  const turn = start();
  await turn('go');
  await turn('die');
  runtime.canResume = false;
  await turn('go');
  expect(turns).toEqual(['c1', 'c2 told', 'c2', 'c3 told']);
});

test('a teammate that was removed leaves no conversation to the next of its name', async () => {
  const { runtime, turns, startBot, leadInbox, idle, store, team } = await setUp();
  for (let life = 0; life < 2; life++) {
    const bot = await startBot({ name: 'alice', runtime });
    await leadInbox.send('alice', 'Hello');
    // A message whose turn the removal cuts short would stay unread, and the next Alice would get it too.
    await idle('alice');
    await store.removeMember(team, 'alice');
    await bot.closed;
  }
  expect(turns).toEqual(['c1', 'c2']);
});

test('the cost that a conversation has reported is on file while its turn still runs', async () => {
  const { store, team } = await createTeam();
  const runtime = {
    name: 'costly',
    async start({ conversationId = '0 c1', reportUsage }) {
      const session = {
        conversationId,
        runTurn() {
          session.conversationId = '2 c1';
          reportUsage({ inputTokens: 0, outputTokens: 0, costUsd: 2 });
          return new Promise(() => undefined);
        },
        close: async () => {},
      };
      return session;
    },
  };
  const agent = new AgentContext(store, team, 'alice');
  const keeper = () => new SessionKeeper(agent, runtime, { signal: agent.signal, reportUsage: () => undefined });
  void keeper().runTurn({ type: 'message', prompt: 'go' }, agent.signal);
  await eventually(async () => expect((await keeper().open()).conversationId).toBe('2 c1'));
});

test('a session is not used again for a task that another teammate has worked on since', async () => {
  const { start, runtime } = await setUp();
  const [alice, bob] = [start('alice'), start('bob')];
  const starts = vi.spyOn(runtime, 'start');
  for (const turn of [alice, alice, bob, bob, alice, alice]) await turn('go', '/a');
  expect(starts.mock.calls.map(([host]) => host.conversationId)).toEqual([undefined, 'c1', 'c1']);
});
