// A quality gate: no task is completed while the project's tests fail.
// Copy it into your project as gate.mjs, and name it under "hooks" in .claude/settings.json:
//   "TaskCompleted": [{ "hooks": [{ "type": "command", "command": "node \"$CLAUDE_PROJECT_DIR/gate.mjs\"" }] }]
// Or try it by hand:
//   echo '{"hook_event_name":"TaskCompleted","task_id":"1","task_subject":"Fix it","cwd":"/my/project"}' | node examples/gate.js
import { spawnSync } from 'node:child_process';
import { runHook } from 'agent-teams-sdk/hooks';

// `cwd` follows the model's `cd`, and in a folder with no tests `node --test` passes. So the tests run at the top of the
// worktree that the model is in, or else at the top of the project.
function projectFolder(cwd) {
  const worktree = /^.*[\\/]\.claude[\\/]worktrees[\\/][^\\/]+/.exec(cwd)?.[0];
  return worktree ?? process.env.CLAUDE_PROJECT_DIR ?? cwd;
}

function testsPass({ cwd, task_subject }) {
  // Claude Code lets the task through if the hook outlasts its own limit, so tests that hang must end before that.
  const options = { cwd: projectFolder(cwd), encoding: 'utf8', timeout: 300_000, maxBuffer: Infinity };
  const { status, stdout, error } = spawnSync(process.execPath, ['--test'], options);
  if (status === 0 && !error) return;
  return { block: `"${task_subject}" is not done while tests fail:\n${error?.message ?? stdout.slice(-2000)}` };
}

await runHook({ TaskCompleted: testsPass });
