// People and scripts write task files too. What they plainly mean is read as meant. What may have been meant to hold a
// task back, and cannot be read, makes the task unreadable, so that it does not start.
import { parseIsoTime } from '../util/iso-time.js';
import { nearMisses } from '../util/near-names.js';
import { isObject, type JsonObject } from '../util/objects.js';
import { quote } from '../util/text.js';
import { SDK_KEY } from './names.js';
import type { Reading } from './read-leniently.js';

const FIELDS = ['id', 'subject', 'description', 'activeForm', 'status', 'blocks', 'blockedBy', 'owner', 'metadata'];
const STATUSES = ['pending', 'in_progress', 'completed'];
export const NUMBER_FIELDS = ['maxAttempts', 'maxCrashes', 'priority', 'timeLimitMs'];
const START_AFTER = `metadata.${SDK_KEY}.startAfter`;
/** Other words for the fields that decide whether a task may start. */
const OTHER_WORDS: Record<string, RegExp> = {
  blockedBy: /^(block(ed|ers?|edon)|depends(on)?|dependenc(y|ies)|deps|needs|requires|prerequisites|after|waits?for)$/,
  status: /^(state|done|completed?|cancell?ed|failed)$/,
  owner: /^(assignee|assignedto)$/,
  [START_AFTER]: /^(startafter|startat|notbefore)$/,
};

const bare = (word: string) => word.toLowerCase().replace(/[\s_-]/g, '');
const among = (words: string[], given: string) =>
  words.includes(given) ? given : words.find((word) => bare(word) === bare(given));
const isBlank = (value: unknown) => !value || (Array.isArray(value) && value.length === 0);

/** Whether a time is too small for milliseconds since 1970, and the right size for seconds. */
export const isInSeconds = (time: number) => time >= 1e9 && time < 1e11;

/** The number that a text such as "5" plainly means. Any other value is returned as it is. */
export const numberAsMeant = (value: unknown) =>
  typeof value === 'string' && /^\s*[+-]?\d+(\.\d+)?\s*$/.test(value) ? Number(value) : value;

/** The fields of a task's file without those that only spell a known field another way. */
export function withoutRespellings(raw: JsonObject): JsonObject {
  return Object.fromEntries(Object.entries(raw).filter(([key]) => (among(FIELDS, key) ?? key) === key));
}

/** Why a key keeps its task from being read, if it does. `fields` are those that have been read so far. */
function problemWith(key: string, value: unknown, fields: JsonObject): string | undefined {
  if (isBlank(value)) return undefined;
  const field = among(FIELDS, key);
  if (field !== undefined) {
    const agrees = JSON.stringify(fields[field]) === JSON.stringify(value);
    return agrees ? undefined : `${quote(key)} and "${field}" differ, so keep only "${field}"`;
  }
  const meant =
    Object.keys(OTHER_WORDS).find((each) => OTHER_WORDS[each]?.test(bare(key))) ??
    nearMisses(key, ['blockedBy', 'status'])[0];
  return meant && `${quote(key)} is no field of a task, and may stand for "${meant}"`;
}

/** The state of the SDK with `startAfter` in milliseconds, where it was given in seconds or in ISO 8601. */
function withTimeAsMeant(state: JsonObject): Reading<JsonObject> {
  const key = Object.keys(state).find((each) => bare(each) === 'startafter' && !isBlank(state[each]));
  if (key === undefined) return { value: state };
  if (key !== 'startAfter') return { problem: `${quote(key)} must be spelt "startAfter"` };
  if (typeof state.v !== 'number') return { problem: `"${START_AFTER}" needs "v": 1 beside it` };
  const time = typeof state.startAfter === 'string' ? parseIsoTime(state.startAfter) : state.startAfter;
  if (typeof time !== 'number') return { problem: `"${START_AFTER}" is not a time in milliseconds since 1970` };
  return { value: { ...state, startAfter: isInSeconds(time) ? time * 1000 : time } };
}

/** A task's fields, with their names, the status and the start time as Claude Code and the SDK spell them. */
export function fieldsAsMeant(raw: JsonObject): Reading<JsonObject> {
  const fields = { ...raw };
  // A task that is completed cannot start, so nothing in it is a reason to withhold its result.
  const isStrict = raw.status !== 'completed';
  for (const key of Object.keys(raw).filter((each) => !FIELDS.includes(each))) {
    const field = among(FIELDS, key);
    if (field !== undefined && isBlank(fields[field])) fields[field] = raw[key];
    const problem = isStrict && problemWith(key, raw[key], fields);
    if (problem) return { problem };
  }
  const { status, metadata } = fields;
  if (typeof status === 'string') fields.status = among(STATUSES, status) ?? status;
  if (isObject(metadata) && isObject(metadata[SDK_KEY])) {
    const state = { ...metadata[SDK_KEY] };
    for (const key of ['v', ...NUMBER_FIELDS]) if (key in state) state[key] = numberAsMeant(state[key]);
    const { value, problem } = withTimeAsMeant(state);
    if (value) fields.metadata = { ...metadata, [SDK_KEY]: value };
    else if (isStrict) return { problem };
  }
  return { value: fields };
}
