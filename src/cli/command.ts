import type { TeamStore } from '../teams/team-store.js';
import type { Args } from './args.js';
import type { OptionName } from './flags.js';
import type { Host, Output } from './output.js';
import type { Input } from './text-input.js';

/** What a command runs with. */
export interface Context {
  args: Args;
  store: TeamStore;
  /** The name from `--as`. */
  me: string;
  input: Input;
  out: Output;
  host: Host;
}

export interface Command {
  /** One word, or a group and a word. */
  name: string;
  /** The operands, as the help shows them. An operand in brackets can be left out, and one with "…" takes the rest. */
  operands?: string[];
  options?: OptionName[];
  /** One line, for the list of commands. */
  summary: string;
  /** What the command's own help adds. */
  details?: string;
  examples: string[];
  /** Resolves to `'failed'` to exit with 1 and no error. */
  run: (context: Context, ...operands: string[]) => Promise<unknown>;
}
