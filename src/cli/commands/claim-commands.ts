import { isTeamsError } from '../../errors.js';
import { replaceHint } from '../../operations/replace-hint.js';
import { statesAmong } from '../../operations/task-states.js';
import type { Task } from '../../protocol/task-file.js';
import type { OwnerOptions } from '../../tasks/task-input.js';
import type { TaskQueue } from '../../tasks/task-queue.js';
import { UsageError } from '../args.js';
import type { Command, Context } from '../command.js';
import { quoted } from '../render/styled-text.js';
import { queueOf, report, rethrowWithForceFlag } from './task-commands.js';
import { idOf } from './task-fields.js';

const OWNER_ONLY = 'It fails with CLAIM_LOST unless the task belongs to the name in --as, or you give --force.';

/** Changes a task in the name that the flags give. `change` gets no `owner` where any owner will do. */
async function changeTask(
  context: Context,
  queue: TaskQueue,
  givenId: string,
  change: (id: string, caller: OwnerOptions) => Promise<Task>,
): Promise<Task> {
  const { args, me } = context;
  args.refuseBoth('claim-id', 'force');
  const [id, claimId] = [idOf(givenId), args.get('claim-id')];
  if (args.has('force')) return change(id, {});
  if (args.has('as')) return change(id, { owner: me, claimId });
  // A claim's id says whose the task is, so it needs no name beside it.
  if (claimId !== undefined) return change(id, { claimId });
  // With no --as, the user is most likely a person, who may end a task that has no owner.
  const { owner, cancelled } = await queue.get(id);
  return change(id, { owner: owner === undefined ? undefined : me }).catch((error: unknown) => {
    // The error for renewing a task that no one has claimed has no hint, and the flags would not help with it.
    if (!isTeamsError(error, 'CLAIM_LOST') || !error.hint) throw error;
    const hint = cancelled ? 'To undo that, use "task retry".' : 'Name its owner with --as, or use --force.';
    throw replaceHint(error, hint);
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
    const { args, me, out } = context;
    const leaseMs = args.duration('lease');
    const timeoutMs = args.waitLimit();
    if (id !== undefined && args.has('wait')) throw new UsageError('Give an ID or --wait, not both.');
    const queue = await queueOf(context);
    const next = () => (args.has('wait') ? queue.take(me, { leaseMs, timeoutMs }) : queue.claimNext(me, { leaseMs }));
    const task = await (id === undefined ? next() : queue.claim(idOf(id), me, { leaseMs }));
    const withState = await statesAmong(context.store, queue.team, task ? [task] : []);
    const printing = out.print(task && withState(task), (width) =>
      task
        ? [[`Claimed #${task.id}: ${task.subject}`], ...(task.description ? quoted(task.description, width) : [])]
        : [],
    );
    // A wait can outlast its caller, and then nobody would ever work on the task.
    if (task && args.has('wait') && !(await printing.catch(() => false)))
      await queue.release(task.id, { owner: me, claimId: task.claimId });
    await printing;
    if (!task) out.remark(`No task is ready in ${queue.team}.`);
  },
};

const renew: Command = {
  name: 'task renew',
  operands: ['ID'],
  options: ['lease', 'claim-id', 'force'],
  summary: 'Extend your lease on a task',
  details: 'It runs from now, for --lease or else for as long as before. CLAIM_LOST means that you should stop.',
  examples: ['agent-teams task renew 3 --as bot'],
  async run(context, given) {
    const leaseMs = context.args.duration('lease');
    const queue = await queueOf(context);
    const task = await changeTask(context, queue, given, (id, caller) => queue.renew(id, { ...caller, leaseMs }));
    await report(context, queue, task.lease ? 'Renewed' : 'No lease runs out on', task);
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
  async run(context, given) {
    const { args, input } = context;
    args.refuseBoth('result', 'result-json');
    const result =
      (await input.text(args.get('result'))) ?? (await input.json(args.get('result-json'), '--result-json'));
    const force = args.has('force');
    const queue = await queueOf(context);
    const completing = changeTask(context, queue, given, (id, caller) =>
      queue.complete(id, { ...caller, result, force }),
    );
    const task = await completing.catch(rethrowWithForceFlag);
    if (task.submission) await report(context, queue, 'Submitted', task, 'Its result awaits approval.');
    else await report(context, queue, 'Completed', task);
  },
};

const fail: Command = {
  name: 'task fail',
  operands: ['ID'],
  options: ['error', 'no-retry', 'retry-delay', 'claim-id', 'force'],
  summary: 'Count a failed attempt at your task, and free it',
  details: OWNER_ONLY,
  examples: ['agent-teams task fail 3 --as bot --error - < build.log'],
  async run(context, given) {
    const { args } = context;
    args.refuseBoth('no-retry', 'retry-delay');
    const next = { retry: args.has('no-retry') ? false : undefined, retryDelayMs: args.duration('retry-delay') };
    const error = await context.input.text(args.get('error'));
    const queue = await queueOf(context);
    const task = await changeTask(context, queue, given, (id, caller) => queue.fail(id, { ...caller, ...next, error }));
    const free = args.has('retry-delay')
      ? `It is free again in ${args.get('retry-delay') ?? ''}.`
      : 'It is free again.';
    const fate = task.failed ? 'Claims skip it until "task retry".' : free;
    await report(context, queue, 'Failed', task, `That was attempt ${task.attempts} of ${task.maxAttempts}. ${fate}`);
  },
};

const release: Command = {
  name: 'task release',
  operands: ['ID'],
  options: ['claim-id', 'force'],
  summary: 'Free your task, and count no attempt',
  details: OWNER_ONLY,
  examples: ['agent-teams task release 3 --as bot', 'agent-teams task release 3 --force'],
  async run(context, given) {
    const queue = await queueOf(context);
    const task = await changeTask(context, queue, given, (id, caller) => queue.release(id, caller));
    await report(context, queue, 'Released', task);
  },
};

/** What a worker does with a task, from its claim to its end. */
export const claimCommands = [claim, renew, done, fail, release];
