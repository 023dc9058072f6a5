import { z } from 'zod';
import type { InboxClient } from '../../inbox/inbox-client.js';
import { isSameMember } from '../../protocol/members.js';
import { build } from '../../protocol/messages/build-message.js';
import { foldersOf } from '../../protocol/names.js';
import type { Member } from '../../protocol/team-config.js';
import type { TaskQueue } from '../../tasks/task-queue.js';
import { checkInput } from '../../util/check-input.js';
import { atMost, bounded } from '../../util/deadline.js';
import { withoutEmpty } from '../../util/objects.js';
import { isSignal, type WaitOptions } from '../../util/wait-options.js';
import { HANDLER_GRACE_MS, Seat } from '../shared/agent-context.js';
import { AgentTasks } from '../shared/agent-tasks.js';
import type { Verdict } from '../shared/decision.js';
import { takeInterrupt } from '../shared/interrupts.js';
import { ObservedInbox } from '../shared/observed-inbox.js';
import { Pulse } from '../shared/refresh-loop.js';
import { askLead, type ToolCall } from './ask-lead.js';
import { Turn } from './idle-reporter.js';
import { join } from './join-team.js';
import { BotMail } from './message-worker.js';
import { BotTasks } from './task-worker.js';
import { checkTeammateOptions, type BotSettings, type TeammateOptions } from './teammate-options.js';

const runOptions = z.strictObject({ signal: z.custom<AbortSignal>(isSignal, 'expected an AbortSignal').optional() });

/**
 * A program as a member of a team. Claude Code and a {@link TeamLead} treat it like any other teammate.
 *
 * @example
 * ```ts
 * const bot = new Teammate({
 *   store: new TeamStore(),
 *   team: 'review',
 *   name: 'lint-bot',
 *   onTask: (task) => `Linted ${task.subject}`,
 *   onMessage: (message, { reply }) => reply(`You said: ${message.body}`),
 * });
 * await bot.run();
 * ```
 */
export class Teammate implements AsyncDisposable {
  /** Its name on the roster. */
  readonly name: string;
  /** Its team. */
  readonly team: string;
  /** Sends as the bot. */
  readonly inbox: InboxClient;
  /** The team's tasks. */
  readonly tasks: TaskQueue;
  /** Resolves once the bot has left, for whatever reason. It never rejects. */
  readonly closed: Promise<void>;
  readonly #settings: BotSettings;
  readonly #seat: Seat;
  readonly #pulse: Pulse;
  readonly #turn: Turn;
  readonly #mail: BotMail;
  readonly #work: BotTasks;
  #entry: Member | undefined;

  /** Checks the options. Nothing is read or written before {@link Teammate.start}. */
  constructor(options: TeammateOptions) {
    const settings = (this.#settings = checkTeammateOptions(options));
    const seat = (this.#seat = new Seat(settings.store, settings.team, settings.name));
    ({ name: this.name, team: this.team, closed: this.closed } = seat);
    this.inbox = new ObservedInbox(seat, (sending) => void this.#turn.noteSend(sending));
    this.tasks = new AgentTasks(seat);
    this.#pulse = new Pulse(seat, () => this.#look());
    this.#turn = new Turn(seat, settings, this.inbox, () => void this.#pulse.beat());
    const bench = { seat, settings, tasks: this.tasks, turn: this.#turn };
    this.#work = new BotTasks(bench, this.#pulse);
    this.#mail = new BotMail(bench, this.inbox, this.#pulse, () => this.#end('was shut down'));
  }

  /**
   * Joins the team and starts working. After a crash it takes its old place and resumes its tasks.
   *
   * @throws `TEAM_NOT_FOUND`, or `MEMBER_EXISTS` if a live process has this name.
   */
  start(): Promise<void> {
    return this.#seat.start(async () => {
      const { paths, team } = this.#seat;
      const { agentType, color } = this.#settings;
      this.#entry = await join(this.#seat, this.inbox, withoutEmpty({ agentType, color }));
      const folders = foldersOf(team).flatMap((name) => [paths.team(name), paths.inboxes(name), paths.taskList(name)]);
      await this.#pulse.start(folders);
    });
  }

  /** Starts the bot, and resolves once it has left: on shutdown, when `signal` aborts, or at the team's end. */
  async run(options: Pick<WaitOptions, 'signal'> = {}): Promise<void> {
    const { signal } = checkInput(runOptions, options, 'run options');
    if (signal?.aborted) return this.close();
    const close = () => void this.close();
    signal?.addEventListener('abort', close);
    try {
      await this.start();
      await this.closed;
    } finally {
      signal?.removeEventListener('abort', close);
    }
  }

  /** Asks the lead to approve a plan, and waits for the answer. */
  requestPlanApproval(plan: string, options: WaitOptions = {}): Promise<Verdict> {
    return this.#ask(() => build.planApprovalRequest({ from: this.name, team: this.team, planContent: plan }), options);
  }

  /** Asks the lead for permission, and waits for the answer. A Claude Code lead asks its user. */
  requestPermission(call: ToolCall, options: WaitOptions = {}): Promise<Verdict> {
    return this.#ask(() => build.permissionRequest({ ...call, from: this.name }), options);
  }

  /** Aborts its handlers, gives them five seconds to end, frees its tasks and takes it off the roster. */
  close(): Promise<void> {
    return this.#seat.close(() => this.#leave());
  }

  /** The same as {@link Teammate.close}. */
  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  async #ask(request: () => Parameters<typeof askLead>[1], options: WaitOptions): Promise<Verdict> {
    const asker = { seat: this.#seat, inbox: this.inbox, awaited: this.#mail.awaited };
    this.#seat.checkStarted();
    return bounded(this.#seat, "the lead's answer", options, (signal) => askLead(asker, request(), signal));
  }

  #end(why: string): void {
    void this.#seat.close(() => this.#leave(), why);
  }

  /** The bot's entry, unless it is gone or a successor's by now. */
  async #ownEntry(): Promise<Member | undefined> {
    const member = await this.#seat.roster.find(this.name);
    return isSameMember(member, this.#entry) ? member : undefined;
  }

  async #look(): Promise<void> {
    const seat = this.#seat;
    const entry = await this.#ownEntry();
    if (!entry) {
      this.#end('is no longer on the roster');
      return;
    }
    this.#turn.listedAsActive = entry.isActive;
    const interrupt = await takeInterrupt(seat);
    if (interrupt) {
      const reason = new DOMException(interrupt.reason, 'AbortError');
      this.#turn.noteInterrupt();
      this.#mail.interrupt(reason);
      this.#work.interrupt(reason, interrupt.at);
    }
    // A handler that ends during this look may have left more work, which only the next look is sure to see.
    const isBusy = () => this.#mail.isBusy || this.#work.isBusy;
    const wasBusy = isBusy();
    for (const { payload, timestamp } of (await seat.attempt('read its inbox', () => this.#mail.look())) ?? []) {
      if (payload.type === 'task_assignment') this.#work.noteAssignment(payload.taskId, Date.parse(timestamp));
    }
    await seat.attempt('look for tasks', () => this.#work.look());
    if (!wasBusy && !isBusy() && !seat.signal.aborted) await this.#turn.end();
  }

  async #leave(): Promise<void> {
    const seat = this.#seat;
    const stopped = Promise.all([this.#mail.stop(), this.#work.stop()]);
    await this.#pulse.stop();
    await atMost(seat.clock, HANDLER_GRACE_MS, stopped);
    await this.#mail.confirmShutdown();
    if (this.#entry) await seat.roster.remove(this.#entry);
  }
}
