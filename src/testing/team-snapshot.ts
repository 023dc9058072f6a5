import { fromJson, isObject } from '../util/objects.js';
import type { TeamFiles } from './team-files.js';

/** A team's files, parsed, with a placeholder for whatever differs between runs. A broken file is there as its text. */
export interface TeamSnapshot {
  /** `config.json`, or `undefined` once the team is deleted. */
  config: unknown;
  /** The entries of each inbox, by member. */
  inboxes: Record<string, unknown>;
  /** Each task's file, by id. */
  tasks: Record<string, unknown>;
}

const UUID = /\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b/gi;
const REQUEST_ID = /\b(shutdown|plan_approval|perm)-\d{10,}(?:-[a-z0-9]+)?/g;
const ISO_TIME = /\b\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d+)?Z/g;
const TIME_FIELDS = ['createdAt', 'joinedAt', 'claimedAt', 'startedAt', 'finishedAt', 'retryAt', 'expiresAt'];
const PROCESS_FIELDS = ['pid', 'pidSpace', 'procStart'];
// Only some systems record these, and a snapshot must be the same on every system.
const SYSTEM_FIELDS = ['machine', 'startTime'];

export function takeSnapshot(files: TeamFiles): TeamSnapshot {
  // Ids are numbered in order of appearance, so that an answer still shows which request it belongs to.
  const ids = new Map<string, string>();
  const nameOf = (id: string) => {
    const name = ids.get(id) ?? `<id-${ids.size + 1}>`;
    ids.set(id, name);
    return name;
  };
  const withPlaceholders = (value: unknown, key = '', parent = ''): unknown => {
    if (Array.isArray(value)) return value.map((item) => withPlaceholders(item, '', parent));
    if (isObject(value)) {
      const placeholder = (name: string) => ('pid' in value && PROCESS_FIELDS.includes(name) ? `<${name}>` : undefined);
      return Object.fromEntries(
        Object.entries(value)
          .filter(([name]) => !('pidSpace' in value && SYSTEM_FIELDS.includes(name)))
          .map(([name, item]) => [name, placeholder(name) ?? withPlaceholders(item, name, key)]),
      );
    }
    const isTime = TIME_FIELDS.includes(key) || (parent === 'cancelled' && key === 'at');
    if (typeof value === 'number' && isTime) return '<time>';
    if (typeof value !== 'string') return value;
    if (parent === 'ensured') return nameOf(value);
    if (key === 'cwd' && value === process.cwd()) return '<cwd>';
    return value
      .replaceAll(files.environment.root, '<root>')
      .replace(UUID, nameOf)
      .replace(REQUEST_ID, (id, kind: string) => `${kind}-${nameOf(id)}`)
      .replace(ISO_TIME, '<time>');
  };
  const contentOf = (path: string) => {
    const text = files.text(path);
    return withPlaceholders(fromJson(text) ?? text);
  };
  return {
    config: contentOf(files.config),
    inboxes: Object.fromEntries(files.stems(files.inboxes).map((name) => [name, contentOf(files.inbox(name))])),
    tasks: Object.fromEntries(files.stems(files.tasks).map((id) => [id, contentOf(files.task(id))])),
  };
}
