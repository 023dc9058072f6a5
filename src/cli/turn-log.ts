import type { WorkEnd } from '../agents/teammate/teammate-options.js';
import type { Output } from './output.js';

/** Writes a line on stderr for a task or a message that has ended. Otherwise only the lead would hear why a script fails. */
export function logTurn(out: Output, { outcome, ...turn }: WorkEnd): void {
  const what = 'taskId' in turn ? `Task ${turn.taskId}` : `A message from ${turn.from}`;
  out.remark(`${what}: ${outcome}.${turn.error === undefined ? '' : ` ${turn.error}`}`, { turn });
}
