import { isTeamsError } from '../../errors.js';
import { replaceHint } from '../../operations/replace-hint.js';
import {
  claimWork,
  completeWork,
  failWork,
  releaseWork,
  renewWork,
  takeWork,
  type TaskAction,
} from '../../operations/task-work.js';
import type { Task } from '../../protocol/task-file.js';
import { UsageError } from '../args.js';
import type { Command, Context } from '../command.js';
import { quoted } from '../render/styled-text.js';
import { queueOf, report, rethrowWithForceFlag, taskListOf } from './task-commands.js';
import { idOf } from './task-fields.js';

const OWNER_ONLY = 'It fails with CLAIM_LOST unless the task belongs to the name in --as, or you give --force.';

async function actionOf(context: Context, id: string): Promise<TaskAction> {
  const { args, me } = context;
  args.refuseBoth('claim-id', 'force');
  const actor = { name: me, isAnonymous: !args.has('as'), force: args.has('force'), claimId: args.get('claim-id') };
  return { team: await taskListOf(context), id: idOf(id), actor };
}

/** With no --as, the user is more likely a person who never claimed the task than a worker who lost it. */
function withOwnerHint(context: Context, { id, actor }: TaskAction, change: Promise<Task>): Promise<Task> {
  return change.catch(async (error: unknown) => {
    // A task that no one has claimed has no lease to renew. That error has no hint, and the flags would not help.
    if (!isTeamsError(error, 'CLAIM_LOST') || !error.hint || !actor.isAnonymous || actor.force || actor.claimId)
      throw error;
    const { cancelled } = await (await queueOf(context)).get(id);
    throw replaceHint(
      error,
      cancelled ? 'To undo that, use "task retry".' : 'Name its owner with --as, or use --force.',
    );
  });
}

const claim: Command = {
  name: 'task claim',
  operands: ['[ID]'],
  options: ['lease', 'wait', 'timeout'],
  summary: 'Start a task; with no ID, the next that is ready',
  details:
    'When none is ready, it exits with 0 and prints nothing on stdout, or null under --json. With --wait, it waits for one.',
  examples: ['agent-teams task claim --as bot --lease 5m --json', 'agent-teams task claim 3'],
  async run(context, id?: string) {
    const { args, store, me, out } = context;
    const leaseMs = args.duration('lease');
    const timeoutMs = args.waitLimit();
    if (id !== undefined && args.has('wait')) throw new UsageError('Give an ID or --wait, not both.');
    const team = await taskListOf(context);
    const task = await (args.has('wait')
      ? takeWork(store, { team, owner: me, leaseMs, timeoutMs })
      : claimWork(store, { team, id: id && idOf(id), owner: me, leaseMs }));
    const printing = out.print(task, (width) =>
      task
        ? [[`Claimed #${task.id}: ${task.subject}`], ...(task.description ? quoted(task.description, width) : [])]
        : [],
    );
    // A wait can outlast its caller, and then nobody would ever work on the task.
    if (task && args.has('wait') && !(await printing.catch(() => false)))
      await releaseWork(store, { team, id: task.id, actor: { name: me, claimId: task.claimId } });
    await printing;
    if (!task) out.remark(`No task is ready in ${team}.`);
  },
};

const renew: Command = {
  name: 'task renew',
  operands: ['ID'],
  options: ['lease', 'claim-id', 'force'],
  summary: 'Extend your lease on a task',
  details: 'It runs from now, for --lease or else for as long as before. CLAIM_LOST means that you should stop.',
  examples: ['agent-teams task renew 3 --as bot'],
  async run(context, id) {
    const leaseMs = context.args.duration('lease');
    const action = await actionOf(context, id);
    const task = await withOwnerHint(context, action, renewWork(context.store, action, leaseMs));
    await report(context, task.lease ? 'Renewed' : 'No lease runs out on', task);
  },
};

const done: Command = {
  name: 'task done',
  operands: ['ID'],
  options: ['result', 'result-json', 'claim-id', 'force'],
  summary: 'Complete your task',
  details: `${OWNER_ONLY} A blocked task needs --force too.`,
  examples: [
    'agent-teams task done 3 --as bot --result "No errors"',
    `agent-teams task done 3 --as bot --result-json '{"errors":0}'`,
  ],
  async run(context, id) {
    const { args, input } = context;
    args.refuseBoth('result', 'result-json');
    const action = await actionOf(context, id);
    const result =
      (await input.text(args.get('result'))) ?? (await input.json(args.get('result-json'), '--result-json'));
    await report(
      context,
      'Completed',
      await withOwnerHint(context, action, completeWork(context.store, action, result)).catch(rethrowWithForceFlag),
    );
  },
};

const fail: Command = {
  name: 'task fail',
  operands: ['ID'],
  options: ['error', 'no-retry', 'retry-delay', 'claim-id', 'force'],
  summary: 'Count a failed attempt at your task, and free it',
  details: OWNER_ONLY,
  examples: ['agent-teams task fail 3 --as bot --error - < build.log'],
  async run(context, id) {
    const { args } = context;
    args.refuseBoth('no-retry', 'retry-delay');
    const next = { retry: args.has('no-retry') ? false : undefined, retryDelayMs: args.duration('retry-delay') };
    const action = await actionOf(context, id);
    const error = await context.input.text(args.get('error'));
    const task = await withOwnerHint(context, action, failWork(context.store, action, error, next));
    const free = args.has('retry-delay')
      ? `It is free again in ${args.get('retry-delay') ?? ''}.`
      : 'It is free again.';
    const fate = task.failed ? 'Claims skip it until "task retry".' : free;
    await report(context, 'Failed', task, `That was attempt ${task.attempts} of ${task.maxAttempts}. ${fate}`);
  },
};

const release: Command = {
  name: 'task release',
  operands: ['ID'],
  options: ['claim-id', 'force'],
  summary: 'Free your task, and count no attempt',
  details: OWNER_ONLY,
  examples: ['agent-teams task release 3 --as bot', 'agent-teams task release 3 --force'],
  async run(context, id) {
    const action = await actionOf(context, id);
    await report(context, 'Released', await withOwnerHint(context, action, releaseWork(context.store, action)));
  },
};

/** What a worker does with a task, from its claim to its end. */
export const claimCommands = [claim, renew, done, fail, release];
