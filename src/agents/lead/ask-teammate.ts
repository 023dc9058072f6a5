import { randomUUID } from 'node:crypto';
import { TeamsError } from '../../errors.js';
import type { Member } from '../../protocol/team-config.js';
import { unlessAborted } from '../../util/deadline.js';
import { preview, quote } from '../../util/text.js';
import { isConversation, REPORT_ID_PREFIX } from '../shared/handle-message.js';
import type { Question } from './turn-tracker.js';
import { getTeammate, unreadIdsOf, type WaitContext } from './wait-context.js';

/** Waits until `check` gives a value, and fails if the member leaves the team first. */
function waitWhilePresent<T>(
  { agent, supervisor, loop }: WaitContext,
  member: Member,
  check: () => Promise<T | undefined> | T | undefined,
  signal: AbortSignal,
): Promise<T> {
  return loop.until(async () => {
    const wasPresent = supervisor.isPresent(member);
    const value = await check();
    if (value !== undefined || wasPresent) return value;
    throw new TeamsError('MEMBER_NOT_FOUND', `${quote(member.name)} left team ${quote(agent.team)} without answering.`);
  }, signal);
}

/**
 * A bot acks a message once its handler has ended. So the question is sent when the bot has acked all earlier messages,
 * and the answer is the first message that the bot writes between then and its ack of the question.
 */
async function askBot(context: WaitContext, member: Member, text: string, signal: AbortSignal): Promise<string> {
  const { agent, inbox } = context;
  const { name } = member;
  const readReplies = async () =>
    (await inbox.read({ from: name })).filter((one) => isConversation(one) && !one.id.startsWith(REPORT_ID_PREFIX));
  const hasAckedAll = async () => (await unreadIdsOf(agent, name)).length === 0 || undefined;
  await waitWhilePresent(context, member, hasAckedAll, signal);
  const earlier = new Set((await readReplies()).map(({ id }) => id));
  const { id } = await inbox.send(name, text, { summary: preview(text), signal });
  const findAnswer = async () => {
    const isHandled = !(await unreadIdsOf(agent, name)).includes(id);
    const answer = (await readReplies()).find((message) => !earlier.has(message.id));
    return answer?.body ?? (isHandled ? '' : undefined);
  };
  return waitWhilePresent(context, member, findAnswer, signal);
}

/** Sends a question and waits for its answer. The caller sees to it that a teammate has only one open question. */
export async function askTeammate(
  context: WaitContext,
  name: string,
  text: string,
  signal: AbortSignal,
): Promise<string> {
  const { agent, inbox, supervisor, loop } = context;
  const member = await getTeammate(agent, name);
  await unlessAborted(loop.refresh(), signal);
  const turns = supervisor.observerOf(name)?.turns;
  if (!turns) return askBot(context, member, text, signal);
  const question: Question = { id: randomUUID(), stage: 'unread' };
  turns.question = question;
  try {
    await inbox.send(name, text, { id: question.id, summary: preview(text), signal });
    return await waitWhilePresent(context, member, () => question.answer, signal);
  } finally {
    turns.question = undefined;
  }
}
