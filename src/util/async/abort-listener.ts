const hooked = new WeakMap<AbortSignal, { callbacks: Set<() => void>; listener: () => void }>();

/**
 * Calls back on abort, and returns a way to stop listening. All who wait on one signal share one listener, since Node
 * warns of a leak at the eleventh, and a caller may well give one signal to a thousand sends.
 */
export function onAbort(signal: AbortSignal | undefined, callback: () => void): () => void {
  if (!signal) return () => undefined;
  const callbacks = hooked.get(signal)?.callbacks ?? new Set();
  const listener = hooked.get(signal)?.listener ?? (() => [...callbacks].forEach((each) => each()));
  if (callbacks.size === 0) signal.addEventListener('abort', listener);
  hooked.set(signal, { callbacks, listener });
  callbacks.add(callback);
  return () => {
    if (callbacks.delete(callback) && callbacks.size === 0) signal.removeEventListener('abort', listener);
  };
}
