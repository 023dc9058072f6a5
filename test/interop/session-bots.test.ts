import { copyFileSync, existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { describe, expect, test } from 'vitest';
import { readBotRecords } from '../../src/session/records/bot-records.js';
import { TaskQueue } from '../../src/index.js';
import { internalsOf } from '../../src/teams/store-internals.js';
import { isRunning } from '../agents/support/team.js';
import { use } from './support/model.js';
import { createSandbox } from './support/sandbox.js';
import { toolsOf } from './support/tools.js';
import { until } from './support/until.js';
import { releases } from './support/versions.js';

/** A project that has the package, the README's bot, and a program that never joins a team or ends by itself. */
async function createProject(release) {
  const sandbox = await createSandbox(release);
  const { cwd, store } = sandbox;
  mkdirSync(join(cwd, 'node_modules'));
  symlinkSync(resolve('.'), join(cwd, 'node_modules/agent-teams-sdk'));
  copyFileSync('examples/lint-bot.js', join(cwd, 'lint-bot.js'));
  writeFileSync(join(cwd, 'package.json'), '{"type": "module"}');
  writeFileSync(join(cwd, 'app.js'), 'let a = 1;');
  writeFileSync(join(cwd, 'plain.js'), 'setInterval(() => {}, 1000);');
  async function botsOnceJoined() {
    const { name: team, config } = await until('the team', () => store.find({ cwd }));
    const records = await until('the bots to start', async () => {
      const found = await readBotRecords(internalsOf(store), team);
      return found.some(({ members }) => members.length > 0) && found.every(({ process }) => process) && found;
    });
    return { team, records, sessionPid: config.leadProcess.pid };
  }
  return { ...sandbox, botsOnceJoined };
}

const ended = (records) => until('the bots to end', () => records.every(({ process }) => !isRunning(process.pid)));

describe.each(releases.filter(({ old }) => !old))('plain Claude Code $version after connect --bot', (release) => {
  const { tell } = toolsOf(release);

  test('knows its bot, hears its answer, gives it a task, keeps it over /clear and ends it at /exit', async () => {
    const { connect, openPlain, model, store, botsOnceJoined } = await createProject(release);
    connect('--bot', 'node lint-bot.js', '--bot', 'node plain.js');
    connect('--user', '--bot', 'node lint-bot.js');
    const client = await openPlain();
    const { team, records } = await botsOnceJoined();

    model.on('first-step', tell('lint-bot', 'app.js'));
    await client.type('first-step');
    expect(await model.hears('app.js is clean')).toContain('name="lint-bot" description="Checks a JavaScript');

    const create = use('TaskCreate', { subject: 'plain.js', description: 'Lint it' });
    const given = model.on('second-step', create, use('TaskUpdate', { taskId: '1', owner: 'lint-bot' }));
    await client.type('second-step');
    await given.results(2);
    const { task } = await new TaskQueue({ store, team }).waitFor('1');
    expect(task).toMatchObject({ owner: 'lint-bot', result: 'plain.js is clean' });
    await model.hears('plain.js is clean');

    await client.type('/clear');
    await until('the screen to clear', () => !client.screen().includes('second-step'));
    model.on('third-step', tell('lint-bot', 'lint-bot.js'));
    await client.type('third-step');
    const afterClear = await model.hears('lint-bot.js is clean');
    expect(afterClear).not.toContain('first-step');
    expect(afterClear).toContain('name="lint-bot"');
    expect(await readBotRecords(internalsOf(store), team)).toEqual(records);
    expect(records).toHaveLength(2);

    await client.type('/exit');
    await client.exited();
    await ended(records);
    for (const { log } of records) expect(readFileSync(log, 'utf8').match(/\] Starting /g)).toHaveLength(1);
  });

  test('shows a bot that fails to start, and leaves no bot after a SIGKILL', async () => {
    const { connect, openPlain, root, cwd, store, startBot, botsOnceJoined } = await createProject(release);
    writeFileSync(join(cwd, 'broken.js'), 'throw new Error("no licence");');
    connect('--bot', 'node lint-bot.js', '--bot', 'node plain.js', '--bot', 'node broken.js');
    const client = await openPlain();
    const { team, records, sessionPid } = await botsOnceJoined();
    const failure = 'The bot "node broken.js" exited with code 1 (Error: no licence)';
    await until('the failure to show', () => client.history().includes(failure));
    const byHand = await startBot({ team });

    process.kill(sessionPid, 'SIGKILL');
    await ended(records);
    await byHand.closed;
    expect(byHand.closeReason).toBe('session-ended');
    expect(existsSync(join(root, 'teams', team))).toBe(true);
    expect((await store.get(team)).members.map(({ name }) => name)).toEqual(['team-lead']);
  });
});
