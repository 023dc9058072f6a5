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
 * Makes this process a Claude Code hook: reads the payload from stdin, runs the gate for its event, and exits.
 *
 * @example
 * ```ts
 * const report = join(process.env.CLAUDE_PROJECT_DIR ?? '.', 'REPORT.md');
 * await runHook({
 *   TaskCompleted: () => (existsSync(report) ? undefined : { block: 'Write REPORT.md first.' }),
 * });
 * ```
 */
export async function runHook(gates: Gates, options: HookOptions = {}): Promise<never> {
  const { exitCode, stderr } = await evaluateHook(await readStdin(), gates, options);
  // Exiting cuts off whatever a pipe has not taken yet.
  await Promise.all([write(process.stdout, ''), write(process.stderr, stderr && `${stderr}\n`)]);
  // A handle that the gate left open would hold the hook until Claude Code's time limit, which does not block.
  process.exit(exitCode);
}
