import { EventEmitter } from 'eventemitter3';
import * as z from 'zod';
import { TeamsError, TeamsWarning, withSubject } from '../errors.js';
import type { Files } from '../files/open-files.js';
import { checkName } from '../protocol/names.js';
import { refuseTeamSlip } from '../teams/refuse-slips.js';
import { checkClientOptions, internalsOf } from '../teams/store-internals.js';
import type { TeamStore } from '../teams/team-store.js';
import { CallTracker } from '../util/async/call-tracker.js';
import { checkInput, checkKeys } from '../util/check-input.js';
import { lockDeadline, raceDeadline } from '../util/async/deadline.js';
import { emitSafely } from '../util/async/emit-safely.js';
import { checkCall, type WaitOptions } from '../util/wait-options.js';
import { EventQueue } from './event-queue.js';
import type { TeamEvent, TeamWatcherEvents } from '../protocol/team-events.js';
import { WatchScheduler } from './watch-scheduler.js';

const EVENT_NAMES = Object.keys({
  message: true,
  'message:read': true,
  'message:removed': true,
  'task:created': true,
  'task:updated': true,
  'task:completed': true,
  'task:removed': true,
  'member:joined': true,
  'member:updated': true,
  'member:left': true,
  'team:created': true,
  'team:deleted': true,
  error: true,
} satisfies Record<TeamEvent['type'], true>);

/** What a {@link TeamWatcher} watches. */
export interface TeamWatcherOptions {
  /** Where the teams lie. */
  store: TeamStore;
  /** One team or task list, which need not exist yet. Default: all of them. */
  team?: string | undefined;
  /** How often to look without a file event. Lower it on mounts that give none. Default: 5000. */
  pollMs?: number | undefined;
}

/**
 * Emits the changes to teams, inboxes and tasks. It never locks, writes or consumes. It compares states, so changes
 * between two reads merge: a message that Claude Code removes within milliseconds can escape it. Events from one
 * file come in order, but events from different files can come in any order.
 *
 * @example
 * ```ts
 * const watcher = new TeamWatcher({ store, team: 'review' });
 * watcher.on('message', ({ to, message }) => console.log(`${message.from} to ${to}: ${message.body}`));
 * await watcher.start();
 * ```
 */
export class TeamWatcher extends EventEmitter<TeamWatcherEvents> {
  readonly #files: Files;
  readonly #team: string | undefined;
  readonly #calls: CallTracker;
  readonly #scheduler: WatchScheduler;
  readonly #loops = new Set<EventQueue>();
  #isStartedByLoop = false;

  /** Touches no file until `start`. */
  constructor(options: TeamWatcherOptions) {
    super();
    checkClientOptions('TeamWatcher', options, ['pollMs']);
    this.#files = internalsOf(options.store);
    const team = (this.#team = options.team === undefined ? undefined : checkName(options.team, 'team'));
    const pollMs = checkInput(z.number().positive().default(5000), options.pollMs, 'pollMs');
    this.#calls = new CallTracker(this.#files.storage.clock, 'TeamWatcher', { team });
    const { signal } = this.#calls;
    this.#scheduler = new WatchScheduler(this.#files, { team, pollMs, signal, emit: (event) => this.#deliver(event) });
    // A listener for an event that does not exist would never be called, and nothing would say why.
    for (const method of ['on', 'once', 'addListener'] as const) {
      const listen = this[method].bind(this);
      this[method] = (name, listener, context) => {
        checkKeys({ [name]: true }, EVENT_NAMES, 'event');
        return listen(name, listener, context);
      };
    }
  }

  /** Takes in the state now. Events are the changes from it. The watcher keeps the process alive until `close`. */
  async start(options: WaitOptions = {}): Promise<void> {
    this.#isStartedByLoop = false;
    await this.#awaitReading(checkCall(options), this.#startOnce());
  }

  /** Resolves once everything that is on disk by now has been emitted. */
  async flush(options: WaitOptions = {}): Promise<void> {
    const wait = checkCall(options);
    await this.#awaitReading(
      wait,
      this.#startOnce().then(() => this.#scheduler.flush()),
    );
  }

  /** Stops the events and ends every loop. */
  close(): Promise<void> {
    for (const loop of this.#loops) loop.end();
    return this.#calls.close(() => this.#scheduler.close());
  }

  /** The same as `close`, for `await using`. */
  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  /**
   * Every later event. A loop starts a watcher that is not running, and closes it when it is left; but await `start`
   * first if you cause the changes yourself, or the earliest count as the state that the watcher began with.
   */
  [Symbol.asyncIterator](): AsyncIterableIterator<TeamEvent> {
    const loop = new EventQueue(async () => {
      this.#loops.delete(loop);
      if (this.#isStartedByLoop && this.#loops.size === 0) await this.close();
    });
    this.#loops.add(loop);
    if (this.#calls.signal.aborted) {
      loop.end();
    } else if (!this.#calls.isStarted) {
      this.#isStartedByLoop = true;
      this.#startOnce().catch((error: unknown) => {
        for (const each of this.#loops) each.end(error as Error);
      });
    }
    return loop;
  }

  #awaitReading(options: WaitOptions, reading: Promise<void>): Promise<void> {
    const late = () =>
      new TeamsError('TIMEOUT', `Waited ${options.timeoutMs ?? 0} ms for the watcher to read the files. It runs on.`);
    return raceDeadline(this.#files.storage.clock, lockDeadline(options, late), reading);
  }

  #startOnce(): Promise<void> {
    return this.#calls.start(async () => {
      if (this.#team !== undefined) await refuseTeamSlip(this.#files, this.#team);
      await this.#scheduler.start();
    });
  }

  #deliver(event: TeamEvent): void {
    const { warn } = this.#files;
    for (const loop of this.#loops) loop.push(event);
    if (event.type !== 'error') {
      emitSafely(this, event.type, event, warn);
      return;
    }
    const { error } = event;
    if (error.path !== undefined) withSubject(error, this.#files.paths.subjectOf(error.path));
    // eventemitter3 drops an error that no one listens for.
    if (this.listenerCount('error') > 0) emitSafely(this, 'error', error, warn);
    else if (this.#loops.size === 0)
      warn(new TeamsWarning('FILE_SKIPPED', error.message, { cause: error, path: error.path }));
  }
}
