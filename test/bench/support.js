import { fork } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { TeamStore } from 'agent-teams-sdk';

if (!process.env.BENCH_HOME || process.env.BENCH_HOME !== process.env.HOME) {
  throw new Error('Start the benchmark with `npm run bench`, which gives it a scratch home.');
}

/** The peer fixes its root from HOME when it is imported. */
export const root = join(process.env.HOME, '.claude');
export const loadPeer = () => import('claude-code-controller');

const fill = (text) => text.repeat(40).slice(0, 2200);
/** With its envelope, each is about 2.4 KB in the file. */
export const TEXTS = {
  report: fill(
    '## Review of "src/auth.ts"\n- Line 42: the token’s expiry is never checked → fix before release ✓\n',
  ).slice(0, 2000),
  ascii: fill('The review found that the expiry of the token is never checked and must be fixed. '),
};

export function entryOf(text) {
  const id = randomUUID();
  return { from: 'bob', text, timestamp: new Date().toISOString(), msgV: 1, msg_id: id, type: 'message', read: false };
}

export function inboxBytes(count, text) {
  return Buffer.from(
    JSON.stringify(
      Array.from({ length: count }, () => entryOf(text)),
      null,
      2,
    ),
  );
}

let teams = 0;

/** A new team with the member `alice`, whose inbox holds `bytes`. */
export async function newTeam(bytes = '[]', at = root) {
  const store = new TeamStore({ root: at, fsync: false });
  const team = `team-${process.pid}-${++teams}`;
  await store.create(team);
  await store.addMember(team, { name: 'alice' });
  const path = join(at, 'teams', team, 'inboxes/alice.json');
  writeFileSync(path, bytes);
  return { team, path, remove: () => store.delete(team, { force: true }) };
}

/** Fills a team's list with finished tasks, and pending ones after them. */
export function writeTasks(team, { finished = 0, pending = 0, fieldsOf }) {
  for (let id = 1; id <= finished + pending; id++) {
    const status = id > finished ? 'pending' : 'completed';
    const task = {
      id: String(id),
      subject: `Task ${id}`,
      description: 'Review one file',
      status,
      blocks: [],
      blockedBy: [],
      ...fieldsOf?.(id),
    };
    writeFileSync(join(root, 'tasks', team, `${id}.json`), JSON.stringify(task, null, 2));
  }
}

/** Starts a job of child.js, and resolves once it is ready. */
export async function startChild(job, options) {
  const child = fork(new URL('child.js', import.meta.url), [job, JSON.stringify(options)], {
    // Any flag of V8 makes Node compile its own modules anew, so only the job that measures memory gets this one.
    execArgv: job === 'bot' ? ['--expose-gc'] : [],
  });
  const exited = once(child, 'exit').then(([code]) => {
    if (code) throw new Error(`The job ${job} failed.`);
    return [];
  });
  const next = async () => (await Promise.race([once(child, 'message'), exited]))[0];
  await next();
  const ask = (message) => (child.send(message), next());
  return { next, ask, stop: () => (child.kill(), exited) };
}

export function quantile(values, share) {
  return values.toSorted((a, b) => a - b)[Math.floor((values.length - 1) * share)];
}

export const median = (values) => quantile(values, 0.5);

/** The median of each measure. They take turns, so that a slow spell of the machine falls on all alike. */
export async function inTurns(rounds, measures) {
  const results = Object.keys(measures).map((name) => [name, []]);
  for (let round = 0; round < rounds; round++) {
    for (const [name, values] of results) values.push(await measures[name]());
  }
  return Object.fromEntries(results.map(([name, values]) => [name, median(values)]));
}

export async function timed(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

export const figure = (value) => Number(value.toPrecision(3)).toLocaleString('en');
export const atLeast = (value, goal) => `${figure(value)}× (goal ≥ ${goal}${value >= goal ? '' : ', MISSED'})`;
export const atMost = (value, goal, unit = '×') =>
  `${figure(value)}${unit} (goal ≤ ${goal}${value <= goal ? '' : ', MISSED'})`;

export function printTable(title, rows) {
  const lines = [Object.keys(rows[0]), Object.keys(rows[0]).map(() => '---'), ...rows.map(Object.values)];
  const cell = (value) => (typeof value === 'number' ? figure(value) : value);
  console.log(`\n## ${title}\n\n${lines.map((line) => `| ${line.map(cell).join(' | ')} |`).join('\n')}`);
}
