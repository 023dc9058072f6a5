import type { EventEmitter } from 'eventemitter3';
import { messageOf, TeamsWarning } from '../errors.js';

/** Emits an event. A listener that throws is a warning, since the work that found the event must go on. */
export function emitSafely(
  emitter: unknown,
  name: string,
  event: unknown,
  warn: (warning: TeamsWarning) => void,
): void {
  try {
    (emitter as EventEmitter).emit(name, event);
  } catch (cause) {
    warn(new TeamsWarning('BACKGROUND_ERROR', `A listener for "${name}" threw: ${messageOf(cause)}`, { cause }));
  }
}
