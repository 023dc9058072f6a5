import { expect, test } from 'vitest';
import { taskView } from '../../../../src/mcp/tools/views.js';
import { runtimeOf } from '../../support/runtime.js';
import { aborted, createTeam } from '../../support/team.js';

const write = (host) => host.requestPermission({ toolName: 'Write', input: { file_path: 'a.txt' } });
const plan = (host) => host.requestPlanApproval('Write a.txt');

async function teamWith(leadOptions, ask) {
  const world = await createTeam();
  const lead = await world.startLead(leadOptions);
  const runtime = runtimeOf(async (_, { host }) => (await ask(host), 'I could not write it'));
  const bot = await world.startBot({ runtime, claim: () => true });
  const runTask = async () => world.tasks.waitFor((await world.tasks.create({ subject: 'Write it' })).id);
  return { lead, bot, runtime, runTask };
}

test.each([
  ['a call with no handler', {}, write, /"Write" was denied.*onPermission.*--permission-mode.*no onPermission handler/],
  ['a plan with no handler', {}, plan, /plan was denied.*--permission-mode.*no onPlan handler/],
  ['a call whose handler throws', { onPermission: () => Promise.reject(new Error('boom')) }, write, /"Write".*boom/],
  ['a call whose handler returns nothing', { onPermission: () => undefined }, write, /"Write".*return true, false/],
])('%s gives its task up after one turn', async (_, leadOptions, ask, error) => {
  const { runTask, runtime } = await teamWith(leadOptions, ask);
  const { outcome, task } = await runTask();
  expect([outcome, runtime.turns.length, task.result]).toEqual(['failed', 1, undefined]);
  expect(task.failure.error).toMatch(error);
});

test('a call that no one can decide fails the turn of a message', async () => {
  const { lead } = await teamWith({}, write);
  await expect(lead.ask('bot', 'Write it')).rejects.toMatchObject({
    code: 'TURN_FAILED',
    message: expect.stringMatching(/"Write".*--permission-mode/),
  });
});

test('the denials that a handler chose stay on the completed task', async () => {
  const handlers = { onPermission: () => ({ approved: false, reason: 'Not there' }), onPlan: () => false };
  const { runTask } = await teamWith(handlers, (host) => write(host).then(() => plan(host)));
  const { outcome, task } = await runTask();
  const denials = [
    { toolName: 'Write', input: '{"file_path":"a.txt"}', reason: 'Not there' },
    { toolName: 'plan', input: 'Write a.txt', reason: 'Declined, with no reason given.' },
  ];
  expect([outcome, task.denials]).toEqual(['completed', denials]);
  expect(taskView(task, {}).denials).toEqual(
    denials.map(({ toolName, ...rest }) => ({ tool_name: toolName, ...rest })),
  );
});

test('a task keeps only the last 20 denials, cut short', async () => {
  const { runTask } = await teamWith({ onPermission: () => false }, async (host) => {
    await write(host);
    const call = { toolName: 'Bash', input: { command: 'x'.repeat(2000) } };
    await Promise.all(Array.from({ length: 20 }, () => host.requestPermission(call)));
  });
  const { denials } = (await runTask()).task;
  expect(denials.map(({ toolName, input }) => [toolName, input.length])).toEqual(Array(20).fill(['Bash', 500]));
});

test('a request that the agent withdraws is no denial', async () => {
  const { runTask } = await teamWith({ onPermission: (_, { signal }) => aborted(signal) }, (host) =>
    host.requestPermission({ toolName: 'Bash' }, { signal: AbortSignal.timeout(20) }),
  );
  const { outcome, task } = await runTask();
  expect([outcome, task.denials]).toEqual(['completed', undefined]);
});

test('a tool call with an unknown key never reaches the lead', async () => {
  const asked = [];
  const { bot } = await teamWith({ onPermission: (request) => asked.push(request) > 0 }, write);
  await expect(bot.requestPermission({ toolName: 'Bash', args: { command: 'rm -r .' } })).rejects.toMatchObject({
    code: 'INVALID_INPUT',
    message: expect.stringContaining('args'),
  });
  await bot.requestPermission({ toolName: 'Read', reason: { type: 'rule' } });
  expect(asked).toMatchObject([{ tool_name: 'Read', reason: { type: 'rule' } }]);
});
