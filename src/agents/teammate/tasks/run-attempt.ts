import { TeamsError } from '../../../errors.js';
import { readBlockerResults } from '../../../tasks/blocker-results.js';
import { isUnavailableError } from '../../../tasks/unavailable-error.js';
import { atMost, onDeadline, unlessAborted } from '../../../util/async/deadline.js';
import { HANDLER_GRACE_MS } from '../../shared/agent-context.js';
import type { TeammateContext } from '../teammate-context.js';
import type { Attempt } from './attempt.js';
import { callHandler, passGate } from './attempt-steps.js';
import { putBack, recordCompletion, recordFailure, reportFailure } from './record-outcome.js';
import { openWorkspace } from './task-workspace.js';

/** The steps of an attempt. A step fails the attempt by throwing. */
async function runSteps(context: TeammateContext, attempt: Attempt): Promise<void> {
  const { signal } = attempt.controller;
  signal.throwIfAborted();
  const folder = await openWorkspace(context, attempt);
  const { task } = attempt;
  const inputs = await readBlockerResults(await context.agent.openList(signal), task, { signal });
  const result = await callHandler(context, task, { inputs, signal, cwd: folder?.cwd });
  signal.throwIfAborted();
  await passGate(context, task, folder?.cwd);
  await folder?.save();
  signal.throwIfAborted();
  await recordCompletion(context, attempt, result);
}

async function recordError(context: TeammateContext, attempt: Attempt, error: unknown): Promise<void> {
  // The bot's closing ends its handler's waits, so an error from then on is not counted against the task.
  if (context.agent.signal.aborted && !attempt.isRecording) return;
  if (!isUnavailableError(error)) return recordFailure(context, attempt, error);
  if (!context.outage.blames(attempt.task.id, error)) return putBack(context, attempt, error);
  await recordFailure(context, attempt, error);
  // A new outage may have begun all the same, and must not use up the task's other attempts.
  await context.outage.noteUnavailable(error);
}

/** Runs one attempt at a claimed task within its time limit. It rejects only if the outcome cannot be written. */
export async function runAttempt(context: TeammateContext, attempt: Attempt): Promise<void> {
  const { agent } = context;
  const { controller } = attempt;
  const { signal } = controller;
  const { id: taskId, timeLimitMs } = attempt.task;
  if (agent.signal.aborted) controller.abort(agent.signal.reason);
  const problem = `Task ${taskId} ran for longer than its limit of ${timeLimitMs ?? 0} ms.`;
  const timeout = new TeamsError('TIMEOUT', problem, { taskId });
  const limit = { signals: [], timeoutMs: timeLimitMs, mayBeFaked: true };
  const cancelLimit = onDeadline(agent.clock, limit, () => attempt.isRecording || controller.abort(timeout));

  // Once the signal has aborted, nothing that the handler does is recorded.
  const running = runSteps(context, attempt).catch((error: unknown) =>
    signal.aborted ? undefined : recordError(context, attempt, error),
  );
  try {
    await unlessAborted(running, signal);
  } catch (error) {
    if (!signal.aborted) throw error;
    // A handler that ignores its signal must not keep the task, or the bot, for ever.
    await atMost(agent.clock, HANDLER_GRACE_MS, running);
  } finally {
    cancelLimit();
  }

  if (signal.reason === timeout && !agent.signal.aborted) {
    // The old signal has aborted, and would end the retries of the write.
    attempt.controller = new AbortController();
    await recordFailure(context, attempt, timeout);
  }
  await reportFailure(context, attempt);
}
