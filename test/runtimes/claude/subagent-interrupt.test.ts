import { spawnSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { launchCommand } from '../../../src/index.js';
import { createTeam } from '../../agents/support/team.js';

async function interruptedAlice() {
  const { store, team, startLead } = await createTeam();
  const lead = await startLead();
  await store.addMember(team, { name: 'alice' });
  await lead.interrupt('alice', 'Stop');
  const { args, env } = launchCommand({ store, team, name: 'alice' });
  const { command } = JSON.parse(args[args.indexOf('--settings') + 1]).hooks.PreToolUse[0].hooks[0];
  return function beforeToolCall({ tool_input = {}, ...context }) {
    const input = JSON.stringify({ ...context, hook_event_name: 'PreToolUse', tool_name: 'Any', tool_input });
    const { status, stderr } = spawnSync(command, { shell: true, env, input, encoding: 'utf8' });
    return [status, stderr];
  };
}

const [refused, allowed] = [
  [2, 'Stop'],
  [0, ''],
];

test("an interrupt refuses a subagent's tool calls until the teammate itself has read it", async () => {
  const beforeToolCall = await interruptedAlice();
  const [subagent, teammate] = [{ agent_id: 'a154bf' }, { agent_type: 'general-purpose' }];
  expect([subagent, subagent, teammate, subagent, teammate].map(beforeToolCall)).toEqual([
    refused,
    refused,
    refused,
    allowed,
    allowed,
  ]);
});

test.each([
  ['a key of the input', { tool_input: { agent_id: 'a154bf' } }],
  ['the text of a large input', { tool_input: { content: '{"agent_id":"é"}\n'.repeat(50_000) } }],
  ['the name of a folder', { cwd: '/home/ada/"agent_id":' }],
])("agent_id as %s does not make the teammate's call a subagent's", async (_, payload) => {
  const beforeToolCall = await interruptedAlice();
  expect([payload, payload].map(beforeToolCall)).toEqual([refused, allowed]);
});
