import { messageOf, isTeamsError } from '../../../errors.js';
import type { InboxMessage } from '../../../protocol/envelope.js';
import { mayBeClaudeCode, memberKind } from '../../../protocol/member-kind.js';
import type { Task } from '../../../protocol/task-file.js';
import type { Member } from '../../../protocol/team-config.js';
import type { Verdict } from '../../../protocol/verdict.js';
import { REPORT_ID_PREFIX } from '../../../protocol/messages/report-id.js';
import type { Runtime, RuntimeHost, Turn, TurnOutput } from '../../../runtimes/runtime.js';
import { fitResult } from '../../../tasks/result-schema.js';
import type { TaskQueue } from '../../../tasks/task-queue.js';
import { onDeadline } from '../../../util/async/deadline.js';
import { quote, shorten } from '../../../util/text.js';
import type { WaitOptions } from '../../../util/wait-options.js';
import type { AgentContext } from '../../shared/agent-context.js';
import { QUESTION_ID_PREFIX, type MessageContext } from '../../shared/handle-message.js';
import type { IdleReporter } from '../idle-reporter.js';
import type { OutageKeeper } from '../outage-keeper.js';
import type { TaskContext } from '../tasks/task-context.js';
import { cannotAnswer } from '../ask-lead.js';
import type { BotSettings } from '../teammate-options.js';
import { recordDenial, unansweredError, type Asked } from './denials.js';
import { Drafts } from './drafts.js';
import { messagePrompt, taskPrompt } from './prompts.js';
import { SentMail } from './sent-mail.js';
import { SessionKeeper } from './session-keeper.js';
import { UsageMeter } from './usage-meter.js';

/** What the driver needs of its `Teammate`. */
export interface DriverOwner {
  /** Asks for permission for a call, or for approval of a plan. */
  ask(asked: Asked, options: WaitOptions): Promise<Verdict>;
  refresh(): void;
  abortWork(): void;
}

/** Turns a teammate's tasks and messages into a runtime's turns. The workers see to it that it gets one at a time. */
export class RuntimeDriver {
  readonly #sessions: SessionKeeper;
  readonly usage: UsageMeter;
  readonly #drafts: Drafts;
  /** The members who have not written since the agent wrote to them, and whether it did so with its own tools. */
  readonly #awaitedReplies = new Map<string, 'own' | 'automatic'>();
  #turn: { mail: SentMail; ended: AbortController; stop: AbortController; taskId: string | undefined } | undefined;

  constructor(
    private readonly context: {
      agent: AgentContext;
      settings: BotSettings;
      tasks: TaskQueue;
      idleReporter: IdleReporter;
      outage: OutageKeeper;
    },
    private readonly owner: DriverOwner,
    runtime: Runtime,
    entry: Member,
  ) {
    this.usage = new UsageMeter(context.agent, context.outage);
    this.#drafts = new Drafts(context.agent);
    this.#sessions = new SessionKeeper(context.agent, runtime, this.#hostFor(entry));
  }

  /** It stays true after an abort, until the agent has really stopped. */
  get isInTurn(): boolean {
    return this.#turn !== undefined;
  }

  async start(): Promise<void> {
    await this.#sessions.open();
    // The last holder of the name may have died in a turn.
    await this.#drafts.release();
  }

  /** Call it whenever the team's files may have changed. */
  noteChange(): void {
    void this.#turn?.mail.look();
  }

  async doTask(task: Task, { inputs, signal, cwd }: TaskContext): Promise<unknown> {
    const prompt = taskPrompt(this.context.agent.name, task, inputs);
    const { text, result } = (await this.#run({ type: 'task', task, inputs, prompt }, signal, cwd)).output;
    // An agent that gave its result with the team's tools has left it on the task.
    const { result: given = result } = await this.context.tasks.get(task.id);
    return given === undefined ? fitResult(task, text, 'words') : fitResult(task, given);
  }

  async answer(message: InboxMessage, { reply, signal }: MessageContext): Promise<void> {
    const { agent, idleReporter } = this.context;
    const isReply = await this.#isReply(message);
    const prompt = messagePrompt(agent.name, message, isReply);
    const { output, mail } = await this.#run({ type: 'message', message, prompt }, signal);
    const to = message.from === agent.name ? agent.lead : message.from;
    const [written] = await mail.to(to);
    if (written) {
      // A lead's `ask` takes the first message since the question, unless one names the question.
      const isMistakable =
        written.replyTo !== undefined || mail.earlierTo(to).some(({ timestamp }) => timestamp >= message.timestamp);
      if (message.id.startsWith(QUESTION_ID_PREFIX) && written.replyTo !== message.id && isMistakable)
        await reply(written.body);
    } else if (output.text.trim() === '') return;
    else if (isReply) idleReporter.note(output.text);
    else {
      await reply(output.text);
      this.#awaitedReplies.set(to, 'automatic');
    }
  }

  /** Changes the mode of this session and of later ones, and rejects if the runtime cannot. */
  changeMode(mode: string): Promise<void> {
    return this.#sessions.setPermissionMode(mode);
  }

  async obeyModeRequest(mode: string): Promise<void> {
    const { agent, idleReporter } = this.context;
    try {
      await this.changeMode(mode);
    } catch (error) {
      const problem = `could not change to the permission mode ${quote(mode)}: ${messageOf(error)}`;
      agent.warn('MODE_NOT_CHANGED', problem, { cause: error });
      await idleReporter.report(`I ${shorten(problem)}`, 'The permission mode was not changed');
      return;
    }
    await agent.attempt('record its permission mode', () => agent.roster.update(agent.name, { mode }));
  }

  async close(): Promise<void> {
    await this.#sessions.close();
    const { closeReason } = this.context.agent;
    if (closeReason === 'shutdown' || closeReason === 'removed') await this.#sessions.forget();
    await this.usage.settled();
  }

  /** Claude Code and an agent's own tools set no `replyTo`, so their first message after this agent wrote to them counts as a reply. */
  async #isReply({ id, from, replyTo }: InboxMessage): Promise<boolean> {
    const awaited = this.#awaitedReplies.get(from);
    this.#awaitedReplies.delete(from);
    if (replyTo !== undefined || id.startsWith(REPORT_ID_PREFIX)) return true;
    if (!awaited || id.startsWith(QUESTION_ID_PREFIX)) return false;
    const kind = memberKind(await this.context.agent.roster.get(), from);
    return mayBeClaudeCode(kind) || (kind === 'bot' && awaited === 'own');
  }

  async #run(turn: Turn, signal: AbortSignal, cwd?: string): Promise<{ output: TurnOutput; mail: SentMail }> {
    const mail = new SentMail(this.context.agent);
    const ended = new AbortController();
    const stop = new AbortController();
    const unlink = onDeadline(this.context.agent.clock, { signals: [signal] }, (reason) => stop.abort(reason));
    this.#turn = { mail, ended, stop, taskId: turn.type === 'task' ? turn.task.id : undefined };
    try {
      await mail.look();
      const run = () => this.#sessions.runTurn(turn, stop.signal, cwd);
      return { output: await this.usage.during(this.#turn.taskId, stop, run), mail };
    } finally {
      unlink();
      ended.abort(new Error('the turn has ended'));
      await Promise.all([mail.look(), this.#drafts.release()]);
      for (const name of mail.recipients) this.#awaitedReplies.set(name, 'own');
      this.#turn = undefined;
      this.owner.refresh();
    }
  }

  #hostFor({ color }: Member): RuntimeHost {
    const { agent, settings } = this.context;
    const { team, name, signal } = agent;
    const ask = async (asked: Asked, options?: { signal?: AbortSignal }) => {
      const turn = this.#turn;
      const signals = [options?.signal, turn?.ended.signal].filter((each) => each !== undefined);
      const timeoutMs = settings.permissionTimeoutMs;
      // Whatever keeps the answer from coming is a no, with the reason.
      const verdict = await this.owner
        .ask(asked, { signal: AbortSignal.any(signals), timeoutMs })
        .catch((error: unknown): Verdict =>
          isTeamsError(error, 'TIMEOUT') && !signals.some((each) => each.aborted)
            ? { approved: false, reason: `The lead did not answer within ${timeoutMs} ms.`, unanswered: true }
            : cannotAnswer(error),
        );
      // A teammate that closes hears no answer. Its turn would end quickly with the work undone, and count as a success.
      if (signal.aborted) this.owner.abortWork();
      // A request that the agent has withdrawn, or whose turn has ended, needed no answer.
      if (verdict.approved || !turn || signals.some((each) => each.aborted)) return verdict;
      if (verdict.unanswered) turn.stop.abort(unansweredError(asked, verdict));
      else if (turn.taskId !== undefined) await recordDenial(agent, turn.taskId, asked, verdict);
      return verdict;
    };
    return {
      root: agent.store.root,
      team,
      name,
      color,
      signal,
      requestPermission: ask,
      requestPlanApproval: ask,
      reportUsage: (usage) => this.usage.add(usage),
    };
  }
}
