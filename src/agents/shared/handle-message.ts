import { createHash } from 'node:crypto';
import { messageOf } from '../../errors.js';
import type { InboxClient } from '../../inbox/inbox-client.js';
import type { Receipt } from '../../inbox/send/receipt.js';
import type { InboxMessage } from '../../protocol/envelope.js';
import type { Payload } from '../../protocol/messages/message-types.js';
import { sleep } from '../../util/clock.js';
import type { AgentContext } from './agent-context.js';
import { backoff } from './retry-write.js';

export const MESSAGE_ATTEMPTS = 3;

/** The second argument of `onMessage`. */
export interface MessageContext {
  /** Answers the sender. If the handler runs again for this message, the same reply is not sent a second time. */
  reply: (message: string | Payload, options?: { summary?: string }) => Promise<Receipt>;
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

interface Handling {
  agent: AgentContext;
  inbox: InboxClient;
  handler: MessageHandler;
  retryDelayMs: number;
  signal: AbortSignal;
}

type Outcome = { outcome: 'handled' | 'aborted' } | { outcome: 'failed'; problem: string; cause: unknown };

export async function handleMessage(message: InboxMessage, handling: Handling): Promise<Outcome> {
  const { agent, inbox, handler, retryDelayMs, signal } = handling;
  // A bot's idle gate writes to the bot itself, and answering that in kind would never end.
  const to = message.from === agent.name ? agent.lead : message.from;
  // The id alone stops a second copy only while the first is in the inbox, and Claude Code removes what it delivers.
  const sent = new Map<string, Receipt>();
  for (let attempt = 1; !signal.aborted; attempt++) {
    let replies = 0;
    const reply: MessageContext['reply'] = async (answer, options) => {
      const id = idFrom(agent.name, message.id, message.timestamp, ++replies, answer);
      const receipt = sent.get(id) ?? (await inbox.send(to, answer, { ...options, id }));
      sent.set(id, receipt);
      return receipt;
    };
    try {
      await handler(message, { reply, signal });
      return { outcome: 'handled' };
    } catch (cause) {
      if (attempt < MESSAGE_ATTEMPTS)
        await sleep(agent.clock, backoff(retryDelayMs, attempt), signal).catch(() => null);
      else if (!(signal.aborted as boolean)) {
        const problem = `gave up on message ${message.id} from ${message.from} after ${attempt} tries: ${messageOf(cause)}`;
        return { outcome: 'failed', problem, cause };
      }
    }
  }
  return { outcome: 'aborted' };
}

/** Starts the id of what a bot reports by itself, which `ask` must not take for an answer. */
export const REPORT_ID_PREFIX = 'report-';
