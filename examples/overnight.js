// Takes functions to a git branch: Claude Code writes each, a review checks it, Python measures it, and a bot reports.
// Run it in a git repository, with zod, python3 and Claude Code signed in. It stops once it has spent five dollars.
// Kill it at any point and run the same command again: it goes on, and repeats nothing that had finished.
import { spawnSync } from 'node:child_process';
import { writeFile } from 'node:fs/promises';
import { parseArgs } from 'node:util';
import { defineTask, TeamLead, Teammate, TeamStore } from 'agent-teams-sdk';
import { command, headlessClaude, worktrees } from 'agent-teams-sdk/runtimes';
import * as z from 'zod';

const { values, positionals } = parseArgs({ options: { claude: { type: 'string' } }, allowPositionals: true });
const [team, ...names] = positionals;
if (names.length === 0) throw new Error('Usage: node overnight.js TEAM FUNCTION... [--claude PROGRAM]');

const file = z.object({ path: z.string() });
const write = defineTask('write', file, { result: z.object({ summary: z.string() }) });
const measure = defineTask('measure', file, { result: z.object({ lines: z.number() }) });
const report = defineTask('report', file);

const pathOf = (name) => `src/${name}.js`;
const plan = names.flatMap((name) => [
  write.create({ path: pathOf(name) }, { key: name, subject: `Write the function ${name}`, approval: 'after' }),
  measure.create({ path: pathOf(name) }, { key: pathOf(name), subject: `Measure ${name}`, blockedBy: [name] }),
]);
plan.push(report.create({ path: 'REPORT.md' }, { key: 'the report', blockedBy: names.map(pathOf) }));

function onApproval({ branch, input: { path } }) {
  const hasComment = spawnSync('git', ['show', `${branch}:${path}`]).stdout.includes('/**');
  return hasComment || { approved: false, reason: `${path} needs a doc comment.` };
}
const writeReport = report.handler(async ({ path }, { inputs, cwd }) => {
  const rows = Object.entries(inputs).map(([source, { lines }]) => `- ${source}: ${lines} lines\n`);
  await writeFile(`${cwd}/${path}`, rows.join(''));
});

const [store, workspace, stop] = [new TeamStore(), worktrees({ repo: '.' }), new AbortController()];
const onProblem = (problem) => (problem.type === 'budget' ? stop.abort('The budget is spent.') : console.log(problem));
const lead = new TeamLead({ store, team, budget: { costUsd: 5 }, onApproval, onProblem, onPermission: () => false });
const bot = new Teammate({ store, team, name: 'reporter', workspace, handlers: [writeReport] });
const claude = headlessClaude({ executable: values.claude, permissionMode: 'acceptEdits' });
const python = command({ command: 'python3', args: [`${import.meta.dirname}/measure.py`], output: 'json' });

try {
  await lead.start();
  const tasks = await lead.tasks.ensure(plan);
  await bot.start();
  await lead.spawn({ name: 'coder', runtime: claude, workspace, claim: (task) => task.type === write.name });
  await lead.spawn({ name: 'measurer', runtime: python, workspace, claim: (task) => task.type === measure.name });
  await lead.tasks.waitForAll(Object.values(tasks), { signal: stop.signal });
  const { outcome, task } = await lead.tasks.waitFor(tasks['the report']);
  if (outcome !== 'completed') throw new Error(`The report is ${outcome}. See "agent-teams status --team ${team}".`);
  console.log(`The work is on the branch ${task.branch}`);
} finally {
  await bot.drain();
  await lead.close();
}
