import { basename, dirname } from 'node:path';
import {
  contentHashOf,
  isReadable,
  ownIdOf,
  toMessage,
  type InboxMessage,
  type ReadableEntry,
} from '../protocol/envelope.js';
import type { Payload } from '../protocol/messages/message-types.js';
import { stemOf } from '../protocol/paths.js';
import { readTask, type Task } from '../protocol/task-file.js';
import { fromJson } from '../util/objects.js';
import type { TeamFiles } from './team-files.js';

/** A message that reached an inbox of a fake team, as it was on arrival. */
export interface ArrivedMessage<P extends Payload = Payload> extends InboxMessage<P> {
  /** Whose inbox it reached. */
  to: string;
}

export const idOf = (entry: ReadableEntry): string => ownIdOf(entry) ?? contentHashOf(entry);

/**
 * Every message and every state of a task that the files have held. Claude Code removes the messages that it delivers
 * and wipes finished tasks, so a test that read only the files would often come too late.
 */
export class ArrivalLog {
  readonly messages: ArrivedMessage[] = [];
  readonly tasks: Task[] = [];
  private readonly texts = new Map<string, string | undefined>();
  private readonly present = new Map<string, Map<string, number>>();

  constructor(private readonly files: TeamFiles) {}

  /** Records what a path holds now. Every writer in this process calls it before it replaces or removes anything. */
  record(path: string): void {
    const stem = stemOf(basename(path));
    const folder = dirname(path);
    // A team's folder is renamed before it is deleted.
    if (basename(path).includes('.deleted-')) this.recordAll();
    if (stem === undefined || (folder !== this.files.inboxes && folder !== this.files.tasks)) return;
    const text = this.files.text(path);
    if (text === this.texts.get(path)) return;
    this.texts.set(path, text);
    if (folder === this.files.inboxes) this.recordInbox(stem, text === undefined ? [] : fromJson(text));
    else this.recordTask(stem, fromJson(text));
  }

  recordAll(): void {
    for (const name of this.files.stems(this.files.inboxes)) this.record(this.files.inbox(name));
    for (const id of this.files.stems(this.files.tasks)) this.record(this.files.task(id));
  }

  private recordInbox(to: string, entries: unknown): void {
    // The file is most likely half written, so its earlier entries are not counted as removed.
    if (!Array.isArray(entries)) return;
    const before = this.present.get(to);
    const counts = new Map<string, number>();
    for (const entry of entries.filter(isReadable)) {
      const id = idOf(entry);
      const count = (counts.get(id) ?? 0) + 1;
      counts.set(id, count);
      if (count > (before?.get(id) ?? 0)) this.messages.push({ ...toMessage(id, entry), to });
    }
    this.present.set(to, counts);
  }

  private recordTask(id: string, raw: unknown): void {
    const { value } = readTask(raw, id);
    if (value) this.tasks.push(value);
  }
}
