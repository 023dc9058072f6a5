import type * as z from 'zod';

export type JsonObject = Record<string, unknown>;

export function isObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** The value of a JSON text, or `undefined` if there is no text or it is not JSON. */
export function fromJson(text: string | undefined): unknown {
  try {
    return text === undefined ? undefined : JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** A copy without the keys that hold `null` or `undefined`. Claude Code rejects a `null` where it expects nothing. */
export function withoutEmpty<T extends object>(value: T): T {
  return Object.fromEntries(Object.entries(value).filter(([, field]) => field !== null && field !== undefined)) as T;
}

/** Merges as Claude Code merges `metadata`: `null` deletes a key, and `undefined` leaves it alone. */
export function patched(base: JsonObject, patch: object): JsonObject {
  const merged = new Map(Object.entries(base));
  for (const [key, value] of Object.entries(patch)) {
    if (value === null) merged.delete(key);
    else if (value !== undefined) merged.set(key, value);
  }
  return Object.fromEntries(merged);
}

export function describeIssue({ issues: [issue] }: Pick<z.ZodError, 'issues'>): string {
  if (!issue) return 'invalid';
  return issue.path.length > 0 ? `"${issue.path.map(String).join('.')}": ${issue.message}` : issue.message;
}

/** Python's integers have no limit, and JavaScript would round a long id without a word. `json` must be valid. */
export function roundedInteger(json: string): string | undefined {
  const outsideStrings = json.replace(/\\./g, '').replace(/"[^"]*"/g, '');
  return outsideStrings
    .match(/-?\d[\d.eE+-]*/g)
    ?.find((each) => /^-?\d+$/.test(each) && !Number.isSafeInteger(Number(each)));
}

/** As `Map.groupBy`, which Node 20 lacks. */
export function groupBy<T>(items: Iterable<T>, keyOf: (item: T) => string): Map<string, T[]> {
  const groups = new Map<string, T[]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}
