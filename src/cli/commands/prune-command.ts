import { resolve } from 'node:path';
import { findWorktrees } from '../../operations/prune/left-worktrees.js';
import { findLeftovers, listed, removeLeftovers, type PruneResult } from '../../operations/prune/prune.js';
import type { LeftWorktree } from '../../runtimes/worktrees/worktrees.js';
import { UsageError } from '../args.js';
import type { Command } from '../command.js';
import { bold, dim, wrap, type Line } from '../render/styled-text.js';

const VERBS = { removable: 'Would remove', removed: 'Removed', kept: 'Kept', failed: 'Could not remove' };
const TEAMMATE_VERBS = { removable: 'Would end', removed: 'Ended', kept: 'Found', failed: 'Found' };

function show({ outcome, kind, name, running = [], keptBecause }: PruneResult): Line[] {
  return [
    [`${VERBS[outcome]} the ${kind.replace('-', ' ')} `, bold(name), '.', dim(keptBecause ? ` ${keptBecause}` : '')],
    ...running.map(({ name, pid }) => [`  ${TEAMMATE_VERBS[outcome]} its teammate `, bold(name), ` (process ${pid}).`]),
  ];
}

const WORKTREE_REASONS = {
  unfinished: ' Its task has not finished.',
  uncommitted: ' It holds work that is not on its branch.',
};

function showWorktree({ path, keptBecause }: LeftWorktree, isRemoving: boolean): Line {
  if (keptBecause) return ['Kept the worktree ', bold(path), '.', dim(WORKTREE_REASONS[keptBecause])];
  return [`${isRemoving ? VERBS.removed : VERBS.removable} the worktree `, bold(path), '.'];
}

const prune: Command = {
  name: 'prune',
  options: ['older-than', 'history', 'worktrees', 'cwd', 'yes'],
  summary: 'List what dead sessions left, and remove it with --yes',
  details:
    'A dead team goes, and its teammates are ended, once it is untouched for --older-than. It never touches a team that is or may be alive. ' +
    "With --worktrees it looks at the tasks' worktrees instead, and never removes a branch.",
  examples: [
    'agent-teams prune',
    'agent-teams prune --older-than 1s',
    'agent-teams prune --older-than 7d --history --yes',
  ],
  async run({ args, store, out, host }) {
    // Whoever names a team expects the others to be spared.
    if (args.has('team'))
      throw new UsageError(
        args.has('worktrees')
          ? 'prune --worktrees looks at the worktrees of every team in this repository. Leave out --team.'
          : 'prune looks at every team. To delete one team, use "team delete".',
      );
    if (args.has('worktrees')) {
      args.refuseBoth('worktrees', 'older-than');
      args.refuseBoth('worktrees', 'history');
      const { worktrees } = await import('../../runtimes/worktrees/worktrees.js');
      const [repo, remove] = [resolve(host.cwd(), args.get('cwd') ?? ''), args.has('yes')];
      const left = await worktrees({ repo }).prune({ remove });
      await out.print(left, () => left.map((worktree) => showWorktree(worktree, remove)));
      if (left.length === 0) out.remark(`No task has a worktree of ${repo}.`);
      return undefined;
    }
    if (args.has('cwd')) throw new UsageError('--cwd goes with --worktrees.');
    const options = { olderThanMs: args.duration('older-than'), history: args.has('history') };
    const found = await findLeftovers(store, options);
    const kept = await findWorktrees(host.cwd());
    const results = [...(args.has('yes') ? await removeLeftovers(found) : found.map(listed)), ...kept];
    await out.print(results, (width) => results.flatMap(show).flatMap((line) => wrap(line, width)));
    if (results.length === 0) out.remark(`Nothing to prune in ${store.root}.`);
    if (results.some(({ outcome }) => outcome === 'removable')) out.remark('Nothing was changed. To do it, add --yes.');
    return results.some(({ outcome }) => outcome === 'failed') ? 'failed' : undefined;
  },
};

export const pruneCommands = [prune];
