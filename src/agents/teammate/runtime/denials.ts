// What follows from a lead's no: the turn fails if no one chose it, and otherwise the task keeps a record of it.
import { changeTask } from '../../../files/tasks/change-task.js';
import type { ToolCall, Verdict } from '../../../protocol/verdict.js';
import { PermanentError } from '../../../tasks/permanent-error.js';
import { cutText, quote } from '../../../util/text.js';
import type { AgentContext } from '../../shared/agent-context.js';
import { retryWrite } from '../../shared/retry-write.js';
import { rethrowUnlessLost } from '../tasks/lost-claim.js';

const MOST_DENIALS = 20;
const LONGEST_TEXT = 500;

/** A tool call, or the text of a plan. */
export type Asked = ToolCall | string;

/** The error is permanent, because another attempt would cost a turn and be denied in the same way. */
export function unansweredError(asked: Asked, { reason = '' }: Verdict): PermanentError {
  const [what, handler, mode] =
    typeof asked === 'string'
      ? ['The plan', 'onPlan', 'needs no plan']
      : [`The call of ${quote(asked.toolName)}`, 'onPermission', 'allows the call'];
  return new PermanentError(
    `${what} was denied, because no one could decide on it. Run a lead whose ${handler} answers within ` +
      `permissionTimeoutMs, or start the teammate in a mode that ${mode}, with permissionMode or ` +
      `agent-teams run --permission-mode. ${reason}`,
  );
}

/** Adds to the `denials` of a task, unless the task has passed to another. */
export async function recordDenial(agent: AgentContext, taskId: string, asked: Asked, verdict: Verdict): Promise<void> {
  const call = typeof asked === 'string' ? { toolName: 'plan', input: asked } : asked;
  const denial = {
    toolName: cutText(call.toolName, LONGEST_TEXT),
    input: cutText(typeof call.input === 'string' ? call.input : JSON.stringify(call.input ?? {}), LONGEST_TEXT),
    reason: cutText(verdict.reason ?? '', LONGEST_TEXT),
  };
  const { name, signal } = agent;
  const write = async () => {
    const list = await agent.openList(signal);
    await changeTask(list, taskId, { signal }, (task) =>
      task.owner === name ? { ...task, denials: [...(task.denials ?? []), denial].slice(-MOST_DENIALS) } : task,
    );
  };
  const what = `record a denial on task ${taskId}`;
  await agent.attempt(what, () => retryWrite(agent, what, write, signal).catch(rethrowUnlessLost), { taskId });
}
