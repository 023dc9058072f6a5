import { basename, dirname, join } from 'node:path';
import * as z from 'zod';
import { isTeamsError, messageOf, TeamsError, TeamsWarning } from '../../errors.js';
import { foldersOf } from '../../protocol/names.js';
import { inFolder, stemOf, type Paths } from '../../protocol/paths.js';
import { BoundedMap } from '../../util/bounded-map.js';
import { isObject } from '../../util/objects.js';
import type { FileContext } from '../../files/file-context.js';
import type { InboxSnapshot } from '../../files/inbox/inbox-snapshot.js';
import { parseJson } from '../../files/json/json-file.js';
import { diffEntries } from '../../files/state-diff.js';
import { historyPath, LOG_NAME } from './history-folders.js';
import { encodeLines, messageLine, type HistoryLine } from './history-lines.js';

const FILES_KEPT = 1000;

const markerSchema = z.object({
  v: z.literal(1),
  team: z.string(),
  createdAt: z.number().optional(),
  log: z.string().regex(LOG_NAME),
});
export type Marker = z.infer<typeof markerSchema>;

/** The file that turns a history on. It lies in the team's folder, so that whoever deletes the team deletes it too. */
export function markerPath(paths: Paths, folder: string): string {
  return inFolder(paths.team(folder), 'history.json');
}

type Versioned<T> = BoundedMap<string, { version: string; value: T }>;

/**
 * Adds what this store commits to its team's history. It appends while the file's lock is still held, since only that
 * keeps the lines about one file in the order of its writes. A team with no history costs one `stat` for each write.
 */
export class HistoryWriter {
  private readonly markers: Versioned<Marker> = new BoundedMap(FILES_KEPT);
  private readonly creationTimes: Versioned<unknown> = new BoundedMap(FILES_KEPT);

  constructor(private readonly context: Pick<FileContext, 'storage' | 'paths' | 'limits' | 'warnOnce'>) {}

  /** The log of the team that uses this folder, if it keeps history. */
  async logOf(folder: string): Promise<string | undefined> {
    const { paths } = this.context;
    for (const home of foldersOf(folder)) {
      const path = markerPath(paths, home);
      const marker = await this.readCached(this.markers, path, (json) => {
        const { data } = markerSchema.safeParse(json);
        if (data) return data;
        throw new TeamsError('CORRUPT_FILE', `${path} does not name a history in a form that this version knows.`, {
          path,
          hint: 'Delete it, and turn the history on again.',
        });
      });
      if (!marker || !foldersOf(marker.team).includes(folder)) continue;
      // A new team may have been written over an earlier one's folder.
      const createdAt = await this.creationTime(home);
      if (typeof createdAt === 'number' && createdAt !== (marker.createdAt ?? createdAt)) continue;
      return join(historyPath(paths, marker.team), marker.log);
    }
    return undefined;
  }

  /** Notes a commit, if it is that of a config or a task. */
  async noteFile(path: string, bytes: Buffer | undefined, at: number): Promise<void> {
    const { teams, tasks } = this.context.paths;
    const [id, parent] = [stemOf(basename(path)), dirname(path)];
    if (id === undefined) return;
    const [folder, top] = [basename(parent), dirname(parent)];
    const content = () => (bytes ? parseJson(path, bytes) : null);
    if (top === tasks) await this.note(folder, path, () => [{ kind: 'task', at, folder, id, file: content() }]);
    else if (top === teams && id === 'config')
      await this.note(folder, path, () => [{ kind: 'config', at, file: content() }]);
  }

  noteInbox(path: string, before: InboxSnapshot, after: InboxSnapshot, at: number): Promise<void> {
    const folder = basename(dirname(dirname(path)));
    return this.note(folder, path, () =>
      diffEntries(before, after).map((change) => messageLine(change, folder, basename(path, '.json'), at)),
    );
  }

  /** The write has happened, so a failure is only a warning: an error would make the caller repeat it. */
  warnOfGap(team: string, cause: unknown): void {
    const message = `A change may be missing from the team's history: ${messageOf(cause)}`;
    const path = isTeamsError(cause) ? cause.path : undefined;
    this.context.warnOnce(new TeamsWarning('HISTORY_NOT_WRITTEN', message, { cause, path, team }));
  }

  private async note(folder: string, source: string, makeLines: () => HistoryLine[]): Promise<void> {
    try {
      const log = await this.logOf(folder);
      if (log === undefined) return;
      const lines = makeLines();
      if (lines.length > 0) await this.context.storage.append(log, encodeLines(lines), source);
    } catch (cause) {
      this.warnOfGap(folder, cause);
    }
  }

  private async creationTime(home: string): Promise<unknown> {
    try {
      const path = this.context.paths.config(home);
      return await this.readCached(this.creationTimes, path, (json) => isObject(json) && json.createdAt);
    } catch (error) {
      // Claude Code is in the middle of writing the config, or it is damaged. Neither makes it another team's.
      if (isTeamsError(error, 'CORRUPT_FILE')) return undefined;
      throw error;
    }
  }

  private async readCached<T>(cache: Versioned<T>, path: string, pick: (json: unknown) => T): Promise<T | undefined> {
    const { storage, limits } = this.context;
    const info = await storage.stat(path);
    if (!info) return undefined;
    const known = cache.get(path);
    if (known && known.version === info.version) return known.value;
    const found = await storage.read(path, limits.fileBytes);
    if (!found) return undefined;
    const value = pick(parseJson(path, found.bytes));
    if (found.info.version !== undefined) cache.set(path, { version: found.info.version, value });
    return value;
  }
}
