import { spawnSync } from 'node:child_process';
import { runHook } from 'agent-teams-sdk/hooks';

await runHook({
  TaskCompleted({ cwd }) {
    const project = process.env.CLAUDE_PROJECT_DIR ?? cwd;
    const { status, stdout, error } = spawnSync('npm test', { cwd: project, encoding: 'utf8', shell: true });
    if (error) return { block: `The tests could not run: ${error.message}` };
    if (status !== 0) return { block: `The tests fail:\n${stdout.slice(-2000)}` };
  },
});
