import { TeamsError } from '../errors.js';
import { quote } from '../util/text.js';

const WORD = /(?:"[^"]*"|'[^']*'|[^\s"'])+|["']/g;
const QUOTED = /"([^"]*)"|'([^']*)'/g;
const SHELL_SYNTAX = /[|&;<>$`]|^~(?=$|[/\\])/;

/**
 * A command as its program and arguments, in the same way on every system. Spaces separate words, and either kind of
 * quotes joins them. A backslash is an ordinary character, so that a Windows path survives. No shell will run the
 * command, so what only a shell understands is refused rather than passed on as an argument.
 */
export function splitWords(command: string): [program: string, ...args: string[]] {
  const refusal = (problem: string, hint: string) =>
    new TeamsError('INVALID_INPUT', `The command ${quote(command)} ${problem}.`, { hint });
  if (/[\0\r\n]/.test(command)) throw refusal('has a line break or a NUL character', 'Write it on one line.');
  const [program, ...args] = (command.match(WORD) ?? []).map((word, at) => {
    if (word === '"' || word === "'") {
      throw refusal(`has a ${word} that is never closed`, 'Close it, or put it inside the other kind of quotes.');
    }
    const syntax = SHELL_SYNTAX.exec(word.replace(QUOTED, '""')) ?? (at === 0 ? /^\w+=/.exec(word) : null);
    if (syntax) {
      const hint = 'Move that part into a script, or put it in quotes to pass it on as text.';
      throw refusal(`has ${quote(syntax[0])}, which needs a shell, and it runs with none`, hint);
    }
    return word.replace(QUOTED, '$1$2');
  });
  if (!program) throw refusal('names no program', 'Give a command such as "node bot.js".');
  return [program, ...args];
}
