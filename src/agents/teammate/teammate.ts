import * as z from 'zod';
import { isTeamsError, messageOf } from '../../errors.js';
import type { InboxClient } from '../../inbox/inbox-client.js';
import { closingAtStopSignal } from '../../platform/stop-signals.js';
import { findMember, isSameMember } from '../../protocol/members.js';
import { build } from '../../protocol/messages/build-message.js';
import type { Member } from '../../protocol/team-config.js';
import type { ToolCall, Verdict } from '../../protocol/verdict.js';
import type { Runtime } from '../../runtimes/runtime.js';
import type { TaskQueue } from '../../tasks/task-queue.js';
import { UnavailableError } from '../../tasks/unavailable-error.js';
import { checkInput } from '../../util/check-input.js';
import { onAbort } from '../../util/async/abort-listener.js';
import { atMost, unlessAborted } from '../../util/async/deadline.js';
import { withoutEmpty } from '../../util/objects.js';
import { isSignal, type WaitOptions } from '../../util/wait-options.js';
import { AgentContext, HANDLER_GRACE_MS, type CloseReason } from '../shared/agent-context.js';
import { ignoreGone } from '../shared/agent-roster.js';
import type { Desk } from '../shared/desk.js';
import { takeInterrupt } from '../shared/interrupts.js';
import { RefreshLoop } from '../shared/refresh-loop.js';
import { askLead, permissionRequestFor } from './ask-lead.js';
import { IdleReporter } from './idle-reporter.js';
import { joinTeam, undoJoin } from './join-team.js';
import { MessageWorker } from './mail/message-worker.js';
import { OutageKeeper } from './outage-keeper.js';
import { patchState } from './runtime/member-state.js';
import { RuntimeDriver } from './runtime/runtime-driver.js';
import { hasSessionEnded } from './session-end.js';
import { TaskWorker } from './tasks/task-worker.js';
import type { TeammateContext } from './teammate-context.js';
import { checkTeammateOptions, type BotSettings, type TeammateOptions } from './teammate-options.js';

/** How long a bot that closes lets its handlers run before it aborts their signals. */
const FINISH_MS = 2000;
/** How long a request with no time limit waits in a team that has no lead on record. */
const LEAD_GRACE_MS = 5000;

const runOptions = z.strictObject({ signal: z.custom<AbortSignal>(isSignal, 'expected an AbortSignal').optional() });

/**
 * A bot: a program with a place on a team's roster. A Claude Code lead or a {@link TeamLead} assigns it tasks, writes
 * to it and shuts it down like any other teammate. Give it `onTask` and `onMessage`, or a `runtime` that runs an agent
 * in their place. Failures in its background work go to the store's `onWarning`, and it carries on.
 *
 * @example
 * ```ts
 * await new Teammate({
 *   store: new TeamStore(),
 *   team: 'review',
 *   name: 'lint-bot',
 *   claim: (task) => task.subject.startsWith('Lint'),
 *   onTask: (task) => `Linted ${task.subject}`,
 *   onMessage: (message, { reply }) => reply(`You said: ${message.body}`),
 * }).run();
 * ```
 */
export class Teammate implements AsyncDisposable {
  /** Its name on the roster. */
  readonly name: string;
  /** Its team. */
  readonly team: string;
  /** Sends as the bot. When the bot closes, pending waits end with `CLOSED`, and later calls still work. */
  readonly inbox: InboxClient;
  /** The team's tasks. When the bot closes, pending waits end with `CLOSED`, and later calls still work. */
  readonly tasks: TaskQueue;
  /** Resolves once the bot has left, for whatever reason. It never rejects. */
  readonly closed: Promise<void>;
  /** @internal Its roster entry, from before its runtime starts. */
  joinedAs: Member | undefined;
  readonly #settings: BotSettings;
  readonly #agent: AgentContext;
  readonly #context: TeammateContext;
  readonly #loop: RefreshLoop;
  readonly #idleReporter: IdleReporter;
  readonly #messageWorker: MessageWorker;
  readonly #taskWorker: TaskWorker;
  #entry: Member | undefined;
  #hasSeenLead = false;

  /**
   * Makes a bot, which is a program with a place on a team's roster, and checks its options. Nothing is read or written
   * before {@link Teammate.run} or {@link Teammate.start}.
   */
  constructor(options: TeammateOptions) {
    const settings = (this.#settings = checkTeammateOptions(options));
    const agent = (this.#agent = new AgentContext(settings.store, settings.team, settings.name, () =>
      this.closeAtOnce(),
    ));
    ({ name: this.name, team: this.team, closed: this.closed } = agent);
    ({ inbox: this.inbox, tasks: this.tasks } = agent.openClients(
      (sending) => void this.#idleReporter.noteSend(sending),
      ({ text, summary }) => this.#idleReporter.report(text, summary),
    ));
    this.#loop = new RefreshLoop(agent, () => this.#update());
    this.#idleReporter = new IdleReporter(agent, settings, this.inbox, () => void this.#loop.refresh());
    const outage = new OutageKeeper(agent, settings.retryDelayMs, this.#idleReporter, {
      record: async (latest) => this.#entry && patchState(agent, this.#entry, { outage: latest }),
      refresh: () => this.#loop.refresh(),
    });
    const context = (this.#context = { agent, settings, tasks: this.tasks, idleReporter: this.#idleReporter, outage });
    settings.desk?.onChange(() => this.#loop.refresh());
    this.#taskWorker = new TaskWorker(context, this.#loop, () => this.#messageWorker.isBusy);
    this.#messageWorker = new MessageWorker(context, this.inbox, this.#loop, {
      shutDown: () => this.#end('shutdown'),
      hasTask: () => this.#taskWorker.isBusy,
    });
  }

  /** Why the bot closed, from the moment that it begins to. Until then it is `undefined`. */
  get closeReason(): CloseReason | undefined {
    return this.#agent.closeReason;
  }

  /**
   * Joins the team, starts working, and resolves. Under the name of a bot that died, it takes over that bot's unread
   * messages and its tasks. A bot whose worker thread has ended counts as dead, though outside Linux only to its own
   * process. It also takes back the tasks that were freed when a bot of its name died or closed, if they are still
   * free. Under the name of a member who left, it gets that member's unread plain messages, but none of its
   * assignments, shutdown requests, answers or interrupts.
   *
   * @throws `TEAM_NOT_FOUND`, or `MEMBER_EXISTS` if the name belongs to Claude Code, to a live process, or to a process
   * on another host or in another container. If that last kind has ended, free the name with `store.removeMember`. If
   * the runtime cannot start, it throws that error and leaves the roster as it was.
   */
  start(): Promise<void> {
    return this.#agent.start(async () => {
      const { runtime, agentType = runtime?.name, color, description } = this.#settings;
      await this.#settings.workspace?.check();
      const before = runtime && (await this.#agent.roster.find(this.name));
      await this.#agent.roster.withRepair(() => this.#messageWorker.crashes.load());
      const entry = await joinTeam(this.#agent, this.inbox, withoutEmpty({ agentType, color, description }));
      this.joinedAs = entry;
      if (runtime) await this.#startRuntime(runtime, entry, before);
      this.#entry = entry;
      await this.#loop.start();
    });
  }

  /**
   * Starts the bot, and resolves once it has left: when it is shut down or taken off the roster, when `signal` aborts,
   * when the team is deleted, or when the Claude Code session that owns the team has ended. `closeReason` then says
   * why. If a {@link TeamLead} dies, the bot stays and waits for the next lead. It also stays if it cannot see that a
   * session has died: one on another host, in another container or from `launchCommand`.
   *
   * Ctrl-C and SIGTERM close the bot and then end the process. A second one, over a second later, ends it at once. If
   * you pass `signal`, or listen for those signals yourself, closing is left to you.
   */
  async run(options: Pick<WaitOptions, 'signal'> = {}): Promise<void> {
    const { signal } = checkInput(runOptions, options, 'run options');
    if (signal?.aborted) return this.close();
    const live = () => this.start().then(() => this.closed);
    if (!signal) return closingAtStopSignal(() => this.close(), live);
    await live().finally(onAbort(signal, () => void this.close()));
  }

  /**
   * Asks the lead to approve a plan, and waits for the answer, by default without limit. The verdict is a no with
   * `unanswered` if the lead's handler is missing or fails, if its process has ended, or if it is a session that does
   * not read the request. With no lead on record and no `timeoutMs`, that no comes after five seconds.
   *
   * @example
   * ```ts
   * const { approved, reason } = await bot.requestPlanApproval('Deploy to staging first.', { signal });
   * if (!approved) throw new Error(reason);
   * ```
   */
  requestPlanApproval(plan: string, options: WaitOptions = {}): Promise<Verdict> {
    return this.#ask(() => this.#planRequest(plan), options);
  }

  /**
   * Asks the lead to allow a call, and waits for the answer, by default without limit. If no one can decide, the
   * verdict is a no with `unanswered`, as for {@link Teammate.requestPlanApproval}. A Claude Code lead asks its user,
   * but a session reads such a request only while it has a teammate of its own, even after `agent-teams connect`.
   *
   * @example
   * ```ts
   * const { approved } = await bot.requestPermission({ toolName: 'Bash', input: { command: './deploy' } });
   * ```
   */
  requestPermission(call: ToolCall, options: WaitOptions = {}): Promise<Verdict> {
    return this.#ask(() => permissionRequestFor(this.name, call), options);
  }

  /**
   * Leaves the team. Running handlers get two seconds to finish, and five more once their signals have aborted. Then
   * the bot frees its unfinished tasks with no attempt counted, and leaves the roster. A message whose handler was
   * aborted stays unread. To let all running work finish, use {@link Teammate.drain}.
   *
   * It can take longer if a write waits for a lock. A bot that has agreed to shut down tries to say so for 30 seconds.
   */
  close(): Promise<void> {
    return this.#agent.close(() => this.#leave());
  }

  /**
   * Takes no more tasks or messages, lets those that are running finish however long they take, and closes. If `signal` or
   * `timeoutMs` ends the wait, the bot goes on draining, and {@link Teammate.close} cuts that short.
   */
  async drain(options: WaitOptions = {}): Promise<void> {
    if (!this.#entry) return this.close();
    try {
      // The bot may still be in its start, which can already have taken a task.
      await this.start();
      await this.#agent.wait('its running work to end', options, (signal) => {
        this.#context.isDraining = true;
        void this.#loop.refresh();
        return unlessAborted(this.closed, signal);
      });
    } catch (error) {
      if (!this.closeReason) throw error;
    }
    await this.closed;
  }

  /** @internal Closes the bot, and gives its handlers no time to finish. */
  closeAtOnce(): Promise<void> {
    const closed = this.close();
    this.#abortWork();
    return closed;
  }

  /** @internal For the lead that hosts the teammate. It has a driver once its runtime has started. */
  get driver(): RuntimeDriver | undefined {
    return this.#context.driver;
  }

  /** The same as {@link Teammate.close}. */
  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  /** The teammate joins first, so that a name which is taken starts no process, and the agent finds itself on the roster. */
  async #startRuntime(runtime: Runtime, entry: Member, before: Member | undefined): Promise<void> {
    const owner = {
      ask: (asked: ToolCall | string, options: WaitOptions) =>
        this.#ask(
          () => (typeof asked === 'string' ? this.#planRequest(asked) : permissionRequestFor(this.name, asked)),
          options,
          0,
        ),
      refresh: () => void this.#loop.refresh(),
      abortWork: () => this.#abortWork(),
    };
    const driver = new RuntimeDriver(this.#context, owner, runtime, entry);
    try {
      await driver.start();
    } catch (error) {
      await this.#agent.attempt('leave the team', () => undoJoin(this.#agent, entry, before));
      throw error;
    }
    this.#context.driver = driver;
  }

  #planRequest(planContent: string) {
    return build.planApprovalRequest({ from: this.name, team: this.team, planContent });
  }

  async #ask(request: () => Parameters<typeof askLead>[1], options: WaitOptions, graceMs?: number): Promise<Verdict> {
    const asker = { agent: this.#agent, inbox: this.inbox, awaited: this.#messageWorker.awaited };
    return this.#agent.wait("the lead's answer", options, (signal) =>
      askLead(asker, request(), {
        signal,
        graceMs: graceMs ?? (options.timeoutMs === undefined ? LEAD_GRACE_MS : Infinity),
      }),
    );
  }

  #end(reason: CloseReason): void {
    void this.#agent.close(() => this.#leave(), reason);
  }

  async #update(): Promise<void> {
    const agent = this.#agent;
    this.#context.driver?.noteChange();
    const config = await agent.roster.get().catch(ignoreGone);
    const entry = findMember(config, this.name);
    if (!entry || !isSameMember(entry, this.#entry)) {
      this.#end(entry ? 'replaced' : config ? 'removed' : 'team-deleted');
      return;
    }
    const isOver = config && hasSessionEnded(config);
    // A fake team can be a copy of a session that ended long ago, and bots must still work in it.
    if (isOver && (this.#hasSeenLead || !agent.files.isFake)) {
      // A bot that leaves as soon as it starts would otherwise give no sign of why.
      if (!this.#hasSeenLead)
        agent.warn('SESSION_ENDED', 'is leaving at once: the Claude Code session that owns the team has ended.');
      this.#end('session-ended');
      return;
    }
    if (this.#context.isDraining && !this.#messageWorker.isBusy && !this.#taskWorker.isBusy) {
      this.#end('closed');
      return;
    }
    this.#hasSeenLead ||= !isOver;
    void agent.attempt('follow the budget', () => config && this.#context.driver?.usage.follow(config));
    this.#idleReporter.listedAsActive = entry.isActive;
    const interrupt = await takeInterrupt(agent);
    if (this.#settings.desk) return this.#followDesk(this.#settings.desk, interrupt?.reason);
    if (interrupt) {
      const reason = new DOMException(interrupt.reason, 'AbortError');
      this.#idleReporter.noteInterrupt();
      this.#messageWorker.interrupt(reason);
      this.#taskWorker.interrupt(reason, interrupt.at);
    }
    // A handler that ends during this refresh may have left more work, which only the next refresh is sure to see.
    const isBusy = () => this.#messageWorker.isBusy || this.#taskWorker.isBusy;
    const [wasBusy, timesBegun] = [isBusy(), this.#idleReporter.timesBegun];
    const mail = await this.#readMail();
    for (const { payload, timestamp } of mail ?? []) {
      if (payload.type === 'task_assignment') this.#taskWorker.noteAssignment(payload.taskId, Date.parse(timestamp));
    }
    // Unread mail may say to stop, and a task could cause a crash for which a suspect would be blamed.
    const mayStart = mail !== undefined && !this.#messageWorker.hasSuspects;
    await agent.attempt('look for tasks', () => this.#taskWorker.update(config, mayStart));
    // The lead hears of an outage once, and not after each try to work again.
    const isQuiet = this.#context.outage.isOngoing;
    const hasWorked = wasBusy || this.#idleReporter.timesBegun > timesBegun || isBusy();
    if (!hasWorked && !agent.signal.aborted) await this.#idleReporter.end({ isQuiet });
  }

  async #followDesk(desk: Desk, interrupt: string | undefined): Promise<void> {
    if (interrupt !== undefined) await desk.interrupt(interrupt);
    await this.#readMail();
    if (await desk.hasWork()) await this.#idleReporter.begin();
    else if (!this.#messageWorker.isBusy && !this.#agent.signal.aborted) await this.#idleReporter.end();
  }

  /** A bot whose inbox cannot be read is in an outage, which its lead and `status` then know of. */
  #readMail() {
    return this.#messageWorker.update().catch(async (error: unknown) => {
      if (this.#agent.signal.aborted || isTeamsError(error, 'TEAM_NOT_FOUND')) return undefined;
      await this.#context.outage.noteUnavailable(new UnavailableError(`Its inbox cannot be read: ${messageOf(error)}`));
      return undefined;
    });
  }

  /** Call it once the agent's signal has aborted. */
  #abortWork(): void {
    this.#messageWorker.interrupt(this.#agent.signal.reason as Error);
    this.#taskWorker.abort();
  }

  async #leave(): Promise<void> {
    const agent = this.#agent;
    const settled = Promise.all([this.#messageWorker.settled(), this.#taskWorker.settled()]);
    // A bot that has lost its place in the team has lost its work with it.
    const isStillMember = agent.closeReason === 'closed' || agent.closeReason === 'shutdown';
    if (isStillMember) await atMost(agent.clock, FINISH_MS, settled);
    this.#abortWork();
    await this.#loop.stop();
    await atMost(agent.clock, HANDLER_GRACE_MS, settled);
    await this.#context.driver?.close();
    await this.#messageWorker.crashes.close();
    if (isStillMember) await this.#idleReporter.close();
    await this.#messageWorker.confirmShutdown();
    const freedIds: string[] = [];
    if (this.#entry) await agent.roster.remove(this.#entry, { onFreed: (id) => freedIds.push(id) });
    // A lead that asked for the shutdown knows what becomes of the tasks.
    if (agent.closeReason !== 'closed' || freedIds.length === 0) return;
    const text = `I have left the team, and freed these tasks: ${freedIds.join(', ')}. If I am started again, I take back those that are still free.`;
    await this.#idleReporter.report(text, 'Left with unfinished tasks');
  }
}
