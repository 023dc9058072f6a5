import { spawnSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { scratchFolder } from '../support/scratch.js';

test.each([
  ['a folder with no tests', 'docs', '.'],
  ['a folder outside the project', '../elsewhere', '.'],
  ['a worktree', '.claude/worktrees/fix/docs', '.claude/worktrees/fix'],
])('the gate blocks on a failing test after the model has moved to %s', (_, moved, failing) => {
  const project = join(scratchFolder(), 'project');
  const cwd = join(project, moved);
  for (const folder of [project, cwd]) mkdirSync(folder, { recursive: true });
  writeFileSync(join(project, failing, 'a.test.js'), 'throw new Error("broken")');
  const input = JSON.stringify({ hook_event_name: 'TaskCompleted', task_id: '1', task_subject: 'Fix it', cwd });
  const env = { ...process.env, TMPDIR: scratchFolder(), CLAUDE_PROJECT_DIR: project };

  const outcome = spawnSync(process.execPath, ['examples/gate.js'], { input, env, encoding: 'utf8' });
  expect(outcome).toMatchObject({ status: 2, stderr: expect.stringContaining('broken') });
});
