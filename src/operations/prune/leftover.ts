/** A teammate whose process has outlived its lead. */
export interface RunningTeammate {
  name: string;
  pid: number;
}

/** Something that a dead session left behind. */
export interface Leftover {
  kind: 'team' | 'task-list' | 'ensure-record' | 'bot-log' | 'history' | 'worktree';
  name: string;
  path: string;
  /** Of a team: the teammates that are ended with it. */
  running?: RunningTeammate[];
  /** Why it stays, although its session is dead. */
  keptBecause?: string | undefined;
}

/** A leftover, and the way to remove it. */
export interface Candidate extends Leftover {
  /** Checks once more that nothing uses it, and removes it. If it stays, this gives the reason. */
  remove: () => Promise<string | undefined>;
}
