// Which fields of a task the graph has changed. The record keeps only digests of them, since a task may be private.
import { digestOf } from '../../files/results/result-record.js';
import { DEFAULT_MAX_ATTEMPTS, DEFAULT_MAX_CRASHES } from '../../protocol/task-state.js';
import type { JsonObject } from '../../util/objects.js';
import type { NewTask } from '../task-input.js';
import type { GraphPatch } from '../task-transitions.js';

type Digests = Record<string, string>;

const METADATA = 'metadata.';
/** The fields that follow the graph, and what each is set to when the graph drops it. */
const DEFAULTS: JsonObject = {
  subject: '',
  description: '',
  activeForm: null,
  maxAttempts: DEFAULT_MAX_ATTEMPTS,
  maxCrashes: DEFAULT_MAX_CRASHES,
  priority: 0,
  startAfter: null,
  approval: null,
  timeLimitMs: null,
  type: null,
  input: undefined,
  resultSchema: null,
} satisfies GraphPatch;

/** The fields that differ from their defaults. Each key of `metadata` counts as a field. */
function fieldsOf(spec: NewTask): Map<string, unknown> {
  const own = Object.entries<unknown>({ ...spec }).filter(
    ([name, value]) => name in DEFAULTS && value !== DEFAULTS[name],
  );
  const metadata = Object.entries(spec.metadata ?? {}).map(([name, value]) => [METADATA + name, value] as const);
  return new Map([...own, ...metadata].filter(([, value]) => value !== undefined && value !== null));
}

export function digestsOf(spec: NewTask): Digests {
  return Object.fromEntries([...fieldsOf(spec)].map(([name, value]) => [name, digestOf(JSON.stringify(value))]));
}

export function changedFields(earlier: Digests, now: Digests): string[] {
  return Object.keys({ ...earlier, ...now }).filter((name) => earlier[name] !== now[name]);
}

/** The patch that gives these fields the values that they have in the graph. */
export function patchOf(spec: NewTask, names: string[]): GraphPatch {
  const fields = fieldsOf(spec);
  const own = names
    .filter((name) => name in DEFAULTS)
    .map((name) => [name, name === 'input' ? spec.input : (fields.get(name) ?? DEFAULTS[name])] as const);
  const metadata = names
    .filter((name) => name.startsWith(METADATA))
    .map((name) => [name.slice(METADATA.length), fields.get(name) ?? null] as const);
  return { ...Object.fromEntries(own), metadata: Object.fromEntries(metadata) };
}
