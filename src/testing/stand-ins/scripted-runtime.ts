import * as z from 'zod';
import { callback } from '../../agents/shared/decision.js';
import { messageOf, TeamsError } from '../../errors.js';
import type { Runtime, RuntimeHost, Turn, TurnOutput } from '../../runtimes/runtime.js';
import { isPermanentError, PermanentError } from '../../tasks/permanent-error.js';
import { isUnavailableError } from '../../tasks/unavailable-error.js';
import { checkInput } from '../../util/check-input.js';
import { unlessAborted } from '../../util/async/deadline.js';
import { isObject } from '../../util/objects.js';
import { quote } from '../../util/text.js';
import { fakeTeamsByStorage } from '../fake-team-state.js';
import { FailedTurn } from './failed-turn.js';

/** What a scripted turn can do beside answering. */
export interface ScriptedTurnContext extends Pick<
  RuntimeHost,
  'name' | 'requestPermission' | 'requestPlanApproval' | 'reportUsage'
> {
  /** Aborts when the turn is interrupted or out of time, or the teammate closes. The turn then fails at once. */
  signal: AbortSignal;
  /** The mode that the lead last set, or else `default`. */
  permissionMode: string;
}

/** What the agent of a {@link scriptedRuntime} does. */
export interface RuntimeScript {
  /**
   * Takes a turn, and gives the agent's last words. To fail the turn, throw a `FailedTurn`, an `UnavailableError` or a
   * `PermanentError`. Any other error, such as a failed `expect`, fails the test: the fake team's next wait or `close()`
   * rejects with it, and with no fake team it is uncaught.
   */
  onTurn: (turn: Turn, context: ScriptedTurnContext) => string | TurnOutput | Promise<string | TurnOutput>;
  /** Runs as a session starts. To fail the start, throw. */
  onStart?: ((host: RuntimeHost) => unknown) | undefined;
}

/** A runtime that follows a script, and records its turns. */
export interface ScriptedRuntime extends Runtime {
  /** Every turn that has begun, in order, with the name of the teammate that took it. */
  readonly turns: readonly (Turn & {
    /** The teammate that took the turn. */
    teammate: string;
  })[];
}

const scriptSchema = z.strictObject({
  onTurn: callback.unwrap(),
  onStart: callback,
});

function outputOf(answer: unknown): TurnOutput {
  if (typeof answer === 'string') return { text: answer };
  if (isObject(answer) && typeof answer.text === 'string') return { ...answer, text: answer.text };
  throw new TeamsError('INVALID_INPUT', `onTurn must return a string or { text, result? }, not ${quote(answer)}.`);
}

/** Whether a script meant to fail its turn with this error, or only passed on the turn's abort. */
function isFailureOfTurn(error: unknown, signal: AbortSignal): boolean {
  if (error instanceof FailedTurn || isUnavailableError(error) || isPermanentError(error)) return true;
  return signal.aborted && (error === signal.reason || (isObject(error) && error.name === 'AbortError'));
}

function failTest(host: RuntimeHost, error: unknown): void {
  const fake = host.storage && fakeTeamsByStorage.get(host.storage);
  if (fake && !fake.isClosed) fake.fail(host.name, error);
  // With no fake team to throw it, only an uncaught error reaches the test runner.
  else
    queueMicrotask(() => {
      throw error;
    });
}

/**
 * A runtime for tests, in place of `headlessClaude`, `acp` or `command`. It starts no process and touches no file. The
 * `Teammate` around it is the real one.
 *
 * @example
 * ```ts
 * await lead.spawn({ name: 'alice', runtime: scriptedRuntime({ onTurn: () => 'pong' }) });
 * ```
 */
export function scriptedRuntime(script: RuntimeScript): ScriptedRuntime {
  checkInput(scriptSchema, script, 'runtime script');
  const turns: (Turn & { teammate: string })[] = [];
  return {
    name: 'scripted',
    turns,
    async start(host) {
      await unlessAborted(Promise.resolve(script.onStart?.(host)), host.signal);
      let permissionMode = host.permissionMode ?? 'default';
      let stopped: PermanentError | undefined;
      return {
        async runTurn(turn, { signal }) {
          signal.throwIfAborted();
          if (stopped) throw stopped;
          turns.push({ ...turn, teammate: host.name });
          const context: ScriptedTurnContext = {
            name: host.name,
            signal,
            get permissionMode() {
              return permissionMode;
            },
            requestPermission: (call, options) =>
              host.requestPermission(call, { ...options, signal: options?.signal ?? signal }),
            requestPlanApproval: (plan, options) =>
              host.requestPlanApproval(plan, { ...options, signal: options?.signal ?? signal }),
            reportUsage: (usage) => host.reportUsage(usage),
          };
          const play = async () => {
            try {
              const answer = await script.onTurn(turn, context);
              signal.throwIfAborted();
              return outputOf(answer);
            } catch (cause) {
              if (isFailureOfTurn(cause, signal)) throw cause;
              failTest(host, cause);
              throw (stopped = new PermanentError(messageOf(cause), { cause }));
            }
          };
          return unlessAborted(play(), signal);
        },
        setPermissionMode(mode) {
          permissionMode = mode;
          return Promise.resolve();
        },
        close: () => Promise.resolve(),
      };
    },
  };
}
