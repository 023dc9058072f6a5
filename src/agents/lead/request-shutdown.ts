import { build } from '../../protocol/messages/build-message.js';
import type { Payload } from '../../protocol/messages/message-types.js';
import { requestIdOf } from '../../protocol/messages/parse-message.js';
import { unlessAborted } from '../../util/async/deadline.js';
import { withoutEmpty } from '../../util/objects.js';
import { getTeammate, type WaitContext } from './wait-context.js';

/** How a teammate answered a request to shut down. */
export interface ShutdownOutcome {
  /** If this is true, the teammate is off the roster and its tasks are free. */
  approved: boolean;
  /** Why the teammate refused, or a note that it left without answering. */
  reason?: string;
}

/** The answer that a payload gives to a request to shut down. Other payloads give `undefined`. */
export function shutdownAnswerOf(payload: Payload): ShutdownOutcome | undefined {
  if (payload.type === 'shutdown_approved') return { approved: true };
  if (payload.type === 'shutdown_rejected') return { approved: false, reason: payload.reason };
  if (payload.type === 'shutdown_response')
    return { approved: payload.approve, reason: payload.reason ?? payload.content };
  return undefined;
}

/** Asks a teammate to exit, and waits until it has refused or has left the roster. */
export async function requestShutdown(
  { agent, inbox, supervisor, loop }: WaitContext,
  name: string,
  reason: string | undefined,
  signal: AbortSignal,
): Promise<ShutdownOutcome> {
  const member = await getTeammate(agent, name);
  const request = build.shutdownRequest({ from: agent.name, to: name, reason });
  await unlessAborted(loop.refresh(), signal);
  await inbox.send(name, request, { signal });
  let answer: ShutdownOutcome | undefined;
  return loop.until(async () => {
    const isGone = !supervisor.isPresent(member) && !supervisor.isChanging(name);
    const messages = await inbox.read({ from: name });
    const payload = messages.findLast((message) => requestIdOf(message.payload) === request.requestId)?.payload;
    answer ??= payload && shutdownAnswerOf(payload);
    if (answer && (isGone || !answer.approved)) return withoutEmpty(answer);
    return isGone ? { approved: true, reason: `${name} left without answering.` } : undefined;
  }, signal);
}
