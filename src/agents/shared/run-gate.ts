import { messageOf, TeamsError } from '../../errors.js';
import { hookEvents, type Gates, type HookPayload } from '../../protocol/hook-payload.js';
import { isObject } from '../../util/objects.js';
import { decodeText } from '../../util/text-encoding.js';
import { cutStart, cutText } from '../../util/text.js';

const LONGEST_PART = 1900;

/** Refuses a misspelt event, whose gate would otherwise never run and never be missed. */
export function checkGates(gates: unknown): void {
  const expected = `Gates are functions named ${hookEvents.join(', ')}.`;
  if (typeof gates !== 'object' || gates === null) {
    throw new TeamsError('INVALID_INPUT', `The gates must be an object. ${expected}`);
  }
  for (const [event, gate] of Object.entries(gates)) {
    if (hookEvents.some((known) => known === event) && (gate === undefined || typeof gate === 'function')) continue;
    throw new TeamsError('INVALID_INPUT', `${JSON.stringify(event)} is not a gate. ${expected}`);
  }
}

async function call(gates: Gates, payload: HookPayload): Promise<unknown> {
  switch (payload.hook_event_name) {
    case 'TeammateIdle':
      return gates.TeammateIdle?.(payload);
    case 'TaskCreated':
      return gates.TaskCreated?.(payload);
    case 'TaskCompleted':
      return gates.TaskCompleted?.(payload);
  }
}

function reasonIn(verdict: unknown, gate: string): string | undefined {
  // A gate such as `() => execSync('npm test')` returns the bytes that the command printed when it passes.
  if (verdict === undefined || verdict === null || verdict === true || Buffer.isBuffer(verdict)) return undefined;
  const block = verdict === false || (isObject(verdict) ? verdict.block : undefined);
  if (block === false) return undefined;
  if (block === true) return `${gate} blocked this and gave no reason.`;
  if (typeof block !== 'string') {
    const ways = 'Return { block: "the reason" } to block, or nothing to allow.';
    throw new TeamsError('INVALID_INPUT', `It returned a value of type ${typeof verdict} that is no verdict. ${ways}`);
  }
  // A failing command can print nothing. The gate still meant no.
  return block.trim() === '' ? `${gate} blocked this and gave an empty reason.` : block;
}

/** Test runners explain a failure at the end of stdout, which the message of a command's error leaves out. */
function explain(error: unknown): string {
  const stdout = isObject(error) ? error.stdout : undefined;
  const printed = Buffer.isBuffer(stdout) ? decodeText(stdout) : typeof stdout === 'string' ? stdout : '';
  return `${cutText(messageOf(error), LONGEST_PART)}\n${cutStart(printed, LONGEST_PART)}`.trim();
}

/** Runs the gate for a payload's event, and gives its reason if it blocks. */
export async function askGate(gates: Gates, payload: HookPayload): Promise<string | undefined> {
  const gate = `The ${payload.hook_event_name} gate`;
  try {
    return reasonIn(await call(gates, payload), gate);
  } catch (error) {
    // For the other events, a typo in the gate would keep a teammate working for ever, or delete every new task.
    if (payload.hook_event_name !== 'TaskCompleted') throw error;
    return `${gate} failed: ${explain(error)}`;
  }
}
