import { isTeamsError } from '../errors.js';
import { USER } from '../protocol/names.js';
import { TeamStore } from '../teams/team-store.js';
import { suggestNames } from '../util/near-names.js';
import { quote } from '../util/text.js';
import { VERSION } from '../util/version.js';
import { Args, UsageError } from './args.js';
import type { Command } from './command.js';
import { COMMON } from './flags.js';
import { helpFor, overview, usageOf } from './help.js';
import { Output, type Host } from './output.js';
import { Input } from './text-input.js';

const wordsOf = ({ name }: Command) => name.split(' ');

function checkUsage(command: Command, args: Args, operands: string[]): void {
  const { name, operands: shown = [], options = [] } = command;
  const wanted = shown.filter((each) => !each.includes('…'));
  const stray = args.given.find((option) => !COMMON.includes(option) && !options.includes(option));
  if (stray) throw new UsageError(`"${name}" has no option --${stray}.`);
  const missing = wanted.find((each, at) => operands[at] === '' || (at >= operands.length && !each.startsWith('[')));
  if (missing) throw new UsageError(`Missing ${missing.replace(/[[\]]/g, '')} in "${usageOf(command)}".`);
  if (operands.length > wanted.length && wanted.length === shown.length) {
    const extra = quote(operands[wanted.length]);
    throw new UsageError(`${extra} is one too many for "${usageOf(command)}". Text with spaces needs quotes.`);
  }
}

/** The error for a word that names no command. `names` are the words that could have stood in its place. */
function unknownCommand(word: string | undefined, names: string[]): UsageError {
  const known = [...new Set(names)];
  if (word === undefined) return new UsageError(`Name a command: ${known.join(', ')}.`);
  return new UsageError(`Unknown command ${quote(word)}. ${suggestNames(word, known)}`);
}

/** Runs one command line, and resolves to its exit code. */
export async function main(commands: Command[], argv: string[], host: Host): Promise<number> {
  const args = new Args(argv);
  const out = new Output(host, args.has('json'));
  const wantsHelp = args.has('help') || args.words[0] === 'help' || argv.length === 0;
  const words = args.words.slice(args.words[0] === 'help' ? 1 : 0);
  const command = commands.find((each) => wordsOf(each).every((word, at) => word === words[at]));
  const group = commands.filter((each) => wordsOf(each)[0] === words[0]);
  const width = Math.min(host.stdout.columns ?? 100, 100) || 100;
  try {
    if (args.problem) throw new UsageError(args.problem);
    if (args.has('version')) {
      await out.print(VERSION, () => [[VERSION]]);
    } else if (command && wantsHelp) {
      await out.printText(helpFor(command, width));
    } else if (command) {
      const operands = words.slice(wordsOf(command).length);
      checkUsage(command, args, operands);
      const store = new TeamStore({ root: args.get('root'), onWarning: (warning) => out.warn(warning) });
      const context = { args, store, me: args.get('as') ?? USER, input: new Input(host, out), out, host };
      if ((await command.run(context, ...operands)) === 'failed') return 1;
    } else {
      const [candidates, depth] = group.length > 0 ? [group, 1] : [commands, 0];
      if (!wantsHelp || words.length > depth) {
        throw unknownCommand(
          words[depth],
          candidates.flatMap((each) => wordsOf(each)[depth] ?? []),
        );
      }
      await out.printText(overview(candidates, words[0], width));
    }
    return 0;
  } catch (error) {
    if (error instanceof UsageError) {
      const topic = command?.name ?? (group.length > 0 ? words[0] : undefined);
      out.fail({ code: error.code, message: `${error.message} See "agent-teams ${topic ? `${topic} ` : ''}--help".` });
      return 2;
    }
    out.fail(isTeamsError(error) ? error : { code: 'UNEXPECTED', message: String(error) });
    return 1;
  }
}
