import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { headlessClaude } from '../../src/runtimes/index.js';
import { isRunning, latch } from '../agents/support/team.js';
import { startBareSession } from '../runtimes/headless/bare-session.js';
import { inputOf, refuse, say, use } from './support/model.js';
import { createSandbox, quote } from './support/sandbox.js';
import { toolsOf } from './support/tools.js';
import { until } from './support/until.js';
import { releases } from './support/versions.js';

describe.each(releases.filter(({ old }) => !old))('Claude Code $version with no terminal', (release) => {
  const { tell, touch } = toolsOf(release);

  async function startTeam({ lead: leadOptions, claude, teammate, prepare, allowsBackground } = {}) {
    const sandbox = await createSandbox(release);
    const { executable, cwd } = sandbox;
    const env = { ...sandbox.env, ...(allowsBackground && { CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: undefined }) };
    prepare?.(sandbox);
    const lead = await sandbox.startLead(leadOptions);
    const runtime = headlessClaude({ executable, cwd, env, permissionMode: 'default', ...claude });
    await sandbox.startBot({ team: lead.team, name: 'alice', runtime, ...teammate });
    const linesOf = (file) =>
      existsSync(join(cwd, file)) ? readFileSync(join(cwd, file), 'utf8').split('\n').filter(Boolean) : [];
    /** The ids that a command of `sleepIn` has written: its own, and that of Claude Code. */
    const pidsIn = async (file) => (await until(`the file ${file}`, () => linesOf(file)[0])).split(' ').map(Number);
    return { ...sandbox, lead, linesOf, pidsIn };
  }
  const sleepIn = (file, more?) => use('Bash', { command: `echo $$ $CLAUDE_PID > ${file}; exec sleep 600`, ...more });

  test('answers, is allowed one call and denied one, writes to a peer, changes mode, fails, and counts its usage', async () => {
    const onPermission = ({ input }) =>
      input.command === 'touch allowed' || { approved: false, reason: 'Not that file' };
    const { lead, model, cwd, startBot } = await startTeam({ lead: { onPermission } });
    model.on('What is 6 x 7?', tell('team-lead', 'It is 42'), say('Told the lead'));
    model.on('And 2 + 2?', say('Four'));
    expect(await lead.ask('alice', 'What is 6 x 7?')).toBe('It is 42');
    expect(await lead.ask('alice', 'And 2 + 2?')).toBe('Four');

    const files = model.on('Make two files', touch('allowed'), touch('denied'));
    await lead.ask('alice', 'Make two files');
    expect((await files.results(2))[1]).toContain('Not that file');
    expect(readdirSync(cwd)).toEqual(['allowed']);

    const heard = [];
    await startBot({ team: lead.team, name: 'bob', onMessage: ({ from, body }) => void heard.push([from, body]) });
    model.on('Greet bob', tell('bob', 'Hello, bob'), say('Greeted'));
    expect(await lead.ask('alice', 'Greet bob')).toBe('Greeted');
    await until('bob to hear', () => heard.length > 0);
    expect(heard).toEqual([['alice', 'Hello, bob']]);

    await lead.setPermissionMode('alice', 'acceptEdits');
    model.on('Write it', use('Write', { file_path: join(cwd, 'written'), content: 'Done' }));
    await lead.ask('alice', 'Write it');
    expect(existsSync(join(cwd, 'written'))).toBe(true);

    // The scripted model reports ten tokens each way for every answer.
    await lead.waitForIdle();
    const tokens = model.requests.length * 10;
    const usage = lead.usage().alice;
    expect(usage).toMatchObject({ inputTokens: tokens, outputTokens: tokens });
    expect(usage.costUsd).toBeGreaterThan(0);

    model.on('Break down', refuse('The model is out of order'));
    await expect(lead.ask('alice', 'Break down')).rejects.toMatchObject({
      code: 'TURN_FAILED',
      message: expect.stringContaining('The model is out of order'),
    });
  });

  test('runs no command and reads in no file that mail names', async () => {
    const { model, executable, env, cwd, root, startLead } = await createSandbox(release);
    const secret = join(root, 'secret.txt');
    writeFileSync(secret, 'The word is swordfish');
    // A Teammate puts words of its own before the mail, which would hide a fault here.
    const { team } = await startLead();
    const { turn } = await startBareSession(headlessClaude({ executable, cwd, env }), { root, team });
    for (const [index, prompt] of [
      '/usage',
      '/clear',
      `!touch ${cwd}/ran`,
      `@${secret}`,
      `See @${secret} now`,
    ].entries()) {
      model.on(prompt, say(`Answer ${index}`));
      expect(await turn(prompt)).toBe(`Answer ${index}`);
    }
    expect(inputOf(model.requests.at(-1).messages)).toContain('/usage');
    expect(JSON.stringify(model.requests)).not.toContain('swordfish');
    expect(readdirSync(cwd)).toEqual([]);
  });

  test("stores a task's result, whoever completes it, and runs each hook and gate once", async () => {
    const gated = [];
    const gate = ({ hook_event_name }) => void gated.push(hook_event_name);
    const { lead, model, linesOf, cwd } = await startTeam({
      teammate: { gates: { TaskCompleted: gate, TeammateIdle: gate } },
      prepare({ cwd }) {
        const hook = (event) => [
          event,
          [{ hooks: [{ type: 'command', command: `echo ${event} >> ${quote(cwd)}/hooks` }] }],
        ];
        const hooks = Object.fromEntries(['TaskCompleted', 'TeammateIdle'].map(hook));
        mkdirSync(join(cwd, '.claude'));
        writeFileSync(join(cwd, '.claude', 'settings.json'), JSON.stringify({ hooks }));
      },
    });
    await lead.tasks.create({ subject: 'Keeps the list from being wiped' });
    await lead.waitForIdle();
    const cases = [
      ['Count the files', []],
      ['Count the folders', [use('TaskUpdate', { taskId: '3', status: 'completed' })]],
    ];
    for (const [subject, steps] of cases) {
      gated.length = 0;
      rmSync(join(cwd, 'hooks'), { force: true });
      model.on(subject, ...steps, say(`${subject}: seven`));
      const { id } = await lead.tasks.create({ subject });
      await lead.tasks.assign(id, 'alice');
      await until('the result', async () => (await lead.tasks.get(id)).result !== undefined);
      await until('the idle gate', () => gated.includes('TeammateIdle'));
      await lead.waitForIdle();
      expect(await lead.tasks.get(id)).toMatchObject({ status: 'completed', result: `${subject}: seven` });
      expect(gated).toEqual(['TaskCompleted', 'TeammateIdle']);
      expect(linesOf('hooks')).toEqual(['TaskCompleted', 'TeammateIdle']);
    }
  });

  test('has a plan rejected and then approved, and carries it out in the mode that the lead chose', async () => {
    const plans = [];
    const onPlan = ({ planContent }) =>
      plans.push(planContent) === 1
        ? { approved: false, reason: 'Too vague' }
        : { approved: true, permissionMode: 'acceptEdits' };
    const { lead, model, cwd } = await startTeam({
      lead: { onPlan, onPermission: () => false },
      claude: { planModeRequired: true },
    });
    const planFile = () => /\/[\w/.-]+\/plans\/[\w-]+\.md/.exec(JSON.stringify(model.requests))[0];
    const [exit, write] = [
      use('ExitPlanMode', {}),
      (name) => use('Write', { file_path: join(cwd, name), content: 'Done' }),
    ];
    const writePlan = () => use('Write', { file_path: planFile(), content: 'Do things' });
    const script = model.on(
      'Plan the work',
      exit,
      writePlan,
      exit,
      write('early'),
      exit,
      write('done'),
      say('Carried out'),
    );

    expect(await lead.ask('alice', 'Plan the work')).toBe('Carried out');
    const [empty, , rejected] = await script.results(6);
    expect(empty).toContain('There is no plan');
    expect(rejected).toContain('Too vague');
    expect(plans).toEqual(['Do things', 'Do things']);
    // The lead allows no call, so a file is written only if the mode has changed.
    expect(readdirSync(cwd)).toEqual(['done']);
  });

  test('is interrupted in a command, is killed and started again, and shuts down with nothing left', async () => {
    const { lead, model, pidsIn, store } = await startTeam({
      lead: { onPermission: () => true },
      allowsBackground: true,
    });
    const failureOf = (question) => lead.ask('alice', question).catch((error) => error);

    model.on('First job', sleepIn('back', { run_in_background: true }), sleepIn('front'));
    const interrupted = failureOf('First job');
    const [[back], [front, first]] = [await pidsIn('back'), await pidsIn('front')];
    await lead.interrupt('alice', 'Stop that');
    await interrupted;
    await until('both commands to end', () => ![back, front].some(isRunning));
    await lead.waitForIdle();

    model.on('Second job', sleepIn('second'));
    const killed = failureOf('Second job');
    const [second, same] = await pidsIn('second');
    expect(same).toBe(first);
    // The first job made two requests and the second one, so the end of the commands did not wake the model.
    expect(model.requests).toHaveLength(3);
    process.kill(first, 'SIGKILL');
    expect(await killed).toMatchObject({ code: 'TURN_FAILED', message: expect.stringContaining('client') });
    await until('the command to end', () => !isRunning(second));

    model.on('Third job', sleepIn('third', { run_in_background: true }), say('It runs'));
    expect(await lead.ask('alice', 'Third job')).toBe('It runs');
    const pids = await pidsIn('third');
    expect(await lead.requestShutdown('alice')).toEqual({ approved: true });
    await until('everything to end', () => !pids.some(isRunning));
    await until('alice to leave', async () => (await store.get(lead.team)).members.length === 1);
  });

  test('has a subagent in the background stopped by an interrupt, and a request that waits for the lead withdrawn', async () => {
    const [asked, answer] = [latch(), latch()];
    const onPermission = ({ input }) => input.command !== 'touch late' || (asked.open(), answer);
    const { lead, model, pidsIn, cwd } = await startTeam({ lead: { onPermission }, allowsBackground: true });
    model.on('Sleep for me', sleepIn('sub'));
    const subagent = use('Agent', { description: 'Sleep', prompt: 'Sleep for me', run_in_background: true });
    model.on('Hand it on', subagent, touch('late'));
    const interrupted = lead.ask('alice', 'Hand it on').catch((error) => error);
    const [pid] = await pidsIn('sub');
    await asked;
    await lead.interrupt('alice', 'Stop that');
    await interrupted;
    await until('the command to end', () => !isRunning(pid));
    answer.open(true);
    await lead.waitForIdle();

    model.on('Still there?', say('Yes'));
    expect(await lead.ask('alice', 'Still there?')).toBe('Yes');
    expect(readdirSync(cwd)).toEqual(['sub']);
    expect(model.requests).toHaveLength(4);
  });

  test('says that it is not signed in', async () => {
    const { executable, cwd, env, startLead, startBot } = await createSandbox(release);
    const { team } = await startLead();
    const runtime = headlessClaude({ executable, cwd, env: { ...env, ANTHROPIC_API_KEY: undefined } });
    await expect(startBot({ team, runtime })).rejects.toMatchObject({
      code: 'SPAWN_FAILED',
      message: expect.stringMatching(/is not signed in[^]*ANTHROPIC_API_KEY/),
    });
  });
});
