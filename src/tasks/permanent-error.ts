const brand = Symbol.for('agent-teams-sdk.permanent-error');

/**
 * A failure that another attempt would not mend. Throw it from `onTask`, or pass it to `fail`, and the task is given up
 * at once.
 *
 * @example
 * ```ts
 * throw new PermanentError('The repository does not exist.');
 * ```
 */
export class PermanentError extends Error {
  /** Always `PermanentError`. */
  override readonly name = 'PermanentError';

  /** The message becomes the task's `failure.error`. */
  constructor(message: string, options?: { cause?: unknown }) {
    super(message, options);
    Object.defineProperty(this, brand, { value: true });
  }
}

/** Unlike `instanceof`, this also holds where a program has loaded both the ESM and the CommonJS build. */
export function isPermanentError(error: unknown): error is PermanentError {
  return typeof error === 'object' && error !== null && brand in error;
}
