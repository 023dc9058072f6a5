import type * as z from 'zod';
import { TeamsError } from '../errors.js';
import { measureText, mostWeight, tooHeavy, WEIGHTS } from './heap-limits.js';
import { nearNames } from './near-names.js';
import { describeIssue, isObject, withoutEmpty } from './objects.js';
import { quote } from './text.js';

// Deep enough for the fields of each task in a list. What lies deeper goes through `copyJson`.
const TEXT_DEPTH = 2;
const LARGE_PART = 4096;

/** The length of the texts in a caller's value. It refuses one that the heap could not hold, before a schema reads it. */
function textLengthOf(value: unknown, what: string, depth = 0): number {
  if (typeof value === 'string') {
    if (value.length > mostWeight('write')) throw tooHeavy(`A text in the ${what}`, 'write');
    return value.length;
  }
  if (typeof value !== 'object' || value === null || depth === TEXT_DEPTH || ArrayBuffer.isView(value)) return 0;
  if (Array.isArray(value) && value.length * WEIGHTS.value > mostWeight('write'))
    throw tooHeavy(`A list in the ${what}`, 'write');
  return Object.values(value).reduce<number>((sum, child) => sum + textLengthOf(child, what, depth + 1), 0);
}

function describeUnknown(key: string, known: readonly string[]): string {
  const near = nearNames(key, known).map(quote);
  const hint = near.length > 0 ? `Did you mean ${near.join(' or ')}?` : `It takes ${known.join(', ')}.`;
  return `${quote(key)} is unknown. ${hint}`;
}

/** Refuses a key that is not `known`, in the words of `checkInput`. A misspelt option would otherwise do nothing. */
export function checkKeys(options: object, known: readonly string[], what: string): void {
  const [key] = Object.entries(options).find(([name, value]) => value !== undefined && !known.includes(name)) ?? [];
  if (key !== undefined) throw new TeamsError('INVALID_INPUT', `Invalid ${what}: ${describeUnknown(key, known)}`);
}

const explainUnknownKey: z.core.$ZodErrorMap = (issue) =>
  issue.code === 'unrecognized_keys'
    ? describeUnknown(issue.keys[0] ?? '', Object.keys((issue.inst as z.ZodObject).shape))
    : undefined;

/** Checks what a caller passed against a schema, and returns it with the schema's conversions. */
export function checkInput<T>(schema: z.ZodType<T>, value: unknown, what: string): T {
  if (textLengthOf(value, what) > mostWeight('gather')) throw tooHeavy(`The ${what}`, 'gather');
  const { data, error } = schema.safeParse(value, { error: explainUnknownKey });
  if (!error) return data;
  // A misspelt key is the cause of the missing one, so it is named first.
  const unknown = error.issues.find(({ code }) => code === 'unrecognized_keys');
  const problem = unknown ? describeIssue({ issues: [unknown] }) : `${describeIssue(error)}.`;
  throw new TeamsError('INVALID_INPUT', `Invalid ${what}: ${problem}`, { cause: error });
}

/** Checks an optional span of time. `Infinity` means no limit. */
export function checkDuration(value: unknown, what: string): number | undefined {
  if (value === undefined || (typeof value === 'number' && value >= 0)) return value;
  throw new TeamsError('INVALID_INPUT', `${what} must be 0 or more milliseconds, not ${quote(value)}.`);
}

function whatJsonLoses(value: unknown): string | undefined {
  if (typeof value === 'number') return Number.isFinite(value) ? undefined : String(value);
  if (typeof value === 'bigint' || typeof value === 'function' || typeof value === 'symbol') return `a ${typeof value}`;
  if (typeof value !== 'object' || value === null) return undefined;
  const kind = Object.prototype.toString.call(value).slice('[object '.length, -1);
  return kind === 'Object' || kind === 'Array' ? undefined : `a value of type ${kind}`;
}

/**
 * Copies a caller's value as JSON will hold it, so that changing it after the call changes nothing. Refuses what JSON
 * would silently turn into something else, such as a `Map` or `NaN`, and what is too large for the heap.
 */
export function copyJson<T>(value: T, what: string, maxDepth: number): T {
  const ancestors = new Set<unknown>();
  const most = mostWeight('write');
  let weight = 0;
  const add = (more: number) => {
    if ((weight += more) > most) throw tooHeavy(`The ${what}`, 'write');
  };
  // JSON repeats a part each time that it is referred to. Copying a large part only once finds its full weight quickly.
  const copies = new Map<object, { result: unknown; weight: number; depth: number }>();
  const copy = (given: unknown, where: string): unknown => {
    const toJSON = typeof given === 'object' && given !== null && 'toJSON' in given ? given.toJSON : undefined;
    const item: unknown = typeof toJSON === 'function' ? toJSON.call(given) : given;
    const lost = ancestors.has(item) ? 'a circular reference' : whatJsonLoses(item);
    if (lost)
      throw new TeamsError(
        'INVALID_INPUT',
        `Invalid ${what}: JSON cannot hold ${lost}${where && ` at ${quote(where)}`}.`,
      );
    add(WEIGHTS.value + (typeof item === 'string' ? measureText(item, most).weight : 0));
    if (typeof item !== 'object' || item === null) return item;
    const known = copies.get(item);
    if (known && ancestors.size <= known.depth) {
      add(known.weight);
      return known.result;
    }
    if (ancestors.size >= maxDepth) {
      throw new TeamsError(
        'TOO_LARGE',
        `The ${what} nests deeper than ${maxDepth} levels. Flatten it, or raise limits.depth.`,
      );
    }
    const before = weight;
    add(WEIGHTS.container);
    if (Array.isArray(item) && item.length * WEIGHTS.value > most) add(Infinity);
    ancestors.add(item);
    const result = Array.isArray(item)
      ? Array.from(item, (child, index) => copy(child, `${where}[${index}]`) ?? null)
      : Object.fromEntries(
          Object.entries(item)
            .filter(([, child]) => child !== undefined)
            .map(([key, child]) => {
              add(WEIGHTS.key + measureText(key, most).weight);
              return [key, copy(child, where ? `${where}.${key}` : key)];
            }),
        );
    ancestors.delete(item);
    if (weight - before > LARGE_PART) copies.set(item, { result, weight: weight - before, depth: ancestors.size });
    return result;
  };
  return copy(value, '') as T;
}

/** A wait's filter and its options as one, since callers put `timeoutMs` in either. */
export function mergeOptions<Filter extends object, Options extends object>(
  filter: Filter,
  options: Options,
): Filter & Options {
  for (const given of [filter, options] as unknown[]) {
    if (!isObject(given))
      throw new TeamsError('INVALID_INPUT', `A filter and options must be objects, not ${quote(given)}.`);
  }
  return { ...filter, ...withoutEmpty(options) };
}

/** The answer of a caller's test. A promise is truthy, so an async one would say yes to everything. */
export function checkAnswer(answer: unknown, what: string): boolean {
  if (isObject(answer) && 'then' in answer) throw new TeamsError('INVALID_INPUT', `${what} must not be async.`);
  return Boolean(answer);
}
