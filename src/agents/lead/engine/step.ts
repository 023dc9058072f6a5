import type { InboxMessage } from '../../../protocol/envelope.js';
import { memberKind } from '../../../protocol/member-kind.js';
import { findMember, isSameMember } from '../../../protocol/members.js';
import { LEAD } from '../../../protocol/names.js';
import { withoutEmpty } from '../../../util/objects.js';
import { quote } from '../../../util/text.js';
import { isConversation } from '../../shared/handle-message.js';
import { countsTurns, deliveriesSince, seemsInTurn, withKind } from './activity.js';
import { describeFailure, failureOf, isReplyTo, isSpeech, shutdownAnswerOf } from './replies.js';
import type { Effect, LeadState, Question, Reading, Seen, TeammateState } from './state.js';
import { countTurns } from './turns.js';

interface Step {
  state: LeadState;
  effects: Effect[];
}

/**
 * What a lead knows after one more reading of its team, and what it has to do. A teammate writes its answer before it
 * acks or leaves, but the lead's mail is read first. So an ack or a departure ends a question only at the next reading.
 */
export function step(state: LeadState, seen: Seen, now: number): Step {
  const steps = withRoster(state, seen).map(([before, listed]): Step => {
    const { name } = before.member;
    const mail = seen.mail.filter(({ from }) => from === name);
    const reading = seen.readings.get(name) ?? { sent: [], history: [] };
    const after = withReplies(observe(listed, reading, mail, now), [...reading.history, ...mail]);
    return before.isLeaving ? { state: [], effects: endAll(after, seen.config.name) } : act(before, after);
  });
  return { state: steps.flatMap((one) => one.state), effects: steps.flatMap((one) => one.effects) };
}

/** The teammate that holds a name now. */
export const teammateOf = (state: LeadState, name: string) =>
  state.find(({ member, isLeaving }) => member.name === name && !isLeaving);

/** Whether the lead must read all that a teammate wrote, because other code may ack a reply before the lead sees it. */
export function needsHistory(teammate: TeammateState): boolean {
  if (teammate.shutdowns.length > 0 || (teammate.kind !== 'bot' && !teammate.inbox)) return true;
  return !countsTurns(teammate) && teammate.questions[0]?.stage === 'taken';
}

/** Each teammate as it was, and as the roster has it now. */
function withRoster(state: LeadState, { config }: Seen): [TeammateState, TeammateState][] {
  const pairs = state.map((before): [TeammateState, TeammateState] => {
    const member = findMember(config, before.member.name);
    if (!member || before.isLeaving) return [before, { ...before, isLeaving: true }];
    const listedAs = memberKind(config, member.name);
    // An entry from `addMember` can keep the place for a bot that joins later, and that then gets its mail.
    const isSame = isSameMember(member, before.member) || (before.listedAs === 'other-program' && listedAs === 'bot');
    return [before, isSame ? { ...before, member, listedAs } : { ...before, isLeaving: true }];
  });
  const staying = pairs.map(([, listed]) => listed);
  for (const member of config.members.filter(({ name }) => name !== LEAD && !teammateOf(staying, name))) {
    const [listedAs, turns] = [memberKind(config, member.name), { open: 0, since: 0 }];
    const joined: TeammateState = { member, listedAs, kind: 'unknown', turns, questions: [], shutdowns: [] };
    pairs.push([joined, joined]);
  }
  return pairs;
}

/** Follows a teammate's turns and its first question through what it has taken and written. */
function observe(listed: TeammateState, reading: Reading, mail: InboxMessage[], now: number): TeammateState {
  const before = listed.inbox;
  const inbox = listed.listedAs === 'bot' && listed.questions.length === 0 ? reading.inbox : (reading.inbox ?? before);
  const teammate = { ...withKind(listed, reading, mail, now), inbox };
  if (!before) return { ...teammate, turns: { open: Number(seemsInTurn(teammate, reading)), since: now } };
  const deliveries = deliveriesSince(before, reading, now);
  const counted = countTurns(teammate, deliveries, mail, now);
  const [first, ...later] = teammate.questions;
  const isTaken = deliveries.some(({ ids }) => first && ids.includes(first.id));
  const question = countsTurns(teammate) ? counted.question : first && afterAcks(teammate, first, isTaken, mail);
  // A program's acks are not counted as turns, so its first idle notice finds at most the turn that it ends.
  const turns = countsTurns(teammate) ? counted.turns : { open: Math.min(counted.turns.open, 1), since: now };
  return { ...teammate, turns, questions: question ? [question, ...later] : [] };
}

/** Unless a program names the question, its answer is its first message since the question, once it has acked that. */
function afterAcks({ kind }: TeammateState, question: Question, isTaken: boolean, mail: InboxMessage[]): Question {
  if (question.stage === 'waiting') return question;
  const message = mail.find((one) => isSpeech(one) && one.replyTo === undefined);
  const heard = question.heard ?? (message && { message, at: 0, isOver: false });
  if (question.stage === 'unread') return { ...question, heard, stage: isTaken ? 'taken' : 'unread' };
  return { ...question, heard, answer: heard?.message ?? (kind === 'bot' ? 'none' : undefined) };
}

/** Pairs the questions and requests with the messages that name them. Such a message goes before any guess. */
function withReplies(teammate: TeammateState, written: InboxMessage[]): TeammateState {
  const repliesTo = (id: string) => written.filter((message) => isReplyTo(message, id));
  const questions = teammate.questions.map((question) => {
    const named = repliesTo(question.id).find((message) => isSpeech(message) || failureOf(message));
    return named ? { ...question, answer: named } : question;
  });
  const shutdowns = teammate.shutdowns.map(({ id, answer }) => ({
    id,
    answer: answer ?? repliesTo(id).flatMap(({ payload }) => shutdownAnswerOf(payload) ?? [])[0],
  }));
  return { ...teammate, questions, shutdowns };
}

/** Whether a program has acked its earlier mail, so that what it says of that mail is not taken for an answer. */
function isCaughtUp({ kind, inbox }: TeammateState): boolean {
  // A bot acks every message. Another program may leave notices unread.
  const isOwed = (message: InboxMessage) => !message.read && (kind === 'bot' || isConversation(message));
  return inbox !== undefined && (kind === 'turns' || !inbox.messages.some(isOwed));
}

/** Ends what has been answered, and sends the next question. */
function act(before: TeammateState, after: TeammateState): Step {
  const effects = after.questions.flatMap((question) => endOf(after, question) ?? []);
  for (const { id, answer } of after.shutdowns)
    if (answer?.approved === false) effects.push({ type: 'end-shutdown', id, outcome: withoutEmpty(answer) });
  const shutdowns = after.shutdowns.filter(({ answer }) => answer?.approved !== false);
  let questions = after.questions.filter(({ answer }) => !answer);
  const [next] = questions;
  const isNewlyAcked = !countsTurns(after) && next?.stage === 'taken' && before.questions[0]?.stage !== 'taken';
  const isSendable = next?.stage === 'waiting' && isCaughtUp(after);
  if (isSendable && isCaughtUp(before) && !after.isLeaving) {
    effects.push({ type: 'send', to: after.member.name, id: next.id, text: next.text });
    questions = [{ ...next, stage: 'unread' }, ...questions.slice(1)];
  } else if (isSendable || isNewlyAcked || after.isLeaving) effects.push({ type: 'read-again' });
  return { state: [{ ...after, questions, shutdowns }], effects };
}

function endOf({ member: { name }, kind }: TeammateState, { id, answer: message }: Question): Effect | undefined {
  if (!message) return undefined;
  if (message === 'none') {
    const why = `${quote(name)} took the question, but has shown no sign of a turn for it. It may have dropped it.`;
    return kind === 'bot' ? { type: 'answer', id, text: '' } : { type: 'reject', id, code: 'TURN_FAILED', why };
  }
  const failure = failureOf(message);
  if (failure)
    return { type: 'reject', id, code: 'TURN_FAILED', why: `The ${describeFailure(name, failure)}`, message };
  const { payload, body } = message;
  return { type: 'answer', id, text: payload.type === 'idle_notification' ? (payload.result ?? '') : body, message };
}

/** Ends all that was open with a teammate who has left. */
function endAll(teammate: TeammateState, team: string): Effect[] {
  const { name } = teammate.member;
  const why = `${quote(name)} left team ${quote(team)} without answering.`;
  const unanswered = { approved: true, reason: `${name} left without answering.` };
  return [
    ...teammate.questions.map(
      (question): Effect =>
        endOf(teammate, question) ?? { type: 'reject', id: question.id, code: 'MEMBER_NOT_FOUND', why },
    ),
    ...teammate.shutdowns.map(({ id, answer }): Effect => ({
      type: 'end-shutdown',
      id,
      outcome: withoutEmpty(answer ?? unanswered),
    })),
  ];
}
