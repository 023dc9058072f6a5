import { isTeamsError, TeamsError, type Task } from '../../index.js';
import type { Command, Context } from '../command.js';
import { quoted } from '../render/styled-text.js';
import { idOf, queueOf, report } from './task-commands.js';

const YOURS = 'It fails with CLAIM_LOST unless the task belongs to the name in --as, or you give --force.';

/** Changes a task as its owner, or with `--force`, as the lead does. */
async function asOwner(
  context: Context,
  id: string,
  change: (owner: string | undefined) => Promise<Task>,
): Promise<Task> {
  const { args, me } = context;
  // A person who ticks off a task that no one has takes nothing from anyone.
  const isAnyones = !args.has('as') && (await (await queueOf(context)).get(idOf(id))).owner === undefined;
  try {
    return await change(args.has('force') || isAnyones ? undefined : me);
  } catch (cause) {
    if (!isTeamsError(cause, 'CLAIM_LOST') || args.has('as') || args.has('force')) throw cause;
    // With no --as, it is more likely a person who never claimed it than a worker who lost it.
    const message = cause.message.replace('Stop working on it.', 'Name its owner with --as, or use --force.');
    throw new TeamsError(cause.code, message, { cause });
  }
}

const claim: Command = {
  name: 'task claim',
  operands: ['[ID]'],
  options: ['lease'],
  summary: 'Start a task; with no ID, the next that is ready',
  details: 'When none is ready, it exits with 0 and prints nothing on stdout, or null under --json.',
  examples: ['agent-teams task claim --as bot --lease 5m --json', 'agent-teams task claim 3'],
  async run(context, id?: string) {
    const { args, me, out } = context;
    const options = { leaseMs: args.duration('lease') };
    const queue = await queueOf(context);
    const task = await (id === undefined ? queue.claimNext(me, options) : queue.claim(idOf(id), me, options));
    await out.print(task, (width) =>
      task
        ? [[`Claimed #${task.id}: ${task.subject}`], ...(task.description ? quoted(task.description, width) : [])]
        : [],
    );
    if (!task) out.remark(`No task is ready in ${queue.team}.`);
  },
};

const renew: Command = {
  name: 'task renew',
  operands: ['ID'],
  options: ['lease', 'force'],
  summary: 'Extend your lease on a task',
  details: 'It runs from now, for --lease or else for as long as before. CLAIM_LOST means that you should stop.',
  examples: ['agent-teams task renew 3 --as bot'],
  async run(context, id) {
    const leaseMs = context.args.duration('lease');
    const queue = await queueOf(context);
    const task = await asOwner(context, id, (owner) => queue.renew(idOf(id), { owner, leaseMs }));
    await report(context, task.lease ? 'Renewed' : 'No lease runs out on', task);
  },
};

const done: Command = {
  name: 'task done',
  operands: ['ID'],
  options: ['result', 'result-json', 'force'],
  summary: 'Complete your task',
  details: YOURS,
  examples: [
    'agent-teams task done 3 --as bot --result "No errors"',
    `agent-teams task done 3 --as bot --result-json '{"errors":0}'`,
  ],
  async run(context, id) {
    const { args, input } = context;
    args.refuseBoth('result', 'result-json');
    const queue = await queueOf(context);
    const result =
      (await input.text(args.get('result'))) ?? (await input.json(args.get('result-json'), '--result-json'));
    await report(
      context,
      'Completed',
      await asOwner(context, id, (owner) => queue.complete(idOf(id), { owner, result })),
    );
  },
};

const fail: Command = {
  name: 'task fail',
  operands: ['ID'],
  options: ['error', 'force'],
  summary: 'Count a failed attempt at your task, and free it',
  details: YOURS,
  examples: ['agent-teams task fail 3 --as bot --error - < build.log'],
  async run(context, id) {
    const queue = await queueOf(context);
    const error = await context.input.text(context.args.get('error'));
    const task = await asOwner(context, id, (owner) => queue.fail(idOf(id), { owner, error }));
    const next = task.failed ? 'Claims skip it until "task retry".' : 'It is free again.';
    await report(context, 'Failed', task, `That was attempt ${task.attempts} of ${task.maxAttempts}. ${next}`);
  },
};

const release: Command = {
  name: 'task release',
  operands: ['ID'],
  options: ['force'],
  summary: 'Free your task, and count no attempt',
  details: YOURS,
  examples: ['agent-teams task release 3 --as bot', 'agent-teams task release 3 --force'],
  async run(context, id) {
    const queue = await queueOf(context);
    await report(context, 'Released', await asOwner(context, id, (owner) => queue.release(idOf(id), { owner })));
  },
};

/** What a worker does with a task, from its claim to its end. */
export const workCommands = [claim, renew, done, fail, release];
