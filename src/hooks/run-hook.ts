import { buffer } from 'node:stream/consumers';
import type { Gates } from '../protocol/hook-payload.js';
import { decodeText } from '../util/text-encoding.js';
import { evaluateHook, type HookOptions } from './evaluate-hook.js';

async function readStdin(): Promise<string> {
  // A hook that is started by hand, with nothing piped in, should explain itself and not wait.
  if (process.stdin.isTTY) return '';
  // PowerShell saves a sample payload as UTF-16.
  return decodeText(await buffer(process.stdin));
}

const write = (stream: NodeJS.WriteStream, text: string) => new Promise((resolve) => stream.write(text, resolve));

/**
 * Makes this process a Claude Code hook: reads the payload from stdin, runs the {@link Gate} for its event, and exits.
 * Hooks fire only for what Claude Code does, and not for calls of this SDK.
 *
 * - It exits with 0, and Claude Code goes on, if the gate allows or the event has no gate.
 * - It exits with 2, and the model is shown the reason, if the gate returns `{ block: reason }` or `false`.
 * - If the gate throws, returns no verdict or is set up wrongly, a `TaskCompleted` is blocked with that error. For the
 *   other events, and for a broken payload, it exits with 1, which blocks nothing.
 *
 * @example
 * Save this as `gate.mjs`. `execSync` throws when the tests fail, and that blocks. It runs a shell, so never put text
 * from the payload into its command.
 * ```ts
 * import { execSync } from 'node:child_process';
 * import { runHook } from 'agent-teams-sdk/hooks';
 *
 * await runHook({
 *   TaskCompleted({ cwd }) {
 *     execSync('npm test', { cwd: process.env.CLAUDE_PROJECT_DIR ?? cwd, maxBuffer: Infinity });
 *   },
 * });
 * ```
 * Then name it in `.claude/settings.json`:
 * ```json
 * {
 *   "hooks": {
 *     "TaskCompleted": [{ "hooks": [{ "type": "command", "command": "node \"$CLAUDE_PROJECT_DIR/gate.mjs\"" }] }]
 *   }
 * }
 * ```
 */
export async function runHook(gates: Gates, options: HookOptions = {}): Promise<never> {
  const { exitCode, stderr } = await evaluateHook(await readStdin(), gates, options);
  // Exiting cuts off whatever a pipe has not taken yet.
  await Promise.all([write(process.stdout, ''), write(process.stderr, stderr && `${stderr}\n`)]);
  // A handle that the gate left open would hold the hook until Claude Code's time limit, which does not block.
  process.exit(exitCode);
}
