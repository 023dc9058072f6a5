import { z } from 'zod';
import type { InboxClient } from '../../inbox/inbox-client.js';
import type { InboxMessage } from '../../protocol/envelope.js';
import { foldersOf, LEAD } from '../../protocol/names.js';
import type { ProcessIdentity } from '../../protocol/team-config.js';
import type { TaskQueue } from '../../tasks/task-queue.js';
import { checkInput } from '../../util/check-input.js';
import { atMost, unlessAborted } from '../../util/deadline.js';
import type { WaitOptions } from '../../util/wait-options.js';
import { AgentContext, HANDLER_GRACE_MS } from '../shared/agent-context.js';
import { ignoreGone } from '../shared/agent-roster.js';
import { leaveInterrupt } from '../shared/interrupts.js';
import { RefreshLoop } from '../shared/refresh-loop.js';
import { LeadDispatcher } from './lead-dispatcher.js';
import { checkLeadOptions, type LeadSettings, type TeamLeadOptions } from './lead-options.js';
import { LeadWaits, type ShutdownOutcome } from './lead-waits.js';
import { giveUpLead, isLedBy, takeLead } from './leadership.js';
import type { SpawnedTeammate, SpawnOptions } from './spawn-teammate.js';
import { TeammateSupervisor } from './teammate-supervisor.js';

const words = z.string().refine((text) => text.trim() !== '', 'must not be empty');

/**
 * A program as the lead of a team, whose teammates are Claude Code processes, bots, or both.
 *
 * @example
 * ```ts
 * await using lead = new TeamLead({ store: new TeamStore(), team: 'review' });
 * await lead.start();
 * await lead.spawn({ name: 'alice' });
 * console.log(await lead.ask('alice', 'What does src/auth.ts do?'));
 * ```
 */
export class TeamLead implements AsyncDisposable {
  /** The team that it leads. */
  readonly team: string;
  /** Sends as the lead. */
  readonly inbox: InboxClient;
  /** The team's tasks. */
  readonly tasks: TaskQueue;
  /** Resolves once it has stopped leading: after `close`, or at the team's end. It never rejects. */
  readonly closed: Promise<void>;
  readonly #settings: LeadSettings;
  readonly #agent: AgentContext;
  readonly #loop: RefreshLoop;
  readonly #supervisor: TeammateSupervisor;
  readonly #mail: LeadDispatcher;
  readonly #waits: LeadWaits;
  readonly #asking = new Map<string, Promise<unknown>>();
  /** Mail that was taken by a look which then failed to read the roster. */
  #unseen: InboxMessage[] = [];
  #mark: ProcessIdentity | undefined;

  /** Checks the options. Nothing is read or written before {@link TeamLead.start}. */
  constructor(options: TeamLeadOptions) {
    const { store, team } = (this.#settings = checkLeadOptions(options));
    const agent = (this.#agent = new AgentContext(store, team, LEAD));
    ({ team: this.team, closed: this.closed } = agent);
    const { inbox, tasks } = agent.openClients((sending) => this.#supervisor.observerOf(sending.to)?.expect(sending));
    [this.inbox, this.tasks] = [inbox, tasks];
    const loop = (this.#loop = new RefreshLoop(agent, () => this.#update()));
    const supervisor = (this.#supervisor = new TeammateSupervisor(agent, inbox, () => loop.refresh()));
    this.#mail = new LeadDispatcher(agent, this.#settings, { inbox, supervisor, loop });
    this.#waits = new LeadWaits(agent, inbox, supervisor, loop);
  }

  /**
   * Creates the team, or goes on leading it, with the teammates that are still running.
   *
   * @throws `TEAM_ACTIVE` if another lead is alive, or may be.
   */
  start(): Promise<void> {
    return this.#agent.start(async () => {
      const { paths, team } = this.#agent;
      this.#mark = await takeLead(this.#agent, this.#settings);
      await this.#loop.start(foldersOf(team).flatMap((folder) => [paths.team(folder), paths.inboxes(folder)]));
    });
  }

  /**
   * Starts Claude Code as a teammate, in tmux on a private socket, and resolves once it is up.
   *
   * @throws `SPAWN_FAILED`, with what its terminal showed. The roster is then as it was.
   */
  async spawn(options: SpawnOptions): Promise<SpawnedTeammate> {
    this.#agent.checkStarted();
    checkInput(z.object({}), options, 'spawn options');
    return this.#supervisor.spawn({
      ...options,
      permissionMode: options.permissionMode ?? this.#settings.permissionMode,
    });
  }

  /**
   * Asks a teammate, and gives its next message to the lead, or else the last words of the turn that the question
   * began (an empty string from 2.1.47 and from a bot). Questions to one teammate go one at a time. Replies carry no
   * id, so the match is best effort.
   */
  ask(name: string, question: string, options: WaitOptions = {}): Promise<string> {
    const before = this.#asking.get(name) ?? Promise.resolve();
    const answer = this.#agent.wait(`an answer from ${name}`, options, async (signal) => {
      checkInput(words, question, 'question');
      await unlessAborted(before, signal);
      return this.#waits.ask(name, question, signal);
    });
    this.#asking.set(
      name,
      Promise.allSettled([before, answer]).then(() => null),
    );
    return answer;
  }

  /** Resolves once these teammates, or all, have no unread mail and have ended their turns. One that left is idle. */
  waitForIdle(names?: string | string[], options: WaitOptions = {}): Promise<void> {
    return this.#agent.wait('teammates to go idle', options, (signal) => {
      const list = checkInput(z.array(z.string()).optional(), typeof names === 'string' ? [names] : names, 'names');
      return this.#waits.idle(list, signal);
    });
  }

  /**
   * Stops a teammate now, where a message would wait for the end of its turn. A bot's signals abort. A Claude Code from
   * `spawn` or `launchCommand` has its next tool call refused, and reads the reason.
   */
  async interrupt(name: string, reason: string): Promise<void> {
    this.#agent.checkStarted();
    await leaveInterrupt(this.#agent, name, checkInput(words.max(10_000), reason, 'reason'));
  }

  /** Asks a teammate to exit. If it agrees, this resolves once it is off the roster and its tasks are free. */
  requestShutdown(name: string, options: WaitOptions & { reason?: string } = {}): Promise<ShutdownOutcome> {
    return this.#agent.wait(`${name} to shut down`, options, (signal) =>
      this.#waits.shutdown(name, options.reason, signal),
    );
  }

  /** Ends the teammates that it spawned, and stops leading. The team's files stay, and bots run on. */
  close(): Promise<void> {
    return this.#agent.close(() => this.#leave());
  }

  /** The same as {@link TeamLead.close}. */
  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  async #update(): Promise<void> {
    const { roster } = this.#agent;
    // Mail first: whoever wrote it is then on the roster that is read next, unless it has left.
    const mail = await this.#agent.attempt('read its inbox', () => this.#mail.take());
    this.#unseen = this.#unseen.concat(mail ?? []);
    const config = await roster.get().catch(ignoreGone);
    if (!config) return void this.#agent.close(() => this.#leave(), 'has lost its team, which was deleted');
    if (config.leadProcess && !isLedBy(config, this.#mark))
      return void this.#agent.close(() => this.#leave(), 'was replaced');
    const fresh = this.#unseen.splice(0);
    await this.#agent.attempt('follow its teammates', () => this.#supervisor.update(config, fresh));
    await this.#mail.dispatch(config, fresh);
  }

  async #leave(): Promise<void> {
    const agent = this.#agent;
    await this.#loop.stop();
    await Promise.all([atMost(agent.clock, HANDLER_GRACE_MS, this.#mail.stop()), this.#supervisor.close()]);
    await this.#mail.ack();
    await giveUpLead(agent, this.#mark);
  }
}
