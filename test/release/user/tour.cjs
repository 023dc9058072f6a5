// A program that uses every entry of the package, in one process, since one feature can break another there.
const { mkdtempSync } = require('node:fs');
const { homedir } = require('node:os');
const { join } = require('node:path');

async function tour(load) {
  const entries = await Promise.all(
    ['', '/hooks', '/runtimes', '/testing'].map((name) => load(`agent-teams-sdk${name}`)),
  );
  const [sdk, { evaluateHook }, { command }, { createFakeTeam }] = entries;
  const { z } = await load('zod');
  const seen = { warnings: [] };
  const onWarning = ({ message }) => seen.warnings.push(message);
  const store = new sdk.TeamStore({ root: mkdtempSync(join(homedir(), 'root-')), onWarning });
  const team = 'crew';
  const lead = new sdk.TeamLead({ store, team, onPermission: () => true });
  await lead.start();
  await store.keepHistory(team);
  const watcher = new sdk.TeamWatcher({ store, team });
  await watcher.start();
  const joined = new Promise((resolve) => watcher.once('member:joined', resolve));

  const bot = new sdk.Teammate({
    ...{ store, team, name: 'bot', claim: ({ key }) => key !== 'run' },
    gates: { TaskCompleted: ({ task_subject }) => task_subject !== 'Gated' },
    onMessage: ({ body }, { reply }) => reply(body.toUpperCase()),
    onTask({ key }, { inputs }) {
      if (key === 'hopeless') throw new sdk.PermanentError('no');
      return { key, inputs };
    },
  });
  await bot.start();
  seen.joined = (await joined).member.name;
  const runtime = command({ command: process.execPath, args: ['-p', '6 * 7'], output: 'json' });
  await lead.spawn({ name: 'runner', runtime, claim: ({ key }) => key === 'run' });
  const graph = await lead.tasks.ensure([
    { key: 'run', subject: 'Run' },
    { key: 'ship', subject: 'Ship', blockedBy: ['run'] },
    { key: 'gated', subject: 'Gated', maxAttempts: 1 },
    { key: 'hopeless', subject: 'Hopeless' },
  ]);
  seen.result = (await lead.tasks.waitFor(graph.ship.id)).task.result;
  const ends = await lead.tasks.waitForAll(Object.values(graph).map(({ id }) => id));
  seen.outcomes = ends.map(({ outcome }) => outcome);
  await lead.waitForIdle();
  seen.answer = await lead.ask('bot', 'hello');
  seen.isAllowed = (await bot.requestPermission({ toolName: 'Bash', input: {} })).approved;
  seen.isSchema = z.array(sdk.taskSchema).safeParse([{}]).success === false;
  seen.command = sdk.launchCommand({ store, team, name: 'alice', executable: 'never-run' }).command;
  seen.members = (await store.snapshot(team)).members.length;
  seen.isShutDown = (await lead.requestShutdown('bot')).approved;
  await Promise.all([bot.closed, watcher.close(), lead.close()]);
  await store.delete(team, { force: true });
  seen.completions = (await store.history(team)).filter(({ type }) => type === 'task:completed').length;
  seen.isKnownError = await store.get(team).catch((error) => error instanceof sdk.TeamsError);

  const payload = JSON.stringify({ hook_event_name: 'TaskCreated', task_id: '1', task_subject: 'Misc' });
  seen.hook = await evaluateHook(payload, { TaskCreated: () => ({ block: 'no' }) });
  const fake = await createFakeTeam({ members: ['alice'], tasks: [{ subject: 'Fake' }] });
  seen.claimed = (await new sdk.TaskQueue({ store: fake.store, team: fake.team }).claimNext('alice')).subject;
  await fake.close();
  return { seen, names: entries.map((entry) => Object.keys(entry).sort()) };
}

tour(process.argv[2] === 'require' ? require : (name) => import(name)).then((all) => console.log(JSON.stringify(all)));
