const cleanups = new Set<() => void>();

export function runCleanups(): void {
  for (const cleanup of [...cleanups].reverse()) {
    try {
      cleanup();
    } catch {
      // What stays behind is removed by a later writer, as it is after a crash.
    }
  }
}

/**
 * Runs `cleanup` if the process ends by `process.exit()` or an uncaught error, and returns a function that cancels it.
 * The process has the listener only while a cleanup is pending. No signal is listened for, because a listener would
 * keep Ctrl-C from stopping synchronous code, and would take part in the program's own shutdown.
 */
export function cleanUpAtExit(cleanup: () => void): () => void {
  // The listener goes first, because one that throws keeps the later ones from running.
  if (cleanups.size === 0) process.prependListener('exit', runCleanups);
  cleanups.add(cleanup);
  return () => {
    if (cleanups.delete(cleanup) && cleanups.size === 0) process.off('exit', runCleanups);
  };
}
