import type { TeamsError } from '../errors.js';
import type { InboxMessage } from './envelope.js';
import type { Task } from './task-file.js';
import type { TaskStage } from './task-readiness.js';
import type { Member, TeamConfig } from './team-config.js';

/** A message arrived, was marked read, or left its inbox: delivered by Claude Code, archived or overwritten. */
export interface MessageChange<Type extends string = 'message' | 'message:read' | 'message:removed'> {
  /** The event's name. */
  type: Type;
  /** The team's name. */
  team: string;
  /** Whose inbox it is. */
  to: string;
  /** For a removal, as last seen. */
  message: InboxMessage;
}

/** A task was created, completed or removed. `task:completed` follows the event that carried the change. */
export interface TaskChange<Type extends string = 'task:created' | 'task:completed' | 'task:removed'> {
  /** The event's name. */
  type: Type;
  /** The team's name, or the list's id. */
  team: string;
  /** For a removal, as last seen. */
  task: Task;
  /** Where the task stood at that time. A task that only its blocker's end or the clock makes ready has no event. */
  state: TaskStage;
  /** When the change was seen or recorded, in ISO 8601. */
  at: string;
}

/** A task changed. */
export interface TaskUpdate extends TaskChange<'task:updated'> {
  /** As last seen before. */
  previous: Task;
}

/** A member joined or left. */
export interface MemberChange<Type extends string = 'member:joined' | 'member:left'> {
  /** The event's name. */
  type: Type;
  /** The team's name. */
  team: string;
  /** For one who left, as last seen. */
  member: Member;
}

/** A member's entry changed. */
export interface MemberUpdate extends MemberChange<'member:updated'> {
  /** As last seen before. */
  previous: Member;
}

/** A team's config appeared or went. */
export interface TeamChange<Type extends string = 'team:created' | 'team:deleted'> {
  /** The event's name. */
  type: Type;
  /** The team's name. */
  team: string;
  /** For a deletion, as last seen. */
  config: TeamConfig;
}

/** A file cannot be read. The watcher goes on, and compares that file with its last good state once it is mended. */
export interface WatchFailure {
  /** The event's name. */
  type: 'error';
  /** What is wrong, and where. */
  error: TeamsError;
}

/** Every event of a {@link TeamWatcher}, told apart by `type`. Later versions can add more. */
export type TeamEvent =
  | MessageChange<'message'>
  | MessageChange<'message:read'>
  | MessageChange<'message:removed'>
  | TaskChange<'task:created'>
  | TaskUpdate
  | TaskChange<'task:completed'>
  | TaskChange<'task:removed'>
  | MemberChange<'member:joined'>
  | MemberUpdate
  | MemberChange<'member:left'>
  | TeamChange<'team:created'>
  | TeamChange<'team:deleted'>
  | WatchFailure;

/** An event in a team's history. */
export type HistoryEvent = Exclude<TeamEvent, WatchFailure> & {
  /**
   * When the SDK made the change, or when a recorder saw it, in ISO 8601. If a clock is set back, this time stands
   * still until that clock has caught up.
   */
  at: string;
};

/** What a listener for each event gets: the event itself, or for `error`, the error. */
export type TeamWatcherEvents = {
  [Event in TeamEvent as Event['type']]: [Event extends WatchFailure ? TeamsError : Event];
};
