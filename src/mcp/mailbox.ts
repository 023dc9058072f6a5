import { isConversation, QUESTION_ID_PREFIX } from '../agents/shared/handle-message.js';
import { trackUnread, type InboxClient } from '../inbox/inbox-client.js';
import type { UnreadTracker } from '../inbox/receive/unread-tracker.js';
import type { InboxMessage } from '../protocol/envelope.js';
import { SharedRun } from '../util/async/shared-run.js';

/** Whether a lead's `ask` waits on this message. It would take an ack with no reply for an empty answer. */
export const needsReply = ({ id }: InboxMessage) => id.startsWith(QUESTION_ID_PREFIX);

/**
 * The mail of a member whose client may die at any moment. A message is given out once, and stays unread in the file
 * until the client shows that it has used it. So the next server under this name gets whatever was not used.
 */
export class Mailbox {
  /** The first request to shut down. The server answers it, so the client never gets it. */
  shutdownRequest: InboxMessage | undefined;
  readonly #tracker: UnreadTracker;
  readonly #takes: SharedRun<void>;
  /** In the order of the inbox. */
  readonly #unread = new Set<InboxMessage>();
  readonly #given = new Set<InboxMessage>();

  constructor(inbox: InboxClient, { mayShutDown }: { mayShutDown: boolean }) {
    this.#tracker = trackUnread(inbox);
    this.#takes = new SharedRun(async () => {
      for (const message of await this.#tracker.take()) {
        if (mayShutDown && message.payload.type === 'shutdown_request') this.shutdownRequest ??= message;
        else this.#unread.add(message);
      }
      await this.#tracker.ack();
    });
  }

  /** What the client has got and has not confirmed. */
  get given(): InboxMessage[] {
    return [...this.#given];
  }

  /** What the client has yet to get. */
  get waiting(): InboxMessage[] {
    return [...this.#unread].filter((message) => !this.#given.has(message));
  }

  /** A notice starts no turn, or two members would send each other idle notices for ever. */
  get hasWork(): boolean {
    return [...this.#unread].some((message) => isConversation(message) || message.payload.type === 'task_assignment');
  }

  /** Reads what has arrived, and acks what was confirmed. */
  update(): Promise<void> {
    return this.#takes.run();
  }

  give(messages: InboxMessage[]): void {
    for (const message of messages) this.#given.add(message);
  }

  /** For messages that never reached the client. */
  takeBack(messages: InboxMessage[]): void {
    for (const message of messages) this.#given.delete(message);
  }

  /** Marks messages read. If the write fails, the next update tries again. */
  confirm(messages: InboxMessage[]): Promise<void> {
    for (const message of messages) {
      this.#given.delete(message);
      this.#unread.delete(message);
      this.#tracker.done(message);
    }
    return this.update();
  }
}
