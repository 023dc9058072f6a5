import type * as z from 'zod';

export type JsonObject = Record<string, unknown>;

export function isObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

function setOwn(target: JsonObject, key: string, value: unknown): void {
  // JSON can have this key, and an assignment to it would set the prototype.
  if (key !== '__proto__') target[key] = value;
  else Object.defineProperty(target, key, { value, enumerable: true, writable: true, configurable: true });
}

/** A copy without the keys that hold `null` or `undefined`. Claude Code rejects a `null` where it expects nothing. */
export function withoutEmpty<T extends object>(value: T): T {
  const copy: JsonObject = {};
  for (const key of Object.keys(value)) {
    const field = (value as JsonObject)[key];
    if (field !== null && field !== undefined) setOwn(copy, key, field);
  }
  return copy as T;
}

/** The same as `{ ...base, ...fields }`, for code that runs often. V8 is slow at a spread that adds keys. */
export function withFields<Base extends object, const Fields extends object>(
  base: Base,
  fields: Fields,
): Omit<Base, keyof Fields> & Fields {
  const copy: JsonObject = {};
  for (const source of [base, fields] as JsonObject[])
    for (const key of Object.keys(source)) setOwn(copy, key, source[key]);
  return copy as Omit<Base, keyof Fields> & Fields;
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
