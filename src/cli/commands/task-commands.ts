import { isTeamsError } from '../../errors.js';
import { pickTaskList } from '../../operations/pick-team.js';
import { replaceHint } from '../../operations/replace-hint.js';
import { getTask, listTasks } from '../../operations/task-board.js';
import { statesAmong } from '../../operations/task-states.js';
import type { Task } from '../../protocol/task-file.js';
import { TaskQueue } from '../../tasks/task-queue.js';
import type { Command, Context } from '../command.js';
import { taskDetails, taskTable } from '../render/show-task.js';
import { teamChoice } from '../team-choice.js';
import { contentFrom, FIELD_OPTIONS, idOf, idsIn, limitsFrom } from './task-fields.js';

const listToRead = (context: Context) => pickTaskList(context.store, teamChoice(context, { isReading: true }));

export async function queueOf(context: Context): Promise<TaskQueue> {
  return new TaskQueue({ store: context.store, team: await pickTaskList(context.store, teamChoice(context)) });
}

/** The library's advice names the option `force`, which the command has as a flag. */
export function rethrowWithForceFlag(error: unknown): never {
  if (!isTeamsError(error, 'TASK_BLOCKED') || !error.hint) throw error;
  throw replaceHint(error, error.hint.replace('use force', 'use --force'));
}

/** Prints a task that has changed. */
export async function report(
  { out, store }: Context,
  { team }: TaskQueue,
  verb: string,
  task: Task,
  remark = '',
): Promise<boolean> {
  const withState = await statesAmong(store, team, [task]);
  return out.print(withState(task), () => [[`${verb} #${task.id}: ${task.subject}`], ...(remark ? [[remark]] : [])]);
}

const list: Command = {
  name: 'task list',
  options: ['status', 'owner', 'ready'],
  summary: 'List the tasks',
  examples: ['agent-teams task list', 'agent-teams task list --ready --json'],
  async run(context) {
    const { args, store, out } = context;
    const statuses = args.choices('status', ['pending', 'in_progress', 'completed']);
    const team = await listToRead(context);
    const selection = { owner: args.get('owner'), statuses, ready: args.has('ready') };
    const { tasks, total, board } = await listTasks(store, team, selection);
    await out.print(tasks.map(board.withState), (width) => taskTable(tasks, board, width));
    if (tasks.length === 0) out.remark(`No ${total > 0 || args.has('owner') ? 'such ' : ''}tasks in ${team}.`);
  },
};

const show: Command = {
  name: 'task show',
  operands: ['ID'],
  summary: 'Show one task, with its result',
  examples: ['agent-teams task show 3'],
  async run(context, id) {
    const team = await listToRead(context);
    const { task, board } = await getTask(context.store, team, idOf(id));
    await context.out.print(board.withState(task), (width) => taskDetails(task, board, width));
  },
};

const add: Command = {
  name: 'task add',
  operands: ['SUBJECT'],
  options: FIELD_OPTIONS,
  summary: 'Add a task',
  examples: [
    'agent-teams task add "Run the tests"',
    'agent-teams task add Deploy --blocked-by 1,2 --description - < plan.md',
  ],
  async run(context, subject) {
    const { args, input } = context;
    const limits = limitsFrom(args);
    const blockedBy = idsIn(args.all('blocked-by'));
    const queue = await queueOf(context);
    const task = { ...limits, ...(await contentFrom(context)), subject: await input.text(subject), blockedBy };
    await report(context, queue, 'Added', await queue.create(task));
  },
};

const assign: Command = {
  name: 'task assign',
  operands: ['ID', 'NAME'],
  summary: 'Give a task to a member, and tell them',
  examples: ['agent-teams task assign 3 alice --as team-lead'],
  async run(context, id, name) {
    const queue = await queueOf(context);
    await report(context, queue, 'Assigned', await queue.assign(idOf(id), name, { by: context.me }));
  },
};

const retry: Command = {
  name: 'task retry',
  operands: ['ID'],
  summary: "Forget a task's failures or its cancel, so that claims take it again",
  examples: ['agent-teams task retry 3'],
  async run(context, id) {
    const queue = await queueOf(context);
    await report(context, queue, 'Forgot the failures of', await queue.retry(idOf(id)));
  },
};

const approve: Command = {
  name: 'task approve',
  operands: ['ID'],
  summary: 'Let a task start, or accept its result',
  examples: ['agent-teams task approve 3'],
  async run(context, id) {
    const queue = await queueOf(context);
    await report(context, queue, 'Approved', await queue.approve(idOf(id)));
  },
};

const reject: Command = {
  name: 'task reject',
  operands: ['ID'],
  options: ['reason'],
  summary: 'Send a result back, or cancel a task that awaits approval to start',
  examples: ['agent-teams task reject 3 --reason "It has no tests"'],
  async run(context, id) {
    const queue = await queueOf(context);
    const task = await queue.reject(idOf(id), { reason: await context.input.text(context.args.get('reason')) });
    const fate = task.failed ? 'It has no attempts left.' : 'It goes back for another attempt.';
    await report(
      context,
      queue,
      'Rejected',
      task,
      task.cancelled ? 'It is cancelled, with all that waits for it.' : fate,
    );
  },
};

export const taskCommands = [list, show, add, assign, retry, approve, reject];
