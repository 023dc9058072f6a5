// A team of Claude Code, Codex and a plain command, each in a git worktree of its own. One agent writes the code, the
// other writes its tests, and git merges the two branches. Your own checkout is not changed.
//
//   node mixed-team.js "Add slugify(text) to src/text.js" [--claude PROGRAM] [--acp PROGRAM]
//
// Run it in a git repository. It needs @agentclientprotocol/sdk, @modelcontextprotocol/server and both agents signed in,
// and it spends their tokens.
import { execFileSync } from 'node:child_process';
import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { createInterface } from 'node:readline/promises';
import { parseArgs } from 'node:util';
import { TeamLead, TeamStore } from 'agent-teams-sdk';
import { acp, command, headlessClaude } from 'agent-teams-sdk/runtimes';

const options = { claude: { type: 'string', default: 'claude' }, acp: { type: 'string', default: 'codex-acp' } };
const { values: programs, positionals } = parseArgs({ options, allowPositionals: true });
const goal = positionals.join(' ');
if (!goal) throw new Error('Say what to build: node mixed-team.js "Add slugify(text) to src/text.js"');

const git = (cwd, ...args) => execFileSync('git', args, { cwd, stdio: 'pipe' });
const folder = mkdtempSync(join(tmpdir(), 'mixed-'));
const team = basename(folder).toLowerCase();
const branchOf = (name) => `${team}/${name}`;
const worktreeOf = (name) => join(folder, name);

const runtimes = {
  coder: (cwd) => headlessClaude({ executable: programs.claude, permissionMode: 'acceptEdits', cwd }),
  tester: (cwd) => acp({ command: programs.acp, cwd }),
  merger: (cwd) => command({ command: 'git', args: ['merge', '--no-edit', ...['coder', 'tester'].map(branchOf)], cwd }),
};

// You decide on each tool call that needs approval, one at a time. With no terminal the answer is no.
let lastAnswer = Promise.resolve();
async function askUser(question) {
  if (!process.stdin.isTTY) return false;
  const terminal = createInterface({ input: process.stdin, output: process.stdout });
  return (await terminal.question(`${question} [y/N] `).finally(() => terminal.close())) === 'y';
}
const onPermission = ({ tool_name, input }, { from }) =>
  (lastAnswer = lastAnswer.then(() => askUser(`May ${from} call ${JSON.stringify({ tool_name, input })}?`)));

const store = new TeamStore();
const lead = new TeamLead({ store, team, onPermission });

async function assign(owner, subject) {
  const { id } = await lead.tasks.create({ subject, description: `The team's goal: ${goal}`, metadata: { owner } });
  const [{ outcome, task }] = await lead.tasks.waitForAll([id]);
  if (outcome !== 'completed') throw new Error(`${owner} did not complete "${subject}": ${task?.failure?.error}`);
  console.log(`${owner}: ${task.result}`);
  git(worktreeOf(owner), 'add', '--all');
  if (git(worktreeOf(owner), 'status', '--porcelain').length > 0) git(worktreeOf(owner), 'commit', '-m', subject);
}

await lead.start();
try {
  for (const [name, runtimeIn] of Object.entries(runtimes)) {
    git('.', 'worktree', 'add', '-b', branchOf(name), worktreeOf(name));
    await lead.spawn({ name, runtime: runtimeIn(worktreeOf(name)), claim: (task) => task.metadata?.owner === name });
  }
  await Promise.all([assign('coder', 'Write the code, and no tests'), assign('tester', 'Write the tests only')]);
  await assign('merger', 'Merge both branches');
  console.log(`The work is on the branch ${branchOf('merger')}.`);
} finally {
  await lead.close();
  await store.delete(team);
  console.table(lead.usage());
  console.log(`The worktrees stay in ${folder} until you run "git worktree remove" on them.`);
}
