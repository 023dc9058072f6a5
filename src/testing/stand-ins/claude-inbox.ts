import { randomUUID } from 'node:crypto';
import { entryProblem, isReadable, type ReadableEntry } from '../../protocol/envelope.js';
import { parseMessage } from '../../protocol/messages/parse-message.js';
import { isObject, type JsonObject } from '../../util/objects.js';
import { idOf } from '../arrival-log.js';
import { toJson } from '../team-files.js';
import { tryCreate, type ClaudeProcess } from './claude-process.js';

interface EntryFields {
  from: string;
  text: string;
  summary?: string | undefined;
  timestamp: string;
  color?: unknown;
}

export function toEntry({ from, text, summary, timestamp, color }: EntryFields, isOld: boolean): JsonObject {
  const entry = { from, text, summary, timestamp, color };
  return isOld ? { ...entry, read: false } : { ...entry, msgV: 1, msg_id: randomUUID(), type: 'message', read: false };
}

const isValid = (entry: unknown): entry is ReadableEntry => entryProblem(entry) === undefined;
const isUnread = (entry: ReadableEntry) => entry.read !== true;

/** A broken file reads as empty, which is why Claude Code's next append overwrites it. */
async function readEntries(claude: ClaudeProcess, path: string): Promise<unknown[]> {
  const entries = await claude.read(path);
  return Array.isArray(entries) ? (entries as unknown[]) : [];
}

/** Appends an entry. `false` means that older Claude Code found the lock taken and silently dropped the message. */
export async function append(claude: ClaudeProcess, to: string, entry: JsonObject): Promise<boolean> {
  const { inboxes } = claude.files;
  const path = claude.files.inbox(to);
  await claude.run(inboxes, (fs) => tryCreate(() => fs.mkdirSync(inboxes)));
  await claude.createIfMissing(path, '[]');
  const write = async () => {
    const entries = await readEntries(claude, path);
    const kept = claude.isOld
      ? entries
      : entries.filter(isValid).map((other) => ({ ...other, type: other.type ?? 'message' }));
    await claude.replace(path, toJson([...kept, entry]));
    return true;
  };
  return claude.isOld
    ? (await claude.tryLocked(path, 'short', write)) !== undefined
    : claude.locked(path, 'short', write);
}

/**
 * Older Claude Code takes the unread messages and then marks every entry of the file as read. So it drops a message
 * that arrives between the two steps, and it delivers the batch again if it finds the lock taken.
 */
async function takeAndMark(claude: ClaudeProcess, path: string): Promise<ReadableEntry[]> {
  const entries = await readEntries(claude, path);
  const batch = entries.includes(null) ? [] : entries.filter(isReadable).filter(isUnread);
  if (batch.length === 0) return [];
  await claude.tryLocked(path, 'short', async () => {
    const marked = (await readEntries(claude, path)).map((entry) =>
      isObject(entry) ? { ...entry, read: true } : entry,
    );
    await claude.replace(path, toJson(marked));
  });
  return batch;
}

/** Current Claude Code removes the messages that it takes, and with them every entry that is read or invalid. */
async function takeAndRemove(claude: ClaudeProcess, path: string, isInProcess: boolean): Promise<ReadableEntry[]> {
  const entries = await readEntries(claude, path);
  const unread = entries.filter(isValid).filter(isUnread);
  if (unread.length === 0 && entries.every(isValid)) return [];
  // An in-process teammate takes a shutdown request ahead of older messages.
  const urgent = isInProcess ? unread.find(({ text }) => parseMessage(text).type === 'shutdown_request') : undefined;
  const batch = urgent ? [urgent] : unread;
  const removed = await claude.tryLocked(path, 'short', async () => {
    const taken = batch.map(idOf);
    const rest = (await readEntries(claude, path))
      .filter(isValid)
      .filter(isUnread)
      .filter((entry) => {
        const index = taken.indexOf(idOf(entry));
        if (index >= 0) taken.splice(index, 1);
        return index < 0;
      });
    await claude.replace(path, toJson(rest));
  });
  return removed ? batch : [];
}

/** Whether a poll could find anything to take or to erase. This check takes no step of the scheduler. */
export function needsPoll({ files }: ClaudeProcess, name: string): boolean {
  const entries = files.json(files.inbox(name));
  return Array.isArray(entries) && entries.some((entry) => !isValid(entry) || isUnread(entry));
}

/** One poll of an inbox. */
export function take(claude: ClaudeProcess, name: string, isInProcess: boolean): Promise<ReadableEntry[]> {
  const path = claude.files.inbox(name);
  return claude.isOld ? takeAndMark(claude, path) : takeAndRemove(claude, path, isInProcess);
}
