import { TeamLead } from '../agents/lead/team-lead.js';
import { CLOSE_REASONS } from '../agents/shared/agent-context.js';
import type { Desk } from '../agents/shared/desk.js';
import { Teammate } from '../agents/teammate/teammate.js';
import { TeamsError } from '../errors.js';
import { LEAD } from '../protocol/names.js';
import type { Budget } from '../protocol/spending.js';
import type { TeamStore } from '../teams/team-store.js';
import { quote } from '../util/text.js';
import { HeldTasks } from './held-tasks.js';
import { noticeHandlers } from './lead-notices.js';
import { Mailbox } from './mailbox.js';

interface DeskOptions {
  store: TeamStore;
  team: string;
  name: string;
  leaseMs: number | undefined;
  budget: Budget | undefined;
}

/** The `Teammate` or `TeamLead` that an MCP client plays, with the mail and the tasks that the client has in hand. */
export class ClientDesk implements Desk {
  readonly agent: Teammate | TeamLead;
  readonly mailbox: Mailbox;
  readonly held: HeldTasks;
  readonly openRequests = new Set<string>();
  readonly warn: Desk['warn'];
  /** Brings a teammate's `isActive` up to date, and shows a lead its mail before the client can ack it. */
  refresh: (() => Promise<void>) | undefined;
  readonly #left: Promise<void>;
  #isStarting = true;
  #interrupt: string | undefined;

  constructor(private readonly member: DeskOptions) {
    const { store, team, name, budget } = member;
    const options = { store, team, desk: this };
    const { warn, ...notices } = noticeHandlers(
      () => this.agent.inbox,
      () => this.#isStarting,
    );
    this.warn = warn;
    this.agent =
      name === LEAD
        ? new TeamLead({ ...options, budget, ...notices })
        : new Teammate({ ...options, name, agentType: 'mcp' });
    this.mailbox = new Mailbox(this.agent.inbox);
    this.held = new HeldTasks(this.agent.tasks, member);
    this.#left = this.agent.closed.then(() => this.held.releaseAll());
  }

  async start(): Promise<void> {
    await this.agent.start();
    await this.held.freeLeftBehind();
    this.#isStarting = false;
  }

  onChange(refresh: () => Promise<void>): void {
    this.refresh = refresh;
  }

  async interrupt(reason: string): Promise<void> {
    if (this.held.size + this.mailbox.given.length > 0) this.#interrupt = reason;
    await this.held.releaseAll();
  }

  async hasWork(): Promise<boolean> {
    await Promise.all([this.mailbox.update(), this.held.forgetLost()]);
    return this.mailbox.hasWork || this.held.size > 0;
  }

  /** Fails with `CLOSED` and the reason once the member has begun to leave. It also fails once after an interrupt. */
  checkPresent(): void {
    const { closeReason, team } = this.agent;
    if (closeReason)
      throw new TeamsError(
        'CLOSED',
        `${quote(this.member.name)} of team ${quote(team)} ${CLOSE_REASONS[closeReason]}.`,
      );
    const reason = this.#interrupt;
    this.#interrupt = undefined;
    if (reason) throw new TeamsError('CLAIM_LOST', `Stop your work. The lead has interrupted you, and says: ${reason}`);
  }

  /** Leaves the team, and frees the client's tasks. */
  async close(): Promise<void> {
    await this.agent.close();
    await this.#left;
  }
}
