// What `ensure` remembers of one list. It lies outside `tasks/` and `teams/`, where Claude Code removes nothing.
// `keys.json` says which task each key has, and `<token>.json` how that task ended. A task's own file overrules both.
import { join } from 'node:path';
import { z } from 'zod';
import { TeamsError } from '../../errors.js';
import type { HeldLocks } from '../../locking/held-locks.js';
import { SDK_KEY, toFileName } from '../../protocol/names.js';
import { inFolder, type Paths } from '../../protocol/paths.js';
import { isNumericId } from '../../protocol/task-file.js';
import { lazy } from '../../util/lazy.js';
import { describeIssue, isObject, type JsonObject } from '../../util/objects.js';
import type { FileContext } from '../file-context.js';
import { encodeJson, parseJson } from '../json/json-file.js';

const tokenSchema = lazy(() => z.string().regex(/^[\da-f]{32}$/));
const markSchema = lazy(() => z.object({ token: tokenSchema(), after: z.array(tokenSchema()).default([]) }));
const entrySchema = lazy(() =>
  z.looseObject({ key: z.string(), id: z.string().max(100).refine(isNumericId), token: tokenSchema() }),
);
const keysSchema = lazy(() => z.looseObject({ v: z.literal(1), tasks: z.array(entrySchema()) }));
const endSchema = lazy(() =>
  z.looseObject({
    v: z.literal(1),
    /** The task's file as it was when it finished. It is missing if the task was deleted unfinished. */
    task: z.custom<JsonObject>(isObject).optional(),
  }),
);

/** The task that a key has. The token tells it from any other task that has had the same id or key. */
export type KeyEntry = z.infer<ReturnType<typeof entrySchema>>;
/** What a task of `ensure` carries in its file: its own token, and those of its blockers. */
export type EnsureMark = z.infer<ReturnType<typeof markSchema>>;
export type TaskEnd = z.infer<ReturnType<typeof endSchema>>;

/** What the record uses of a `TaskFolder`. */
export interface RecordedList {
  context: FileContext;
  folder: string;
  path: string;
  pathOf(id: string): string;
}

export function ensureRecordPath({ root }: Paths, folder: string): string {
  return join(root, 'agent-teams-sdk', 'ensured', toFileName(folder));
}

/** The mark in a task's JSON. Claude Code and 0.1.0 keep it, as they keep all of `metadata` that they do not know. */
export function markIn(raw: JsonObject | undefined): EnsureMark | undefined {
  const state = isObject(raw?.metadata) ? raw.metadata[SDK_KEY] : undefined;
  return isObject(state) && state.ensured !== undefined ? markSchema().safeParse(state.ensured).data : undefined;
}

/** The JSON on top of which a new task is written, so that it has this mark. */
export function markedJson(ensured: EnsureMark): JsonObject {
  return { metadata: { [SDK_KEY]: { v: 1, ensured } } };
}

export class EnsureRecord {
  /** A file in the list, which says that the record's ids are this list's and not an earlier one's of the same name. */
  readonly linkPath: string;

  constructor(private readonly list: RecordedList) {
    this.linkPath = inFolder(list.path, '.ensured');
  }

  get path(): string {
    return ensureRecordPath(this.list.context.paths, this.list.folder);
  }

  get keysPath(): string {
    return join(this.path, 'keys.json');
  }

  async isLinked(): Promise<boolean> {
    return (await this.list.context.storage.stat(this.linkPath)) !== undefined;
  }

  async readKeys(): Promise<Map<string, KeyEntry>> {
    const { tasks = [] } = (await this.read(this.keysPath, keysSchema())) ?? {};
    return new Map(tasks.map((entry) => [entry.key, entry]));
  }

  writeKeys(held: HeldLocks, entries: Map<string, KeyEntry>): Promise<void> {
    return held.replace(this.keysPath, this.encode(this.keysPath, { tasks: [...entries.values()] }));
  }

  readEnd(token: string): Promise<TaskEnd | undefined> {
    return this.read(this.endPath(token), endSchema());
  }

  /** Needs the task's lock. It writes nothing once the record has been deleted with its team. */
  async writeEnd(held: HeldLocks, token: string, id: string, task: JsonObject | undefined): Promise<void> {
    const { storage } = this.list.context;
    const path = this.endPath(token);
    if (!(await storage.stat(this.path))) return;
    await held.replace(path, this.encode(path, { task }), { source: this.list.pathOf(id) });
  }

  async removeEnd(held: HeldLocks, token: string): Promise<void> {
    if (await this.list.context.storage.stat(this.endPath(token))) await held.remove(this.endPath(token));
  }

  private endPath(token: string): string {
    return join(this.path, `${token}.json`);
  }

  private encode(path: string, fields: object): Buffer {
    return encodeJson(path, { v: 1, ...fields }, this.list.context.limits.fileBytes);
  }

  private async read<T>(path: string, schema: z.ZodType<T>): Promise<T | undefined> {
    const { storage, limits } = this.list.context;
    const file = await storage.read(path, limits.fileBytes);
    if (!file) return undefined;
    const { data, error } = schema.safeParse(parseJson(path, file.bytes));
    if (!error) return data;
    throw new TeamsError(
      'CORRUPT_FILE',
      `${path} is in a form that this version does not know (${describeIssue(error)}).`,
      {
        path,
        hint: 'Upgrade agent-teams-sdk, or mend the file.',
      },
    );
  }
}
