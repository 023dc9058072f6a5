import { toJson, type TeamFiles } from '../team-files.js';
import { applyEvent, pathOf } from './apply-event.js';
import type { RecordedEvent } from './recorded-events.js';

function subjectOf(event: RecordedEvent): string {
  if ('message' in event) return `message ${event.to} ${event.message.id}`;
  if ('task' in event) return `task ${event.task.id}`;
  return 'member' in event ? `member ${event.member.name}` : 'team';
}

/** The change that brings a subject into the state that it had before the first event about it. */
function stateBefore(first: RecordedEvent): RecordedEvent | undefined {
  switch (first.type) {
    case 'message:read':
      return { ...first, type: 'message', message: { ...first.message, raw: { ...first.message.raw, read: false } } };
    case 'message:removed':
      return { ...first, type: 'message' };
    case 'task:updated':
      return { ...first, task: first.previous };
    case 'task:completed':
      return { ...first, task: { ...first.task, status: 'in_progress' } };
    case 'task:removed':
      return { ...first, type: 'task:created' };
    case 'member:joined':
      return { ...first, type: 'member:left' };
    case 'member:updated':
      return { ...first, member: first.previous };
    case 'member:left':
      return { ...first, type: 'member:joined' };
    case 'team:deleted':
      return { ...first, type: 'team:created' };
    case 'team:created':
      return { ...first, type: 'team:deleted' };
    default:
      return undefined;
  }
}

/** Puts a new team into the state before a history. Recording can begin mid-run, when much was there already. */
export function rewind(files: TeamFiles, history: RecordedEvent[]): void {
  const firsts = new Map<string, RecordedEvent>();
  for (const event of history) if (!firsts.has(subjectOf(event))) firsts.set(subjectOf(event), event);
  // The config goes first, since the changes to members are made in it.
  const ordered = [...firsts.values()].sort((a, b) => Number('config' in b) - Number('config' in a));
  const { fs } = files.environment;
  for (const change of ordered.flatMap((first) => stateBefore(first) ?? [])) {
    const path = pathOf(files, change);
    const content = applyEvent(files.json(path), change);
    if (content === undefined) fs.rmSync(path, { force: true });
    else fs.writeFileSync(path, toJson(content));
  }
}
