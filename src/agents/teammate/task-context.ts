/** The second argument of `onTask`. */
export interface TaskContext {
  /** Aborts when the task is reassigned, deleted or out of time, or the bot is interrupted or closes. The result is then ignored. */
  signal: AbortSignal;
}

/** What `onTask` gets beside the task. */
export interface AttemptContext extends TaskContext {
  /** Which attempt this is, from 1. */
  attempt: number;
  /** The results of the task's blockers, by key or else by id. */
  inputs: Record<string, unknown>;
}
