import * as z from 'zod';
import { messageOf, TeamsError } from '../../../errors.js';
import { leadModeOf } from '../../../runtimes/lead-mode.js';
import type { Runtime, RuntimeHost, RuntimeSession, Turn, TurnOutput } from '../../../runtimes/runtime.js';
import { ServerFaultError } from '../../../tasks/server-fault-error.js';
import { UnavailableError } from '../../../tasks/unavailable-error.js';
import { checkInput } from '../../../util/check-input.js';
import { atMost, unlessAborted } from '../../../util/async/deadline.js';
import { quote } from '../../../util/text.js';
import { HANDLER_GRACE_MS, type AgentContext } from '../../shared/agent-context.js';
import { ConversationFile } from './conversation-file.js';

const outputSchema = z.looseObject({ text: z.string() });

const FORGOTTEN =
  'Your earlier conversation could not be continued, so this is a new one. Work that you no longer remember may be ' +
  'partly done, so look before you repeat any.';

/**
 * Holds a runtime's one session, and starts another when that has died or will not stop, or for a turn in another folder.
 * The teammate has one conversation, and each task's folder has another. A new session goes on in the one that it is for.
 */
export class SessionKeeper {
  #session: Promise<RuntimeSession> | undefined;
  #closing: Promise<unknown> | undefined;
  /** The mode that the lead has set, which a new session must get too. */
  #mode: string | undefined;
  /** The task's folder that the session is for, if any. */
  #cwd: string | undefined;
  /** The id that is on file for the session's conversation. */
  #recordedId: string | undefined;
  #recording: Promise<void> = Promise.resolve();
  /** The session that is in a turn. */
  #busy: RuntimeSession | undefined;
  /** Whether the agent has yet to be told that it has lost a conversation. */
  #hasForgotten = false;

  constructor(
    private readonly agent: AgentContext,
    private readonly runtime: Runtime,
    private readonly host: RuntimeHost,
  ) {}

  /** A session that can take a turn. */
  async open(cwd?: string): Promise<RuntimeSession> {
    const current = await this.#session?.catch(() => undefined);
    const earlier = await this.#fileFor(cwd).read();
    // A running agent knows nothing of an attempt that another teammate has made since.
    const isOwn = (earlier?.by ?? this.agent.name) === this.agent.name;
    if (current && !current.hasEnded && cwd === this.#cwd && isOwn) return current;
    await this.close();
    const permissionMode = leadModeOf(await this.agent.roster.get());
    this.agent.signal.throwIfAborted();
    const reportUsage: RuntimeHost['reportUsage'] = (usage) => {
      this.host.reportUsage(usage);
      // An id can carry the cost so far. After a kill in mid-turn, an older one would have that cost counted again.
      if (this.#busy) void this.#record(this.#busy);
    };
    const host = { ...this.host, reportUsage, permissionMode, cwd, storage: this.agent.storage };
    const session = await (this.#session = this.#start(host, earlier?.id));
    this.#cwd = cwd;
    this.#recordedId = isOwn ? earlier?.id : undefined;
    this.#hasForgotten = earlier !== undefined && (earlier.id === undefined || earlier.id !== session.conversationId);
    try {
      if (this.#mode !== undefined) await session.setPermissionMode?.(this.#mode);
    } catch (error) {
      // The session's own mode may allow more than the lead's.
      await this.close();
      throw error;
    }
    return session;
  }

  /** It settles only once the agent has stopped working, so the next turn cannot overlap this one. */
  async runTurn(turn: Turn, signal: AbortSignal, cwd?: string): Promise<TurnOutput> {
    const session = await this.open(cwd).catch((cause: unknown) => {
      this.agent.signal.throwIfAborted();
      // The work has not begun, so this is an outage. But a task's own folder can be the cause, and must block no other.
      const Failure = cwd === undefined ? UnavailableError : ServerFaultError;
      throw new Failure(`Its agent did not start again: ${messageOf(cause)}`, { cause });
    });
    signal.throwIfAborted();
    await this.#record(session);
    const prompt = this.#hasForgotten ? `${FORGOTTEN}\n\n${turn.prompt}` : turn.prompt;
    this.#hasForgotten = false;
    this.#busy = session;
    const running = (async () => session.runTurn({ ...turn, prompt }, { signal }))();
    let hasSettled = false;
    const settled = Promise.allSettled([running]).then(() => (hasSettled = true));
    await unlessAborted(settled, signal).catch(() => atMost(this.agent.clock, HANDLER_GRACE_MS, settled));
    this.#busy = undefined;
    if (!(hasSettled as boolean)) await this.close();
    await this.#record(session);
    signal.throwIfAborted();
    return checkInput(outputSchema, await running, `output of the runtime ${quote(this.runtime.name)}`);
  }

  async setPermissionMode(mode: string): Promise<void> {
    const session = await this.#session?.catch(() => undefined);
    if (session && !session.setPermissionMode)
      throw new TeamsError('INVALID_INPUT', `The runtime ${quote(this.runtime.name)} has no permission modes.`);
    if (!session?.hasEnded) await session?.setPermissionMode?.(mode);
    this.#mode = mode;
  }

  /** Ends the session, if there is one. It never rejects. */
  async close(): Promise<void> {
    const session = this.#session?.catch(() => undefined);
    this.#session = undefined;
    if (session) this.#closing = this.agent.attempt('close its runtime', async () => (await session)?.close());
    await this.#closing;
  }

  /** Makes the next teammate of this name begin with a new conversation. */
  forget(): Promise<void> {
    return this.#fileFor(undefined).remove();
  }

  async #start(host: RuntimeHost, conversationId: string | undefined): Promise<RuntimeSession> {
    try {
      return await this.runtime.start({ ...host, conversationId });
    } catch (error) {
      if (conversationId === undefined || host.signal.aborted) throw error;
      return this.runtime.start(host);
    }
  }

  /** A task's conversation is not tied to a name, since another teammate may make the next attempt. */
  #fileFor(cwd: string | undefined): ConversationFile {
    const owner = cwd === undefined ? ['member', this.agent.name] : ['folder', cwd];
    return new ConversationFile(this.agent, [this.runtime.name, ...owner]);
  }

  /** It runs before a turn, which the process may not survive, and after it, when the conversation may have overflowed. */
  #record({ conversationId }: RuntimeSession): Promise<void> {
    if (conversationId === this.#recordedId || this.agent.closeReason === 'replaced') return this.#recording;
    this.#recordedId = conversationId;
    const file = this.#fileFor(this.#cwd);
    return (this.#recording = this.#recording.then(() => file.write(conversationId)));
  }
}
