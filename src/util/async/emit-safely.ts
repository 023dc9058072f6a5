import type { EventEmitter } from 'eventemitter3';
import { messageOf, TeamsWarning } from '../../errors.js';

interface Registration {
  fn: (event: unknown) => void;
  context: unknown;
  once: boolean;
}

/** Emits an event. A listener that throws is a warning: the other listeners, and the work that found the event, go on. */
export function emitSafely(
  emitter: unknown,
  name: string,
  event: unknown,
  warn: (warning: TeamsWarning) => void,
): void {
  // eventemitter3's own `emit` stops at the first throw, and its public `listeners` drops `once` and the context.
  const registry = emitter as EventEmitter & { _events: Record<string, Registration | Registration[] | undefined> };
  for (const { fn, context, once } of [registry._events[name] ?? []].flat()) {
    if (once) registry.removeListener(name, fn, undefined, true);
    try {
      fn.call(context, event);
    } catch (cause) {
      warn(new TeamsWarning('BACKGROUND_ERROR', `A listener for "${name}" threw: ${messageOf(cause)}`, { cause }));
    }
  }
}
