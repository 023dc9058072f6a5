import { expect, test } from 'vitest';
import { eventLines } from '../../src/cli/render/show-event.js';
import { paint } from '../../src/cli/render/styled-text.js';

const textOf = (event) => eventLines(event, [], (name) => name, 100).map((line) => paint(line, false));
const task = { id: '1', subject: 'Test', status: 'pending', attempts: 0, crashes: 0, failed: false };
const cancelled = { failed: true, cancelled: { at: 1 } };
const running = { status: 'in_progress', owner: 'bot' };

test.each([
  ['cancelled', {}, cancelled],
  ['cancelled', running, cancelled],
  ['retried', cancelled, {}],
  ['lost its worker, crash 1', running, { crashes: 1 }],
  ['lost its worker, crash 3, given up', { ...running, crashes: 2 }, { crashes: 3, failed: true }],
])('a feed says "%s" of a task', (words, before, after) => {
  const event = { type: 'task:updated', previous: { ...task, ...before }, task: { ...task, ...after } };
  expect(textOf(event)).toEqual([`#1 ${words}: Test`]);
});

test("a feed leaves out the SDK's own notes on a member", () => {
  const previous = { name: 'bot', agentTeamsSdk: { v: 1 } };
  const member = { name: 'bot', agentTeamsSdk: { v: 1, usage: {} } };
  expect(textOf({ type: 'member:updated', previous, member })).toEqual([]);
  expect(textOf({ type: 'member:updated', previous, member: { ...member, model: 'opus' } })).toEqual([
    'bot changed (model)',
  ]);
});

test.each([
  [{ type: 'problem', problem: { type: 'death', member: 'bot' } }, 'is told of a problem with bot (death)'],
  [{ type: 'problem', problem: { type: 'task-failed', task_id: '2', reason: 'No' } }, 'task #2 (task-failed)', 'No'],
  [{ type: 'warning', code: 'BUDGET_INCOMPLETE', message: 'No cost' }, 'is warned', 'No cost'],
  [{ type: 'task_approval_request', task_id: '1', subject: 'Ship' }, 'is asked to approve task #1', 'Ship'],
])("a feed puts an MCP lead's notice into words: %j", (value, ...lines) => {
  const message = { from: 'team-lead', payload: { type: 'unknown', value } };
  expect(textOf({ type: 'message', to: 'team-lead', message })).toEqual(
    lines.map((line) => expect.stringContaining(line)),
  );
});
