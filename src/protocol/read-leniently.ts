import type * as z from 'zod';
import { describeIssue, isObject, patched, withoutEmpty } from '../util/objects.js';

export type Reading<T> = { value: T; problem?: undefined } | { value?: undefined; problem: string };

/**
 * Reads an object leniently: an optional field that holds `null` or the wrong type counts as absent. The result is
 * built from the original object, since zod's own output reorders the keys.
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
