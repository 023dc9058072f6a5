import * as z from 'zod';
import { withErrorSubject } from '../../errors.js';
import { recordHistory } from '../../history/record-history.js';
import type { InboxClient } from '../../inbox/inbox-client.js';
import type { InboxMessage } from '../../protocol/envelope.js';
import { LEAD } from '../../protocol/names.js';
import { spendingOf, usageByName, withoutUsage } from '../../protocol/spending.js';
import type { ProcessIdentity, TeamConfig } from '../../protocol/team-config.js';
import type { PermissionMode } from '../../protocol/verdict.js';
import type { Usage } from '../../runtimes/runtime.js';
import type { TaskQueue } from '../../tasks/task-queue.js';
import { checkInput } from '../../util/check-input.js';
import { atMost, unlessAborted } from '../../util/async/deadline.js';
import { isObject } from '../../util/objects.js';
import type { WaitOptions } from '../../util/wait-options.js';
import { AgentContext, HANDLER_GRACE_MS, type CloseReason } from '../shared/agent-context.js';
import { ignoreGone } from '../shared/agent-roster.js';
import { leaveInterrupt } from '../shared/interrupts.js';
import { RefreshLoop } from '../shared/refresh-loop.js';
import { Approvals } from './approvals.js';
import { HostedTeammates, type RuntimeSpawnOptions, type SpawnedRuntimeTeammate } from './control/hosted-teammates.js';
import { setPermissionMode } from './control/set-permission-mode.js';
import { LeadEngine, type LeadWait } from './engine/lead-engine.js';
import type { ShutdownOutcome } from './engine/replies.js';
import { LeadDispatcher } from './lead-dispatcher.js';
import { checkLeadOptions, type LeadSettings, type TeamLeadOptions } from './lead-options.js';
import { giveUpLead, isLedBy, takeLead } from './leadership.js';
import { FailedTasks } from './problems/failed-tasks.js';
import { reportFailedTurns } from './problems/failed-turns.js';
import { followBudget } from './problems/follow-budget.js';
import { followOutages } from './problems/follow-outages.js';
import { problemReporter, type ReportProblem } from './problems/teammate-problem.js';
import { watchStalls } from './problems/watch-stalls.js';
import type { SpawnedTeammate, SpawnOptions } from './spawn-teammate.js';
import { TeammateSupervisor } from './teammate-supervisor.js';

const nonEmptyText = z.string().refine((text) => text.trim() !== '', 'must not be empty');

/**
 * A program as the lead of a team, whose teammates are Claude Code processes, bots, or any agent with a runtime. Each
 * agent has a context of its own, so token cost grows with each teammate and each broadcast.
 *
 * The lead frees the tasks of a teammate that dies, and takes it off the roster. It tells a Claude Code teammate when a
 * task that it owns is no longer blocked, and to stop when its running task is cancelled, deleted or reassigned. It
 * says nothing when a task is released, so call `interrupt` too if you release a running task.
 *
 * A wait has no time limit unless you pass `timeoutMs` or `signal`. Its `TIMEOUT` error says what it was waiting for.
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
  /** Resolves once it has stopped leading, after `close` or because it lost its team. It never rejects. */
  readonly closed: Promise<void>;
  readonly #settings: LeadSettings;
  readonly #agent: AgentContext;
  readonly #loop: RefreshLoop;
  readonly #supervisor: TeammateSupervisor;
  readonly #hosted: HostedTeammates;
  readonly #followBudget: (config: TeamConfig) => void;
  readonly #dispatcher: LeadDispatcher;
  readonly #approvals: Approvals;
  readonly #engine: LeadEngine;
  readonly #failedTasks: FailedTasks | undefined;
  readonly #reportProblem: ReportProblem | undefined;
  /** Mail from a refresh that then failed to read the roster. The next refresh dispatches it. */
  #undispatched: InboxMessage[] = [];
  /** This process, as the team's config records it. */
  #identity: ProcessIdentity | undefined;
  #recorder: { close(): Promise<void> } | undefined;
  #reportOutages: ((config: TeamConfig) => void) | undefined;
  #config: TeamConfig | undefined;
  #stallWatch: Promise<unknown> | undefined;

  /** Checks the options. Nothing is read or written before {@link TeamLead.start}. */
  constructor(options: TeamLeadOptions) {
    const { store, team, onProblem } = (this.#settings = checkLeadOptions(options));
    const agent = (this.#agent = new AgentContext(store, team, LEAD, () => this.close()));
    ({ team: this.team, closed: this.closed } = agent);
    const { inbox, tasks } = agent.openClients((sending) => this.#engine.noteSend(sending));
    [this.inbox, this.tasks] = [inbox, tasks];
    const report = (this.#reportProblem = onProblem && problemReporter(agent, onProblem));
    this.#followBudget = followBudget(agent, report, this.#settings.desk);
    this.#failedTasks = report && new FailedTasks(agent, report);
    this.#approvals = new Approvals(agent, this.#settings.onApproval);
    const loop = (this.#loop = new RefreshLoop(agent, () => this.#update()));
    this.#settings.desk?.onChange(() => loop.refresh());
    const hosted = (this.#hosted = new HostedTeammates(agent));
    const engine = (this.#engine = new LeadEngine(agent, inbox, loop));
    const supervisor = (this.#supervisor = new TeammateSupervisor(
      agent,
      inbox,
      () => loop.refresh(),
      engine,
      hosted,
      report,
    ));
    this.#dispatcher = new LeadDispatcher(agent, this.#settings, { inbox, supervisor, engine, loop });
  }

  /** Why the lead closed, from the moment that it begins to. Until then it is `undefined`. */
  get closeReason(): CloseReason | undefined {
    return this.#agent.closeReason;
  }

  /**
   * Creates the team. If the team exists and its last lead has closed or died, this lead takes its place, and adopts
   * the teammates that are still running.
   *
   * @throws `TEAM_ACTIVE` if another lead is alive, or if it may be and `takeOver` is not set.
   */
  start(): Promise<void> {
    const enter = async () => {
      const agent = this.#agent;
      const { store, team } = agent;
      this.#identity = await takeLead(agent, this.#settings);
      this.#recorder ??= await agent.attempt("record the team's history", () => recordHistory(store, team));
      const report = this.#reportProblem;
      this.#reportOutages = report && followOutages(report, agent.clock.now());
      await this.#loop.start();
      // Until a dead teammate's task is free, `ensure` would take it for running, and leave its old text to run again.
      for (const { name } of this.#config?.members ?? []) await this.#supervisor.settled(name);
      if (!report) return;
      this.#stallWatch = agent.attempt('watch for stalls', () =>
        watchStalls(agent, report, this.#settings.stalledAfterMs),
      );
    };
    return withErrorSubject({ team: this.team }, {}, () => this.#agent.start(enter));
  }

  /**
   * Runs a `Teammate` with this runtime in the lead's process, and resolves once it is ready for messages. It needs no
   * tmux, and ends with the lead.
   *
   * @throws `SPAWN_FAILED`, with the cause. The roster is then as it was.
   */
  spawn(options: RuntimeSpawnOptions): Promise<SpawnedRuntimeTeammate>;
  /**
   * Starts Claude Code as a teammate, in tmux on a private socket, and resolves once it is ready for messages. It needs
   * `tmux`, and a Claude Code that is signed in and trusts the folder. Unless the store's root is `~/.claude`, Claude
   * Code looks for its sign-in and settings in that root.
   *
   * The teammate loads the project's context, such as `CLAUDE.md`, and otherwise knows only what you send it. Mail that
   * an earlier teammate of this name left unread is marked as read, with a warning.
   *
   * @throws `SPAWN_FAILED`, with what its terminal showed. The roster is then as it was. Settings with
   * `disableAllHooks`, or with anything malformed under `hooks`, are refused, since the teammate would never get ready.
   */
  spawn(options: SpawnOptions): Promise<SpawnedTeammate>;
  spawn(options: SpawnOptions | RuntimeSpawnOptions): Promise<SpawnedTeammate | SpawnedRuntimeTeammate> {
    const name = isObject(options) ? options.name : undefined;
    return this.#call<SpawnedTeammate | SpawnedRuntimeTeammate>(name, options, () => {
      checkInput(z.object({}), options, 'spawn options');
      // A `runtime` that is undefined by mistake is refused, and does not start Claude Code in its place.
      if ('runtime' in options) return this.#supervisor.spawnHosted(options);
      const permissionMode = options.permissionMode ?? this.#settings.permissionMode;
      return this.#supervisor.spawn({ ...options, permissionMode });
    });
  }

  /**
   * Asks a teammate, and gives its reply. Questions to one teammate go one at a time. A lead with no `onMessage` marks
   * the answer as read.
   *
   * - A bot's `reply` names its question. Without one, the answer is its first message since the question, or else
   *   `''`.
   * - A program with its own `InboxClient` loop answers with `{ replyTo: message.id }`, or else by its first message
   *   once it has acked the question. If it never answers, `ask` keeps waiting.
   * - Claude Code does not say which question it answers, so the match is best effort. If it sends no message, the
   *   answer is the last words of its turn.
   *
   * @throws `TURN_FAILED`, with the reason, if the turn or the bot's handler fails or is interrupted before it answers,
   * or if Claude Code takes the question and shows no sign of a turn for 30 minutes.
   */
  ask(name: string, question: string, options: WaitOptions = {}): Promise<string> {
    return this.#wait(name, `an answer from ${name}`, options, (wait) => {
      checkInput(nonEmptyText, question, 'question');
      return this.#engine.ask(name, question, wait);
    });
  }

  /**
   * Resolves once the named teammates, or else all teammates, have no unread mail and have ended their turns. A
   * teammate that leaves during the wait counts as idle, and so does a bot that has not yet noticed a new task. To wait
   * for tasks, use `tasks.waitForAll`.
   *
   * A program with its own `InboxClient` loop is idle once it has acked its mail and owes no answer. If it ever sends
   * an idle notice, the lead expects one after every turn.
   */
  waitForIdle(names?: string | string[], options: WaitOptions = {}): Promise<void> {
    return this.#wait(names, 'teammates to go idle', options, (wait) => {
      const list = checkInput(z.array(z.string()).optional(), typeof names === 'string' ? [names] : names, 'names');
      return this.#engine.waitForIdle(list, wait);
    });
  }

  /**
   * Stops a teammate now, where a message would wait for the end of its turn. The signals of a bot's handlers abort,
   * and a runtime's turn ends.
   *
   * A Claude Code from `spawn` or `launchCommand` finishes a tool call that is running. Its next call is refused, once,
   * and its model reads the reason. Until then its subagents' calls are refused too. For any other Claude Code, this
   * warns.
   */
  interrupt(name: string, reason: string): Promise<void> {
    return this.#call(name, {}, () =>
      leaveInterrupt(this.#agent, name, checkInput(nonEmptyText.max(10_000), reason, 'reason')),
    );
  }

  /**
   * Asks a teammate to exit. If it agrees, this resolves once it is off the roster and its tasks are free. A model can
   * ignore the request, so pass `timeoutMs` in a program that runs unattended.
   */
  requestShutdown(name: string, options: WaitOptions & { reason?: string | undefined } = {}): Promise<ShutdownOutcome> {
    const request = async (wait: LeadWait) => {
      const outcome = await this.#engine.requestShutdown(name, options.reason, wait);
      // Its tasks are freed after it has left the roster.
      if (outcome.approved) await unlessAborted(this.#supervisor.settled(name), wait.signal);
      return outcome;
    };
    return this.#wait(name, `${name} to shut down`, options, request, ['reason']);
  }

  /**
   * Ends a spawned teammate at once, without asking it, and with all that it started. It resolves once the teammate is
   * off the roster and its tasks are free.
   *
   * @throws `INVALID_INPUT` for a teammate that `spawn` did not start. Use `requestShutdown` for that one.
   */
  stop(name: string): Promise<void> {
    return this.#call(name, {}, () => this.#supervisor.stop(name));
  }

  /**
   * Changes which tool calls a teammate must ask about. For a teammate spawned with a runtime, it resolves once the
   * mode is set. Any other teammate gets a request that has no answer, so the lead warns if it cannot know that it is
   * obeyed.
   *
   * @throws `INVALID_INPUT` if the teammate is known not to obey: its runtime has no modes, or it is a current Claude
   * Code in a terminal.
   */
  setPermissionMode(name: string, mode: PermissionMode): Promise<void> {
    return this.#call(name, {}, () => {
      const context = { agent: this.#agent, inbox: this.inbox, hosted: this.#hosted };
      return setPermissionMode(context, name, checkInput(nonEmptyText, mode, 'mode'));
    });
  }

  /**
   * What each teammate has spent, as its runtime reports it. The count is stored with the team, so it includes
   * teammates that have left and earlier leads' time, and adds up all who held a name.
   * A teammate that has reported nothing has no entry.
   */
  usage(): Record<string, Usage> {
    // A teammate in this process may have written since the lead last read the team.
    const config = this.#config && (this.#agent.files.configs.lastSeen(this.team) ?? this.#config);
    return config ? Object.fromEntries(usageByName(spendingOf(config))) : {};
  }

  /** Starts the team's count anew, so that agents which the budget has stopped go on. Each task keeps its `usage`. */
  async resetUsage(): Promise<void> {
    await this.#call(undefined, {}, () => this.#agent.roster.change(withoutUsage));
  }

  /**
   * Ends the teammates that it spawned, with all that they started, frees their tasks, and stops leading. Bots run on,
   * and the team's files stay until `store.delete`. If the program dies without this call, teammates with a runtime end
   * with it, and those in tmux run on until a later lead of the team closes.
   */
  close(): Promise<void> {
    return this.#agent.close(() => this.#leave());
  }

  /** The same as {@link TeamLead.close}. */
  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  #wait<T>(
    member: unknown,
    what: string,
    options: WaitOptions,
    work: (wait: LeadWait) => Promise<T>,
    keys?: string[],
  ): Promise<T> {
    let wait: LeadWait | undefined;
    const describe = () => (wait?.obstacle ? `${what}. ${wait.obstacle}` : what);
    const run = (signal: AbortSignal) => work((wait = { signal }));
    return this.#call(member, options, () => this.#agent.wait(describe, options, run, keys));
  }

  /** Runs a call that needs a running lead. Its error names the team, and the member as the caller gave it. */
  #call<T>(member: unknown, options: WaitOptions, call: () => Promise<T>): Promise<T> {
    return withErrorSubject({ team: this.team, member }, options, () => {
      this.#agent.checkStarted();
      return call();
    });
  }

  async #update(): Promise<void> {
    const { roster } = this.#agent;
    // The mail is read before the roster, so that each sender is on that roster unless it has left.
    const mail = await this.#agent.attempt('read its inbox', () => this.#dispatcher.take());
    this.#undispatched = this.#undispatched.concat(mail ?? []);
    const config = await roster.get().catch(ignoreGone);
    if (!config) return void this.#agent.close(() => this.#leave(), 'team-deleted');
    if (config.leadProcess && !isLedBy(config, this.#identity))
      return void this.#agent.close(() => this.#leave(), 'replaced');
    this.#config = config;
    void this.#agent.attempt('follow its budget', () => this.#followBudget(config));
    this.#reportOutages?.(config);
    const newMail = this.#undispatched.splice(0);
    const answers = await this.#engine.update(config, newMail);
    reportFailedTurns(this.#agent, this.#settings, this.#reportProblem, { mail: newMail, answers });
    await this.#agent.attempt('follow its teammates', () => this.#supervisor.update(config));
    await this.#dispatcher.dispatch(config, newMail, answers);
    await this.#agent.attempt('look for tasks that await approval', () => this.#approvals.update());
    await this.#agent.attempt('look for failed tasks', () => this.#failedTasks?.update());
  }

  async #leave(): Promise<void> {
    const agent = this.#agent;
    await Promise.all([this.#loop.stop(), this.#approvals.settled(), this.#stallWatch]);
    if (agent.closeReason === 'closed')
      await agent.attempt('look for failed tasks', () => this.#failedTasks?.update({ isLast: true }));
    await Promise.all([atMost(agent.clock, HANDLER_GRACE_MS, this.#dispatcher.stop()), this.#supervisor.close()]);
    await this.#dispatcher.ack();
    await agent.attempt("finish the team's history", () => this.#recorder?.close());
    await giveUpLead(agent, this.#identity);
  }
}
