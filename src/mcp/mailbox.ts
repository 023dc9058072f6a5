import { isForLeadsDesk, needsDecision } from '../agents/lead/answer-request.js';
import { isForTeammatesDesk } from '../agents/shared/desk.js';
import { isConversation, QUESTION_ID_PREFIX } from '../agents/shared/handle-message.js';
import type { InboxClient } from '../inbox/inbox-client.js';
import type { UnreadTracker } from '../inbox/receive/unread-tracker.js';
import type { InboxMessage } from '../protocol/envelope.js';
import type { Payload } from '../protocol/messages/message-types.js';
import { requestIdOf } from '../protocol/messages/parse-message.js';
import { LEAD } from '../protocol/names.js';
import { SharedRun } from '../util/async/shared-run.js';
import type { WaitOptions } from '../util/wait-options.js';
import type { Call } from './call.js';

/** Whether a lead's `ask` waits on this message. It would take an ack with no reply for an empty answer. */
export const needsReply = ({ id }: InboxMessage) => id.startsWith(QUESTION_ID_PREFIX);

/**
 * The mail of a member whose client may die at any moment. A message is given out once, and stays unread in the file
 * until the client shows that it has used it. So the next server under this name gets whatever was not used.
 */
export class Mailbox {
  readonly #tracker: UnreadTracker;
  readonly #takes: SharedRun<void>;
  /** In the order of the inbox. */
  readonly #unread = new Set<InboxMessage>();
  readonly #given = new Set<InboxMessage>();

  constructor(private readonly inbox: InboxClient) {
    this.#tracker = inbox.trackUnread();
    this.#takes = new SharedRun(async () => {
      for (const message of await this.#tracker.take()) if (this.#isForClient(message)) this.#unread.add(message);
      await this.#tracker.ack();
    });
  }

  /** What the client has got and has not confirmed. */
  get given(): InboxMessage[] {
    return [...this.#given];
  }

  /** Whether a message stays unread until it is answered, because its sender would otherwise wait in vain. */
  awaitsAnswer(message: InboxMessage): boolean {
    return needsReply(message) || (this.inbox.name === LEAD && needsDecision(message));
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

  /** Resolves once the inbox has a message that the client has not got. */
  waitForNew(options: WaitOptions): Promise<InboxMessage> {
    const isNew = (message: InboxMessage) =>
      this.#isForClient(message) && !this.given.some(({ id }) => id === message.id);
    return this.inbox.waitFor({ where: isNew }, options);
  }

  /** Notes what a call gives to the client. A cancel of that call takes it back. */
  give(messages: InboxMessage[], { onCancel }: Call): void {
    for (const message of messages) this.#given.add(message);
    onCancel(() => {
      for (const message of messages) this.#given.delete(message);
    });
  }

  /**
   * What a message to `member` answers: the message `replyTo`, or else the oldest open question, and with it the mail
   * that the client has got from that member. With `replyTo`, later mail has yet to be answered.
   */
  answeredBy(member: string, replyTo: string | undefined): { replyTo: string | undefined; messages: InboxMessage[] } {
    // Words decide no request.
    const mail = [...this.#unread].filter((each) => each.from === member && !needsDecision(each));
    // The message that is named may have been given by an earlier server.
    const named = mail.find((each) =>
      replyTo === undefined ? this.#given.has(each) && needsReply(each) : each.id === replyTo,
    );
    const covered = replyTo === undefined ? mail : mail.slice(0, named ? mail.indexOf(named) + 1 : 0);
    const messages = covered.filter((each) => each === named || (this.#given.has(each) && !needsReply(each)));
    return { replyTo: replyTo ?? named?.id, messages };
  }

  /** Marks read the assignments of a task that the client has got. */
  confirmAssignment(taskId: string): Promise<void> {
    return this.confirmDone(
      this.given.filter(({ payload }) => payload.type === 'task_assignment' && payload.taskId === taskId),
    );
  }

  /** Marks read a member's request that has the same request id as `payload`. */
  confirmRequest(member: string, payload: Payload): Promise<void> {
    const isAnswered = (each: InboxMessage) =>
      needsDecision(each) && requestIdOf(each.payload) === requestIdOf(payload);
    return this.confirmDone([...this.#unread].filter((each) => each.from === member && isAnswered(each)));
  }

  /** For mail that a call has dealt with. It never rejects, since an error would make the client repeat the call. */
  async confirmDone(messages: InboxMessage[]): Promise<void> {
    if (messages.length > 0) await this.confirm(messages).catch(() => undefined);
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

  /** The `Teammate` or `TeamLead` answers by itself the requests that need no decision. */
  #isForClient(message: InboxMessage): boolean {
    return this.inbox.name === LEAD ? isForLeadsDesk(message) : isForTeammatesDesk(message);
  }
}
