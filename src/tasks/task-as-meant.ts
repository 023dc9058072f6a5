import { NUMBER_FIELDS, numberAsMeant } from '../protocol/hand-written-task.js';
import { parseIsoTime } from '../util/iso-time.js';
import { isObject, withoutEmpty } from '../util/objects.js';

function fieldAsMeant(field: string, value: unknown): unknown {
  if (field === 'key' && Number.isSafeInteger(value)) return String(value);
  if (field === 'blockedBy' || field === 'blocks') return value === '' ? [] : [value].flat();
  if (NUMBER_FIELDS.includes(field)) return value === '' ? undefined : numberAsMeant(value);
  if (field !== 'startAfter') return value;
  if (value instanceof Date) return value.getTime();
  if (typeof value !== 'string') return value;
  if (value === '') return undefined;
  // A short number, such as "2030" or "20300131", is no time in milliseconds that anyone means.
  return /^\d{10,}$/.test(value) ? Number(value) : (parseIsoTime(value.trim()) ?? value);
}

/** A new task as a person or a spreadsheet writes it, with the types that they plainly mean. The schema refuses the rest. */
export function taskAsMeant(given: unknown): unknown {
  if (!isObject(given)) return given;
  // `null` is an input too.
  const fields = { ...withoutEmpty(given), ...(given.input === null && { input: null }) };
  return Object.fromEntries(Object.entries(fields).map(([key, value]) => [key, fieldAsMeant(key, value)]));
}
