import { dirname, join } from 'node:path';
import { TeamsError, TeamsWarning } from '../../errors.js';
import { Retry } from '../../locking/retry.js';
import { isReadable, timestampOf, type InboxMessage } from '../../protocol/envelope.js';
import { HeapTally } from '../../util/heap-limits.js';
import { fromJson, isObject } from '../../util/objects.js';
import type { WaitOptions } from '../../util/wait-options.js';
import type { FileContext } from '../file-context.js';
import { decode, isBlank } from '../json/json-file.js';
import { checkParsable, weighBytes } from '../json/json-weight.js';
import { without } from './inbox-edit.js';
import type { InboxFiles } from './inbox-files.js';
import { isMessage, weighedMessage, type InboxSnapshot, type MessageEntry } from './inbox-snapshot.js';

const VERSION = 1;
const CLOCK_SLACK_MS = 2000;
const LINE_END = Buffer.from('\n');
const SEGMENT = /^(\d+)\.(jsonl|pending)$/;

/** One inbox file and the folder of its archive. */
export interface InboxPlace {
  path: string;
  archive: string;
}

function lineOf({ bytes }: InboxSnapshot, { id, start, end }: MessageEntry): Buffer {
  // In JSON a raw line break is always layout, so it can go. Decoding as latin1 keeps every other byte as it is.
  const entry = Buffer.from(bytes.toString('latin1', start, end).replace(/[\r\n][ \t\r\n]*/g, ''), 'latin1');
  return Buffer.concat([Buffer.from(`{"v":${VERSION},"id":${JSON.stringify(id)},"entry":`), entry, Buffer.from('}\n')]);
}

/** A segment's lines, one at a time, since the whole of it may not fit in the heap as text. */
function* linesOf(bytes: Buffer): Generator<Buffer> {
  for (let start = 0, end; start < bytes.length; start = end + 1) {
    end = bytes.indexOf('\n', start);
    if (end < 0) end = bytes.length;
    yield bytes.subarray(start, end);
  }
}

function parseLine(path: string, line: Buffer): InboxMessage | undefined {
  checkParsable(path, line);
  const record = fromJson(line.toString());
  if (!isObject(record) || record.v !== VERSION || typeof record.id !== 'string') return undefined;
  return isReadable(record.entry) ? weighedMessage(record.id, record.entry, weighBytes(line)) : undefined;
}

/** Returns a test of whether a message of a pending segment is still in the inbox. */
function stillIn({ entries }: InboxSnapshot): (message: InboxMessage | undefined) => boolean {
  const keys = new Set(entries.filter(({ read }) => read).map(({ id, timestamp }) => `${timestamp} ${id ?? ''}`));
  return (message) => message !== undefined && keys.has(`${timestampOf(message.raw)} ${message.id}`);
}

/**
 * Moves read messages to numbered JSON Lines files, called segments. A segment is written as `.pending`, then the inbox
 * is replaced, and then the segment is renamed to `.jsonl`. After a crash, a message that is in both a pending segment
 * and the inbox counts as being in the inbox only.
 */
export class Archives {
  constructor(
    private readonly context: FileContext,
    private readonly inboxes: InboxFiles,
  ) {}

  /** Archives the read messages of an inbox. Returns how many it moved, or `undefined` if `mayMove` returned false. */
  async move({ path, archive }: InboxPlace, options: WaitOptions, mayMove: (snapshot: InboxSnapshot) => boolean) {
    const { storage } = this.context;
    let segment = '';
    const { leaving } = await this.inboxes.change(path, options, {
      plan(snapshot) {
        const leaving = mayMove(snapshot) ? snapshot.entries.filter(isMessage).filter(({ read }) => read) : undefined;
        return { snapshot, leaving, next: leaving?.length ? without(snapshot, leaving) : snapshot };
      },
      beforeWrite: async ({ snapshot, leaving = [] }, held) => {
        if (leaving.length === 0) return;
        await storage.makeFolder(dirname(archive), { source: dirname(path) });
        await storage.makeFolder(archive, { source: path });
        const names = await this.segments(archive);
        for (const name of names) if (name.endsWith('.pending')) await this.recover(join(archive, name), snapshot);
        // A number that `recover` has just freed is not used again, so that a reader sees the listing change.
        segment = join(archive, String(parseInt(names.at(-1) ?? '0', 10) + 1).padStart(6, '0'));
        const lines = Buffer.concat(leaving.map((entry) => lineOf(snapshot, entry)));
        await held.replace(`${segment}.pending`, lines, { source: path });
        for (const folder of [archive, dirname(archive), dirname(dirname(archive))]) await storage.finishWrites(folder);
      },
      afterWrite: async () => {
        // The inbox is written by now, so this rename must happen even if the lock has been lost: it skips `held`.
        if (segment) await storage.rename(`${segment}.pending`, `${segment}.jsonl`);
      },
    });
    return leaving?.length;
  }

  /** The archive and the inbox as they were at one moment. */
  read(
    { path, archive }: InboxPlace,
    options: WaitOptions,
  ): Promise<{ archived: InboxMessage[]; snapshot: InboxSnapshot }> {
    return this.context.locker.settle(options, async () => {
      const names = await this.segments(archive);
      const { snapshot, damage } = await this.inboxes.tryRead(path);
      if (damage) throw damage;
      if (String(await this.segments(archive)) !== String(names)) throw this.stillChanging(archive);
      const isInInbox = stillIn(snapshot);
      const parts = [];
      const tally = new HeapTally();
      for (const name of names) {
        const bytes = await this.bytesOf(join(archive, name));
        tally.add(3 * weighBytes(bytes), `The messages in ${archive}`, archive);
        const messages = this.messagesOf(join(archive, name), bytes);
        parts.push(name.endsWith('.pending') ? messages.filter((message) => !isInInbox(message)) : messages);
      }
      return { archived: parts.flat(), snapshot };
    });
  }

  /**
   * Whether a message is archived, or `undefined` if a segment that could hold it has been removed. Ask only after
   * finding that the inbox lacks it.
   */
  holds(
    archive: string,
    { id, from, timestamp }: { id: string; from?: string | undefined; timestamp: string },
    options: WaitOptions,
  ): Promise<boolean | undefined> {
    const { locker, storage } = this.context;
    const isIt = (message: InboxMessage) => message.id === id && message.from === (from ?? message.from);
    return locker.settle(options, async () => {
      const names = await this.segments(archive);
      for (const path of names.map((name) => join(archive, name)).reverse()) {
        const bytes = await this.bytesOf(path);
        if (bytes.includes(JSON.stringify(id)) && this.messagesOf(path, bytes).some(isIt)) return true;
      }
      if (names.length === 0) return (await storage.stat(archive)) ? undefined : false;
      // A removed segment cannot have held a message that was sent after the following segment was written.
      const afterGap = names.findLast((name, index) => parseInt(name, 10) > parseInt(names[index - 1] ?? '0', 10) + 1);
      const gapUntil = afterGap === undefined ? undefined : (await storage.stat(join(archive, afterGap)))?.modifiedAt;
      return gapUntil !== undefined && gapUntil + CLOCK_SLACK_MS >= Date.parse(timestamp) ? undefined : false;
    });
  }

  private async recover(pending: string, snapshot: InboxSnapshot): Promise<void> {
    const { storage } = this.context;
    const isInInbox = stillIn(snapshot);
    const lines = [...linesOf(await this.bytesOf(pending))].filter((line) => line.length > 0);
    const kept = lines.filter((line) => !isInInbox(parseLine(pending, line)));
    if (kept.length === 0) return storage.remove(pending);
    if (kept.length < lines.length)
      await storage.replace(pending, Buffer.concat(kept.flatMap((line) => [line, LINE_END])));
    await storage.rename(pending, pending.replace(/pending$/, 'jsonl'));
  }

  private async segments(archive: string): Promise<string[]> {
    const names = ((await this.context.storage.list(archive)) ?? []).filter((name) => SEGMENT.test(name));
    return names.sort((a, b) => parseInt(a, 10) - parseInt(b, 10));
  }

  private async bytesOf(path: string): Promise<Buffer> {
    // No size limit applies: a segment can be a little larger than its inbox was, and must still be readable.
    const content = await this.context.storage.read(path, Infinity);
    if (!content) throw this.stillChanging(dirname(path));
    return decode(content.bytes);
  }

  private messagesOf(path: string, bytes: Buffer): InboxMessage[] {
    const messages = [];
    let number = 0;
    for (const line of linesOf(bytes)) {
      number++;
      if (isBlank(line)) continue;
      const message = parseLine(path, line);
      const warning = `Skipped line ${number} of ${path}: it is damaged, or from a later version of the SDK.`;
      if (message) messages.push(message);
      else this.context.warnOnce(new TeamsWarning('INVALID_ENTRY', warning, { path }));
    }
    return messages;
  }

  private stillChanging(path: string): Retry {
    return new Retry(new TeamsError('LOCK_TIMEOUT', `Gave up waiting for ${path} to stop changing.`, { path }));
  }
}
