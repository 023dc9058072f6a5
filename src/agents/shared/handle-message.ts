import { createHash } from 'node:crypto';
import { ignoring, isTeamsError, messageOf } from '../../errors.js';
import type { InboxClient, SendOptions } from '../../inbox/inbox-client.js';
import type { Receipt } from '../../inbox/send/receipt.js';
import type { InboxMessage } from '../../protocol/envelope.js';
import type { Payload } from '../../protocol/messages/message-types.js';
import { sleep } from '../../util/async/clock.js';
import { shorten } from '../../util/text.js';
import type { AgentContext } from './agent-context.js';
import { backoff, retryWriteBriefly } from './retry-write.js';

const MESSAGE_ATTEMPTS = 3;

/** The second argument of `onMessage`. */
export interface MessageContext {
  /**
   * Answers the sender, with this message's id as `replyTo`. If the handler runs again for this message, the same reply
   * is not sent a second time, except perhaps after a crash. While the sender's inbox cannot be written, it keeps
   * trying for 30 seconds. If the sender is no member, it rejects with `MEMBER_NOT_FOUND`, and the handler does not run
   * again.
   */
  reply: (message: string | Payload, options?: Pick<SendOptions, 'summary' | 'wake'>) => Promise<Receipt>;
  /** Aborts when the agent is interrupted or closes. */
  signal: AbortSignal;
}

/** Handles one message. It is acked once this returns; if this throws, it runs again, three times in all. */
export type MessageHandler = (message: InboxMessage, context: MessageContext) => unknown;

/** Whether a message is meant for `onMessage`. Notices and requests are not: a reply to a notice would only draw the next one. */
export function isConversation({ payload: { type } }: InboxMessage): boolean {
  return type === 'text' || type === 'message' || type === 'broadcast' || type === 'unknown';
}

/** An id that is the same for the same parts, so that a send which is repeated after a crash adds nothing. */
export function idFrom(...parts: unknown[]): string {
  const hash = createHash('sha256').update(JSON.stringify(parts)).digest('hex');
  return hash.slice(0, 32).replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
}

/** An answer that is made again after a crash has the same id, but may differ. The first answer then stands. */
export const ignoreAnswered = ignoring('DUPLICATE_ID');

interface Handling {
  agent: AgentContext;
  inbox: InboxClient;
  handler: MessageHandler;
  retryDelayMs: number;
  /** How often the handler may run. */
  attempts?: number;
  /** Whether an error is one after which the handler must not run again. */
  isFinal?: (error: unknown) => boolean;
  signal: AbortSignal;
}

type Outcome = { outcome: 'handled' | 'aborted' } | { outcome: 'failed'; problem: string; cause: unknown };

export async function handleMessage(message: InboxMessage, handling: Handling): Promise<Outcome> {
  const { agent, inbox, handler, retryDelayMs, attempts = MESSAGE_ATTEMPTS, isFinal, signal } = handling;
  // A bot's idle gate writes to the bot itself, and answering that in kind would never end.
  const to = message.from === agent.name ? agent.lead : message.from;
  // The id alone stops a second copy only while the first is in the inbox, and Claude Code removes what it delivers.
  const sent = new Map<string, Receipt>();
  const refusals = new Set<unknown>();
  const send = async (answer: string | Payload, options: SendOptions) => {
    try {
      return await retryWriteBriefly(agent, `reply to ${to}`, () => inbox.send(to, answer, options), signal);
    } catch (error) {
      if (isTeamsError(error, 'MEMBER_NOT_FOUND')) {
        refusals.add(error);
        agent.warn('REPLY_NOT_SENT', `could not reply to message ${message.id}: ${error.message}`, {
          cause: error,
          member: to,
        });
      }
      throw error;
    }
  };
  // A bot that closes aborts the handler's signal only later, but its closing may be what made the handler throw.
  const isStopped = () => signal.aborted || agent.signal.aborted;
  for (let attempt = 1; !isStopped(); attempt++) {
    let replies = 0;
    const reply: MessageContext['reply'] = async (answer, options) => {
      const id = idFrom(agent.name, message.id, message.timestamp, ++replies, answer);
      const receipt = sent.get(id) ?? (await send(answer, { ...options, id, replyTo: message.id }));
      sent.set(id, receipt);
      return receipt;
    };
    try {
      await handler(message, { reply, signal });
      return { outcome: 'handled' };
    } catch (cause) {
      if (refusals.has(cause)) return { outcome: 'handled' };
      if (isStopped()) break;
      // Another run would repeat the handler's work, and could not reply either.
      if (attempt < attempts && refusals.size === 0 && !isFinal?.(cause))
        await sleep(agent.clock, backoff(retryDelayMs, attempt), signal).catch(() => null);
      else {
        const tries = attempt === 1 ? 'one try' : `${attempt} tries`;
        const reason = shorten(messageOf(cause));
        const problem = `gave up on message ${message.id} from ${message.from} after ${tries}: ${reason}`;
        return { outcome: 'failed', problem, cause };
      }
    }
  }
  return { outcome: 'aborted' };
}

/** Starts the id of what `ask` sends to a bot, which must then say so if it does not finish handling the message. */
export const QUESTION_ID_PREFIX = 'sdk-question-';
