// A history's lines hold states, not events. Several processes may note one state, and the reader makes an event only of
// a line that changes something.

import * as z from 'zod';
import { isReadable, type ReadableEntry } from '../../protocol/envelope.js';
import { parseExactly, stringifyExactly } from '../../files/json/exact-numbers.js';
import type { EntryChange } from '../../files/state-diff.js';

// The latest time that a `Date` can hold.
const at = z.number().min(0).max(8.64e15);
/** On a recorder's line: how many bytes of the history it had read before it read the file that the line is about. */
const after = z.number().optional();

export const headerSchema = z.object({ v: z.number(), team: z.string(), createdAt: z.number().optional() });

export const lineSchema = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('config'), at, after, file: z.unknown() }),
  // `file` is `null` for a task that was removed.
  z.object({ kind: z.literal('task'), at, after, folder: z.string(), id: z.string(), file: z.unknown() }),
  z.object({
    kind: z.enum(['message', 'message:read', 'message:removed']),
    at,
    folder: z.string(),
    inbox: z.string(),
    id: z.string(),
    entry: z.custom<ReadableEntry>(isReadable),
  }),
  z.object({ kind: z.literal('end'), at }),
]);

export type HistoryHeader = z.infer<typeof headerSchema>;
export type HistoryLine = z.infer<typeof lineSchema>;
export type MessageLine = Extract<HistoryLine, { entry: unknown }>;

/** The bytes of one append. They start with a line break, which ends any line that a crash has left torn. */
export function encodeLines(lines: HistoryLine[]): Buffer {
  return Buffer.concat([
    Buffer.from('\n'),
    ...lines.map((line) => Buffer.from(`${stringifyExactly(line, undefined, 0)}\n`)),
  ]);
}

export function messageLine(
  { type, snapshot, entry }: EntryChange,
  folder: string,
  inbox: string,
  at: number,
): MessageLine {
  const raw = parseExactly(snapshot.bytes.toString('utf8', entry.start, entry.end)) as ReadableEntry;
  return { kind: type, at, folder, inbox, id: entry.id, entry: raw };
}
