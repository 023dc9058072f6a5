import type { InboxMessage } from '../../protocol/envelope.js';
import type { Payload } from '../../protocol/messages/message-types.js';
import { LEAD } from '../../protocol/names.js';
import { contentOf, frameMessage, INTRODUCTION } from './mail-frame.js';

/** Claude Code cuts a hook's text near 50,000 characters, and adds words of its own. */
export const LONGEST_HAND_OVER = 40_000;
/** A hook may add 10,000 characters to a prompt, and a line about earlier mail may need some of them. */
export const LONGEST_WITH_PROMPT = 9000;
const SEPARATOR = '\n\n';

/** What one waking of a session gives its model. */
export interface HandOver {
  /** All that the model is told. */
  text: string;
  /** The messages in it, oldest first. */
  messages: InboxMessage[];
  /** Present if its one message was cut. The caller saves this text at this path before it hands over. */
  whole?: { path: string; text: string };
}

/** How a hand-over reaches the model: in a turn of its own, or along with a prompt. */
export type Occasion = 'waking' | 'prompt';

/** The unread mail of a connected session, by what becomes of it. Each list keeps the inbox's order. */
export interface SortedMail {
  /** The messages that the model gets. */
  forModel: InboxMessage[];
  /** The messages that say nothing new, which are marked read without waking the model. */
  silent: InboxMessage[];
  /** The messages that stay unread, for Claude Code itself to take or for a later hand-over. */
  left: InboxMessage[];
}

/** Whether a message asks for a permission, which only Claude Code may put to its user. A malformed one counts too. */
export function isForClaudeCodeOnly(payload: Payload): boolean {
  const { type }: { type?: unknown } = payload.type === 'unknown' ? payload.value : payload;
  return type === 'permission_request' || type === 'sandbox_permission_request';
}

function saysNothingNew({ from, payload }: InboxMessage, previous: InboxMessage | undefined): boolean {
  // Claude Code also notifies a lead that takes a task itself.
  if (payload.type === 'task_assignment') return from === LEAD && payload.assignedBy === LEAD;
  if (payload.type !== 'idle_notification') return false;
  const { idleReason = 'available', failureReason, result = '' } = payload;
  if (failureReason || !['available', 'interrupted'].includes(idleReason)) return false;
  return result.trim() === '' || (idleReason === 'available' && result.trim() === previous?.body.trim());
}

/**
 * Decides what becomes of each unread message. `earlier` is mail that was taken before, oldest first: a result that
 * only repeats its sender's last message says nothing new.
 */
export function sortMail(unread: readonly InboxMessage[], earlier: readonly InboxMessage[] = []): SortedMail {
  const sorted: SortedMail = { forModel: [], silent: [], left: [] };
  const lastFrom = new Map(earlier.map((message) => [message.from, message]));
  for (const message of unread) {
    if (isForClaudeCodeOnly(message.payload)) {
      sorted.left.push(message);
      continue;
    }
    sorted[saysNothingNew(message, lastFrom.get(message.from)) ? 'silent' : 'forModel'].push(message);
    lastFrom.set(message.from, message);
  }
  return sorted;
}

/** Whether a message is worth a turn of the model. The others are quiet mail. */
export const wakes = ({ wake }: InboxMessage) => wake !== false;

/**
 * Leaves the model's mail unread unless it is due. If any of it wakes, a waking takes it all, and otherwise a prompt
 * does. It is never split between the two, so that it keeps its order.
 */
export function dueAt(occasion: Occasion, sorted: SortedMail): SortedMail {
  const { forModel, silent, left } = sorted;
  const dueOn = forModel.some(wakes) ? 'waking' : 'prompt';
  return occasion === dueOn ? sorted : { forModel: [], silent, left: [...left, ...forModel] };
}

/**
 * The next hand-over: as many of the first messages as fit, or else the start of the very first. The rest wait for the
 * next call. `pathOfWhole` is asked only for a message that must be cut.
 */
export function nextHandOver(
  forModel: readonly InboxMessage[],
  pathOfWhole: (message: InboxMessage) => string,
  longest = LONGEST_HAND_OVER,
): HandOver | undefined {
  const [first] = forModel;
  if (!first) return undefined;
  const messages: InboxMessage[] = [];
  let text = INTRODUCTION;
  for (const message of forModel) {
    if (contentOf(message).text.length > longest) break;
    const longer = text + SEPARATOR + frameMessage(message);
    if (longer.length > longest) break;
    text = longer;
    messages.push(message);
  }
  if (messages.length > 0) return { text, messages };
  const path = pathOfWhole(first);
  const start = frameMessage(first, { room: longest - text.length - SEPARATOR.length, path });
  return { text: text + SEPARATOR + start, messages: [first], whole: { path, text: contentOf(first).text } };
}
