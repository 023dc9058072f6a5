import { parseArgs } from 'node:util';
import { parseIsoTime } from '../util/iso-time.js';
import { quote } from '../util/text.js';
import { isOption, OPTIONS, valueOf, type OptionName } from './flags.js';

/** The command line is wrong, and nothing was done. */
export class UsageError extends Error {
  readonly code = 'USAGE';
}

const UNIT_MS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
// An empty name or path is most often a shell variable that was not set.
const MAY_BE_EMPTY: OptionName[] = ['summary', 'description', 'result', 'error', 'blocked-by'];

function msOf(text: string): number {
  const [, amount, unit = ''] = /^(\d{1,9}(?:\.\d+)?)(ms|s|m|h|d)$/.exec(text) ?? [];
  return Math.ceil(Number(amount) * (UNIT_MS[unit] ?? 0));
}

function tokensOf(args: string[]) {
  const options = Object.keys(OPTIONS)
    .filter(isOption)
    .map((name) => [name, { type: valueOf(name) ? 'string' : 'boolean' }] as const);
  // `strict` is off, because the errors of `parseArgs` name neither the command nor what to do.
  return parseArgs({ args, options: Object.fromEntries(options), strict: false, tokens: true }).tokens;
}

function problemWith(name: OptionName, value: string | undefined, isInline: boolean | undefined): string | undefined {
  const wanted = valueOf(name);
  if (!wanted) return value === undefined ? undefined : `--${name} takes no value.`;
  if (value === undefined || (value === '' && !MAY_BE_EMPTY.includes(name))) return `--${name} needs ${wanted}.`;
  if (isInline || value === '-' || !value.startsWith('-')) return undefined;
  return `--${name} needs ${wanted}. For one that starts with a dash, write --${name}=${wanted}.`;
}

/** A command line, taken apart. */
export class Args {
  readonly words: string[] = [];
  /** The first thing that is wrong. It is not thrown yet, since `--json` may still follow and decide its form. */
  readonly problem: string | undefined;
  /** How many of the words come before `--`. */
  readonly wordsBeforeDashes: number | undefined;
  private readonly values = new Map<OptionName, string[]>();

  constructor(argv: string[]) {
    for (const token of tokensOf(argv)) {
      if (token.kind === 'positional') this.words.push(token.value);
      if (token.kind === 'option-terminator') this.wordsBeforeDashes = this.words.length;
      if (token.kind !== 'option') continue;
      // The whole argument is compared with "-h". Otherwise the text "-hello" would ask for help.
      const given = argv[token.index] ?? '';
      const name = given === '-h' ? 'help' : token.name;
      if (!isOption(name)) {
        this.problem ??= `Unknown option ${quote(given)}. Text that starts with a dash goes after "--".`;
        continue;
      }
      this.problem ??= problemWith(name, token.value, token.inlineValue);
      this.values.set(name, [...this.all(name), token.value ?? '']);
      if (token.value === '--json' && !token.inlineValue) this.values.set('json', ['']);
    }
  }

  get given(): OptionName[] {
    return [...this.values.keys()];
  }

  has(name: OptionName): boolean {
    return this.values.has(name);
  }

  all(name: OptionName): string[] {
    return this.values.get(name) ?? [];
  }

  /** The last value wins, so that an alias can set a default. */
  get(name: OptionName): string | undefined {
    return this.all(name).at(-1);
  }

  count(name: OptionName): number | undefined {
    const text = this.get(name);
    if (text === undefined) return undefined;
    if (/^[1-9]\d{0,14}$/.test(text)) return Number(text);
    throw new UsageError(`--${name} needs a whole number above 0, not ${quote(text)}.`);
  }

  /** A duration in milliseconds. The unit is required: some callers think in seconds, and some in milliseconds. */
  duration(name: OptionName): number | undefined {
    const text = this.get(name);
    if (text === undefined) return undefined;
    const ms = msOf(text);
    if (ms > 0) return ms;
    throw new UsageError(`--${name} needs a time with its unit, such as 500ms, 90s, 5m or 2h, not ${quote(text)}.`);
  }

  number(name: OptionName): number | undefined {
    const text = this.get(name);
    if (text === undefined) return undefined;
    if (/^[+-]?\d{1,15}(\.\d+)?$/.test(text)) return Number(text);
    throw new UsageError(`--${name} needs a number, not ${quote(text)}.`);
  }

  /** A duration from now or a date, in milliseconds since the epoch. A date with no zone is in local time. */
  futureTime(name: OptionName): number | undefined {
    const text = this.get(name);
    if (text === undefined) return undefined;
    if (msOf(text) >= 0) return Date.now() + msOf(text);
    const date = parseIsoTime(text);
    if (date !== undefined) return date;
    throw new UsageError(
      `--${name} needs a time such as 10m, or a date such as 2030-01-31T09:00:00Z, not ${quote(text)}.`,
    );
  }

  /** The limit of a command that waits only under `--wait`. */
  waitLimit(): number | undefined {
    if (this.has('timeout') && !this.has('wait')) throw new UsageError('--timeout needs --wait.');
    return this.duration('timeout');
  }

  pattern(name: OptionName): RegExp | undefined {
    const text = this.get(name);
    try {
      return text === undefined ? undefined : new RegExp(text);
    } catch {
      throw new UsageError(`--${name} needs a regular expression, not ${quote(text)}. A dot matches everything.`);
    }
  }

  /** Every value given for an option, each of which must be one of `choices`. */
  choices<Choice extends string>(name: OptionName, choices: readonly Choice[]): Choice[] {
    return this.all(name).map((text) => {
      const choice = choices.find((each) => each === text);
      if (choice !== undefined) return choice;
      throw new UsageError(`--${name} needs one of ${choices.join(', ')}, not ${quote(text)}.`);
    });
  }

  refuseBoth(one: OptionName, other: OptionName): void {
    if (this.has(one) && this.has(other)) throw new UsageError(`Give --${one} or --${other}, not both.`);
  }
}
