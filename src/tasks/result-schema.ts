// Holds a result to the JSON Schema that its task stores, so that no process needs the task's definition.
import * as z from 'zod';
import { messageOf, TeamsError } from '../errors.js';
import { validValueOf } from '../inbox/request/standard-schema.js';
import type { Task } from '../protocol/task-file.js';
import { BoundedMap } from '../util/bounded-map.js';
import { fromJson, isObject, roundedInteger, type JsonObject } from '../util/objects.js';

const compiled = new BoundedMap<string, z.ZodType>(100);
const HOLDS_SCHEMAS = ['items', 'prefixItems', 'additionalProperties', 'anyOf', 'oneOf', 'allOf'];
const NAMES_SCHEMAS = ['properties', 'patternProperties', '$defs', 'definitions'];

/** Zod would let a result lack a required key that has a default or no schema, and ignores `properties` with no `type`. */
function spelledOut(given: unknown): unknown {
  if (Array.isArray(given)) return given.map(spelledOut);
  if (!isObject(given)) return given;
  const schema = { ...given };
  delete schema.default;
  if (Array.isArray(schema.required)) {
    const required = Object.fromEntries(schema.required.map((key) => [String(key), {}]));
    schema.properties = Object.assign(required, schema.properties);
  }
  if (schema.properties) schema.type ??= 'object';
  if (schema.items) schema.type ??= 'array';
  for (const key of HOLDS_SCHEMAS) if (key in schema) schema[key] = spelledOut(schema[key]);
  for (const key of NAMES_SCHEMAS) {
    const named = schema[key];
    if (isObject(named))
      schema[key] = Object.fromEntries(Object.entries(named).map(([name, each]) => [name, spelledOut(each)]));
  }
  return schema;
}

/** Throws `INVALID_INPUT` for a schema that no result could be checked against. */
export function compileResultSchema(schema: JsonObject): z.ZodType {
  const text = JSON.stringify(schema);
  try {
    const checker = compiled.get(text) ?? z.fromJSONSchema(spelledOut(schema) as JsonObject);
    compiled.set(text, checker);
    return checker;
  } catch (cause) {
    throw new TeamsError('INVALID_INPUT', `Invalid resultSchema: ${messageOf(cause)}.`, { cause });
  }
}

/** The JSON that a text is, or else that its last code fence holds. The list is empty if there is none. */
function jsonIn(text: string): unknown[] {
  const fenced = [...text.matchAll(/```(?:json)?(.*?)```[ \t]*$/gims)].at(-1)?.[1];
  for (const json of [text, fenced ?? '']) {
    const value = fromJson(json.trim());
    if (value === undefined) continue;
    const long = roundedInteger(json);
    if (long === undefined) return [value];
    throw new TeamsError(
      'INVALID_INPUT',
      `Invalid result: the integer ${long} would be rounded, and must be a string.`,
    );
  }
  return [];
}

/**
 * The result to store, or `INVALID_INPUT` if it does not fit. A text may stand for the JSON in it. That reading goes
 * first for `words`, which are all that an agent or a program can give.
 */
export function fitResult({ id, resultSchema }: Task, given: unknown, form: 'value' | 'words' = 'value'): unknown {
  if (!resultSchema) return given;
  const checker = compileResultSchema(resultSchema);
  if (form === 'value' && checker.safeParse(given).success) return given;
  const readings = [...(typeof given === 'string' ? jsonIn(given) : []), given];
  const fitting = readings.find((each) => checker.safeParse(each).success) ?? readings[0];
  validValueOf(checker.safeParse(fitting).error ?? { value: fitting }, `result of task ${id}`);
  return fitting;
}
