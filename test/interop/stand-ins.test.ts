import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { InboxClient, TaskQueue, TeamLead, Teammate } from '../../src/index.js';
import { createFakeTeam } from '../../src/testing/index.js';
import { say, use } from './support/model.js';
import { createSandbox } from './support/sandbox.js';
import { toolsOf } from './support/tools.js';
import { until } from './support/until.js';
import { releases } from './support/versions.js';

/** A value's fields and their types. What is inside a tool's input or a list of suggestions is not protocol. */
function shapeOf(value, key = '') {
  if (['type', 'subtype', 'status', 'idleReason', 'backendType'].includes(key)) return value;
  if (key === 'text' && value.startsWith('{')) return shapeOf(JSON.parse(value));
  if (Array.isArray(value)) return key === 'members' || key === '' ? value.map((item) => shapeOf(item)) : 'array';
  if (typeof value !== 'object' || key === 'input') return typeof value;
  return Object.fromEntries(Object.entries(value).map(([name, field]) => [name, shapeOf(field, name)]));
}

const shapeAt = (...path) => shapeOf(JSON.parse(readFileSync(join(...path), 'utf8')));

async function fakeTeam(options) {
  const fake = await createFakeTeam({ onDisk: true, timeoutMs: 120_000, ...options });
  onTestFinished(() => fake.close());
  return fake;
}

async function start(agent) {
  onTestFinished(() => agent.close());
  await agent.start();
  return agent;
}

describe.each(releases)('the stand-ins leave the same shapes as Claude Code $version', (release) => {
  const { tell, touch, submitPlan, askToShutDown, answerShutdown } = toolsOf(release);
  const { generation } = release;

  test('as a lead that gives a bot a task, writes to it and shuts it down', async () => {
    async function play({ store, team }, { assign, write, shutDown }) {
      const folder = join(store.root, 'teams', team);
      const config = shapeAt(folder, 'config.json');
      const bot = await start(new Teammate({ store, team, name: 'bot', idleNotices: false }));
      const inbox = new InboxClient({ store, team, name: 'bot' });
      for (const [index, step] of [assign, write, shutDown].entries()) {
        await step();
        await until('the ack', async () => (await inbox.read()).filter(({ read }) => read).length === index + 1);
        if (step !== assign) continue;
        expect(await new TaskQueue({ store, team }).list()).toMatchObject([{ owner: 'bot' }]);
        config.task = shapeAt(store.root, 'tasks', team, '1.json');
        config.taskFiles = readdirSync(join(store.root, 'tasks', team)).sort();
      }
      await bot.closed;
      return { config, inbox: shapeAt(folder, 'inboxes', 'bot.json') };
    }

    const { model, store, cwd, open } = await createSandbox(release);
    const client = await open();
    async function act(cue, ...calls) {
      const script = model.on(cue, ...calls);
      await client.type(cue);
      await script.results(calls.length);
    }
    if (release.old) await act('make-a-team', use('TeamCreate', { team_name: 'made' }));
    const { name } = await until('the team', () => store.find({ cwd }));
    const task = { subject: 'Lint', description: 'Lint it', activeForm: 'Linting' };
    const real = await play(
      { store, team: name },
      {
        assign: () => act('assign-it', use('TaskCreate', task), use('TaskUpdate', { taskId: '1', owner: 'bot' })),
        write: () => act('write-to-it', tell('bot', 'Hello')),
        shutDown: () => act('shut-it-down', askToShutDown('bot', 'Done')),
      },
    );

    const fake = await fakeTeam({ generation });
    const standIn = await play(fake, {
      assign: async () => fake.lead.updateTask((await fake.lead.createTask(task)).id, { owner: 'bot' }),
      write: () => fake.lead.send('bot', 'Hello', { summary: 'A note' }),
      shutDown: () => fake.lead.requestShutdown('bot', { reason: 'Done' }),
    });

    expect(standIn).toEqual(real);
  });

  test('as a teammate that talks, asks for a plan and a tool, and answers a shutdown both ways', async () => {
    const leadOptions = { team: 'interop', onPlan: () => true, onPermission: () => true };
    /** A message of each type that the lead got, and what is left in the teammate's inbox. */
    async function play(lead, root, work) {
      await work();
      await lead.waitForIdle();
      const [notice] = await lead.inbox.read({ type: 'idle_notification', last: 1 });
      expect((await lead.requestShutdown('alice', { reason: 'refuse-this' })).approved).toBe(false);
      await lead.waitForIdle();
      const left = shapeAt(root, 'teams', 'interop', 'inboxes', 'alice.json').length > 0;
      expect((await lead.requestShutdown('alice', { reason: 'accept-this' })).approved).toBe(true);
      const got = (await lead.inbox.read()).map(({ payload, raw }) => [payload.type, shapeOf(raw)]);
      return { keepsWhatItTook: left, ...Object.fromEntries(got), idle_notification: shapeOf(notice.raw) };
    }

    const sandbox = await createSandbox(release);
    const { model } = sandbox;
    const lead = await sandbox.startLead(leadOptions);
    model.on('refuse-this', answerShutdown(false, 'Busy'));
    model.on('accept-this', answerShutdown(true));
    const real = await play(lead, sandbox.root, async () => {
      model.on('plan-it', ...submitPlan('A plan'), say('Submitted'));
      await sandbox.spawn(lead, { prompt: 'plan-it', planModeRequired: true });
      await lead.waitForIdle();
      model.on('do-it', touch('file'), tell('team-lead', 'Done'));
      await lead.ask('alice', 'do-it');
    });

    const fake = await fakeTeam({ generation, team: 'interop', members: ['alice'], bots: ['team-lead'] });
    const fakeLead = await start(new TeamLead({ store: fake.store, ...leadOptions }));
    const standIn = await play(fakeLead, fake.root, async () => {
      const alice = fake.member('alice');
      alice.start({
        async onMessage({ body }) {
          if (body === 'plan-it') await alice.requestPlanApproval('A plan');
          else await alice.requestPermission('Bash', { command: 'touch file' });
          return 'Done';
        },
        onShutdown: ({ reason }) => reason === 'accept-this' || { approved: false, reason: 'Busy' },
      });
      await fakeLead.inbox.send('alice', 'plan-it');
      await fakeLead.waitForIdle();
      await fakeLead.ask('alice', 'do-it');
    });

    expect(standIn).toEqual(real);
  });
});
