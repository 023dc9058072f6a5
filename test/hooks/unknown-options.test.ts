import { expect, test } from 'vitest';
import { evaluateHook } from '../../src/hooks/index.js';

const input = JSON.stringify({ hook_event_name: 'TaskCompleted', task_id: '1', task_subject: 'Ship' });
const note = 'Invalid hook options: "maxBlock" is unknown. Did you mean "maxBlocks"?';

test.each([
  ['allows', () => undefined, 1, note],
  ['blocks', () => ({ block: 'Run the tests.' }), 2, `Run the tests.\n${note}`],
  ['throws', () => Promise.reject(new Error('Broke')), 2, `The TaskCompleted gate failed: Broke\n${note}`],
])('a misspelt option is named after what a gate that %s has to say', async (_, TaskCompleted, exitCode, stderr) => {
  expect(await evaluateHook(input, { TaskCompleted }, { maxBlock: 3 })).toEqual({ exitCode, stderr });
});

test.each([
  [{ TaskComplete: () => false }, {}, '"TaskComplete" is not a gate'],
  [{ TaskCompleted: 'npm test' }, {}, '"TaskCompleted" is not a gate'],
  [{ TaskCompleted: () => true }, { maxBlocks: '3' }, 'maxBlocks must be a whole number from 1, not "3"'],
])('a wrong set-up blocks a completion, and no other event: %j %j', async (gates, options, cause) => {
  const stderr = expect.stringContaining(cause);
  expect(await evaluateHook(input, gates, options)).toEqual({ exitCode: 2, stderr });
  const created = input.replace('TaskCompleted', 'TaskCreated');
  expect(await evaluateHook(created, gates, options)).toEqual({ exitCode: 1, stderr });
});
