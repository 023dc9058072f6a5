import type { Liveness } from '../platform/identity/process-identity.js';
import type { Task } from '../protocol/task-file.js';
import type { TaskStage } from '../protocol/task-readiness.js';
import type { WaitOptions } from '../util/wait-options.js';

/**
 * How a member is doing, as far as the files and its process show.
 *
 * - `dead`: its process has ended, but it is still on the roster.
 * - `stalled`: it let a task's lease run out, or it is between turns and has left mail unread for `stalledAfterMs`.
 * - `waiting`: it has asked the lead to approve a plan, a tool or network access, and has no answer.
 * - `unavailable`: it is a bot that takes no work until `retryAt`, as at a rate limit, or whose mail has
 *   waited `stalledAfterMs` for the team's budget.
 * - `working`: it holds a lease, or its process runs and it is in a turn or is a bot that holds a task.
 * - `idle`: its process runs and it is between turns.
 * - `unknown`: nothing reliable says which holds. That is usual for leads and for teammates that Claude Code started.
 *
 * The length of a task or a turn is never evidence of a stall. A handler that hangs while its bot renews the lease
 * counts as `working`, so give the task a `timeLimitMs`.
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
  /**
   * When the oldest unread message was sent, by the sender's clock, or when the member joined if that is later. It is
   * in milliseconds since the epoch.
   */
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
   * Why an unfinished task may never be finished.
   *
   * - `owner-dead`: the owner's process has ended.
   * - `lease-expired`: the lease has run out, so anyone may claim the task.
   * - `bot-left`: it was freed when its bot left, and no one has taken it.
   * - `blocker-failed`: it waits, directly or through others, for a task that was given up or cancelled.
   * - `owner-left`: the owner has no lease and is not on the roster, but its inbox shows that it once was.
   * - `owner-absent`: the owner has no lease, is not on the roster, and has not changed the task for `stalledAfterMs`.
   *   It may also be a script with a long task, which a lease would show.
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
  /** The names that have an inbox or a task in progress, but are not on the roster, such as `user`. */
  others: Workload[];
  /** The tasks, in the order of their ids. */
  tasks: TaskOverview[];
  /** For a task list with no team that is untouched for 30 days: its last change, in milliseconds since the epoch. */
  abandonedSince?: number;
}

/** The options of `store.snapshot`. */
export interface SnapshotOptions extends WaitOptions {
  /**
   * How long a member that is between turns may leave mail unread before it is `stalled`, and how long a task may go
   * unchanged before it is `owner-absent`. Default: 15 minutes.
   */
  stalledAfterMs?: number | undefined;
}
