import { parseIsoTime } from '../util/iso-time.js';
import { isObject, withoutEmpty } from '../util/objects.js';

const NUMBERS = ['maxAttempts', 'maxCrashes', 'priority', 'timeLimitMs', 'startAfter'];

function fieldAsMeant(field: string, value: unknown): unknown {
  if (field === 'key' && Number.isSafeInteger(value)) return String(value);
  if (field === 'blockedBy' || field === 'blocks') return value === '' ? [] : [value].flat();
  if (field === 'startAfter' && value instanceof Date) return value.getTime();
  if (!NUMBERS.includes(field) || typeof value !== 'string') return value;
  const text = value.trim();
  if (text === '') return undefined;
  // A short number as `startAfter`, such as "2030" or "20300131", is no time in milliseconds that anyone means.
  if (field === 'startAfter') return /^\d{10,}$/.test(text) ? Number(text) : (parseIsoTime(text) ?? value);
  return /^[+-]?\d+(\.\d+)?$/.test(text) ? Number(text) : value;
}

/** A new task as a person or a spreadsheet writes it, with the types that they plainly mean. The schema refuses the rest. */
export function taskAsMeant(given: unknown): unknown {
  if (!isObject(given)) return given;
  return Object.fromEntries(Object.entries(withoutEmpty(given)).map(([key, value]) => [key, fieldAsMeant(key, value)]));
}
