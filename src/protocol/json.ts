import type { z } from 'zod';

export type JsonObject = Record<string, unknown>;

/** The one key under which the SDK keeps its own state: in a task's `metadata`, in a config and in a member. */
export const SDK_KEY = 'agentTeamsSdk';

export function isObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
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

export function describeIssue({ issues: [issue] }: z.ZodError): string {
  if (!issue) return 'invalid';
  return issue.path.length > 0 ? `"${issue.path.map(String).join('.')}": ${issue.message}` : issue.message;
}

export type Reading<T> = { value: T; problem?: undefined } | { value?: undefined; problem: string };

/**
 * Reads an object generously: an optional field that holds `null` or the wrong type counts as absent. The result is
 * built from the original, since zod's own output reorders keys.
 */
export function readLeniently<T>(schema: z.ZodType<T>, raw: unknown): Reading<T> {
  if (!isObject(raw)) return { problem: 'it is not an object' };
  const value = withoutEmpty(raw);
  const { error } = schema.safeParse(value);
  if (!error) return { value: value as T };
  const rest = patched(value, Object.fromEntries(error.issues.map((issue) => [String(issue.path[0]), null])));
  const second = schema.safeParse(rest).error;
  if (!second) return { value: rest as T };
  const essential = second.issues[0]?.path[0];
  error.issues.sort((a, b) => Number(b.path[0] === essential) - Number(a.path[0] === essential));
  return { problem: describeIssue(error) };
}
