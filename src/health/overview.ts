import type { Liveness } from '../platform/identity/process-identity.js';
import type { Task } from '../protocol/task-file.js';
import type { TaskStage } from '../protocol/task-readiness.js';
import type { WaitOptions } from '../util/wait-options.js';

/**
 * How a member is doing, as far as the files and its process show.
 *
 * - `working`: its process runs and it is in a turn or holds a task, or it holds a lease that has not run out.
 * - `idle`: its process runs and it is between turns.
 * - `waiting`: it has asked the lead for an approval, and has no answer.
 * - `unavailable`: it is a bot that takes no work for now, for example because of a rate limit.
 * - `stalled`: it let a lease run out, or it is between turns and leaves its mail unread.
 * - `dead`: its process has ended, but it is still on the roster.
 * - `unknown`: nothing reliable says which of these holds.
 */
export type Health = 'working' | 'idle' | 'waiting' | 'unavailable' | 'stalled' | 'dead' | 'unknown';

/** A request for the lead's approval that has no answer. */
export interface OpenRequest {
  /** What the member asks for. */
  type: 'plan_approval_request' | 'permission_request' | 'sandbox_permission_request';
  /** The id that the answer must name. */
  requestId: string;
  /** When it was sent, in milliseconds since the epoch. */
  since: number;
}

/** The work and the mail of one name. */
export interface Workload {
  /** The member's or the inbox's name. */
  name: string;
  /** The ids of the tasks that are in progress in this name. */
  workingOn: string[];
  /** The number of unread messages, or `null` if the inbox cannot be read. */
  unread: number | null;
  /** Since when the oldest unread message has waited, in milliseconds since the epoch. */
  unreadSince?: number;
}

/** One member in a {@link TeamOverview}. */
export interface MemberOverview extends Workload {
  /** How the member is doing. */
  health: Health;
  /** The evidence for `dead`, `stalled`, `unavailable` or `waiting`, as a sentence for people. */
  reason?: string;
  /** When an `unavailable` member tries again, in milliseconds since the epoch. */
  retryAt?: number;
  /** Whether the member's process runs. */
  process: Liveness;
  /** The oldest request for which the member waits. */
  request?: OpenRequest;
}

/** One task in a {@link TeamOverview}. */
export interface TaskOverview extends Task {
  /** Where the task stands. */
  state: TaskStage;
  /**
   * Why an unfinished task may never be finished. With `owner-absent` that cannot be known: the owner is not
   * on the roster, holds no lease, and has not changed the task for `stalledAfterMs`.
   */
  concern?: 'owner-dead' | 'owner-left' | 'owner-absent' | 'lease-expired' | 'bot-left' | 'blocker-failed';
}

/** What `store.snapshot` returns. It is plain JSON. */
export interface TeamOverview {
  /** The name of the team, or the id of the task list. */
  name: string;
  /** False for a task list that belongs to no team. */
  hasTeam: boolean;
  /** When the snapshot was taken, in milliseconds since the epoch. */
  at: number;
  /** The roster, with the lead on it. */
  members: MemberOverview[];
  /** The names that have an inbox or a task in progress, but are not on the roster. */
  others: Workload[];
  /** The tasks, in the order of their ids. */
  tasks: TaskOverview[];
  /** For a task list with no team that is untouched for 30 days: its last change, in milliseconds since the epoch. */
  abandonedSince?: number;
}

/** The options of `store.snapshot`. */
export interface SnapshotOptions extends WaitOptions {
  /** How long a member that is between turns may leave mail unread before it is `stalled`. Default: 15 minutes. */
  stalledAfterMs?: number | undefined;
}
