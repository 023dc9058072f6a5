// One conversation with an agent of the Agent Client Protocol.
import { randomBytes } from 'node:crypto';
import { resolve } from 'node:path';
import type {
  AuthMethod,
  McpServer,
  PromptResponse,
  RequestPermissionRequest,
  RequestPermissionResponse,
  SessionNotification,
  StopReason,
} from '@agentclientprotocol/sdk';
import { messageOf, TeamsError } from '../../errors.js';
import { PermanentError } from '../../tasks/permanent-error.js';
import { ServerFaultError } from '../../tasks/server-fault-error.js';
import { UnavailableError } from '../../tasks/unavailable-error.js';
import { onAbort } from '../../util/async/abort-listener.js';
import { systemClock } from '../../util/async/clock.js';
import { raceDeadline, unlessAborted } from '../../util/async/deadline.js';
import { few, quote } from '../../util/text.js';
import { VERSION } from '../../util/version.js';
import type { ChildCommand } from '../child/find-command.js';
import type { RuntimeHost, RuntimeSession, Turn, TurnOutput } from '../runtime.js';
import { teamServerCommand } from '../team-server.js';
import { connectToAgent, type AgentConnection } from './agent-connection.js';
import { answerPermission, CANCELLED } from './answer-permission.js';
import { isServerFault } from './failure-kind.js';
import { asksForSignIn, requestError, requestErrorKind } from './request-error.js';
import { sessionModes, type SessionModes } from './session-modes.js';
import { TurnRecord, type TurnFailure } from './turn-record.js';
import { UsageReporter } from './usage-reporter.js';
import { valueAt } from './value-at.js';

/** How long an agent gets to confirm a cancel, before it is ended. */
const CANCEL_MS = 3000;
/** How long an agent gets to change its mode or to sign in. */
const REQUEST_MS = 30_000;
/** Claude Code takes a prompt's last block for the user's own typing, and reads in each `@file` that the block names. */
const CLOSING = 'That is all from your team for this turn.';

export class AcpSession implements RuntimeSession {
  // Random, so that no server in the user's or a project's settings can have this name. Short, because agents put it in
  // each tool's name, and models take at most 64 characters there.
  private readonly teamServer = `team${randomBytes(6).toString('hex')}`;
  private readonly usage: UsageReporter;
  private connection!: AgentConnection;
  private sessionId = '';
  private hasOverflowed = false;
  private authMethods: AuthMethod[] = [];
  private modes: SessionModes = { ids: [] };
  /** What the next prompt starts with. Agents run one that starts with "/" or "$" as a command, so mail never does. */
  private opening: string;
  private turn: { record: TurnRecord; signal: AbortSignal } | undefined;

  private constructor(
    private readonly host: RuntimeHost,
    private readonly authMethod: string | undefined,
  ) {
    this.usage = new UsageReporter(host);
    this.opening = this.introduction();
  }

  static async start(
    command: ChildCommand,
    host: RuntimeHost,
    { authMethod, startTimeoutMs: timeoutMs }: { authMethod: string | undefined; startTimeoutMs: number | undefined },
  ): Promise<AcpSession> {
    host.signal.throwIfAborted();
    const session = new AcpSession(host, authMethod);
    session.connection = await connectToAgent(command, {
      onUpdate: (notification) => session.onUpdate(notification),
      onPermission: (request, signal) => session.onPermission(request, signal),
    });
    try {
      const opened = session.open(resolve(command.cwd ?? ''));
      await session.connection.child.whileStarting(opened, { signal: host.signal, timeoutMs });
    } catch (error) {
      await session.close();
      throw host.signal.aborted ? error : session.named(error, 'SPAWN_FAILED');
    }
    return session;
  }

  /** It carries the cost so far, which an agent that loads the conversation reports again. */
  get conversationId(): string | undefined {
    return this.hasOverflowed ? undefined : `${this.usage.costUsd} ${this.sessionId}`;
  }

  get hasEnded(): boolean {
    return this.connection.child.hasEnded;
  }

  async runTurn({ type, prompt }: Turn, { signal }: { signal: AbortSignal }): Promise<TurnOutput> {
    const { child } = this.connection;
    const endTurnProcesses = await child.noteProcesses();
    signal.throwIfAborted();
    const record = new TurnRecord(this.teamServer, type);
    const requests = new AbortController();
    this.turn = { record, signal: requests.signal };
    const answer = child.whileRunning(this.signedIn(() => this.prompt(prompt, requests.signal)));
    let stopReason: StopReason;
    try {
      ({ stopReason } = await unlessAborted(answer, signal));
      await unlessAborted(record.untilQuiet(), signal);
    } catch (error) {
      if (!signal.aborted) return await this.fail(this.named(error, 'TURN_FAILED'), requestErrorKind(error));
      requests.abort();
      await this.cancel(answer);
      // An agent can leave its commands running after a cancel.
      await endTurnProcesses();
      throw signal.reason;
    } finally {
      requests.abort();
      this.turn = undefined;
      // A denial has no place for its reason in the protocol, so the agent reads that with its next prompt.
      const denial = record.denial && `The record of your last turn says: ${JSON.stringify(record.denial)}\n\n`;
      this.opening = `${denial ?? ''}From your team:`;
    }
    const failure = record.failure(stopReason);
    return failure ? this.fail(child.error('TURN_FAILED', failure.problem), failure.kind) : { text: record.lastWords };
  }

  get modeIds(): readonly string[] {
    return this.modes.ids;
  }

  async setPermissionMode(modeId: string): Promise<void> {
    const { agent } = this.connection;
    const { sessionId } = this;
    const { ids, configId } = this.modes;
    if (!ids.includes(modeId)) {
      const hint = ids.length > 0 ? `Its modes are ${few(ids.map(quote))}.` : 'It has no modes.';
      throw new TeamsError('INVALID_INPUT', `The agent of ${this.host.name} has no mode ${quote(modeId)}.`, { hint });
    }
    const change =
      configId === undefined
        ? agent.request('session/set_mode', { sessionId, modeId })
        : agent.request('session/set_config_option', { sessionId, configId, value: modeId });
    await this.inTime('change its mode', change).catch((error: unknown) =>
      Promise.reject(this.named(error, 'TURN_FAILED')),
    );
  }

  close(): Promise<void> {
    return this.connection.close();
  }

  private async open(cwd: string): Promise<void> {
    const { agent, child, protocolVersion } = this.connection;
    const greeting = await agent.request('initialize', {
      protocolVersion,
      // With no capabilities, the agent reads files and runs commands itself.
      clientCapabilities: {},
      clientInfo: { name: 'agent-teams-sdk', version: VERSION },
    });
    if (greeting.protocolVersion !== protocolVersion)
      throw child.error('SPAWN_FAILED', `speaks version ${greeting.protocolVersion} of ACP, not ${protocolVersion}`);
    // A way to sign in that needs a terminal is not for `authenticate`.
    this.authMethods = greeting.authMethods?.filter((method) => valueAt(method, 'type') !== 'terminal') ?? [];
    // Under Yarn's Plug'n'Play the server finds its packages through this variable, which an agent may not pass on.
    const env = process.versions.pnp ? [{ name: 'NODE_OPTIONS', value: process.env.NODE_OPTIONS ?? '' }] : [];
    const mcpServers: McpServer[] = [{ name: this.teamServer, ...teamServerCommand(this.host), env }];
    const earlier = greeting.agentCapabilities?.loadSession ? this.host.conversationId : undefined;
    const [, costUsd = 0, sessionId] = /^(\d[\d.e-]*) (.*)$/s.exec(earlier ?? '') ?? [];
    // An agent replays a conversation while it loads it. Those updates are passed over, since the id is set only afterwards.
    const session = await this.signedIn(async () =>
      sessionId === undefined
        ? agent.request('session/new', { cwd, mcpServers })
        : { ...(await agent.request('session/load', { sessionId, cwd, mcpServers })), sessionId },
    );
    this.usage.costUsd = Number(costUsd);
    this.sessionId = session.sessionId;
    this.modes = sessionModes(session);
  }

  /**
   * Makes a request, and makes it again after `authenticate` if the agent asks for that. It never guesses among several
   * ways to sign in: the wrong one can open a browser or change who pays, and Gemini CLI then deletes its saved sign-in.
   */
  private async signedIn<T>(request: () => Promise<T>): Promise<T> {
    try {
      return await request();
    } catch (error) {
      const [only, ...others] = this.authMethods;
      const methodId = this.authMethod ?? (others.length === 0 ? only?.id : undefined);
      if (!asksForSignIn(error) || methodId === undefined) throw error;
      await this.inTime('sign in', this.connection.agent.request('authenticate', { methodId })).catch(
        (cause: unknown) => {
          (error as Error).message += `, and signing in with ${methodId} failed: ${messageOf(cause)}`;
          throw error;
        },
      );
      return request();
    }
  }

  private inTime(what: string, request: Promise<unknown>): Promise<unknown> {
    const { child } = this.connection;
    const timeoutError = () => child.error('TIMEOUT', `did not ${what} within ${REQUEST_MS / 1000} s`);
    return raceDeadline(systemClock, { signals: [], timeoutMs: REQUEST_MS, timeoutError }, child.whileRunning(request));
  }

  /** Throws a turn's error in the form that tells the teammate what to do next. */
  private async fail(error: TeamsError, kind: TurnFailure['kind']): Promise<never> {
    if (kind === 'outage' && isServerFault(error.message)) throw new ServerFaultError(error.message, { cause: error });
    if (kind === 'outage') throw new UnavailableError(error.message, { cause: error });
    if (kind === 'unusable') throw new PermanentError(error.message, { cause: error });
    // The teammate replaces a session that has ended, so the next turn gets a new conversation.
    if (kind === 'full-context') {
      this.hasOverflowed = true;
      await this.close();
    }
    throw error;
  }

  private async prompt(prompt: string, signal: AbortSignal): Promise<PromptResponse> {
    signal.throwIfAborted();
    const response = await this.connection.agent.request('session/prompt', {
      sessionId: this.sessionId,
      prompt: [
        { type: 'text', text: `${this.opening}\n\n${prompt}\n\n` },
        { type: 'text', text: CLOSING },
      ],
    });
    this.usage.addTokens(response);
    return response;
  }

  private introduction(): string {
    return (
      `You are ${quote(this.host.name)}, a member of the team ${quote(this.host.team)}. Its messages and tasks come to ` +
      `you as prompts. With the tools of the MCP server ${this.teamServer}, you can write to the other members and see ` +
      `the tasks. End each turn with your answer in words.`
    );
  }

  /** Stops the turn. An agent that does not confirm it could still be at work, and so is ended. */
  private async cancel(answer: Promise<unknown>): Promise<void> {
    try {
      await this.connection.agent.notify('session/cancel', { sessionId: this.sessionId });
      await raceDeadline(systemClock, { signals: [], timeoutMs: CANCEL_MS }, Promise.allSettled([answer]));
    } catch {
      await this.close();
    }
  }

  private onUpdate({ sessionId, update }: SessionNotification): void {
    if (sessionId !== this.sessionId) return;
    if (update.sessionUpdate === 'usage_update') this.usage.setCost(update.cost);
    else this.turn?.record.add(update);
  }

  private async onPermission(
    request: RequestPermissionRequest,
    withdrawn: AbortSignal,
  ): Promise<RequestPermissionResponse> {
    if (!this.turn || this.turn.signal.aborted) return CANCELLED;
    const asking = new AbortController();
    const stops = [withdrawn, this.turn.signal].map((signal) => onAbort(signal, () => asking.abort()));
    try {
      return await answerPermission(request, { host: this.host, record: this.turn.record, signal: asking.signal });
    } finally {
      stops.forEach((stop) => stop());
    }
  }

  private named(error: unknown, code: 'SPAWN_FAILED' | 'TURN_FAILED'): TeamsError {
    return requestError(error, code, { child: this.connection.child, authMethods: this.authMethods });
  }
}
