import { timestampOf, toMessage } from '../protocol/envelope.js';
import { toFileName } from '../protocol/names.js';
import { readTask, type Task } from '../protocol/task-file.js';
import { readConfig, type TeamConfig } from '../protocol/team-config.js';
import type { TeamEvent } from '../protocol/team-events.js';
import { BoundedMap } from '../util/bounded-map.js';
import { arrivalKey } from '../files/inbox/inbox-snapshot.js';
import { diffConfig, diffTask } from '../files/state-diff.js';
import type { HistoryLine, MessageLine } from './log/history-lines.js';

// A removal is remembered only to recognise a recorder's late line about that message.
const REMOVALS_KEPT = 50_000;

interface Noted<T> {
  value: T | undefined;
  /** Where the last line that counted starts. */
  offset: number;
}

interface NotedMessage {
  isRead: boolean;
  line: MessageLine | undefined;
}

function entryIn<T>(map: Map<string, Map<string, T>>, key: string): Map<string, T> {
  const found = map.get(key) ?? new Map<string, T>();
  map.set(key, found);
  return found;
}

/**
 * Whether a line may be older than what is noted. A recorder takes no lock, so if another line about the file came
 * between its read and its append, its own does not count. The recorder finds that out, and reads the file again.
 */
function isOvertaken({ after = Infinity }: { after?: number | undefined }, noted: Noted<unknown> | undefined): boolean {
  return noted !== undefined && noted.offset >= after;
}

function filesIn(tasks: Map<string, Noted<Task>>) {
  return (id: string) => {
    const state = tasks.get(id)?.value;
    return state && { state };
  };
}

/** A team as the lines of its log so far describe it. */
export class RecordedState {
  config: Noted<TeamConfig> | undefined;
  private hasEnded = false;
  private readonly lists = new Map<string, Map<string, Noted<Task>>>();
  private readonly inboxes = new Map<string, Map<string, NotedMessage>>();
  private readonly removals = new BoundedMap<string, true>(REMOVALS_KEPT);

  /** With `keepsMessages`, each message is held until it leaves its inbox. Otherwise only its key is. */
  constructor(
    private readonly team: string,
    private readonly keepsMessages = false,
  ) {}

  /** By id. A task that was removed has no value. */
  tasksIn(folder: string): Map<string, Noted<Task>> {
    return entryIn(this.lists, folder);
  }

  /** By `arrivalKey`. */
  messagesIn(folder: string, inbox: string): Map<string, NotedMessage> {
    return entryIn(this.inboxes, `${folder}/${inbox}`);
  }

  /** Takes in the line that starts at `offset`, and returns what it changes. */
  apply(line: HistoryLine, offset: number): TeamEvent[] {
    if (this.hasEnded) return [];
    switch (line.kind) {
      case 'config': {
        const before = this.config;
        const { value } = readConfig(line.file, this.team, () => undefined);
        if (!value || isOvertaken(line, before)) return [];
        this.config = { value, offset };
        const { additions, removals } = diffConfig(this.team, before?.value, value);
        return [...additions, ...removals];
      }
      case 'task': {
        const tasks = this.tasksIn(line.folder);
        const before = tasks.get(line.id);
        const { value } = readTask(line.file, line.id);
        if ((!value && line.file !== null) || isOvertaken(line, before)) return [];
        tasks.set(line.id, { value, offset });
        return diffTask(this.team, before?.value, value, line.at, filesIn(tasks));
      }
      case 'end': {
        this.hasEnded = true;
        const tasks = [...this.lists.values()].flatMap((list) =>
          [...list.values()].flatMap(({ value }) => diffTask(this.team, value, undefined, line.at, filesIn(list))),
        );
        const { removals } = diffConfig(this.team, this.config?.value, undefined);
        return [...tasks, ...removals];
      }
      default:
        return this.applyMessage(line);
    }
  }

  /** A message only ever goes from unread to read to removed, so a line that would take it back is a late one. */
  private applyMessage(line: MessageLine): TeamEvent[] {
    const { kind, folder, inbox, id, entry } = line;
    const key = arrivalKey({ id, timestamp: timestampOf(entry) });
    const removalKey = `${folder}/${inbox}/${key}`;
    if (this.removals.get(removalKey)) return [];
    const messages = this.messagesIn(folder, inbox);
    const before = messages.get(key);
    const types: MessageLine['kind'][] = before ? [] : ['message'];
    if (entry.read === true && !before?.isRead) types.push('message:read');
    if (kind === 'message:removed') {
      types.push(kind);
      messages.delete(key);
      this.removals.set(removalKey, true);
    } else if (types.length > 0) {
      messages.set(key, { isRead: entry.read === true, line: this.keepsMessages ? line : undefined });
    }
    const to = this.config?.value?.members.find(({ name }) => toFileName(name) === inbox)?.name ?? inbox;
    return types.map((type) => ({ type, team: this.team, to, message: toMessage(id, entry) }));
  }
}
