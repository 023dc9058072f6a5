import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { TaskQueue, TeamStore } from '../../src/index.js';
import { scratchFolder } from '../support/scratch.js';

function orchestrate(root) {
  const running = promisify(execFile)(process.execPath, ['examples/orchestrator.js', root]);
  onTestFinished(() => void running.child.kill());
  return running;
}

function expectWholeRun({ stdout, stderr }) {
  expect(stderr).toBe('');
  const deeds = [...stdout.matchAll(/^\d{4}-\S+Z worker-\d+ (.*)$/gm)].map(([, deed]) => deed);
  expect(deeds.sort()).toEqual(['completed build', 'completed lint', 'completed ship', 'died of fuzz', 'died of fuzz']);
  expect(stdout).toContain('fuzz failed: ');
  expect(stdout).not.toContain('undefined');
  expect(stdout).toContain('ship completed: ship(lint(),build())');
}

test('the orchestrator gives up the task that kills its workers, and prints who did what and when', async () => {
  expectWholeRun(await orchestrate(scratchFolder()));
});

test('the orchestrator goes on after it was killed, and repeats nothing that had finished', async () => {
  const root = scratchFolder();
  const store = new TeamStore({ root });
  await store.create('release');
  const tasks = new TaskQueue({ store, team: 'release' });
  // Holding one task keeps the first run from ending before it is killed.
  const { lint } = await tasks.ensure([{ key: 'lint', subject: 'Lint' }]);
  await tasks.claim(lint.id, 'team-lead');
  const first = orchestrate(root);
  await expect.poll(() => tasks.list(), { timeout: 60_000 }).toContainEqual(expect.objectContaining({ failed: true }));
  const [build] = await tasks.list({ status: 'completed' });
  first.child.kill('SIGKILL');
  // The output ends only once the worker, which shares it, has left too.
  await expect(first).rejects.toMatchObject({ signal: 'SIGKILL' });
  await tasks.release(lint.id);

  const second = await orchestrate(root);
  // The kill can come while a lock is held, and whoever removes that lock rightly warns of it.
  const staleLock = /^\(node:\d+\) \[STALE_LOCK\] .*\n(\(Use `node --trace-warnings.*\n)?/gm;
  expectWholeRun({ ...second, stderr: second.stderr.replace(staleLock, '') });
  expect(second.stdout).toContain(`${build.owner} completed build`);
  expect(await tasks.get(build.id)).toEqual(build);
  expect((await tasks.list()).map(({ key }) => key)).toEqual(['lint', 'build', 'fuzz', 'ship']);
});
