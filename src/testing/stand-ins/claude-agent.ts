import * as z from 'zod';
import { TeamsError } from '../../errors.js';
import { toMessage, type InboxMessage } from '../../protocol/envelope.js';
import type { Payload, PayloadOf } from '../../protocol/messages/message-types.js';
import { requestIdOf } from '../../protocol/messages/parse-message.js';
import { suggestMembers } from '../../protocol/members.js';
import { checkName, USER } from '../../protocol/names.js';
import type { TaskFile } from '../../protocol/task-file.js';
import { sleep } from '../../util/async/clock.js';
import { checkInput } from '../../util/check-input.js';
import type { JsonObject } from '../../util/objects.js';
import { quote } from '../../util/text.js';
import { idOf } from '../arrival-log.js';
import { killedError } from '../fake-process.js';
import { newTaskSchema, POLL_MS, taskIdSchema, taskPatchSchema, textOf } from '../fake-team-options.js';
import type { FakeTeamState } from '../fake-team-state.js';
import { membersOf, namesAndTypes } from '../team-files.js';
import { describeMessages, type FakeWaitOptions } from '../wait-filters.js';
import { append, needsPoll, take, toEntry } from './claude-inbox.js';
import { ClaudeProcess } from './claude-process.js';
import { ClaudeTaskList } from './claude-task-list.js';
import { ignoreRefusal, summaryOf } from './script-answers.js';
import type { Reply, StandIn, StandInTask, StandInTaskPatch } from './stand-in-types.js';
import { TurnLoop } from './turn-loop.js';

/** What a lead and a teammate have in common. */
export abstract class ClaudeAgent implements StandIn {
  readonly received: InboxMessage[] = [];
  protected readonly claude: ClaudeProcess;
  protected readonly tasks: ClaudeTaskList;
  protected readonly loop: TurnLoop;
  /**
   * The messages that were taken from the inbox but not yet given to the script. Claude Code queues messages until a
   * turn ends.
   */
  protected queue: InboxMessage[] = [];
  private lastPoll: Promise<unknown> = Promise.resolve();
  private lastTime = 0;
  private roster: JsonObject[] = [];

  constructor(
    protected readonly state: FakeTeamState,
    readonly name: string,
  ) {
    this.claude = new ClaudeProcess(state.files, state.arrivals, state.generation);
    this.tasks = new ClaudeTaskList(this.claude);
    this.loop = new TurnLoop(state, name);
    this.members();
  }

  async send(to: string, message: string | Payload, options: { summary?: string } = {}): Promise<boolean> {
    this.checkTeam();
    checkName(to, 'The recipient');
    const { summary } = checkInput(z.strictObject({ summary: z.string().optional() }), options, 'options');
    const text = textOf(message);
    if (!this.canReach(to)) {
      const problem = `Current Claude Code writes only to agents on the roster, and ${quote(to)} is not one.`;
      throw new TeamsError('MEMBER_NOT_FOUND', `${problem} ${suggestMembers(to, namesAndTypes(this.members()))}`);
    }
    // A request to approve a plan is the only message that Claude Code sends without the sender's colour.
    const isPlan = typeof message !== 'string' && message.type === 'plan_approval_request';
    const color = isPlan ? undefined : this.entry()?.color;
    const fields = { from: this.name, text, summary, timestamp: this.claude.timestamp(), color };
    return append(this.claude, to, toEntry(fields, this.claude.isOld));
  }

  async deliver(): Promise<InboxMessage[]> {
    const batch = await this.poll();
    this.queue = this.queue.filter((message) => !batch.includes(message));
    return batch;
  }

  listTasks(): Promise<TaskFile[]> {
    return this.tasks.list();
  }

  async createTask(task: StandInTask): Promise<TaskFile> {
    this.state.checkOpen();
    return this.tasks.create(checkInput(newTaskSchema, task, 'task'));
  }

  async updateTask(id: string, patch: StandInTaskPatch): Promise<TaskFile> {
    this.state.checkOpen();
    const before = await this.tasks.get(checkInput(taskIdSchema, id, 'task id'));
    const task = await this.tasks.update(id, checkInput(taskPatchSchema, patch, 'change to a task'));
    if (patch.owner && patch.owner !== before?.owner && this.canReach(patch.owner)) {
      const { subject, description } = task;
      const fields = { taskId: id, subject, description, assignedBy: this.name, timestamp: this.claude.timestamp() };
      await this.send(patch.owner, { type: 'task_assignment', ...fields });
    }
    return task;
  }

  async deleteTask(id: string): Promise<void> {
    this.state.checkOpen();
    await this.tasks.delete(checkInput(taskIdSchema, id, 'task id'));
  }

  async stop(): Promise<void> {
    await this.loop.stop();
    this.state.throwFailure();
  }

  /** Dies as soon as that leaves no lock and no torn file, which are faults of their own. */
  async kill(): Promise<void> {
    this.loop.kill();
    while (this.claude.unfinished > 0) await sleep(this.state.files.environment.clock, 1);
    this.claude.death = killedError(this.name);
  }

  /** Makes this the successor of a killed stand-in. `revive` undoes the death in the config, once it starts. */
  succeeding(revive: () => Promise<unknown>): this {
    this.loop.prepare = revive;
    return this;
  }

  /** Stops without waiting for the script, which may itself be waiting for something that will never come. */
  stopWithoutWaiting(): Promise<unknown> {
    void this.loop.stop();
    return this.lastPoll;
  }

  /** Whether a poll could find anything. This check takes no step of the scheduler. */
  protected hasMail(): boolean {
    return needsPoll(this.claude, this.name);
  }

  protected async takeMail(): Promise<InboxMessage[]> {
    const entries = await take(this.claude, this.name, this.isInProcess());
    return entries.map((entry) => toMessage(idOf(entry), entry));
  }

  /** What Claude Code itself does with a message, regardless of the model's reaction. */
  protected onTaken?(message: InboxMessage): Promise<void>;

  /** The roster, or the last readable one if the config is broken or gone: a running Claude Code remembers its team. */
  protected members(): JsonObject[] {
    const config = this.state.files.json(this.state.files.config);
    if (config !== undefined) this.roster = membersOf(config);
    return this.roster;
  }

  protected entry(name = this.name): JsonObject | undefined {
    return this.members().find((member) => member.name === name);
  }

  protected canReach(name: string): boolean {
    return this.claude.isOld || (name !== USER && this.entry(name) !== undefined);
  }

  /** The time in a request's id. Two requests within one millisecond must still differ. */
  protected uniqueTime(): number {
    this.lastTime = Math.max(this.claude.now(), this.lastTime + 1);
    return this.lastTime;
  }

  /** Polls run one at a time, as they do in Claude Code, so that the loop and a wait cannot both take a message. */
  protected poll(): Promise<InboxMessage[]> {
    const poll = this.lastPoll.then(async () => {
      this.state.checkOpen();
      const batch = await this.takeMail();
      for (const message of batch) await this.onTaken?.(message).catch(ignoreRefusal);
      this.received.push(...batch);
      this.queue.push(...batch);
      return batch;
    });
    this.lastPoll = poll.catch(() => undefined);
    return poll;
  }

  /**
   * Polls only if the inbox needs it. The file operations of an idle stand-in would advance a seeded clock while the
   * test waits for something else.
   */
  protected async pollIfNeeded(): Promise<void> {
    await (this.hasMail() ? this.poll() : this.lastPoll);
  }

  protected isInProcess(): boolean {
    return false;
  }

  protected async reply(to: string, reply: Reply): Promise<void> {
    await this.send(to, reply, typeof reply === 'string' ? { summary: summaryOf(reply) } : {}).catch(ignoreRefusal);
  }

  protected async ask<Type extends Payload['type']>(
    to: string,
    request: Payload,
    types: Type[],
    options?: FakeWaitOptions,
    afterSending?: () => Promise<void>,
  ): Promise<PayloadOf<Type>> {
    const isAnswer = (payload: Payload): payload is PayloadOf<Type> =>
      types.some((type) => type === payload.type) && requestIdOf(payload) === requestIdOf(request);
    const dropped = (await this.send(to, request)) ? '' : ' (old Claude Code dropped it: the inbox was locked)';
    await afterSending?.();
    const { clock } = this.state.files.environment;
    let polledAt = -Infinity;
    const findAnswer = async () => {
      if (this.claude.death) throw this.claude.death;
      const isDue = this.state.pollMs <= POLL_MS || clock.elapsed() - polledAt >= this.state.pollMs;
      if (isDue) polledAt = clock.elapsed();
      if (isDue && !this.state.isClosed) await this.pollIfNeeded();
      return this.received.map(({ payload }) => payload).find(isAnswer);
    };
    const explain = (): [string, string] => [
      `an answer from ${quote(to)} to the ${request.type} of ${quote(this.name)}${dropped}`,
      describeMessages('Messages that did arrive', this.state.arrivals.messages),
    ];
    return this.state.until(findAnswer, explain, options);
  }

  protected checkTeam(): void {
    this.state.checkOpen();
    if (this.state.hasTeam()) return;
    throw new TeamsError('TEAM_NOT_FOUND', `The fake team ${quote(this.state.files.team)} was deleted.`);
  }
}
