// A quality gate: no task is completed while the project's tests fail.
// Name this script as a TaskCompleted hook in Claude Code's settings (see docs/hooks.md), or try it by hand:
//   echo '{"hook_event_name":"TaskCompleted","task_id":"1","task_subject":"Fix it","cwd":"/my/project"}' | node examples/gate.js
import { spawnSync } from 'node:child_process';
import { runHook } from 'agent-teams-sdk/hooks';

function testsPass({ cwd, task_subject }) {
  const { status, stdout } = spawnSync(process.execPath, ['--test'], { cwd, encoding: 'utf8' });
  if (status !== 0) return { block: `"${task_subject}" is not done while tests fail:\n${stdout?.slice(-2000)}` };
}

await runHook({ TaskCompleted: testsPass }, { maxBlocks: 3 });
