import { sleep, systemClock } from '../util/async/clock.js';
import { runCleanups } from './exit-cleanup.js';

const EXIT_CODES = { SIGINT: 130, SIGTERM: 143 };
/** A wrapper such as npm passes on the signal that the terminal has also sent, so one Ctrl-C can arrive twice. */
const SAME_SIGNAL_MS = 1000;
/** Marks the listener of each copy of this package in the process. */
const OWN_LISTENER = Symbol.for('agent-teams-sdk.stop-listener');

const isRepeatOf = (firstAt: number) => systemClock.elapsed() - firstAt < SAME_SIGNAL_MS;

/**
 * For the package's own programs. Makes Ctrl-C and SIGTERM exit by `process.exit`, which releases any lock that is held.
 * The result registers a listener that gets the first such signal instead, to end the work in good order.
 */
export function handleStopSignals(): (listener: () => void) => void {
  const listeners: (() => void)[] = [];
  let firstAt = -Infinity;
  for (const [signal, exitCode] of Object.entries(EXIT_CODES)) {
    process.on(signal, () => {
      if (isRepeatOf(firstAt)) return;
      if (listeners.length === 0) process.exit(exitCode);
      firstAt = systemClock.elapsed();
      for (const listener of listeners.splice(0)) listener();
    });
  }
  return (listener) => void listeners.push(listener);
}

const closers = new Set<() => Promise<void>>();
let stopping: { since: number; ended: Promise<void> } | undefined;

/** signal-exit, which many packages load, ends the process only if no one else listens. It publishes its count for this. */
function hasProgramListener(signal: NodeJS.Signals): boolean {
  const emitters = [
    Reflect.get(process, '__signal_exit_emitter__'),
    Reflect.get(globalThis, Symbol.for('signal-exit: emitter')),
  ] as ({ count: number } | undefined)[];
  const others = process.listeners(signal).filter((listener) => !(OWN_LISTENER in listener));
  return others.length > emitters.reduce((sum, emitter) => sum + (emitter?.count ?? 0), 0);
}

function setListening(isOn: boolean): void {
  for (const signal of ['SIGINT', 'SIGTERM'] as const) {
    // The listener goes first, because a `once` listener of the program is gone after its call.
    if (isOn) process.prependListener(signal, onStopSignal);
    else process.off(signal, onStopSignal);
  }
}

function raiseAgain(signal: NodeJS.Signals): void {
  setListening(false);
  // Another copy of the package is still closing its bots, and will raise the signal itself.
  if (process.listeners(signal).some((listener) => OWN_LISTENER in listener)) return;
  runCleanups();
  process.kill(process.pid, signal);
}

function onStopSignal(signal: NodeJS.Signals): void {
  if (stopping) {
    if (!isRepeatOf(stopping.since)) raiseAgain(signal);
  } else if (!hasProgramListener(signal)) {
    const ended = Promise.all([...closers].map((close) => close())).then(async () => {
      raiseAgain(signal);
      // The raised signal takes a moment to reach signal-exit. It does not end a container's first process at all.
      await sleep(systemClock, SAME_SIGNAL_MS);
      stopping = undefined;
    });
    stopping = { since: systemClock.elapsed(), ended };
  }
}
Object.assign(onStopSignal, { [OWN_LISTENER]: true });

/**
 * While `work` runs, Ctrl-C and SIGTERM call `close`, and end the process once all such calls have resolved. A signal that
 * the program listens for is left to the program.
 */
export async function closingAtStopSignal(close: () => Promise<void>, work: () => Promise<void>): Promise<void> {
  if (stopping) await stopping.ended;
  if (closers.size === 0) setListening(true);
  closers.add(close);
  try {
    await work();
  } finally {
    await stopping?.ended;
    closers.delete(close);
    if (closers.size === 0) setListening(false);
  }
}
