import type { EventEmitter } from 'eventemitter3';
import { messageOf, TeamsWarning } from '../../errors.js';

/** Emits an event. A listener that throws is a warning: the other listeners, and the work that found the event, go on. */
export function emitSafely(target: object, name: string, event: unknown, warn: (warning: TeamsWarning) => void): void {
  const emitter = target as EventEmitter;
  // eventemitter3's own `emit` stops at the first listener that throws.
  for (const listener of emitter.listeners(name)) {
    // This removes the listener only if it was added with `once`.
    emitter.removeListener(name, listener, undefined, true);
    try {
      listener.call(emitter, event);
    } catch (cause) {
      warn(new TeamsWarning('LISTENER_FAILED', `A listener for "${name}" threw: ${messageOf(cause)}`, { cause }));
    }
  }
}
