import { isDeepStrictEqual } from 'node:util';
import { SDK_KEY } from '../../protocol/names.js';
import { isInternal, type Task } from '../../protocol/task-file.js';
import type { TeamEvent } from '../../protocol/team-events.js';
import { messageLines } from './show-message.js';
import { outcomeOf } from './show-task.js';
import { dim, quoted, styled, wrap, type Line, type Span } from './styled-text.js';

/** Shows a name in its member's colour. `fallback` is the colour for a name that is not on the roster. */
export type Painter = (name: string, fallback?: string) => Span;

function changedFields(before: object, after: object): string[] {
  const [old, next] = [new Map(Object.entries(before)), new Map(Object.entries(after))];
  return [...new Set([...old.keys(), ...next.keys()])].filter((key) => !isDeepStrictEqual(old.get(key), next.get(key)));
}

/** What happened to a task. It gives nothing for a renewal, or for a completion, which has an event of its own. */
function updateOf(task: Task, previous: Task, who: Painter): Line | undefined {
  const { status, owner, attempts, maxAttempts } = task;
  if (status === 'completed' && previous.status !== 'completed') return undefined;
  if (task.cancelled && !previous.cancelled) return [styled('red', 'cancelled')];
  if (task.awaitsApproval && !previous.awaitsApproval) return [styled('purple', 'awaits approval')];
  if (task.approved && !previous.approved) return [styled('green', 'approved')];
  if (task.crashes > previous.crashes) {
    return [styled('red', `lost its worker, crash ${task.crashes}${task.failed ? ', given up' : ''}`)];
  }
  if (attempts > previous.attempts) return [styled('red', `failed, attempt ${attempts} of ${maxAttempts}`)];
  if (status === 'pending' && (attempts < previous.attempts || (previous.failed && !task.failed))) return ['retried'];
  if (status !== previous.status || owner !== previous.owner) {
    if (status === 'in_progress') return [styled('yellow', 'started'), ...(owner ? [' by ', who(owner)] : [])];
    if (previous.status === 'completed' && status === 'pending') return ['reopened'];
    return owner ? ['assigned to ', who(owner)] : ['freed'];
  }
  const fields = changedFields(previous, task).filter((field) => field !== 'lease');
  return fields.length > 0 ? [dim(`changed (${fields.join(', ')})`)] : undefined;
}

/** An event as a person reads it, after `prefix`. An event that would only be noise to a person gives no lines. */
export function eventLines(event: TeamEvent, prefix: Line, who: Painter, width: number): Line[] {
  const say = (line: Line, text?: string) => [
    ...wrap([...prefix, ...line], width),
    ...(text ? quoted(text, width) : []),
  ];
  const about = ({ id, subject }: Task, what: Line, text?: string) => say([`#${id} `, ...what, `: ${subject}`], text);
  if ('task' in event && isInternal(event.task)) return [];
  switch (event.type) {
    case 'message':
      return messageLines(
        [...prefix, who(event.message.from, event.message.color), ' → ', who(event.to)],
        event.message,
        width,
      );
    case 'message:read':
      return say([dim(`${event.to} read a message from ${event.message.from}`)]);
    case 'message:removed':
      // Recent Claude Code removes what it delivers, but a removal is no proof of that.
      return event.message.read ? [] : say([dim(`a message from ${event.message.from} left the inbox of ${event.to}`)]);
    case 'task:created':
      return about(event.task, [styled('cyan', 'added')]);
    case 'task:updated': {
      const { task, previous } = event;
      const what = updateOf(task, previous, who);
      return what ? about(task, what, task.attempts > previous.attempts ? outcomeOf(task) : undefined) : [];
    }
    case 'task:completed': {
      const { task } = event;
      return about(
        task,
        [styled('green', 'completed'), ...(task.owner ? [' by ', who(task.owner)] : [])],
        outcomeOf(task),
      );
    }
    case 'task:removed':
      return about(event.task, [dim('removed')]);
    case 'member:joined':
      return say([who(event.member.name), ' joined']);
    case 'member:left':
      return say([who(event.member.name), ' left']);
    case 'member:updated': {
      // The SDK's own key changes with every turn of a runtime.
      const changed = changedFields(event.previous, event.member).filter((field) => field !== SDK_KEY);
      if (changed.length === 0) return [];
      const fields = changed.join(', ');
      const activity = event.member.isActive ? ' is active' : ' is no longer active';
      return say([who(event.member.name), dim(fields === 'isActive' ? activity : ` changed (${fields})`)]);
    }
    case 'team:created':
      return say([`team ${event.team} created`]);
    case 'team:deleted':
      return say([`team ${event.team} deleted`]);
    case 'error':
      return say([styled('red', 'error: '), event.error.message]);
  }
}
