import * as z from 'zod';
import { isTeamsError, TeamsError } from '../../errors.js';
import { replaceHint } from '../../operations/replace-hint.js';
import { getTaskOrWiped, inputsOf, listTasks } from '../../operations/task-board.js';
import { statesAmong } from '../../operations/task-states.js';
import { taskStatusSchema } from '../../protocol/task-file.js';
import { checkAgentMayChange, createDraft, isTaskOfTurn, keepResult } from '../../tasks/agent-tasks.js';
import type { OwnerOptions } from '../../tasks/task-input.js';
import { TaskQueue } from '../../tasks/task-queue.js';
import type { ClientDesk } from '../client-desk.js';
import { newTaskFields, toNewTask } from './new-task.js';
import { offset, taskId, tool, waitMs, type Caller, type Tool } from './tool.js';
import { changedTask, fieldText, longFieldsOf, pageOf, partOf, TASK_FIELDS, taskSummary, taskView } from './views.js';

/**
 * The claim under which the caller may end a task. It refuses a task that is only assigned, which has not started, and
 * one that is completed, whose result must stay.
 */
async function claimOn({ store, team, name, desk }: Caller, id: string): Promise<OwnerOptions> {
  const task = await new TaskQueue({ store, team }).get(id);
  const { status, cancelled } = task;
  if (!desk && !cancelled && status !== 'completed') {
    checkAgentMayChange(task, name);
    // A hosted agent cannot claim, so it ends a task that it made as a person would, with or without an owner.
    return { owner: task.owner === undefined ? undefined : name };
  }
  // A client that ends a task has dealt with the message that assigned it.
  await desk?.mailbox.confirmAssignment(id);
  // The change itself refuses a cancelled task, and gives the reason.
  if (status === 'in_progress' || cancelled) return { owner: name, claimId: desk?.held.claimIds.get(id) };
  const hint = desk && status === 'pending' ? 'Stop working on it, or claim it first.' : 'Stop working on it.';
  throw new TeamsError('CLAIM_LOST', `Task ${id} is ${status}, so you hold no claim on it.`, { hint, taskId: id });
}

/** A model may not force its way past a blocker, so the advice to do so is left out. */
function rethrowBlocked(error: unknown): never {
  throw isTeamsError(error, 'TASK_BLOCKED') ? replaceHint(error, 'Wait until that task is completed.') : error;
}

/** Reading and adding tasks, and ending those that are claimed in the caller's name. */
export function taskTools(caller: Caller): Tool[] {
  const { store, team, name, desk } = caller;
  const queue = new TaskQueue({ store, team });
  return [
    tool({
      name: 'list_tasks',
      description: "Lists the team's tasks in short. get_task gives a task's description and result.",
      input: {
        status: taskStatusSchema.optional(),
        owner: z.string().optional(),
        ready: z.boolean().optional().describe('Only tasks that anyone could start'),
        offset,
      },
      isReadOnly: true,
      async run({ status, owner, ready, offset }) {
        const { tasks, board } = await listTasks(store, team, { owner, ready, statuses: status && [status] });
        return pageOf('tasks', tasks.map(board.withState), offset, taskSummary);
      },
    }),
    tool({
      name: 'get_task',
      description:
        "Gives one task, with its blockers' results as inputs. For a field that it names as truncated, call it again " +
        'with that field, to get the text in parts.',
      input: { id: taskId, field: z.enum(TASK_FIELDS).optional(), offset },
      isReadOnly: true,
      async run({ id, field, offset }) {
        const task = await getTaskOrWiped(store, team, id);
        const inputs = await inputsOf(store, team, task);
        if (field) return partOf(fieldText(longFieldsOf(task, inputs)[field]), offset);
        const withState = await statesAmong(store, team, [task]);
        return { task: taskView(withState(task), inputs) };
      },
    }),
    tool({
      name: 'create_task',
      description: `Adds a task that any member may claim${desk ? '' : ' once your turn has ended'}.`,
      input: newTaskFields,
      async run(fields) {
        const task = toNewTask(fields);
        return changedTask(caller, await (desk ? queue.create(task) : createDraft(caller, task)));
      },
    }),
    tool({
      name: 'complete_task',
      description: 'Completes a task that you are working on.',
      input: { id: taskId, result: z.unknown().optional().describe('The result, as text or any JSON') },
      async run({ id, result }) {
        const claim = await claimOn(caller, id);
        if (desk || !isTaskOfTurn(await queue.get(id), name))
          return changedTask(caller, await queue.complete(id, { ...claim, result }).catch(rethrowBlocked));
        const note =
          'The task is completed when your turn ends, with the result that you gave, or else your last words.';
        return { ...(await changedTask(caller, await keepResult(caller, id, result ?? undefined))), note };
      },
    }),
    tool({
      name: 'fail_task',
      description: 'Counts a failed attempt at a task that you are working on, and frees it for another attempt.',
      input: {
        id: taskId,
        error: z.string().min(1).describe('What went wrong'),
        retry: z.boolean().optional().describe('false if no other attempt could succeed'),
        retry_delay_ms: z.int().nonnegative().optional().describe('A pause before the next attempt'),
      },
      run: async ({ id, error, retry, retry_delay_ms: retryDelayMs }) =>
        changedTask(caller, await queue.fail(id, { ...(await claimOn(caller, id)), error, retry, retryDelayMs })),
    }),
  ];
}

/** Taking tasks, and giving them back. */
export function claimingTools(caller: Caller, desk: ClientDesk): Tool[] {
  const { store, team } = caller;
  return [
    tool({
      name: 'claim_task',
      description:
        'Starts a task, which stays yours until you call complete_task, fail_task or release_task. With no id it takes ' +
        'the next that is ready, and gives null if none is.',
      input: { id: taskId.optional(), timeout_ms: waitMs.default(0).describe('With no id, how long to wait for one') },
      async run(input, call) {
        const task = await desk.held.claim(input.id, input.timeout_ms, call);
        if (!task) return { task: null };
        // A claim that crossed the member's leaving would have no one to renew it. The error undoes it.
        desk.checkPresent();
        return { task: taskView({ ...task, state: 'running' }, await inputsOf(store, team, task)) };
      },
    }),
    tool({
      name: 'release_task',
      description: 'Frees a task that you are working on, and counts no attempt.',
      input: { id: taskId },
      run: async ({ id }) => changedTask(caller, await desk.agent.tasks.release(id, await claimOn(caller, id))),
    }),
  ];
}
