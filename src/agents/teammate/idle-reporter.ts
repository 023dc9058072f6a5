import { randomUUID } from 'node:crypto';
import type { InboxClient } from '../../inbox/inbox-client.js';
import { build } from '../../protocol/messages/build-message.js';
import type { Payload } from '../../protocol/messages/message-types.js';
import type { Sending } from '../../teams/client-hooks.js';
import { preview } from '../../util/text.js';
import type { AgentContext } from '../shared/agent-context.js';
import { REPORT_ID_PREFIX } from '../shared/handle-message.js';
import { askGate } from '../shared/run-gate.js';
import type { BotSettings } from './teammate-options.js';

const MOST_IDLE_BLOCKS = 3;
const MOST_RESULT_LINES = 20;

interface Notes {
  lines: string[];
  summary?: string;
  idleReason?: string;
}

/** Keeps a bot's `isActive` true during a turn, from its first piece of work until none is left, and then sends the idle notice. */
export class IdleReporter {
  /** What the roster says. It is read at each refresh, since Claude Code 2.1.47 can undo a change to it. */
  listedAsActive: boolean | undefined;
  #notes: Notes | undefined;
  #blocks = 0;
  /** The idle gate runs beside the bot's refreshes, which a slow gate must not hold up. New work makes its answer void. */
  #gate: { isDone: boolean; reason?: string | undefined } | undefined;

  constructor(
    private readonly agent: AgentContext,
    private readonly settings: BotSettings,
    private readonly inbox: InboxClient,
    private readonly refresh: () => void,
  ) {}

  async begin(): Promise<void> {
    this.#notes ??= { lines: [] };
    this.#gate = undefined;
    await this.#setActive(true);
  }

  /** Adds a line to the `result` of the turn's idle notice. */
  note(line: string): void {
    if (this.#notes) this.#notes.lines = [...this.#notes.lines, line].slice(-MOST_RESULT_LINES);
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

  /** Goes idle, unless the gate gives the bot more to do. */
  async end(): Promise<void> {
    if (this.#notes) {
      if (await this.#isBlocked()) return;
      const { lines, ...notes } = this.#notes;
      this.#notes = undefined;
      const notice = build.idleNotification({ from: this.agent.name, ...notes, result: lines.join('\n') || undefined });
      if (this.settings.idleNotices) await this.#tellLead(notice);
    }
    await this.#setActive(false);
  }

  report(text: string, summary: string): Promise<void> {
    return this.#tellLead(text, { summary, id: REPORT_ID_PREFIX + randomUUID() });
  }

  async #tellLead(message: string | Payload, options?: { summary: string; id: string }): Promise<void> {
    await this.agent.attempt('write to the lead', () => this.inbox.send(this.agent.lead, message, options));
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
    if (reason !== undefined) await this.report(`${summary}. The gate still says: ${reason}`, summary);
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
