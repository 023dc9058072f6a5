/** Runs a job, never twice at once. All the callers who ask before a run starts share that run, and runs end in order. */
export class SharedRun<T> {
  private next: Promise<T> | undefined;
  private last: Promise<unknown> = Promise.resolve();

  constructor(private readonly job: () => Promise<T>) {}

  /** The outcome of a run that starts after this call. */
  run(): Promise<T> {
    if (this.next) return this.next;
    this.next = this.last.then(() => {
      this.next = undefined;
      return this.job();
    });
    this.last = this.next.catch(() => undefined);
    return this.next;
  }

  /** Resolves once the runs that were asked for so far have ended, in whatever way. */
  settled(): Promise<unknown> {
    return this.last;
  }
}
