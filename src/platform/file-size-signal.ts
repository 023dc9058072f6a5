/**
 * Makes a write past `ulimit -f` fail with an error, instead of ending the process. Node ignores SIGXFSZ by default,
 * but the package signal-exit makes that signal fatal unless the process has another listener for it.
 */
export function ignoreFileSizeSignal(): void {
  process.on('SIGXFSZ', () => undefined);
}
