import { messageOf } from '../errors.js';
import type { Runtime, RuntimeSession, Turn } from '../runtimes/runtime.js';
import { isPermanentError } from '../tasks/permanent-error.js';
import { isUnavailableError } from '../tasks/unavailable-error.js';
import type { Output } from './output.js';

function report(out: Output, turn: Turn, error?: string, outcome = 'failed'): void {
  const [what, subject] =
    turn.type === 'task'
      ? [`Task ${turn.task.id}`, { taskId: turn.task.id }]
      : [`A message from ${turn.message.from}`, { from: turn.message.from }];
  out.remark(`${what}: ${error === undefined ? 'done.' : `${outcome}. ${error}`}`, { turn: { ...subject, error } });
}

function loggedSession(session: RuntimeSession, out: Output): RuntimeSession {
  return {
    async runTurn(turn, context) {
      try {
        const output = await session.runTurn(turn, context);
        report(out, turn);
        return output;
      } catch (error) {
        // A call that no one could decide on aborts the turn with a permanent error.
        if (isPermanentError(context.signal.reason)) report(out, turn, context.signal.reason.message);
        else if (!context.signal.aborted)
          report(out, turn, messageOf(error), isUnavailableError(error) ? 'put off' : 'failed');
        throw error;
      }
    },
    setPermissionMode: session.setPermissionMode?.bind(session),
    get hasEnded() {
      return session.hasEnded;
    },
    close: () => session.close(),
  };
}

/** The same runtime, with a line on stderr for each turn. Otherwise only the lead would hear why a script fails. */
export function withTurnLog(runtime: Runtime, out: Output): Runtime {
  return { name: runtime.name, start: async (host) => loggedSession(await runtime.start(host), out) };
}
