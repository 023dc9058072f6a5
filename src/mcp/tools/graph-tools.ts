import * as z from 'zod';
import type { TaskOverview } from '../../health/overview.js';
import { statesAmong } from '../../operations/task-states.js';
import type { TaskQueue } from '../../tasks/task-queue.js';
import type { TaskOutcome } from '../../tasks/task-wait.js';
import { ignoreTimeout } from '../call.js';
import { newTaskFields, toNewTask } from './new-task.js';
import { DEFAULT_WAIT_MS, offset, strictInput, taskId, tool, waitMs, type Caller, type Tool } from './tool.js';
import { changedTask, idsView, pageOf, taskSummary, taskView } from './views.js';

const hasEnded = ({ state, concern }: TaskOverview) =>
  ['completed', 'failed', 'cancelled'].includes(state) || concern === 'blocker-failed';

const outcomeView = ({ id, outcome, task }: TaskOutcome) => ({
  ...(task && taskView({ ...task, state: outcome === 'removed' ? undefined : outcome })),
  id,
  outcome,
});

/** What only the lead may do with tasks. */
export function graphTools(caller: Caller, queue: TaskQueue): Tool[] {
  const { store, team } = caller;
  return [
    tool({
      name: 'ensure_tasks',
      description:
        'Adds a graph of tasks, whose blocked_by may name keys, and gives them by key. A key keeps its task from an ' +
        'earlier call, so it is safe to repeat.',
      input: {
        tasks: z.array(strictInput({ key: z.string().min(1), ...newTaskFields })),
        redo_unknown: z.boolean().optional().describe('Create a task again if it has outcome_unknown'),
      },
      async run({ tasks, redo_unknown: redoUnknown }) {
        const graph = tasks.map(({ key, ...fields }) => ({ key, ...toNewTask(fields) }));
        const byKey = await queue.ensure(graph, { redoUnknown });
        const withState = await statesAmong(store, team, Object.values(byKey));
        const views = Object.entries(byKey).map(
          ([key, task]) => [key, { ...taskSummary(withState(task)), outcome_unknown: task.outcomeUnknown }] as const,
        );
        return { tasks: Object.fromEntries(views) };
      },
    }),
    tool({
      name: 'wait_for_tasks',
      description:
        'Waits until each task is completed, or cannot be without help, and gives its outcome and result. After ' +
        'timeout_ms it gives done: false, and the state of each. Then read your messages: one may await your approval.',
      input: { ids: z.array(taskId), timeout_ms: waitMs.default(DEFAULT_WAIT_MS), offset },
      isReadOnly: true,
      async run({ ids, timeout_ms: timeoutMs, offset }, { signal }) {
        const ended = await queue.waitForAll(ids, { signal, timeoutMs }).catch(ignoreTimeout);
        if (ended) return { done: true, ...pageOf('tasks', ended, offset, outcomeView) };
        const { tasks } = await store.snapshot(team, { signal });
        const open = new Map(tasks.filter((task) => !hasEnded(task)).map((task) => [task.id, task]));
        // A short wait can run out before it has read tasks that ended long ago, or has found that an id is wrong.
        const others = ids.filter((id) => !open.has(id));
        const outcomes = await queue.waitForAll(others, { signal, timeoutMs: DEFAULT_WAIT_MS });
        const views = new Map(outcomes.map((each) => [each.id, outcomeView(each)]));
        const viewOf = (id: string) => {
          const task = open.get(id);
          return task ? taskView(task) : { ...views.get(id) };
        };
        return { done: others.length === ids.length, ...pageOf('tasks', ids, offset, viewOf) };
      },
    }),
    tool({
      name: 'assign_task',
      description: 'Makes a member the owner of a task, and tells them.',
      input: { id: taskId, owner: z.string() },
      run: async ({ id, owner }) => changedTask(caller, await queue.assign(id, owner)),
    }),
    tool({
      name: 'cancel_task',
      description: 'Cancels a task and all that waits for it. Whoever is working on one loses the claim.',
      input: { id: taskId, reason: z.string().optional() },
      run: async ({ id, reason }) => idsView('cancelled', await queue.cancel(id, { reason })),
    }),
    tool({
      name: 'retry_task',
      description: "Forgets a task's failures and undoes its cancel, so that claims take it again.",
      input: { id: taskId },
      run: async ({ id }) => changedTask(caller, await queue.retry(id)),
    }),
    tool({
      name: 'approve_task',
      description: 'Lets a task that awaits approval start, or accepts its result, which get_task shows.',
      input: { id: taskId },
      run: async ({ id }) => changedTask(caller, await queue.approve(id)),
    }),
    tool({
      name: 'reject_task',
      description: 'Sends a result back as a failed attempt, or cancels a task that awaits approval to start.',
      input: { id: taskId, reason: z.string().optional().describe('The next attempt is told this') },
      run: async ({ id, reason }) => changedTask(caller, await queue.reject(id, { reason })),
    }),
  ];
}
