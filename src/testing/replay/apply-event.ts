import { isReadable } from '../../protocol/envelope.js';
import { writeTask } from '../../protocol/task-file.js';
import { isObject } from '../../util/objects.js';
import { idOf } from '../arrival-log.js';
import { membersOf, type TeamFiles } from '../team-files.js';
import type { RecordedEvent } from './recorded-events.js';

/** The file that an event is about. */
export function pathOf(files: TeamFiles, event: RecordedEvent): string {
  if ('message' in event) return files.inbox(event.to);
  return 'task' in event ? files.task(event.task.id) : files.config;
}

/** What that file holds after the event, given what it held before. `undefined` stands for no file. */
export function applyEvent(before: unknown, event: RecordedEvent): unknown {
  if ('task' in event) return event.type === 'task:removed' ? undefined : writeTask(event.task);
  if ('config' in event) return event.type === 'team:created' ? event.config : undefined;
  if ('member' in event) {
    if (!isObject(before)) return before;
    const members: unknown[] = membersOf(before);
    const index = membersOf(before).findIndex(({ name }) => name === event.member.name);
    members.splice(index < 0 ? members.length : index, 1, ...(event.type === 'member:left' ? [] : [event.member]));
    return { ...before, members };
  }
  const entries = Array.isArray(before) ? [...(before as unknown[])] : [];
  const { raw } = event.message;
  if (event.type === 'message') return [...entries, raw];
  const same = entries.filter(isReadable).filter((entry) => isReadable(raw) && idOf(entry) === idOf(raw));
  // Identical entries share an id, and are read and removed oldest first.
  const entry = event.type === 'message:read' ? same.find(({ read }) => read !== true) : same[0];
  if (entry) entries.splice(entries.indexOf(entry), 1, ...(event.type === 'message:read' ? [raw] : []));
  return entries;
}
