import { resolve } from 'node:path';
import { TeamsError } from '../../errors.js';
import { statesAmong } from '../../operations/task-states.js';
import type { NewTask } from '../../tasks/task-input.js';
import { UsageError } from '../args.js';
import type { Command } from '../command.js';
import { queueOf, report, rethrowWithForceFlag } from './task-commands.js';
import { contentFrom, FIELD_OPTIONS, idOf, idsIn, limitsFrom } from './task-fields.js';

const importGraph: Command = {
  name: 'task import',
  operands: ['FILE'],
  options: ['force'],
  summary: 'Add a JSON graph of tasks, once for each key',
  details:
    'FILE, or stdin for -, holds an array such as [{"key":"ship","subject":"Ship","blockedBy":["build"]}]. ' +
    'It is safe to repeat, and pending tasks take your edits. With --force, a task whose outcome is unknown is created again.',
  examples: ['agent-teams task import graph.json --json'],
  async run(context, file) {
    const { args, input, host, out } = context;
    const queue = await queueOf(context);
    const graph = await (file === '-' ? input.json(file, 'The graph') : input.jsonFile(resolve(host.cwd(), file)));
    if (!Array.isArray(graph)) {
      throw new TeamsError('INVALID_INPUT', 'The graph must be an array of tasks, each with a "key" and a "subject".');
    }
    // `ensure` checks each task.
    const tasks = await queue.ensure(graph as (NewTask & { key: string })[], { redoUnknown: args.has('force') });
    const withState = await statesAmong(context.store, queue.team, Object.values(tasks));
    await out.print(Object.fromEntries(Object.entries(tasks).map(([key, task]) => [key, withState(task)])), () =>
      Object.entries(tasks).map(([key, task]) => {
        const state = task.outcomeUnknown ? 'outcome unknown' : withState(task).state;
        return [`${key} is #${task.id} (${state}): ${task.subject}`];
      }),
    );
    if (graph.length === 0) out.remark('The graph has no tasks.');
  },
};

const UPDATE_OPTIONS = ['subject', 'status', 'owner', 'not-blocked-by', ...FIELD_OPTIONS] as const;

const update: Command = {
  name: 'task update',
  operands: ['ID'],
  options: [...UPDATE_OPTIONS, 'force'],
  summary: 'Change a task, whoever owns it',
  details:
    '--blocked-by adds to its blockers, and --metadata is merged into what is there. Completing a blocked task needs --force.',
  examples: ['agent-teams task update 3 --priority 10', 'agent-teams task update 3 --blocked-by 2 --not-blocked-by 1'],
  async run(context, id) {
    const { args, input } = context;
    if (!UPDATE_OPTIONS.some((name) => args.has(name)))
      throw new UsageError('Give an option that says what to change.');
    const patch = {
      ...limitsFrom(args),
      status: args.choices('status', ['pending', 'in_progress', 'completed']).at(-1),
      owner: args.get('owner'),
      addBlockedBy: idsIn(args.all('blocked-by')),
      removeBlockedBy: idsIn(args.all('not-blocked-by')),
    };
    const queue = await queueOf(context);
    const content = { ...(await contentFrom(context)), subject: await input.text(args.get('subject')) };
    await report(
      context,
      queue,
      'Updated',
      await queue.update(idOf(id), { ...patch, ...content }, { force: args.has('force') }).catch(rethrowWithForceFlag),
    );
  },
};

const wait: Command = {
  name: 'task wait',
  operands: ['ID', '[ID…]'],
  options: ['timeout'],
  summary: 'Wait until each task has an outcome',
  details: 'It prints the outcomes, and exits with 1 unless every task was completed.',
  examples: ['agent-teams task wait 3 4 --timeout 10m --json'],
  async run(context, ...ids) {
    const timeoutMs = context.args.duration('timeout');
    // An empty id is most likely an unset shell variable, and a wait for no task would succeed at once.
    if (ids.some((given) => idsIn([given]).length === 0)) throw new UsageError('An ID is empty.');
    const queue = await queueOf(context);
    const outcomes = await queue.waitForAll(idsIn(ids), { timeoutMs });
    const tasks = outcomes.flatMap(({ task }) => task ?? []);
    const withState = await statesAmong(context.store, queue.team, tasks);
    const json = outcomes.map((each) => ({ ...each, task: each.task && withState(each.task) }));
    await context.out.print(json, () =>
      outcomes.map(({ id, outcome, task }) => [`#${id} ${outcome}${task ? `: ${task.subject}` : ''}`]),
    );
    return outcomes.every(({ outcome }) => outcome === 'completed') ? undefined : 'failed';
  },
};

const cancel: Command = {
  name: 'task cancel',
  operands: ['ID'],
  options: ['reason'],
  summary: 'Cancel a task, and all that waits for it',
  examples: ['agent-teams task cancel 3 --reason "The release is off"'],
  async run(context, id) {
    const queue = await queueOf(context);
    const tasks = await queue.cancel(idOf(id), { reason: await context.input.text(context.args.get('reason')) });
    const withState = await statesAmong(context.store, queue.team, tasks);
    await context.out.print(tasks.map(withState), () =>
      tasks.map((task) => [`Cancelled #${task.id}: ${task.subject}`]),
    );
  },
};

const remove: Command = {
  name: 'task delete',
  operands: ['ID'],
  options: ['force'],
  summary: 'Delete a task',
  details:
    'An unfinished task that others wait for needs --force, which lets them start. "task cancel" stops them too.',
  examples: ['agent-teams task delete 3'],
  async run(context, id) {
    await (await queueOf(context)).delete(idOf(id), { force: context.args.has('force') }).catch(rethrowWithForceFlag);
    await context.out.print(null, () => [[`Deleted #${idOf(id)}.`]]);
  },
};

/** What a lead does with a graph of tasks. */
export const graphCommands = [importGraph, update, wait, cancel, remove];
