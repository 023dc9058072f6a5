import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { TeamLead, Teammate, TeamStore, type TeammateOptions } from '../../src/index.js';
import { worktrees } from '../../src/runtimes/index.js';

async function setUp() {
  const home = realpathSync(mkdtempSync(join(tmpdir(), 'worktrees-')));
  onTestFinished(() => rmSync(home, { recursive: true, force: true }));
  const repo = join(home, 'my repo');
  mkdirSync(repo);
  const git = (...args: string[]) => execFileSync('git', args, { cwd: repo, encoding: 'utf8' }).trim();
  git('init', '--quiet', '--initial-branch=main');
  git('config', 'user.useConfigOnly', 'true');
  git('-c', 'user.name=u', '-c', 'user.email=u@localhost', 'commit', '--allow-empty', '-m', 'First');
  const store = new TeamStore({ root: join(home, 'root') });
  const lead = new TeamLead({ store, team: 'crew' });
  await lead.start();
  onTestFinished(() => lead.close());
  const startBot = async (name: string, onTask: TeammateOptions['onTask'], more: object = {}) => {
    const options = { claim: () => true, retryDelayMs: 0, workspace: worktrees({ repo }), ...more };
    const bot = new Teammate({ store, team: 'crew', name, onTask, ...options });
    onTestFinished(() => bot.close());
    await bot.start();
  };
  const tasks = lead.tasks;
  const ended = async (id: string) => (await tasks.waitFor(id), tasks.get(id));
  return { home, repo, git, tasks, startBot, ended };
}

test("a task's branch holds its blockers' work, and the user's checkout stays as it was", async () => {
  const { repo, git, tasks, startBot, ended } = await setUp();
  writeFileSync(join(repo, 'mine'), '');
  const a = await tasks.create({ subject: '--amend $(x) ../..\0' });
  const b = await tasks.create({ subject: '日本語' });
  const review = await tasks.create({ subject: 'Review', blockedBy: [b.id] });
  const last = await tasks.create({ subject: '# Join', blockedBy: [a.id, review.id] });
  const claim = ({ id }: { id: string }) => id !== review.id;
  for (const name of ['one', 'two'])
    await startBot(name, ({ id }, { cwd = '' }) => writeFileSync(join(cwd, `file${id}`), id), { claim });
  await startBot('reviewer', () => 'fine', { workspace: undefined, claim: (task: { id: string }) => !claim(task) });

  const { branch = '' } = await ended(last.id);
  expect(git('ls-tree', '--name-only', branch).split('\n')).toEqual(['file1', 'file2', 'file4']);
  expect(git('log', '--format=%s', 'main')).toBe('First');
  expect(git('status', '--porcelain', '--branch')).toBe('## main\n?? mine');
});

test("a retry goes on in the same worktree, in spite of git's lock files", async () => {
  const { repo, git, tasks, startBot, ended } = await setUp();
  const { id } = await tasks.create({ subject: 'Write' });
  await startBot('bot', ({ branch = '' }, { cwd = '', attempt }) => {
    writeFileSync(join(cwd, `try${attempt}`), '');
    if (attempt > 1) return;
    writeFileSync(join(repo, '.git/worktrees', basename(cwd), 'index.lock'), '');
    writeFileSync(join(repo, '.git/refs/heads', `${branch}.lock`), '');
    throw new Error('Not yet');
  });
  expect(git('ls-tree', '--name-only', (await ended(id)).branch ?? '')).toBe('try1\ntry2');
});

/** A task's worktree with an uncommitted file, as a failed attempt leaves it. */
async function afterAttempt() {
  const { repo, git } = await setUp();
  const [branch, signal] = ['agent-teams/a-0123abcd', new AbortController().signal];
  const open = () => worktrees({ repo }).open(branch, { blockers: [], signal });
  const cwd = await open();
  writeFileSync(join(cwd, 'work'), 'task');
  const commit = (file: string, ...more: string[]) => {
    writeFileSync(join(repo, file), 'user');
    git('add', file);
    git('-c', 'user.name=u', '-c', 'user.email=u@localhost', 'commit', '-m', file, ...more);
  };
  const read = (file: string) => (existsSync(join(cwd, file)) ? readFileSync(join(cwd, file), 'utf8') : undefined);
  return { git, cwd, open, commit, read };
}

test('a retry gets what the user has committed since, and keeps its own work', async () => {
  const { cwd, open, commit, read } = await afterAttempt();
  commit('fix');
  await open();
  expect([read('work'), read('fix')]).toEqual(['task', 'user']);

  rmSync(cwd, { recursive: true });
  commit('later');
  await open();
  expect([read('work'), read('later')]).toEqual(['task', 'user']);
});

test.each(['a conflict', 'another branch', 'an unrelated history', 'a nested repository'])(
  'a retry goes on without the new commits, given %s',
  async (obstacle) => {
    const { git, cwd, open, commit, read } = await afterAttempt();
    if (obstacle === 'a conflict') commit('work');
    if (obstacle === 'another branch') git('checkout', '--quiet', '-b', 'other');
    if (obstacle === 'a nested repository') nestRepository(cwd, git);
    commit('fix', ...(obstacle === 'an unrelated history' ? ['--amend'] : []));
    await open();
    expect([read('work'), read('fix')]).toEqual(['task', undefined]);
  },
);

test('a conflict fails the task and names the file, and prune spares all that is not finished and committed', async () => {
  const { repo, git, tasks, startBot, ended } = await setUp();
  const [a, b] = [await tasks.create({ subject: 'A' }), await tasks.create({ subject: 'B' })];
  const { id } = await tasks.create({ subject: 'C', blockedBy: [a.id, b.id] });
  await startBot('bot', (task, { cwd = '' }) => writeFileSync(join(cwd, 'é same.txt'), task.id));
  const task = await ended(id);
  expect(task).toMatchObject({ failed: true, attempts: 1 });
  expect(task.failure?.error).toContain('conflict in é same.txt');

  const workspace = worktrees({ repo });
  const [first, second] = await workspace.prune();
  writeFileSync(join(first?.path ?? '', 'notes'), '');
  const left = await workspace.prune({ remove: true });
  expect(left.map(({ keptBecause }) => keptBecause)).toEqual(['uncommitted', undefined, 'unfinished']);
  expect(left.map(({ path }) => existsSync(path))).toEqual([true, false, true]);
  expect(git('show', `${second?.branch ?? ''}:é same.txt`)).toBe(b.id);
});

test('a worktree that a kill left half made is made again, and one that was deleted too', async () => {
  const { repo } = await setUp();
  const workspace = worktrees({ repo });
  const [branch, signal] = ['agent-teams/a-0123abcd', new AbortController().signal];
  const cwd = await workspace.open(branch, { blockers: [], signal });
  writeFileSync(join(cwd, 'work'), 'done');
  await workspace.save(branch, { message: 'Work', signal });

  writeFileSync(`${cwd}.unfinished`, '');
  writeFileSync(join(repo, '.git/worktrees', basename(cwd), 'commondir'), '');
  rmSync(join(cwd, 'work'));
  await workspace.open(branch, { blockers: [], signal });
  expect(readFileSync(join(cwd, 'work'), 'utf8')).toBe('done');

  rmSync(cwd, { recursive: true });
  await workspace.open(branch, { blockers: [], signal });
  expect(readFileSync(join(cwd, 'work'), 'utf8')).toBe('done');
  await expect(workspace.open('main', { blockers: [], signal })).rejects.toThrow(
    'not a branch that was made for a task',
  );
});

test('a teammate does not start without its repository or its base', async () => {
  const { home, repo, startBot } = await setUp();
  await expect(startBot('a', () => 1, { workspace: worktrees({ repo: home }) })).rejects.toThrow(home);
  await expect(startBot('b', () => 1, { workspace: worktrees({ repo, base: '--all' }) })).rejects.toThrow(
    'is no commit',
  );
});

/** Makes `app` in a worktree a repository of its own, with one file committed. */
function nestRepository(cwd: string, git: (...args: string[]) => string) {
  const app = join(cwd, 'app');
  git('init', '--quiet', app);
  writeFileSync(join(app, 'main.js'), 'work');
  git('-C', app, 'add', '.');
  git('-C', app, '-c', 'user.name=u', '-c', 'user.email=u@localhost', 'commit', '-m', 'Start');
}

test('a repository inside a worktree fails the attempt, since the branch would lack its files', async () => {
  const { git, tasks, startBot, ended } = await setUp();
  const { id } = await tasks.create({ subject: 'Scaffold' });
  await startBot('bot', (_, { cwd = '', attempt }) =>
    attempt === 1 ? nestRepository(cwd, git) : rmSync(join(cwd, 'app/.git'), { recursive: true }),
  );
  const { branch = '', failure } = await ended(id);
  expect(failure?.error).toContain('is a git repository of its own');
  expect(git('show', `${branch}:app/main.js`)).toBe('work');
});

test('prune keeps a worktree that holds the commits of a submodule', async () => {
  const { repo, git, tasks, startBot, ended } = await setUp();
  const { id } = await tasks.create({ subject: 'Scaffold' });
  await startBot('bot', (_, { cwd = '' }) => {
    nestRepository(cwd, git);
    git('-C', cwd, 'add', '--no-warn-embedded-repo', 'app');
  });
  expect((await ended(id)).status).toBe('completed');
  expect(await worktrees({ repo }).prune({ remove: true })).toMatchObject([{ keptBecause: 'uncommitted' }]);
});

test("a task has its folder even if a blocker has removed the folder's last file", async () => {
  const { repo, git, tasks, startBot, ended } = await setUp();
  mkdirSync(join(repo, 'app'));
  writeFileSync(join(repo, 'app/old'), '');
  git('add', '.');
  git('-c', 'user.name=u', '-c', 'user.email=u@localhost', 'commit', '-m', 'App');
  const { write } = await tasks.createMany([
    { key: 'clear', subject: 'Clear' },
    { key: 'write', subject: 'Write', blockedBy: ['clear'] },
  ]);
  await startBot(
    'bot',
    ({ key }, { cwd = '' }) => (key === 'clear' ? rmSync(join(cwd, 'old')) : writeFileSync(join(cwd, 'new'), '')),
    { workspace: worktrees({ repo: join(repo, 'app') }) },
  );
  expect(git('ls-tree', '-r', '--name-only', (await ended(write.id)).branch ?? '')).toBe('app/new');
});

test('a worktree in which the agent does not start keeps no other task waiting', async () => {
  const { tasks, startBot } = await setUp();
  await tasks.create({ subject: 'Broken' });
  const other = await tasks.create({ subject: 'Other' });
  const session = { runTurn: () => Promise.resolve({ text: 'Done' }), close: () => Promise.resolve() };
  const start = ({ cwd = '' }) =>
    cwd.includes('-broken-') ? Promise.reject(new Error('Bad settings')) : Promise.resolve(session);
  await startBot('bot', undefined, { runtime: { name: 'picky', start } });
  expect(await tasks.waitFor(other, { timeoutMs: 30_000 })).toMatchObject({ outcome: 'completed' });
});

test('a task does not start without the work of a blocker that was completed by hand', async () => {
  const { repo, git, tasks, startBot, ended } = await setUp();
  const { a, b } = await tasks.createMany([
    { key: 'a', subject: 'Write', maxAttempts: 1 },
    { key: 'b', subject: 'Ship', blockedBy: ['a'] },
  ]);
  const gates = { TaskCompleted: ({ task_id }: { task_id: string }) => task_id !== a.id };
  await startBot('bot', ({ id }, { cwd = '' }) => writeFileSync(join(cwd, id), ''), { gates });
  const folder = join(`${repo}.worktrees`, basename((await ended(a.id)).branch ?? ''));
  await tasks.complete(a.id);
  expect((await ended(b.id)).failure?.error).toContain(`not committed in ${folder}`);

  git('-C', folder, 'add', '.');
  git('-C', folder, '-c', 'user.name=u', '-c', 'user.email=u@localhost', 'commit', '-m', 'By hand');
  await tasks.retry(b.id);
  expect(git('ls-tree', '--name-only', (await ended(b.id)).branch ?? '')).toBe('1\n2');
});
