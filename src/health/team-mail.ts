import { isTeamsError, type TeamsError } from '../errors.js';
import type { TeamPlace } from '../files/config/config-files.js';
import {
  isMessage,
  isUnread,
  messageAt,
  type InboxSnapshot,
  type MessageEntry,
} from '../files/inbox/inbox-snapshot.js';
import type { Files } from '../files/open-files.js';
import type { InboxMessage } from '../protocol/envelope.js';
import { toFileName } from '../protocol/names.js';
import type { WaitOptions } from '../util/wait-options.js';

/** A team's inboxes at one moment. Only the messages that are asked for are parsed. */
export class TeamMail {
  /** The inboxes by file name. A team that is split has two files for a name, and an unreadable inbox has no value. */
  constructor(private readonly inboxes = new Map<string, InboxSnapshot[] | undefined>()) {}

  static async read(files: Files, place: TeamPlace, wait: WaitOptions, onUnreadable: (error: TeamsError) => void) {
    const inboxes = new Map<string, InboxSnapshot[] | undefined>();
    const attempt = <T>(read: Promise<T>) =>
      read.catch((error: unknown) => {
        if (!isTeamsError(error) || error === wait.signal?.reason) throw error;
        onUnreadable(error);
        return undefined;
      });
    const members = place.config?.members.map(({ name }) => toFileName(name)) ?? [];
    for (const name of new Set([...members, ...((await attempt(files.configs.inboxesOf(place))) ?? [])])) {
      const reads = place.folders.map((folder) => files.inboxes.read(files.paths.inbox(folder, name), wait));
      inboxes.set(name, await attempt(Promise.all(reads)));
    }
    return new TeamMail(inboxes);
  }

  get fileNames(): string[] {
    return [...this.inboxes.keys()];
  }

  isUnreadable(name: string): boolean {
    return this.inboxes.has(toFileName(name)) && !this.inboxes.get(toFileName(name));
  }

  unread(name: string): MessageEntry[] {
    const [first = [], second = []] = this.filesOf(name).map(({ entries }) => entries.filter(isUnread));
    // A message that lies in both folders of a split team is one message.
    const ids = new Set(first.map(({ id }) => id));
    return first.concat(second.filter(({ id }) => !ids.has(id)));
  }

  messages(name: string, where: (entry: MessageEntry) => boolean): InboxMessage[] {
    return this.filesOf(name).flatMap((snapshot) =>
      snapshot.entries.flatMap((entry) => (isMessage(entry) && where(entry) ? messageAt(snapshot, entry) : [])),
    );
  }

  private filesOf(name: string): InboxSnapshot[] {
    return this.inboxes.get(toFileName(name)) ?? [];
  }
}
