const brand = Symbol.for('agent-teams-sdk.unavailable-error');

/**
 * Trouble of the worker and not of the task, such as a rate limit or an empty account. Throw it from a handler or a
 * runtime's turn. The task is freed with no attempt counted, or the message stays unread.
 *
 * The bot takes no work until `retryAt`, or else for a pause that doubles from its `retryDelayMs` to five minutes, and
 * then goes on by itself. Meanwhile its health is `unavailable`, and it still shuts down when asked. The lead is told
 * once for each outage.
 *
 * @example
 * ```ts
 * throw new UnavailableError('Rate limited', { retryAt: Date.now() + 60_000 });
 * ```
 */
export class UnavailableError extends Error {
  /** Always `UnavailableError`. */
  override readonly name = 'UnavailableError';
  /** When the worker can work again, in milliseconds since the epoch, if that is known. */
  readonly retryAt: number | undefined;

  /** The message is the reason that the lead is given. */
  constructor(message: string, options?: { retryAt?: number | Date | undefined; cause?: unknown }) {
    super(message, options);
    this.retryAt = options?.retryAt?.valueOf();
    Object.defineProperty(this, brand, { value: true });
  }
}

/** Unlike `instanceof`, this also holds where a program has loaded both the ESM and the CommonJS build. */
export function isUnavailableError(error: unknown): error is UnavailableError {
  return typeof error === 'object' && error !== null && brand in error;
}
