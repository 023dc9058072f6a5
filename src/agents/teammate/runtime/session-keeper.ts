import * as z from 'zod';
import { messageOf, TeamsError } from '../../../errors.js';
import { leadModeOf } from '../../../runtimes/lead-mode.js';
import type { Runtime, RuntimeHost, RuntimeSession, Turn, TurnOutput } from '../../../runtimes/runtime.js';
import { UnavailableError } from '../../../tasks/unavailable-error.js';
import { checkInput } from '../../../util/check-input.js';
import { atMost, unlessAborted } from '../../../util/async/deadline.js';
import { quote } from '../../../util/text.js';
import { HANDLER_GRACE_MS, type AgentContext } from '../../shared/agent-context.js';

const outputSchema = z.looseObject({ text: z.string() });

/** Holds a runtime's one session, and starts another when that has died or will not stop. */
export class SessionKeeper {
  #session: Promise<RuntimeSession> | undefined;
  #closing: Promise<unknown> | undefined;
  /** The mode that the lead has set, which a new session must get too. */
  #mode: string | undefined;

  constructor(
    private readonly agent: AgentContext,
    private readonly runtime: Runtime,
    private readonly host: RuntimeHost,
  ) {}

  /** A session that can take a turn. */
  async open(): Promise<RuntimeSession> {
    const current = await this.#session?.catch(() => undefined);
    if (current && !current.hasEnded) return current;
    await this.close();
    const permissionMode = leadModeOf(await this.agent.roster.get());
    this.agent.signal.throwIfAborted();
    const host = { ...this.host, permissionMode, storage: this.agent.storage };
    const session = await (this.#session = this.runtime.start(host));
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
  async runTurn(turn: Turn, signal: AbortSignal): Promise<TurnOutput> {
    const session = await this.open().catch((cause: unknown) => {
      this.agent.signal.throwIfAborted();
      // The work has not begun, so an agent that does not start again is no fault of the task or the message.
      throw new UnavailableError(`Its agent did not start again: ${messageOf(cause)}`, { cause });
    });
    signal.throwIfAborted();
    const running = (async () => session.runTurn(turn, { signal }))();
    let hasSettled = false;
    const settled = Promise.allSettled([running]).then(() => (hasSettled = true));
    await unlessAborted(settled, signal).catch(() => atMost(this.agent.clock, HANDLER_GRACE_MS, settled));
    if (!(hasSettled as boolean)) await this.close();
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
}
