import { onAbort } from '../util/abort-listener.js';
import type { Clock } from '../util/clock.js';
import { lockTimeout } from './retry.js';

/** Lines up this store's callers for each lock, so that they go in order and only the first polls the disk. */
export class LockQueue {
  private readonly lines = new Map<string, Set<() => void>>();

  constructor(private readonly clock: Clock) {}

  /** Resolves when it is the caller's turn, which lasts until `pass`. */
  async take(path: string, timeLeft: () => number, signal: AbortSignal | undefined): Promise<void> {
    signal?.throwIfAborted();
    const line = this.lines.get(path);
    if (!line) {
      this.lines.set(path, new Set());
      return;
    }
    const isOurs = await new Promise<boolean>((resolve) => {
      const leave = (hasTurn: boolean) => {
        line.delete(proceed);
        cancel();
        unhook();
        resolve(hasTurn);
      };
      const proceed = () => leave(true);
      const arm = (): (() => void) =>
        this.clock.timer(Math.max(timeLeft(), 0), () => {
          if (timeLeft() > 0) cancel = arm();
          else leave(false);
        });
      let cancel = arm();
      const unhook = onAbort(signal, () => leave(false));
      line.add(proceed);
    });
    if (isOurs) return;
    signal?.throwIfAborted();
    throw lockTimeout(path);
  }

  pass(path: string): void {
    const next = this.lines.get(path)?.values().next().value;
    if (next) next();
    else this.lines.delete(path);
  }
}
