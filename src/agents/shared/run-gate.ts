import { TeamsError } from '../../errors.js';
import { hookEvents, type Gates, type HookPayload } from '../../protocol/hook-payload.js';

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

/** Runs the gate for a payload's event, and gives its reason if it blocks. */
export async function askGate(gates: Gates, payload: HookPayload): Promise<string | undefined> {
  const verdict = await call(gates, payload);
  if (verdict === undefined || verdict === null) return undefined;
  const gate = `The ${payload.hook_event_name} gate`;
  if (typeof verdict !== 'object' || !('block' in verdict) || typeof verdict.block !== 'string') {
    const ways = 'Return { block: "the reason" } to block, or nothing to allow.';
    throw new TeamsError('INVALID_INPUT', `${gate} returned a value of type ${typeof verdict} with no reason. ${ways}`);
  }
  // A failing command can print nothing. The gate still meant no.
  return verdict.block.trim() === '' ? `${gate} blocked this and gave an empty reason.` : verdict.block;
}
