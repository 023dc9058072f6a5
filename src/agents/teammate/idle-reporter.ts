import { randomUUID } from 'node:crypto';
import type { InboxClient, SendOptions } from '../../inbox/inbox-client.js';
import type { InboxMessage } from '../../protocol/envelope.js';
import { build } from '../../protocol/messages/build-message.js';
import type { Payload } from '../../protocol/messages/message-types.js';
import type { Task } from '../../protocol/task-file.js';
import { REPORT_ID_PREFIX } from '../../protocol/messages/report-id.js';
import type { Sending } from '../../teams/client-hooks.js';
import { asText, preview } from '../../util/text.js';
import type { AgentContext } from '../shared/agent-context.js';
import { QUESTION_ID_PREFIX } from '../shared/handle-message.js';
import { retryWrite, warnIfPassing, WRITE_AGAIN_MS } from '../shared/retry-write.js';
import { askGate } from '../shared/run-gate.js';
import type { BotSettings } from './teammate-options.js';
import { TurnResults } from './turn-results.js';

const MOST_IDLE_BLOCKS = 3;
const WRITE_TO_LEAD = 'write to the lead';

/** Its id is fixed, so that a second try adds nothing if the first was written after all. */
interface LeadMail {
  message: string | Payload;
  options: SendOptions & { id: string };
}

function reportOf(text: string, summary: string, replyTo?: string): LeadMail {
  return { message: text, options: { summary, replyTo, id: REPORT_ID_PREFIX + randomUUID() } };
}

interface Notes {
  results: TurnResults;
  summary?: string;
  idleReason?: string;
}

/** Keeps a bot's `isActive` true during a turn, from its first piece of work until none is left, and then sends the idle notice. */
export class IdleReporter {
  /** What the roster says. It is read at each refresh, since Claude Code 2.1.47 can undo a change to it. */
  listedAsActive: boolean | undefined;
  /** How often the bot has begun some work. */
  timesBegun = 0;
  #notes: Notes | undefined;
  #blocks = 0;
  /** The notices and reports of finished turns that are still to be sent to the lead, oldest first. */
  readonly #unsent: LeadMail[] = [];
  #cancelRetry: (() => void) | undefined;
  /** The idle gate runs beside the bot's refreshes, which a slow gate must not hold up. New work makes its answer void. */
  #gate: { isDone: boolean; reason?: string | undefined } | undefined;

  constructor(
    private readonly agent: AgentContext,
    private readonly settings: BotSettings,
    private readonly inbox: InboxClient,
    private readonly refresh: () => void,
  ) {}

  async begin(): Promise<void> {
    this.timesBegun++;
    this.#notes ??= { results: new TurnResults(this.agent) };
    this.#gate = undefined;
    await this.#setActive(true);
  }

  /** Adds a line to the `result` of the turn's idle notice. */
  note(line: string): void {
    if (this.settings.idleNotices) this.#notes?.results.add(line);
  }

  noteCompleted({ id, subject, result, submission }: Task): void {
    const text = asText(result);
    this.note(
      `${submission ? 'Awaiting approval of' : 'Completed'} task ${id} (${preview(subject)})${result === undefined ? '' : `: ${text}`}`,
    );
  }

  noteInterrupt(): void {
    if (this.#notes) this.#notes.idleReason = 'interrupted';
  }

  async noteSend({ to, message, options, receipt }: Sending): Promise<void> {
    if (!(await receipt)) return;
    const text = typeof message === 'string' ? message : message.type === 'text' ? message.text : undefined;
    if (!this.#notes || text === undefined || to === this.agent.lead || to === this.agent.name) return;
    this.#notes.summary = `[to ${to}] ${options?.summary ?? preview(text)}`;
  }

  /**
   * Goes idle, unless the gate gives the bot more to do, or the lead cannot be told yet. With `isQuiet`, a turn that has
   * nothing to report sends no notice.
   */
  async end({ isQuiet = false } = {}): Promise<void> {
    if (this.#notes) {
      if (await this.#isBlocked()) return;
      await this.#queueNotice(this.#notes, isQuiet);
    }
    if (await this.#sendUnsent()) await this.#setActive(false);
  }

  /** Sends the results of a turn that the bot's leaving has cut short. */
  async close(): Promise<void> {
    if (this.#notes) await this.#queueNotice(this.#notes, true);
    for (const mail of this.#unsent.splice(0)) await this.#tellLead(mail);
  }

  /** Tells the lead of a failure, and says whether that was done. `replyTo` is the message whose handler failed. */
  report(text: string, summary: string, replyTo?: string): Promise<boolean> {
    return this.#tellLead(reportOf(text, summary, replyTo));
  }

  /**
   * Tells a lead whose `ask` waits on this message that no answer will come, and says whether the lead knows. It is a
   * notice, which reaches no `onMessage` and so draws no further message.
   */
  async endQuestion(
    { id }: InboxMessage,
    idleReason: 'failed' | 'interrupted',
    failureReason: string,
  ): Promise<boolean> {
    if (!id.startsWith(QUESTION_ID_PREFIX)) return true;
    const message = build.idleNotification({ from: this.agent.name, idleReason, failureReason });
    return this.#tellLead({ message, options: { id: randomUUID(), replyTo: id } });
  }

  async #queueNotice({ results, ...notes }: Notes, isQuiet: boolean): Promise<void> {
    this.#notes = undefined;
    const notice = build.idleNotification({ from: this.agent.name, ...notes, result: await results.text() });
    if (this.settings.idleNotices && !(isQuiet && notice.result === undefined))
      this.#unsent.push({ message: notice, options: { id: randomUUID() } });
  }

  async #tellLead({ message, options }: LeadMail): Promise<boolean> {
    const { agent } = this;
    const send = () => this.inbox.send(agent.lead, message, options);
    return (
      (await agent.attempt(WRITE_TO_LEAD, () => retryWrite(agent, WRITE_TO_LEAD, send, agent.signal))) !== undefined
    );
  }

  /** Says whether all is sent. It does not wait to retry, since that would keep the bot's refresh from hearing interrupts. */
  async #sendUnsent(): Promise<boolean> {
    const { agent } = this;
    for (let mail; (mail = this.#unsent[0]); this.#unsent.shift()) {
      const { message, options } = mail;
      const outcome = await agent.attempt(WRITE_TO_LEAD, () =>
        this.inbox.send(agent.lead, message, options).catch((error: unknown) => {
          if (!warnIfPassing(agent, WRITE_TO_LEAD, error)) throw error;
          return 'later' as const;
        }),
      );
      if (outcome !== 'later') continue;
      this.#cancelRetry?.();
      this.#cancelRetry = agent.clock.timer(WRITE_AGAIN_MS, this.refresh, { background: true });
      return false;
    }
    return true;
  }

  #startGate(): { isDone: boolean } {
    const { name, team } = this.agent;
    const { gates } = this.settings;
    const gate = { isDone: !gates.TeammateIdle };
    const payload = {
      hook_event_name: 'TeammateIdle',
      teammate_name: name,
      team_name: team,
      cwd: process.cwd(),
    } as const;
    if (gate.isDone) return gate;
    void this.agent
      .attempt('run its TeammateIdle gate', () => askGate(gates, payload))
      .then((reason) => {
        Object.assign(gate, { isDone: true, reason });
        this.refresh();
      });
    return gate;
  }

  async #isBlocked(): Promise<boolean> {
    const { name } = this.agent;
    this.#gate ??= this.#startGate();
    const { isDone, reason } = this.#gate;
    if (!isDone) return true;
    this.#gate = undefined;
    if (reason !== undefined && ++this.#blocks <= MOST_IDLE_BLOCKS) {
      await this.inbox.send(name, reason, { summary: 'The TeammateIdle gate blocked' });
      return true;
    }
    this.#blocks = 0;
    const summary = `Going idle after ${MOST_IDLE_BLOCKS} blocks`;
    if (reason !== undefined) this.#unsent.push(reportOf(`${summary}. The gate still says: ${reason}`, summary));
    return false;
  }

  async #setActive(isActive: boolean): Promise<void> {
    if (this.listedAsActive === isActive) return;
    const { roster, name } = this.agent;
    await this.agent.attempt('update isActive', async () => {
      await roster.update(name, { isActive });
      this.listedAsActive = isActive;
    });
  }
}
