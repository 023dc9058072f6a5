const EXIT_CODES = { SIGINT: 130, SIGTERM: 143 };

/**
 * For the package's own programs. Makes Ctrl-C and SIGTERM exit by `process.exit`, which releases any lock that is held.
 * The result registers a listener that gets the first such signal instead, to end the work in good order.
 */
export function handleStopSignals(): (listener: () => void) => void {
  const listeners: (() => void)[] = [];
  for (const [signal, exitCode] of Object.entries(EXIT_CODES)) {
    process.on(signal, () => {
      if (listeners.length === 0) process.exit(exitCode);
      for (const listener of listeners.splice(0)) listener();
    });
  }
  return (listener) => void listeners.push(listener);
}
