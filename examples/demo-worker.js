// One of the demo's three worker processes: node examples/demo-worker.js ROOT TEAM NAME
// It only pretends to work, and it makes two mistakes on purpose.
import { setTimeout as delay } from 'node:timers/promises';
import { Teammate, TeamStore } from 'agent-teams-sdk';
import { build, check, design } from './demo-tasks.js';

const [root, team, name] = process.argv.slice(2);
if (!name) throw new Error('This is started by examples/demo.js.');

const work = (signal) => delay(500, undefined, { signal });

const designer = design.handler(async ({ part }, { signal }) => {
  await work(signal);
  return { features: part === 'api' ? ['search', 'orders'] : ['home', 'cart', 'pay'] };
});

const builder = build.handler(async ({ part }, { task, inputs, progress, signal }) => {
  const { features } = inputs[`${part} design`];
  // A task keeps its progress, so the next attempt goes on where this one stopped.
  for (const feature of features.slice(features.indexOf(task.progress) + 1)) {
    await work(signal);
    if (feature === 'cart' && task.crashes === 0) process.kill(process.pid, 'SIGKILL');
    await progress(feature);
  }
  await work(signal);
  // The API gets its tests only once the review has asked for them.
  const hasTests = part !== 'api' || task.failure?.error.includes('tests');
  return { features: features.length, tests: hasTests ? features.length * 4 : 0 };
});

const checker = check.handler(async (_, { inputs, signal }) => {
  await work(signal);
  return { passed: Object.values(inputs).reduce((sum, { tests }) => sum + tests, 0) };
});

const bot = new Teammate({
  store: new TeamStore({ root }),
  team,
  name,
  handlers: name === 'tester' ? [checker] : [designer, builder],
  claim: ({ input }) => name === 'tester' || input.part === (name === 'backend' ? 'api' : 'ui'),
  onMessage: async (_, { reply }) => {
    const mine = await bot.tasks.list({ owner: name, status: 'completed' });
    await reply(`I completed ${mine.map(({ id }) => `#${id}`).join(' and ')}.`);
  },
});

// If the demo's process dies, its IPC channel closes. The bot then stops too.
process.once('disconnect', () => bot.close());
await bot.start();
await bot.closed;
if (process.connected) process.disconnect();
