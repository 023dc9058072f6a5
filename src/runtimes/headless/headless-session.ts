import { randomUUID } from 'node:crypto';
import { messageOf, TeamsError } from '../../errors.js';
import { systemClock } from '../../util/async/clock.js';
import { atMost, raceDeadline, unlessAborted } from '../../util/async/deadline.js';
import { quote } from '../../util/text.js';
import type { ChildCommand } from '../child/find-command.js';
import { RuntimeChild } from '../child/runtime-child.js';
import type { RuntimeHost, RuntimeSession, Turn, TurnOutput, Usage } from '../runtime.js';
import { OpenTurn } from './open-turn.js';
import {
  isSignedOut,
  parseLine,
  promptLine,
  totalsIn,
  totalsOf,
  type ControlAnswer,
  type ControlRequest,
  type OutputLine,
} from './stream-json.js';
import { answerTaskToolHook, TASK_TOOL_HOOKS } from './task-tool-hooks.js';
import { decideToolCall } from './tool-approval.js';
import { isConversationFull, outputOf, SIGN_IN_HINT } from './turn-outcome.js';

/** How long Claude Code has to end an interrupted turn, before its process is ended instead. */
const INTERRUPT_MS = 3000;
/** How long it has to run its `SessionEnd` hooks and exit by itself. */
const EXIT_MS = 2000;
const CONTROL_ANSWER_MS = 30_000;

/** One `claude -p` process, which takes all the turns of one teammate in one conversation. */
export class HeadlessSession implements RuntimeSession {
  #child!: RuntimeChild;
  #turn: OpenTurn | undefined;
  #isClosing = false;
  /** Whether Claude Code is at work on any turn, or waits for a subagent. */
  #isBusy = false;
  #onIdle: (() => void) | undefined;
  /** When the account's limit ends, in milliseconds since the epoch, while that limit is reached. */
  #limitEndsAt: number | undefined;
  #isAskingUsage = false;
  #spent = { inputTokens: 0, outputTokens: 0, costUsd: 0 };
  /** The requests that Claude Code has yet to answer, by id. */
  readonly #sent = new Map<string, (answer: ControlAnswer) => void>();
  /** Claude Code's requests that wait for the lead, by id. */
  readonly #received = new Map<string, AbortController>();

  private constructor(
    private readonly host: RuntimeHost,
    private readonly modeAfterPlan: string,
    public conversationId: string | undefined,
  ) {}

  static async start(
    command: ChildCommand,
    host: RuntimeHost,
    modeAfterPlan: string,
    conversationId: string | undefined,
  ): Promise<HeadlessSession> {
    host.signal.throwIfAborted();
    const session = new HeadlessSession(host, modeAfterPlan, conversationId);
    const child = await RuntimeChild.start({ ...command, onJson: (value) => session.#read(parseLine(value)) });
    session.#child = child;
    void child.failure.then(() => session.#withdrawRequests());
    const greeting = session
      .#request({ subtype: 'initialize', hooks: TASK_TOOL_HOOKS })
      .then(async ({ subtype, error, response }) => {
        if (subtype !== 'success') throw child.error('SPAWN_FAILED', `refused to start: ${error ?? subtype}`);
        if (isSignedOut(response)) throw child.error('SPAWN_FAILED', 'is not signed in', { hint: SIGN_IN_HINT });
        if (conversationId !== undefined && host.conversationId === undefined) return;
        // The totals of a resumed conversation include what earlier processes spent, which has been counted already.
        const spent = totalsIn((await session.#request({ subtype: 'get_usage' })).response);
        if (!spent) throw child.error('SPAWN_FAILED', 'did not say what its conversation has cost so far');
        session.#spent = spent;
      });
    await child.whileStarting(greeting, { signal: host.signal });
    return session;
  }

  get hasEnded(): boolean {
    return this.#isClosing || this.#child.hasEnded;
  }

  async runTurn({ prompt }: Turn, { signal }: { signal: AbortSignal }): Promise<TurnOutput> {
    const endNewProcesses = await this.#child.noteProcesses();
    signal.throwIfAborted();
    const turn = new OpenTurn();
    this.#turn = turn;
    this.#write(promptLine(turn.uuid, prompt));
    try {
      const result = await unlessAborted(this.#child.whileRunning(turn.ended), signal);
      // Every later turn of this conversation would fail too, so the teammate has to start another.
      if (isConversationFull(result)) {
        this.conversationId = undefined;
        await this.#child.end();
      }
      return outputOf(result, turn, this.#child, this.#limitEndsAt);
    } catch (error) {
      if (signal.aborted) await this.#interrupt(turn).then(endNewProcesses);
      throw error;
    } finally {
      this.#turn = undefined;
    }
  }

  async setPermissionMode(mode: string): Promise<void> {
    const timeoutError = () => this.#child.error('TIMEOUT', 'did not answer a request to change its mode');
    const answer = this.#child.whileRunning(this.#request({ subtype: 'set_permission_mode', mode }));
    const deadline = { signals: [], timeoutMs: CONTROL_ANSWER_MS, timeoutError };
    const { subtype, error = subtype } = await raceDeadline(systemClock, deadline, answer);
    if (subtype === 'success') return;
    throw new TeamsError('INVALID_INPUT', `Claude Code refused the mode ${quote(mode)}: ${error}`);
  }

  async close(): Promise<void> {
    this.#isClosing = true;
    this.#withdrawRequests();
    this.#child.closeInput();
    // Claude Code would finish a running turn first.
    if (!this.#turn) await atMost(systemClock, EXIT_MS, this.#child.failure);
    await this.#child.end();
  }

  /** Ends the running turn. The conversation is kept, unless Claude Code does not stop. */
  async #interrupt({ jobs }: OpenTurn): Promise<void> {
    const stop = async () => {
      // Without `cancel_queued`, a prompt that waits behind a turn of Claude Code's own would run afterwards.
      await this.#request({ subtype: 'interrupt', cancel_queued: true });
      // An interrupt leaves the background alone, and a job there that is killed from outside would wake the model.
      await Promise.all([...jobs].map((task_id) => this.#request({ subtype: 'stop_task', task_id })));
      if (this.#isBusy) await new Promise<void>((resolve) => (this.#onIdle = resolve));
    };
    const stopped = this.#child.whileRunning(stop());
    this.#withdrawRequests();
    await raceDeadline(systemClock, { signals: [], timeoutMs: INTERRUPT_MS }, stopped).catch(() => this.#child.end());
  }

  #write(line: object): void {
    this.#child.write(`${JSON.stringify(line)}\n`);
  }

  #request(request: object): Promise<ControlAnswer> {
    const id = randomUUID();
    return new Promise((resolve) => {
      this.#sent.set(id, resolve);
      this.#write({ type: 'control_request', request_id: id, request });
    });
  }

  #withdrawRequests(): void {
    for (const waiting of this.#received.values()) waiting.abort();
  }

  #read(line: OutputLine | undefined): void {
    if (!line) return;
    if (line.type === 'system' && line.subtype === 'session_state_changed') this.#isBusy = line.state !== 'idle';
    if (!this.#isBusy) this.#onIdle?.();
    this.#turn?.read(line, this.#isBusy);
    switch (line.type) {
      case 'rate_limit_event': {
        const limit = line.rate_limit_info;
        this.#limitEndsAt = limit?.status === 'rejected' && limit.resetsAt ? limit.resetsAt * 1000 : undefined;
        return;
      }
      case 'result':
        this.#reportUsage(totalsOf(line));
        return;
      case 'control_request':
        return void this.#answer(line);
      case 'control_cancel_request':
        return this.#received.get(line.request_id)?.abort();
      case 'control_response':
        this.#sent.get(line.response.request_id)?.(line.response);
        this.#sent.delete(line.response.request_id);
        return;
      case 'user':
        // A tool's result means that one model call is paid for, and that another is about to begin.
        if (line.message?.content.some(({ type }) => type === 'tool_result')) void this.#askUsage();
        return;
      case 'assistant':
      case 'system':
        return;
    }
  }

  async #askUsage(): Promise<void> {
    if (this.#isAskingUsage) return;
    this.#isAskingUsage = true;
    const totals = totalsIn((await this.#request({ subtype: 'get_usage' })).response);
    this.#isAskingUsage = false;
    if (totals) this.#reportUsage(totals);
  }

  #reportUsage(totals: Record<keyof Usage, number>): void {
    const before = this.#spent;
    // A result that holds no totals must not make the next one count everything again.
    const grown = (key: keyof typeof totals) => Math.max(before[key], totals[key]);
    const now = { inputTokens: grown('inputTokens'), outputTokens: grown('outputTokens'), costUsd: grown('costUsd') };
    this.#spent = now;
    this.host.reportUsage({
      inputTokens: now.inputTokens - before.inputTokens,
      outputTokens: now.outputTokens - before.outputTokens,
      costUsd: now.costUsd - before.costUsd,
    });
  }

  async #answer({ request_id, request }: ControlRequest): Promise<void> {
    const waiting = new AbortController();
    const respond = (fields: object) => this.#write({ type: 'control_response', response: { request_id, ...fields } });
    this.#received.set(request_id, waiting);
    try {
      if (request.subtype === 'hook_callback') {
        respond({ subtype: 'success', response: await answerTaskToolHook(request.input, this.host) });
        return;
      }
      if (request.subtype !== 'can_use_tool') throw new Error(`The host takes no ${quote(request.subtype)} request.`);
      const { host, modeAfterPlan } = this;
      const response = await decideToolCall(request, { host, modeAfterPlan, signal: waiting.signal });
      // A yes that crosses an interrupt must not start the call.
      waiting.signal.throwIfAborted();
      respond({ subtype: 'success', response });
    } catch (error) {
      respond({ subtype: 'error', error: messageOf(error) });
    } finally {
      this.#received.delete(request_id);
    }
  }
}
