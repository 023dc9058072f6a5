// Keeps Claude Code's own task tools to what the agent of a runtime may do. The hooks are callbacks, which Claude Code
// calls over stdout.
import * as z from 'zod';
import { messageOf } from '../../errors.js';
import { SDK_KEY } from '../../protocol/names.js';
import { draftState } from '../../protocol/task-state.js';
import { checkAgentMayChange, isTaskOfTurn, type Host } from '../../tasks/agent-tasks.js';
import { refuseIfBlocked } from '../../tasks/blocker-checks.js';
import { TaskQueue } from '../../tasks/task-queue.js';
import { internalsOf } from '../../teams/store-internals.js';
import { TeamStore } from '../../teams/team-store.js';
import { checkInput } from '../../util/check-input.js';
import type { JsonObject } from '../../util/objects.js';
import type { RuntimeHost } from '../runtime.js';

/** The `hooks` of the `initialize` request. */
export const TASK_TOOL_HOOKS = {
  PreToolUse: [{ matcher: 'TaskCreate|TaskUpdate', hookCallbackIds: ['before-task-tool'] }],
  PostToolUse: [{ matcher: 'TaskCreate', hookCallbackIds: ['after-task-tool'] }],
};

const RESERVED_KEYS = [SDK_KEY, '_internal'];
const metadata = z
  .record(z.string(), z.unknown())
  .refine((given) => !RESERVED_KEYS.some((key) => key in given), `the keys ${RESERVED_KEYS.join(' and ')} are reserved`)
  .optional();
const createInput = z.looseObject({ metadata });
const updateInput = z.looseObject({
  taskId: z.string(),
  status: z.string().optional(),
  owner: z.string().optional(),
  addBlocks: z.array(z.string()).optional(),
  metadata,
});
const createResponse = z.object({ task: z.object({ id: z.string() }) });

async function beforeUpdate({ store, team, name }: Host, input: z.infer<typeof updateInput>): Promise<object> {
  const { status, ...rest } = input;
  const tasks = new TaskQueue({ store, team });
  const task = await tasks.get(input.taskId);
  checkAgentMayChange(task, name);
  // A new edge changes the task that waits, and so does the deletion of its blocker.
  for (const id of [...(input.addBlocks ?? []), ...(status === 'deleted' ? task.blocks : [])])
    checkAgentMayChange(await tasks.get(id), name);
  if (!isTaskOfTurn(task, name)) {
    const { list } = await internalsOf(store).taskFolders.open(team, {});
    if (status === 'completed') await refuseIfBlocked(list, task, 'Wait until that task is completed.');
    return {};
  }
  // An edit would void the approval, which ends the turn and has the work done again.
  if (task.approval === 'before' && ['subject', 'description', 'metadata'].some((key) => key in input))
    throw new Error(`Task ${task.id} was approved as it is, so leave its subject, description and metadata alone.`);
  const ending = `Task ${task.id} stays yours and in progress until your turn ends. It is completed then, with your last words as its result.`;
  if ((input.owner ?? name) !== name || status === 'pending' || status === 'deleted') throw new Error(ending);
  return status === 'completed' ? { updatedInput: rest, additionalContext: ending } : {};
}

async function beforeCall(host: Host, { tool_name, tool_input }: JsonObject): Promise<object> {
  if (tool_name === 'TaskUpdate') return beforeUpdate(host, checkInput(updateInput, tool_input, 'input'));
  const input = checkInput(createInput, tool_input, 'input');
  return {
    updatedInput: { ...input, metadata: { ...input.metadata, [SDK_KEY]: draftState(host.name) } },
    additionalContext: 'The new task is yours until your turn ends. If it is unfinished then, any member may take it.',
  };
}

/** Answers a call of one of these hooks. It never allows a tool call, so the user's own rules still decide. */
export async function answerTaskToolHook(payload: JsonObject, { root, team, name }: RuntimeHost): Promise<object> {
  const host = { store: new TeamStore({ root }), team, name };
  if (payload.hook_event_name === 'PostToolUse') {
    // TaskCreate takes no owner. The SDK reads one from the draft's state, and this write shows it to Claude Code too.
    await new TaskQueue({ store: host.store, team }).update(createResponse.parse(payload.tool_response).task.id, {});
    return {};
  }
  // Claude Code runs the tool if its hook fails, so every error becomes a denial.
  const output = await beforeCall(host, payload).catch((error: unknown) => ({
    permissionDecision: 'deny',
    permissionDecisionReason: messageOf(error),
  }));
  return { hookSpecificOutput: { hookEventName: 'PreToolUse', ...output } };
}
