import { setTimeout as delay } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { TeamLead } from '../../src/index.js';
import { say, use } from './support/model.js';
import { createSandbox } from './support/sandbox.js';
import { expectToFit, jsonAt } from './support/schema.js';
import { toolsOf } from './support/tools.js';
import { until } from './support/until.js';
import { releases } from './support/versions.js';

describe.each(releases)('Claude Code $version as the lead', (release) => {
  const { tell, askToShutDown, approvePlanOf } = toolsOf(release);

  const startBot = (sandbox, team) =>
    sandbox.startBot({
      team,
      onTask: ({ subject }) => `did ${subject}`,
      onMessage: ({ body }, { reply }) => reply(`pong to ${body}`),
    });

  /** `whenAnswered` runs once the bot's answer is in the lead's inbox. */
  async function workWithBot(sandbox, client, bot, { listens = true, whenAnswered = async () => {} } = {}) {
    const { model, store, emptied, inboxOf } = sandbox;
    const isBotIdle = async () => !(await store.get(bot.team)).members.find(({ name }) => name === 'bot').isActive;
    // 2.1.47 drops what it sends to a locked inbox, and what arrives while it takes a batch. So one thing at a time.
    async function quiet() {
      await emptied(bot.team, 'bot');
      await until('the bot to go idle', isBotIdle);
      if (listens) await emptied(bot.team, 'team-lead');
    }

    const assign = use('TaskUpdate', { taskId: '1', owner: 'bot' });
    const created = model.on('first-step', use('TaskCreate', { subject: 'lint', description: 'Lint it' }), assign);
    await client.type('first-step');
    await created.results(2);
    expect(await bot.tasks.waitFor('1')).toMatchObject({ task: { owner: 'bot', result: 'did lint' } });
    await quiet();
    expect(await inboxOf(bot.team, 'bot').read()).toMatchObject([
      { payload: { type: 'task_assignment', taskId: '1' } },
    ]);

    const asked = model.on('second-step', tell('bot', 'ping'));
    await client.type('second-step');
    await asked.results();
    await whenAnswered();
    expect(await model.hears('pong to ping')).toContain('Completed task 1 (lint): did lint');
    await quiet();

    model.on('third-step', askToShutDown('bot', 'All done'));
    await client.type('third-step');
    await bot.closed;
    await emptied(bot.team, 'team-lead');
    expect((await store.get(bot.team)).members.map(({ name }) => name)).not.toContain('bot');
  }

  const expectRefusal = ({ store }, team) =>
    expect(new TeamLead({ store, team }).start()).rejects.toMatchObject({ code: 'TEAM_ACTIVE' });

  test('started by launchCommand, assigns a task to a bot, hears its answer and shuts it down', async () => {
    const sandbox = await createSandbox(release);
    await sandbox.store.create('interop');
    const bot = await startBot(sandbox, 'interop');
    const client = await sandbox.launch('interop', 'team-lead');

    await workWithBot(sandbox, client, bot);
    await expectRefusal(sandbox, 'interop');
    expect(sandbox.warnings).toEqual([]);
  });

  test("answers a bot's requests for permission and for approval of a plan", async () => {
    const sandbox = await createSandbox(release);
    await sandbox.store.create('interop');
    const bot = await startBot(sandbox, 'interop');
    const client = await sandbox.launch('interop', 'team-lead');

    const permission = bot.requestPermission({
      toolName: 'Bash',
      input: { command: './deploy' },
      description: 'Deploy',
      reason: { type: 'rule' },
    });
    await client.confirm('./deploy');
    expect(await permission).toMatchObject({ approved: true });
    await sandbox.emptied('interop', 'team-lead');
    // Old approves every plan by itself. Current leaves it to the model.
    if (!release.old) sandbox.model.on('Deploy to staging', approvePlanOf('bot'));
    expect(await bot.requestPlanApproval('Deploy to staging')).toMatchObject({ approved: true });
  });

  test.runIf(release.old)('does the same in a team that it made', async () => {
    const sandbox = await createSandbox(release);
    const client = await sandbox.open();
    const made = sandbox.model.on('make-a-team', use('TeamCreate', { team_name: 'made' }));
    await client.type('make-a-team');
    await made.results();
    const { name } = await sandbox.store.find({ cwd: sandbox.cwd });
    expectToFit('teamConfig', jsonAt(sandbox.root, 'teams', name, 'config.json'));

    await workWithBot(sandbox, client, await startBot(sandbox, name));
    await expectRefusal(sandbox, name);
    expect(sandbox.warnings).toEqual([]);
  });

  test.runIf(!release.old)("does the same in its session's own team, but hears nothing until it spawns", async () => {
    const sandbox = await createSandbox(release);
    const { model, store, cwd, inboxOf, warnings } = sandbox;
    const client = await sandbox.open();
    const { name, lead } = await until("the session's team", () => store.find({ cwd }));
    expect(lead).toBe('alive');

    async function whenAnswered() {
      await inboxOf(name, 'team-lead').waitFor({ type: 'text' });
      expect(warnings.map(({ code }) => code)).toContain('LEAD_NOT_LISTENING');
      // A lead that listens polls each second.
      await delay(3000);
      expect(await inboxOf(name, 'team-lead').read({ unread: true, type: 'text' })).toHaveLength(1);
      model.on('spawn-one', use('Agent', { description: 'Helper', prompt: 'Wait.', name: 'helper' }), say('Spawned'));
      await client.type('spawn-one');
    }
    await workWithBot(sandbox, client, await startBot(sandbox, name), { listens: false, whenAnswered });
    expectToFit('teamConfig', jsonAt(sandbox.root, 'teams', name, 'config.json'));
    await expectRefusal(sandbox, name);

    const survivor = await startBot(sandbox, name);
    await client.end();
    await survivor.closed;
    expect(await store.list()).toEqual([]);
  });
});
