import { ignoring } from '../errors.js';

/** One call of a tool. */
export interface Call {
  /** Aborts when the client cancels the call or goes. */
  signal: AbortSignal;
  /** Says how to undo the call if the client cancels it, which it can do while the answer is on its way. */
  onCancel: (undo: () => unknown) => void;
}

/** For `catch`: a tool whose wait runs out gives an empty answer, and no error. */
export const ignoreTimeout = ignoring('TIMEOUT');
