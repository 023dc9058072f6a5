// The results of one list, and the keys of `ensure`. They lie outside `tasks/` and `teams/`, so that they outlast a wipe.
// `<token>.json` says how a task ended, and `keys.json` what `ensure` has made. A task's own file overrules both.
import { createHash, randomBytes } from 'node:crypto';
import { join } from 'node:path';
import * as z from 'zod';
import { TeamsError } from '../../errors.js';
import type { HeldLocks } from '../../locking/held-locks.js';
import { SDK_KEY, toFileName } from '../../protocol/names.js';
import { inFolder, lockOf, type Paths } from '../../protocol/paths.js';
import { isNumericId } from '../../protocol/task-file.js';
import { describeIssue, isObject, type JsonObject } from '../../util/objects.js';
import type { FileContext } from '../file-context.js';
import { encodeJson, parseJson } from '../json/json-file.js';

const tokenSchema = z.string().regex(/^[\da-f]{32}$/);
const markSchema = z.object({ token: tokenSchema, after: z.array(tokenSchema).optional() });
const entrySchema = z.looseObject({
  key: z.string(),
  id: z.string().max(100).refine(isNumericId),
  token: tokenSchema,
  /** A digest of each field that the graph last gave the task. Version 0.2.0 stored none. */
  fields: z.record(z.string(), z.string()).optional(),
});
const edgeSchema = z.looseObject({
  dependent: z.string(),
  blocker: z.string(),
  /** The keys whose entries in the graph name the edge. */
  namedBy: z.array(z.string()),
  /** Whether `ensure` made the edge, and may therefore remove it. */
  isOwn: z.boolean(),
  isWritten: z.boolean(),
});
const keysSchema = z.looseObject({
  v: z.literal(1),
  tasks: z.array(entrySchema),
  edges: z.array(edgeSchema).default([]),
});
const endSchema = z.looseObject({
  v: z.literal(1),
  /** The task's file as it was when it finished. It is missing if the task was deleted unfinished. */
  task: z.custom<JsonObject>(isObject).optional(),
});

/** The task that a key has. The token tells it from any other task that has had the same id or key. */
export type KeyEntry = z.infer<typeof entrySchema>;
/** An edge of the graph, between keys or ids. */
export type EdgeEntry = z.infer<typeof edgeSchema>;
/** What a task of `ensure` carries in its file: its own token. Version 0.2.0 added those of its blockers. */
export type EnsureMark = z.infer<typeof markSchema>;
export type TaskEnd = z.infer<typeof endSchema>;

/** What the record uses of a `TaskFolder`. */
export interface RecordedList {
  context: FileContext;
  folder: string;
  path: string;
  pathOf(id: string): string;
}

export function resultRecordPath({ root }: Paths, folder: string): string {
  return join(root, 'agent-teams-sdk', 'ensured', toFileName(folder));
}

/** The mark in a task's JSON. Claude Code keeps the mark, as it keeps all of `metadata`. */
export function markIn(raw: JsonObject | undefined): EnsureMark | undefined {
  const state = isObject(raw?.metadata) ? raw.metadata[SDK_KEY] : undefined;
  return isObject(state) && state.ensured !== undefined ? markSchema.safeParse(state.ensured).data : undefined;
}

/** The JSON on top of which a new task is written, so that it has this mark. */
export function markedJson(ensured: EnsureMark): JsonObject {
  return { metadata: { [SDK_KEY]: { v: 1, ensured } } };
}

export const digestOf = (text: string) => createHash('sha256').update(text).digest('hex').slice(0, 32);

/** The token of the task with this id in the list with this token. A later list of the same name has another. */
export const tokenIn = (listToken: string, id: string) => digestOf(`${listToken}/${id}`);

export class ResultRecord {
  /** A file in the list, which says that the record's ids are this list's and not an earlier one's of the same name. */
  readonly linkPath: string;
  private readonly listTokenPath: string;

  constructor(private readonly list: RecordedList) {
    this.linkPath = inFolder(list.path, '.ensured');
    this.listTokenPath = inFolder(list.path, '.list-token');
  }

  get path(): string {
    return resultRecordPath(this.list.context.paths, this.list.folder);
  }

  get keysPath(): string {
    return join(this.path, 'keys.json');
  }

  async isLinked(): Promise<boolean> {
    return (await this.list.context.storage.stat(this.linkPath)) !== undefined;
  }

  /** The list's token, which it is given now if it has none. */
  async makeListToken(held: HeldLocks): Promise<string> {
    const known = await this.readListToken();
    if (known !== undefined) return known;
    await held.acquire(lockOf(this.listTokenPath));
    const token = (await this.readListToken()) ?? randomBytes(16).toString('hex');
    await held.replace(this.listTokenPath, Buffer.from(token));
    return token;
  }

  /** The token under which a task's end is recorded. `raw` is the task's file, if it has one. */
  async tokenOf(id: string, raw?: JsonObject): Promise<string | undefined> {
    const marked = markIn(raw)?.token;
    const listToken = marked === undefined ? await this.readListToken() : undefined;
    return listToken === undefined ? marked : tokenIn(listToken, id);
  }

  async readKeys(): Promise<{ entries: Map<string, KeyEntry>; edges: EdgeEntry[] }> {
    const { tasks = [], edges = [] } = (await this.read(this.keysPath, keysSchema)) ?? {};
    return { entries: new Map(tasks.map((entry) => [entry.key, entry])), edges };
  }

  /** Leaves the file alone if it holds all this already. */
  async writeKeys(held: HeldLocks, entries: Map<string, KeyEntry>, edges: EdgeEntry[]): Promise<void> {
    const bytes = this.encode(this.keysPath, { tasks: [...entries.values()], edges });
    const { storage, limits } = this.list.context;
    if (!(await storage.read(this.keysPath, limits.fileBytes))?.bytes.equals(bytes))
      await held.replace(this.keysPath, bytes);
  }

  readEnd(token: string): Promise<TaskEnd | undefined> {
    return this.read(this.endPath(token), endSchema);
  }

  /** Needs the task's lock. */
  async writeEnd(held: HeldLocks, token: string, id: string, task: JsonObject | undefined): Promise<void> {
    const { storage } = this.list.context;
    const path = this.endPath(token);
    const bytes = this.encode(path, { task });
    if (!(await storage.stat(this.path)))
      await storage.makeFolder(this.path, { parents: true, source: this.list.path });
    // A file that is replaced keeps its mode, and the task may have been made private since.
    await this.removeEnd(held, token);
    await held.replace(path, bytes, { source: this.list.pathOf(id) });
  }

  async removeEnd(held: HeldLocks, token: string | undefined): Promise<void> {
    if (token !== undefined && (await this.list.context.storage.stat(this.endPath(token))))
      await held.remove(this.endPath(token));
  }

  private async readListToken(): Promise<string | undefined> {
    const { storage, limits } = this.list.context;
    return (await storage.read(this.listTokenPath, limits.fileBytes))?.bytes.toString();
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
