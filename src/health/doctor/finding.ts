/** What a {@link Finding} is about. Codes keep their meaning, and later versions can add more. */
export type FindingCode =
  | 'DAMAGED_FILE'
  | 'UNREADABLE_FILE'
  | 'WRONG_ENCODING'
  | 'INVALID_ENTRY'
  | 'INVALID_TASK'
  | 'INVALID_MEMBER'
  | 'STALE_LOCK'
  | 'FILE_AT_LOCK'
  | 'ORPHAN_INBOX'
  | 'SHARED_INBOX'
  | 'OVERSIZED_INBOX'
  | 'DUPLICATE_MESSAGE'
  | 'SPLIT_TEAM'
  | 'DEAD_LEAD'
  | 'DEAD_MEMBER'
  | 'STALLED_MEMBER'
  | 'UNANSWERED_REQUEST'
  | 'UNREAD_MAIL'
  | 'STUCK_TASK'
  | 'BUDGET_REACHED'
  | 'ABANDONED_LIST'
  | 'LEAD_NOT_LISTENING'
  | 'BROKEN_HOOK'
  | 'FAILED_BOT'
  | 'BROKEN_EDGE'
  | 'TASK_CYCLE'
  | 'UNKNOWN_TYPE'
  | 'UNKNOWN_VERSION'
  | 'UNKNOWN_FIELD'
  | 'LEFTOVER'
  | 'NOT_CHECKED';

/** One thing that {@link doctor} found. It is plain JSON. */
export interface Finding {
  /** The kind of finding. Branch on this; the sentences are for people. */
  code: FindingCode;
  /** A `fault` loses, doubles or holds up messages or tasks. A `note` is only worth knowing. */
  severity: 'fault' | 'note';
  /** The file or folder, as an absolute path. */
  path: string;
  /** What is wrong, and what comes of it. */
  problem: string;
  /** What to do about it. */
  cure: string;
  /** The `agent-teams` command that the cure speaks of, quoted for a POSIX shell. */
  command?: string;
}

/** A finding that a write in progress could explain. It counts only if a second run reports it with the same `fingerprint`. */
export interface TentativeFinding extends Finding {
  fingerprint?: string;
}
