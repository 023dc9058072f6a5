import { giveUpLead, isLedBy, takeLead } from '../agents/lead/leadership.js';
import { AgentContext, type CloseReason } from '../agents/shared/agent-context.js';
import { ignoreGone } from '../agents/shared/agent-roster.js';
import { idFrom, ignoreAnswered } from '../agents/shared/handle-message.js';
import { RefreshLoop } from '../agents/shared/refresh-loop.js';
import { retryWriteBriefly } from '../agents/shared/retry-write.js';
import { IdleReporter } from '../agents/teammate/idle-reporter.js';
import { joinTeam } from '../agents/teammate/join-team.js';
import { hasSessionEnded } from '../agents/teammate/session-end.js';
import { checkTeammateOptions } from '../agents/teammate/teammate-options.js';
import type { InboxClient } from '../inbox/inbox-client.js';
import { findMember, isSameMember } from '../protocol/members.js';
import { build } from '../protocol/messages/build-message.js';
import { requestIdOf } from '../protocol/messages/parse-message.js';
import { foldersOf, LEAD } from '../protocol/names.js';
import type { Member, ProcessIdentity, TeamConfig } from '../protocol/team-config.js';
import type { TeamStore } from '../teams/team-store.js';
import { onDeadline } from '../util/async/deadline.js';
import { Claims } from './claims.js';
import { Mailbox } from './mailbox.js';

const DEFAULT_LEASE_MS = 30_000;

/** The member that an MCP client plays: its place on the roster, or the lead's, with its mail and its claims. */
export class ServedMember {
  readonly isLead: boolean;
  readonly inbox: InboxClient;
  readonly mailbox: Mailbox;
  readonly claims: Claims;
  readonly #agent: AgentContext;
  readonly #loop: RefreshLoop;
  /** A lead has none, since it reports to no one. */
  readonly #idleReporter: IdleReporter | undefined;
  #entry: Member | undefined;
  #leader: ProcessIdentity | undefined;

  constructor(store: TeamStore, team: string, name: string, leaseMs = DEFAULT_LEASE_MS) {
    this.isLead = name === LEAD;
    const agent = (this.#agent = new AgentContext(store, team, name));
    const { inbox, tasks } = agent.openClients((sending) => void this.#idleReporter?.noteSend(sending));
    this.inbox = inbox;
    this.mailbox = new Mailbox(inbox, { mayShutDown: !this.isLead });
    this.claims = new Claims(agent, tasks, leaseMs);
    this.#loop = new RefreshLoop(agent, () => this.#update());
    this.#idleReporter = this.isLead
      ? undefined
      : new IdleReporter(agent, checkTeammateOptions({ store, team, name }), inbox, () => void this.refresh());
  }

  /** Fails with `MEMBER_EXISTS`, or for the lead with `TEAM_ACTIVE`, if a live process has the name. */
  start(): Promise<void> {
    const agent = this.#agent;
    return agent.start(async () => {
      const { paths, team } = agent;
      if (this.isLead) this.#leader = await takeLead(agent, {});
      else this.#entry = await joinTeam(agent, this.inbox, { agentType: 'mcp' });
      const folders = foldersOf(team).flatMap((name) => [paths.team(name), paths.inboxes(name), paths.taskList(name)]);
      await this.#loop.start(folders);
    });
  }

  /** Brings the roster up to date with what the client holds. */
  refresh(): Promise<void> {
    return this.#loop.refresh();
  }

  /** Fails with `CLOSED` and the reason once the member has left. */
  checkPresent(): void {
    this.#agent.checkStarted();
  }

  /**
   * Tries `check` now and after each change, and gives `undefined` after `timeoutMs`. A check that has begun is never
   * abandoned, since it may take mail or claim a task.
   */
  async waitFor<T>(
    check: () => Promise<T | undefined>,
    { signal, timeoutMs }: { signal: AbortSignal; timeoutMs: number },
  ): Promise<T | undefined> {
    const first = await check();
    if (first !== undefined || timeoutMs === 0) return first;
    const [end, timeUp] = [new AbortController(), new Error('The time is up.')];
    const deadline = { signals: [signal, this.#agent.signal], timeoutMs, timeoutError: () => timeUp };
    const cancel = onDeadline(this.#agent.clock, deadline, (reason) => end.abort(reason));
    try {
      return await this.#loop.until(check, end.signal);
    } catch (error) {
      if (error !== timeUp) throw error;
      return undefined;
    } finally {
      cancel();
    }
  }

  /** Frees its tasks and leaves. It never rejects. */
  close(reason?: CloseReason): Promise<void> {
    return this.#agent.close(() => this.#leave(), reason);
  }

  #whyGone(config: TeamConfig | undefined): CloseReason | undefined {
    if (!config) return 'team-deleted';
    if (this.isLead) return isLedBy(config, this.#leader) ? undefined : 'replaced';
    const entry = findMember(config, this.#agent.name);
    if (!isSameMember(entry, this.#entry)) return entry ? 'replaced' : 'removed';
    return hasSessionEnded(config) ? 'session-ended' : undefined;
  }

  async #update(): Promise<void> {
    const agent = this.#agent;
    const config = await agent.roster.get().catch(ignoreGone);
    const gone = this.#whyGone(config);
    if (!gone) await agent.attempt('read its inbox', () => this.mailbox.update());
    if (gone ?? this.mailbox.shutdownRequest) {
      void this.close(gone ?? 'shutdown');
      return;
    }
    this.#loop.refreshIn(await this.claims.update());
    if (!this.#idleReporter) return;
    this.#idleReporter.listedAsActive = findMember(config, agent.name)?.isActive;
    await (this.mailbox.hasWork || this.claims.hasWork ? this.#idleReporter.begin() : this.#idleReporter.end());
  }

  async #approveShutdown(): Promise<void> {
    const [agent, request] = [this.#agent, this.mailbox.shutdownRequest];
    if (!request) return;
    const approval = build.shutdownApproved({ requestId: requestIdOf(request.payload) ?? '', from: agent.name });
    const options = { id: idFrom(agent.name, request.id, request.timestamp), replyTo: request.id };
    const what = 'answer a shutdown request';
    await agent.attempt(what, () =>
      retryWriteBriefly(agent, what, () => this.inbox.send(request.from, approval, options).catch(ignoreAnswered)),
    );
    await agent.attempt('ack its messages', () => this.mailbox.confirm([request]));
  }

  async #leave(): Promise<void> {
    const agent = this.#agent;
    await this.#loop.stop();
    await this.#approveShutdown();
    if (this.#entry) await agent.roster.remove(this.#entry);
    else {
      await this.claims.releaseAll();
      await giveUpLead(agent, this.#leader);
    }
    await this.inbox.close();
  }
}
