import { expect, test } from 'vitest';
import { evaluateHook } from '../../src/hooks/index.js';

const input = JSON.stringify({ hook_event_name: 'TaskCompleted', task_id: '1', task_subject: 'Ship' });
const note = 'The hook has no option "maxBlock", and ignores it. Did you mean "maxBlocks"?';

test.each([
  ['allows', () => undefined, 0, note],
  ['blocks', () => ({ block: 'Run the tests.' }), 2, `Run the tests.\n${note}`],
  ['throws', () => Promise.reject(new Error('Broke')), 2, `The TaskCompleted gate failed: Broke\n${note}`],
])('a misspelt option is named after what a gate that %s has to say', async (_, TaskCompleted, exitCode, stderr) => {
  expect(await evaluateHook(input, { TaskCompleted }, { maxBlock: 3 })).toEqual({ exitCode, stderr });
});
