// Loading zod and building a schema take longer than a whole send. So the values that are usual are recognised by the
// types of their fields, and a schema is asked only about the rest. Whatever passes here must also pass its schema.

import { isObject, type JsonObject } from './objects.js';

export type FieldTypes = Readonly<Record<string, 'string' | 'number' | 'boolean' | 'function' | 'array'>>;

const isLongText = (value: unknown) => typeof value === 'string' && value.length > 4096;

function hasType(value: unknown, type: FieldTypes[string] | undefined): boolean {
  if (value === undefined) return true;
  return type === 'array' ? Array.isArray(value) : type === 'number' ? Number.isFinite(value) : typeof value === type;
}

/** Whether this is an object in which each of these fields is absent or has its type. */
export function hasFieldTypes(value: unknown, types: FieldTypes): value is JsonObject {
  return isObject(value) && Object.keys(types).every((key) => hasType(value[key], types[key]));
}

/** The same as `hasFieldTypes`, for a caller's options: a plain object with no other field, and with no long text. */
export function hasOnlyFields(value: unknown, types: FieldTypes): value is JsonObject {
  return (
    hasFieldTypes(value, types) &&
    Object.getPrototypeOf(value) === Object.prototype &&
    Object.entries(value).every(([key, field]) => Object.hasOwn(types, key) && !isLongText(field))
  );
}
