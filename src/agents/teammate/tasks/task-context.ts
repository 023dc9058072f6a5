/** The second argument of `onTask`. */
export interface TaskContext {
  /**
   * Aborts when the task is cancelled, reassigned, deleted or out of time, or the bot is interrupted or closes. The
   * result is then ignored, and the handler has five seconds to end before the bot goes on without it.
   */
  signal: AbortSignal;
  /** The task's own folder, if the teammate has a `workspace`. */
  cwd?: string | undefined;
  /** Which attempt this is, from 1. */
  attempt: number;
  /** The results of the task's blockers, by key or else by id. */
  inputs: Record<string, unknown>;
  /**
   * Stores any JSON as the task's `progress`, and throws for any other value. Its promise never rejects, so you need
   * not await it. Of several calls in quick succession, only the last may be written.
   */
  progress: (value: unknown) => Promise<void>;
}
