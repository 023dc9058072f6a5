// Claude Code takes messages into its queue even in the middle of a turn, and then runs one more turn for them. It
// writes one idle notice at the end of each turn. So a count of the deliveries and of the notices tells which turn a
// notice ends. The count can be wrong, so a turn that shows no sign of running is given up in the end.

import type { InboxMessage } from '../../../protocol/envelope.js';
import { isSpeech } from './replies.js';
import type { Question, TeammateState, Turns } from './state.js';

/** A very short turn can end before the inbox shows the delivery that began it, by at most this long. */
const EARLY_MS = 1000;
/** How long a doubtful turn has to show that it is running. */
const GRACE_MS = 2000;
/** The same time for older Claude Code, whose `isActive` is often the wrong way round and so shows nothing. */
const OLDER_CLAUDE_GRACE_MS = 30_000;
/** How long any turn may be silent. Older Claude Code can drop a question or an idle notice, and leave no trace. */
const LONGEST_SILENCE_MS = 30 * 60_000;

/** The teammate took these messages from its inbox. With no ids, the delivery is a guess. */
export interface Delivery {
  at: number;
  ids: string[];
}

interface Count {
  turns: Turns;
  question: Question | undefined;
}

/** Counts the deliveries and the teammate's mail in the order of their times, and follows its question through them. */
export function countTurns(teammate: TeammateState, deliveries: Delivery[], mail: InboxMessage[], now: number): Count {
  const said = mail.map((message) => ({ at: Date.parse(message.timestamp) || now, message }));
  let count: Count = { turns: teammate.turns, question: teammate.questions[0] };
  for (const event of [...deliveries, ...said].sort((a, b) => a.at - b.at))
    count = 'ids' in event ? afterDelivery(count, event) : afterMessage(count, event.message, event.at);
  // The clock may have been set back since the turn began.
  const since = Math.min(count.turns.since, now);
  count = { ...count, turns: { ...count.turns, since } };
  return count.turns.open > 0 && now - since >= patienceFor(teammate, count) ? giveUpTurn(count, now) : count;
}

function patienceFor({ member: { isActive }, generation }: TeammateState, { turns, question }: Count): number {
  const isOlder = generation === 'older';
  if (isActive && !isOlder) return Infinity;
  if (!turns.doubt) return LONGEST_SILENCE_MS;
  if (turns.doubt !== 'queued' || (isActive === false && !isOlder)) return GRACE_MS;
  // Nothing shows whether the queued turn runs, and giving up too soon would answer with the words of the turn before.
  if (question && !question.answer) return LONGEST_SILENCE_MS;
  return isOlder && isActive !== undefined ? OLDER_CLAUDE_GRACE_MS : GRACE_MS;
}

function giveUpTurn({ turns, question }: Count, at: number): Count {
  const left = { open: turns.open - 1, since: at };
  if (question?.stage === 'queued') return { turns: left, question: { ...question, stage: 'taken' } };
  if (question?.stage !== 'taken') return { turns: left, question };
  return { turns: left, question: { ...question, answer: question.answer ?? question.heard?.message ?? 'none' } };
}

function afterDelivery(count: Count, { at, ids }: Delivery): Count {
  const { turns, question } = count.turns.doubt === 'early' ? giveUpTurn(count, at) : count;
  const isInTurn = turns.open > 0;
  const isEarly = (time = -Infinity) => !isInTurn && at - time <= EARLY_MS;
  const newDoubt = isEarly(turns.strayNoticeAt) ? 'early' : ids.length === 0 ? 'guessed' : undefined;
  const next: Turns = isInTurn ? { ...turns, open: 2 } : { open: 1, since: at, doubt: newDoubt };
  if (question?.stage !== 'unread' || !ids.includes(question.id)) return { turns: next, question };
  const heard = isEarly(question.heard?.at) ? question.heard : undefined;
  return { turns: next, question: { ...question, stage: isInTurn ? 'queued' : 'taken', heard } };
}

function afterMessage({ turns, question }: Count, message: InboxMessage, at: number): Count {
  const isOver = message.payload.type === 'idle_notification';
  // A message that names its question needs no guess.
  const isHeard = isOver || (isSpeech(message) && message.replyTo === undefined);
  const next = question && isHeard ? hear(question, { message, at, isOver }, turns) : question;
  if (!isOver) return { turns: { ...turns, since: at }, question: next };
  if (turns.open === 0) return { turns: { ...turns, strayNoticeAt: at }, question: next };
  const doubt = turns.doubt === 'guessed' ? 'guessed' : 'queued';
  return { turns: turns.open === 1 ? { open: 0, since: at } : { open: 1, since: at, doubt }, question: next };
}

/** The words of a turn are its first message to the lead, or else its idle notice. */
function hear(question: Question, said: NonNullable<Question['heard']>, { open }: Turns): Question {
  const { stage, heard } = question;
  if (stage === 'waiting' || (stage === 'unread' && open > 0) || question.answer) return question;
  const words = heard && !heard.isOver ? { ...heard, isOver: said.isOver } : said;
  if (stage === 'taken') return { ...question, answer: (said.isOver ? words : said).message };
  return { ...question, heard: words, stage: stage === 'queued' && said.isOver ? 'taken' : stage };
}
