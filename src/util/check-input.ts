import type { z } from 'zod';
import { TeamsError } from '../errors.js';
import { describeIssue, isObject, withoutEmpty } from './objects.js';
import { quote } from './text.js';

/** Checks what a caller passed against a schema, and returns it with the schema's conversions. */
export function checkInput<T>(schema: z.ZodType<T>, value: unknown, what: string): T {
  const { data, error } = schema.safeParse(value);
  if (error) throw new TeamsError('INVALID_INPUT', `Invalid ${what}: ${describeIssue(error)}.`, { cause: error });
  return data;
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
 * would silently turn into something else, such as a `Map` or `NaN`.
 */
export function copyJson<T>(value: T, what: string, maxDepth: number): T {
  const ancestors = new Set<unknown>();
  const copy = (given: unknown, where: string): unknown => {
    const toJSON = typeof given === 'object' && given !== null && 'toJSON' in given ? given.toJSON : undefined;
    const item: unknown = typeof toJSON === 'function' ? toJSON.call(given) : given;
    const lost = ancestors.has(item) ? 'a circular reference' : whatJsonLoses(item);
    if (lost)
      throw new TeamsError(
        'INVALID_INPUT',
        `Invalid ${what}: JSON cannot hold ${lost}${where && ` at ${quote(where)}`}.`,
      );
    if (typeof item !== 'object' || item === null) return item;
    if (ancestors.size >= maxDepth) {
      throw new TeamsError(
        'TOO_LARGE',
        `The ${what} nests deeper than ${maxDepth} levels. Flatten it, or raise limits.depth.`,
      );
    }
    ancestors.add(item);
    const result = Array.isArray(item)
      ? Array.from(item, (child, index) => copy(child, `${where}[${index}]`) ?? null)
      : Object.fromEntries(
          Object.entries(item)
            .filter(([, child]) => child !== undefined)
            .map(([key, child]) => [key, copy(child, where ? `${where}.${key}` : key)]),
        );
    ancestors.delete(item);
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
