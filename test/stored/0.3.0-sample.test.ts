import { execFileSync } from 'node:child_process';
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import * as z from 'zod';
import { defineMessage, defineTask, Teammate } from '../../src/index.js';
import { stateOf } from '../../src/protocol/members.js';
import { spendingOf } from '../../src/protocol/spending.js';
import { worktrees } from '../../src/runtimes/index.js';
import { takeNewsOfLeftMail } from '../../src/session/kept-mail.js';
import { readConnection } from '../../src/session/records/connection.js';
import { readHookArguments } from '../../src/session/records/session-hooks.js';
import { forgetDelivered, mailFolderOf, takeUnsent } from '../../src/session/saved-hand-overs.js';
import { disconnect } from '../../src/session/settings/disconnect.js';
import { writePlugin } from '../../src/session/settings/plugin.js';
import { beginTurn, doubtsOf } from '../../src/session/turns.js';
import { internalsOf } from '../../src/teams/store-internals.js';
import { emptyWorld, withCode } from '../support/worlds.js';

const SESSION = 'session-0a1b2c3d';
const time = expect.any(Number);
const review = defineTask('review', z.object({ path: z.string() }), { result: z.object({ problems: z.number() }) });

function sample() {
  const world = emptyWorld('disk');
  cpSync(new URL('0.3.0', import.meta.url), world.root, { recursive: true });
  const { root, path, json } = world;
  const process = json(`teams/${SESSION}/config.json`).leadProcess;
  const session = { root, team: SESSION, folder: path(`teams/${SESSION}`), process };
  return { ...world, session, files: internalsOf(world.store) };
}

it('the task state that 0.3.0 stored opens whole', async () => {
  const { tasks, warnings } = sample();
  expect(await tasks().list()).toMatchObject([
    {
      type: 'review',
      input: { path: 'a.ts' },
      result: { problems: 1 },
      usage: { inputTokens: 7, outputTokens: 3 },
      denials: [{ toolName: 'Bash', input: '{"command":"deploy"}', reason: 'Not today' }],
      branch: expect.stringMatching(/^agent-teams\/crew-1-first-/),
    },
    { status: 'pending', type: 'review', resultSchema: { required: ['problems'] } },
    { approval: 'before', awaitsApproval: true, deferred: expect.any(String) },
    { approval: 'after', awaitsApproval: true, submission: { by: 'writer' }, result: 'A draft' },
    { approval: 'before', approved: expect.any(String) },
    { failed: true, attempts: 1, maxAttempts: 3 },
    { status: 'completed', result: { ok: true } },
    { status: 'pending', attempts: 0, freedFrom: 'broke' },
    { status: 'completed', owner: 'talker' },
    { createdBy: 'late', owner: 'late', isDraft: true },
  ]);
  await expect(tasks().complete('2', { result: 'No object' })).rejects.toEqual(
    withCode('INVALID_INPUT', /problems|object/),
  );
  expect(warnings).toEqual([]);
});

it('an approval that 0.3.0 stored still holds, and a result that waits can be approved', async () => {
  const tasks = sample().tasks();
  expect(await tasks.claim('5', 'anyone')).toMatchObject({ status: 'in_progress' });
  expect(await tasks.approve('4')).toMatchObject({ status: 'completed', owner: 'writer', result: 'A draft' });
});

it('the results that 0.3.0 recorded outlive their tasks, and its graph takes edits', async () => {
  const { tasks, remove, warnings } = sample();
  for (const id of ['1', '7']) remove(`tasks/crew/${id}.json`);
  expect(await tasks().waitFor('7')).toMatchObject({ outcome: 'completed', task: { result: { ok: true } } });
  // This edit must outlast `ensure`, which it does only if the stored digest still matches the graph.
  await tasks().update('2', { subject: 'Edited' });
  const first = review.create({ path: 'a.ts' }, { key: 'first' });
  expect(await tasks().ensure([first, review.create({ path: 'b.ts' }, { key: 'second', priority: 5 })])).toMatchObject({
    first: { id: '1', result: { problems: 1 } },
    second: { id: '2', subject: 'Edited', priority: 5, blockedBy: [] },
  });
  expect(warnings).toEqual([]);
});

it("the spending, the lead's mode and the outage that 0.3.0 stored open whole", async () => {
  const { store, warnings } = sample();
  const config = await store.get('crew');
  expect(spendingOf(config)).toEqual({
    v: 1,
    accounts: [{ name: 'coder', usage: { inputTokens: 14, outputTokens: 6 } }],
    budget: { costUsd: 2, tokens: 1000 },
    uncounted: ['coder'],
    resets: 1,
  });
  expect(config.leadProcess).toMatchObject({ permissionMode: 'acceptEdits', machine: expect.any(String) });
  expect(stateOf(config.members[2]).outage).toEqual({ reason: 'No credit', since: time, retryAt: time });
  expect(warnings).toEqual([]);
});

it('the keys that 0.3.0 added to messages open whole, and its long result is where the notice says', async () => {
  const { inbox, text } = sample();
  const first = async (name, type) => (await inbox(name).read({ type }))[0].payload;
  expect(await first('team-lead', 'permission_request')).toMatchObject({ reason: { type: 'rule' } });
  expect(await first('coder', 'plan_approval_response')).toMatchObject({ approved: false, unanswered: true });
  const unread = await inbox('team-lead', { team: SESSION }).read({ unread: true });
  expect(unread).toMatchObject([{ body: 'Quiet and unread', wake: false }]);
  const [notice] = await inbox('team-lead').read({ type: 'idle_notification', from: 'talker' });
  const [file] = /teams\/crew\/results\/[\w-]+\.txt/.exec(notice.payload.result);
  expect(text(file).match(/word/g)).toHaveLength(800);
});

it('a request that 0.3.0 withdrew does not start, and the typed message behind it is handled', async () => {
  const { store, inbox } = sample();
  const handled = [];
  const lint = defineMessage('lint', z.object({ path: z.string() }));
  const handlers = [lint.handler(({ path }) => void handled.push(path))];
  await using bot = new Teammate({ store, team: 'crew', name: 'late', handlers });
  await bot.start();
  await expect.poll(() => inbox('late').read({ unread: true })).toEqual([]);
  expect(handled).toEqual(['kept.ts']);
});

it('a teammate goes on in the conversation that 0.3.0 recorded', async () => {
  const { store, json, write, warnings } = sample();
  // The roster names a process of another machine, which the SDK cannot know to be dead.
  const config = json('teams/crew/config.json');
  write('teams/crew/config.json', { ...config, members: config.members.filter(({ name }) => name !== 'coder') });
  const resumed = [];
  const start = async ({ conversationId }) => (resumed.push(conversationId), { runTurn() {}, async close() {} });
  await using bot = new Teammate({ store, team: 'crew', name: 'coder', runtime: { name: 'sample', start } });
  await bot.start();
  expect([resumed, warnings]).toEqual([['of-the-member'], []]);
});

it('a worktree that 0.3.0 left half made is made again from its branch', async () => {
  const { tasks, path, mkdir, text, fs } = sample();
  mkdir('repo');
  const git = (args, input?) => execFileSync('git', args, { cwd: path('repo'), input });
  git(['init', '--quiet', '--initial-branch=main']);
  git(['fast-import', '--quiet'], text('repo.export'));
  const cwd = await worktrees({ repo: path('repo') }).open((await tasks().get('1')).branch, { blockers: [] });
  expect([fs.readFileSync(join(cwd, 'work.txt'), 'utf8'), fs.existsSync(`${cwd}.unfinished`)]).toEqual([
    'Reviewed\n',
    false,
  ]);
});

it('the records and the kept mail of a session of 0.3.0 open whole', async () => {
  const { files, session, fs, warnings } = sample();
  expect(await readConnection(files, SESSION)).toMatchObject({ copier: { pid: expect.any(Number) }, restedAt: time });
  expect(beginTurn(session, 'turn-1')).toBe(false);

  const folder = mailFolderOf(session);
  const read = (ending) =>
    fs.readdirSync(folder).flatMap((name) => (ending.test(name) ? fs.readFileSync(join(folder, name), 'utf8') : []));
  const [handOver] = read(/^\d+-\d+\.txt$/);
  forgetDelivered(session, handOver);
  expect([handOver, read(/^\d+-\d+\.txt$/)]).toEqual([expect.stringContaining('Handed over'), []]);
  expect(takeUnsent(session).text).toContain('Never given to Claude Code');
  expect(await doubtsOf(session)).toEqual([expect.stringContaining(folder)]);
  expect(read(/-whole\.txt$/)).toEqual(['long '.repeat(1801)]);
  expect([read(/^unread\.txt$/), warnings]).toEqual([[expect.stringContaining('Quiet and unread')], []]);
});

it("the project's next session is told of the mail that a session of 0.3.0 left", async () => {
  const { files, session, path, fs } = sample();
  fs.renameSync(session.folder, path('teams/session-next'));
  const news = await takeNewsOfLeftMail(files, { ...session, team: 'session-next' });
  expect(news).toEqual([expect.stringContaining(mailFolderOf(session))]);
});

it('disconnect takes out the settings and the rule for git that 0.3.0 added', async () => {
  const { store, path, exists } = sample();
  expect(exists('project/.claude/.gitignore')).toBe(true);
  await disconnect(store, { cwd: path('project'), isUser: false });
  expect(exists('project/.claude')).toBe(false);
});

it('the hooks of a plugin of 0.3.0 are understood, and are replaced when it is written again', async () => {
  const { store, path, json, write } = sample();
  const starts = () =>
    json('plugin/hooks/hooks.json')
      .hooks.SessionStart.flatMap(({ hooks }) => hooks.map(({ args }) => readHookArguments(args.slice(1))))
      .filter(({ mode }) => mode === 'start');
  const plugin = { folder: '${CLAUDE_PLUGIN_ROOT}', ownPaths: ['bot.txt'] };
  expect(starts()).toEqual([{ mode: 'start', cwd: '${CLAUDE_PROJECT_DIR}', bots: ['node bot.txt'], plugin }]);

  write('plugin/node_modules/agent-teams-sdk/dist/session/hook.js', '');
  expect(await writePlugin(store, path('plugin'), ['node bot.txt --new'])).toMatchObject({ id: 'lint-bot@lint-bot' });
  expect(starts()).toMatchObject([{ bots: ['node bot.txt --new'] }]);
  expect(json('plugin/.claude-plugin/marketplace.json').plugins).toHaveLength(1);
});
