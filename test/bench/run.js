// npm run bench [-- SECTION...]
import { mkdtempSync, rmSync } from 'node:fs';
import { cpus, tmpdir } from 'node:os';
import { join } from 'node:path';

const home = mkdtempSync(join(tmpdir(), 'agent-teams-bench-'));
process.env.BENCH_HOME = process.env.HOME = process.env.USERPROFILE = home;
for (const name of Object.keys(process.env)) if (/^(CLAUDE|ANTHROPIC)/.test(name)) delete process.env[name];
process.on('exit', () => rmSync(home, { recursive: true, force: true }));
process.on('SIGINT', () => process.exit(130));

// Only now, since the peer must see the scratch home.
const { append, cold } = await import('./append.js');
const { burst, coldBurst, history, contention, fairness } = await import('./writers.js');
const { latency, idle, stream } = await import('./readers.js');
const { claims, claimFloor } = await import('./claims.js');
const { backlog, idleBots } = await import('./bots.js');
const { chain, idleBot, idleLead, waitForAll } = await import('./open-tasks.js');
const { typedTasks } = await import('./typed-tasks.js');
const { asks } = await import('./asks.js');
const { startup } = await import('./startup.js');
const { footprint } = await import('./footprint.js');
const { soak } = await import('./soak.js');
const sections = {
  append,
  cold,
  burst,
  coldBurst,
  history,
  contention,
  fairness,
  latency,
  claims,
  claimFloor,
  backlog,
  idleBots,
  chain,
  idleBot,
  idleLead,
  waitForAll,
  typedTasks,
  asks,
  idle,
  stream,
  startup,
  footprint,
};

// The soak is long, so it runs only when it is named.
const all = { ...sections, soak };
const wanted = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(sections);
const unknown = wanted.find((name) => !Object.hasOwn(all, name));
if (unknown) throw new Error(`There is no section ${unknown}. Pick from: ${Object.keys(all).join(', ')}.`);
console.log(`Node ${process.version} on ${process.platform}, ${cpus().length} × ${cpus()[0].model}`);
for (const name of wanted) await all[name]();
