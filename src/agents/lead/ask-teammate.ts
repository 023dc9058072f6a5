import { randomUUID } from 'node:crypto';
import { TeamsError } from '../../errors.js';
import type { Receipt } from '../../inbox/send/receipt.js';
import type { InboxMessage } from '../../protocol/envelope.js';
import type { Member } from '../../protocol/team-config.js';
import { REPORT_ID_PREFIX } from '../../protocol/messages/report-id.js';
import { preview, quote } from '../../util/text.js';
import { isConversation, QUESTION_ID_PREFIX, replyIdOf } from '../shared/handle-message.js';
import { failureOf, type TurnFailure } from './failed-turns.js';
import type { Question } from './turn-tracker.js';
import { getTeammate, unreadOf, type LeadWait, type WaitContext } from './wait-context.js';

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

const isSpeech = (message: InboxMessage) => isConversation(message) && !message.id.startsWith(REPORT_ID_PREFIX);

/** The first reply or failure that names the question. A bot of 0.1.0 sets no `replyTo`, but its reply's id tells. */
function findNamedOutcome(messages: InboxMessage[], question: Receipt): string | TurnFailure | undefined {
  for (const message of messages) {
    const { id, from, body, replyTo } = message;
    const failure = failureOf(message);
    if (failure?.questionId === question.id) return failure;
    if (isSpeech(message) && (replyTo === question.id || id === replyIdOf(from, question, 1, body))) return body;
  }
  return undefined;
}

/** Waits until a program has acked its earlier mail, so that what it says of that mail is not taken for the answer. */
async function waitForEarlierMail(context: WaitContext, member: Member, wait: LeadWait): Promise<void> {
  const isDone = async () => {
    const observer = context.supervisor.observerOf(member.name);
    if (observer?.reportsTurns) return true;
    const unread = await unreadOf(context.agent, member.name);
    // A bot acks every message. Another program may leave notices unread.
    if (!unread.some((message) => !observer || isConversation(message))) return true;
    wait.obstacle = 'It is busy with earlier messages, so the question was not sent';
    return undefined;
  };
  await waitWhilePresent(context, member, isDone, wait.signal);
}

/**
 * Sends the question, and waits for a reply or a failure that names it. Failing that, the answer of Claude Code comes
 * from the count of its turns, and that of a program is its first message that names nothing, once it has acked.
 */
async function sendAndWait(
  context: WaitContext,
  member: Member,
  { question, text }: { question: Question; text: string },
  wait: LeadWait,
): Promise<string | TurnFailure> {
  const { agent, inbox, supervisor } = context;
  const { name } = member;
  const observer = supervisor.observerOf(name);
  const earlier = new Set((await inbox.read({ from: name })).map(({ id }) => id));
  const receipt = await inbox.send(name, text, { id: question.id, summary: preview(text), signal: wait.signal });
  const findOutcome = async () => {
    // Known before the replies are read, since a program acks after it has replied.
    const isTaken = observer
      ? question.stage !== 'unread'
      : !(await unreadOf(agent, name)).some(({ id }) => id === question.id);
    const written = (await inbox.read({ from: name })).filter(({ id }) => !earlier.has(id));
    wait.obstacle = isTaken
      ? 'It has taken the question, but has not answered'
      : 'The question is still unread in its inbox';
    const named = findNamedOutcome(written, receipt);
    if (named !== undefined) return named;
    if (observer && !observer.onlyAcks) return question.answer;
    if (!isTaken) return undefined;
    const unnamed = written.find((message) => isSpeech(message) && message.replyTo === undefined);
    // A bot acks when its handler has ended. Another program may ack first and answer later.
    return unnamed?.body ?? (observer ? undefined : '');
  };
  return waitWhilePresent(context, member, findOutcome, wait.signal);
}

/** Sends a question and waits for its answer. The caller sees to it that a teammate has only one open question. */
export async function askTeammate(context: WaitContext, name: string, text: string, wait: LeadWait): Promise<string> {
  const { agent, supervisor, failedTurns } = context;
  const member = await getTeammate(agent, name);
  await waitForEarlierMail(context, member, wait);
  const turns = supervisor.observerOf(name)?.turns;
  const question: Question = { id: (turns ? '' : QUESTION_ID_PREFIX) + randomUUID(), stage: 'unread' };
  if (turns) turns.question = question;
  wait.obstacle = undefined;
  try {
    return await failedTurns.answerOf(name, question.id, () => sendAndWait(context, member, { question, text }, wait));
  } finally {
    if (turns) turns.question = undefined;
  }
}
