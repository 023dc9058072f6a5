import { askGate, checkGates } from '../agents/shared/run-gate.js';
import { messageOf, TeamsError } from '../errors.js';
import { parseHookPayload, type Gates, type HookPayload } from '../protocol/hook-payload.js';
import { checkKeys } from '../util/check-input.js';
import { quote } from '../util/text.js';
import { BlockCount } from './block-count.js';

/** Options of {@link runHook} and {@link evaluateHook}. The gate runs despite an unknown one, which is reported. */
export interface HookOptions {
  /**
   * After this many blocks in a row, the next attempt is let through. Each script, session, teammate and task has its
   * own count. Default: no cap, so a gate that the model cannot satisfy keeps it spending tokens for ever.
   */
  maxBlocks?: number | undefined;
  /** Where `maxBlocks` keeps its counts. Default: a private folder among the system's temporary files. */
  stateDir?: string | undefined;
}

const OPTION_KEYS: (keyof HookOptions)[] = ['maxBlocks', 'stateDir'];

/** What a hook's process tells Claude Code. */
export interface HookOutcome {
  /** 0 allows, 2 blocks, and 1 is an error of the hook itself, which does not block. */
  exitCode: 0 | 1 | 2;
  /**
   * The reason for a block, the error, or a note that the cap was reached, and then a line on an unknown option.
   * Otherwise empty.
   */
  stderr: string;
}

/** Names a teammate's team where Claude Code does not. A hook inherits the variable that `launchCommand` sets. */
function withTeamName(payload: HookPayload): HookPayload {
  const team = process.env.CLAUDE_CODE_TEAM_NAME;
  return team && payload.teammate_name && !payload.team_name ? { ...payload, team_name: team } : payload;
}

function checkSetUp(gates: Gates, { maxBlocks }: HookOptions): void {
  checkGates(gates);
  if (maxBlocks !== undefined && !(Number.isInteger(maxBlocks) && maxBlocks > 0)) {
    throw new TeamsError('INVALID_INPUT', `maxBlocks must be a whole number from 1, not ${quote(maxBlocks)}.`);
  }
}

async function decide(input: string, gates: Gates, options: HookOptions): Promise<HookOutcome> {
  const payload = withTeamName(parseHookPayload(input));
  try {
    checkSetUp(gates, options);
  } catch (error) {
    // As with a gate that throws, only a completion is blocked: work that no gate has checked must not pass as done.
    if (payload.hook_event_name !== 'TaskCompleted') throw error;
    return { exitCode: 2, stderr: `The TaskCompleted hook is set up wrongly. Tell the user: ${messageOf(error)}` };
  }
  const { maxBlocks, stateDir } = options;
  const reason = await askGate(gates, payload);
  const outcome: HookOutcome = { exitCode: reason === undefined ? 0 : 2, stderr: reason ?? '' };
  if (maxBlocks === undefined) return outcome;

  try {
    const count = new BlockCount(payload, stateDir);
    if (reason !== undefined && (await count.add()) <= maxBlocks) return outcome;
    await count.reset();
  } catch (error) {
    // The gate's answer stands: a failure to count must not let through what the gate has blocked.
    return { ...outcome, stderr: `${outcome.stderr}\nCould not count the blocks: ${messageOf(error)}`.trim() };
  }
  if (reason === undefined) return outcome;
  return { exitCode: 0, stderr: `Let through after ${maxBlocks} blocks in a row. The gate still says: ${reason}` };
}

/**
 * What {@link runHook} would do with this text on stdin, without touching the process. Use it to test a gate. It never
 * rejects.
 *
 * @example
 * ```ts
 * const payload = JSON.stringify({ hook_event_name: 'TaskCreated', task_id: '1', task_subject: 'misc' });
 * await evaluateHook(payload, { TaskCreated: () => ({ block: 'Say what the task is.' }) });
 * // { exitCode: 2, stderr: 'Say what the task is.' }
 * ```
 */
export async function evaluateHook(input: string, gates: Gates, options: HookOptions = {}): Promise<HookOutcome> {
  const { exitCode, stderr } = await decide(input, gates, options).catch((error: unknown): HookOutcome => ({
    exitCode: 1,
    stderr: `The gate failed, so nothing was blocked. ${messageOf(error)}`,
  }));
  try {
    checkKeys({ ...options }, OPTION_KEYS, 'hook options');
    return { exitCode, stderr };
  } catch (error) {
    // The gate's answer stands. Claude Code shows no stderr after exit code 0, and 1 allows just as well.
    return { exitCode: exitCode || 1, stderr: `${stderr}\n${messageOf(error)}`.trim() };
  }
}
