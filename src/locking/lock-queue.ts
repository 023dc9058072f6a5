import { onAbort } from '../util/async/abort-listener.js';
import type { Clock } from '../util/async/clock.js';
import { lockTimeout } from './retry.js';

/** Queues this store's callers for each lock, so that they go in order and only the first of them polls the disk. */
export class LockQueue {
  private readonly waitersByLock = new Map<string, Set<() => void>>();

  constructor(private readonly clock: Clock) {}

  /** Resolves when it is the caller's turn. The turn lasts until the caller calls `endTurn`. */
  async waitForTurn(path: string, timeLeft: () => number, signal: AbortSignal | undefined): Promise<void> {
    signal?.throwIfAborted();
    const waiters = this.waitersByLock.get(path);
    if (!waiters) {
      this.waitersByLock.set(path, new Set());
      return;
    }
    const gotTurn = await new Promise<boolean>((resolve) => {
      const leave = (hasTurn: boolean) => {
        waiters.delete(proceed);
        cancel();
        removeAbortListener();
        resolve(hasTurn);
      };
      const proceed = () => leave(true);
      const startTimer = (): (() => void) =>
        this.clock.timer(Math.max(timeLeft(), 0), () => {
          if (timeLeft() > 0) cancel = startTimer();
          else leave(false);
        });
      let cancel = startTimer();
      const removeAbortListener = onAbort(signal, () => leave(false));
      waiters.add(proceed);
    });
    if (gotTurn) return;
    signal?.throwIfAborted();
    throw lockTimeout(path);
  }

  endTurn(path: string): void {
    const next = this.waitersByLock.get(path)?.values().next().value;
    if (next) next();
    else this.waitersByLock.delete(path);
  }
}
