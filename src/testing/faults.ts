import { dirname } from 'node:path';
import * as z from 'zod';
import { TeamsError } from '../errors.js';
import type { Payload } from '../protocol/messages/message-types.js';
import { checkName } from '../protocol/names.js';
import { lockOf } from '../protocol/paths.js';
import type { Operation } from '../storage/driver.js';
import { checkInput } from '../util/check-input.js';
import { quote } from '../util/text.js';
import { taskIdSchema, textOf } from './fake-team-options.js';
import type { FakeTeamState } from './fake-team-state.js';
import { toEntry } from './stand-ins/claude-inbox.js';
import { tryCreate } from './stand-ins/claude-process.js';
import { ifThere, toJson } from './team-files.js';

/** One of a team's files. `task-list` stands for the lock under which tasks are created, and for any task's write. */
export type FaultTarget =
  | {
      /** A member's name. */
      inbox: string;
    }
  | {
      /** A task's id. */
      task: string;
    }
  | 'config'
  | 'task-list';

/** Things that go wrong on real machines, on demand. */
export interface Faults {
  /**
   * Kills a stand-in, a bot or the lead, as `kill -9` does: it writes nothing more, its handlers' signals abort, and the
   * others find its process dead. A `TeamLead` treats a killed stand-in as one that it spawned. To start the member
   * again, make a new `Teammate` or `TeamLead`, or call `start` on the new `fake.member(name)` or `fake.lead`.
   */
  kill(name: string): Promise<void>;
  /**
   * Acts as a writer that takes no lock. It reads the inbox now. The function that it returns writes back what was
   * read, plus one message, and so overwrites whatever has arrived in between.
   */
  skipLock(inbox: string): (message: string | Payload, options?: { from?: string | undefined }) => void;
  /** Cuts a file short, as a crash in the middle of a write does. By default half of it stays. */
  tear(target: Exclude<FaultTarget, 'task-list'>, options?: { keepBytes?: number | undefined }): void;
  /** Takes a lock and keeps it fresh, as a live process does. Returns a function that releases the lock. */
  holdLock(target: FaultTarget): () => void;
  /** Leaves a lock whose holder died a minute ago. */
  staleLock(target: FaultTarget): void;
  /**
   * Makes the next write by the fake team's stores fail, or the next `times` writes. Returns a function that ends the
   * fault early.
   */
  failWrite(
    code: 'ENOSPC' | 'EPERM',
    options?: { target?: FaultTarget | undefined; times?: number | undefined },
  ): () => void;
}

const LONG_AGO_MS = 60_000;
const KEEP_ALIVE_MS = 1000;
const REASONS = { ENOSPC: 'no space left on device', EPERM: 'operation not permitted' };
const targetSchema = z.union(
  [
    z.enum(['config', 'task-list']),
    z.strictObject({ inbox: z.string().min(1) }),
    z.strictObject({ task: taskIdSchema }),
  ],
  `expected { inbox: name }, { task: id }, 'config' or 'task-list'`,
);
const failureSchema = z.strictObject({
  code: z.enum(['ENOSPC', 'EPERM']),
  target: targetSchema.optional(),
  times: z.union([z.int().positive(), z.literal(Infinity)]).default(1),
});

export class FaultInjector implements Faults {
  private readonly failures = new Set<z.output<typeof failureSchema>>();
  private readonly releases = new Set<() => void>();

  constructor(
    private readonly state: FakeTeamState,
    readonly kill: Faults['kill'],
  ) {}

  skipLock(inbox: string) {
    const { files, arrivals } = this.state;
    const path = files.inbox(checkName(inbox, 'The inbox'));
    const read = files.json(path);
    const entries: unknown[] = Array.isArray(read) ? read : [];
    return (message: string | Payload, { from = 'careless-tool' } = {}) => {
      const timestamp = new Date(files.environment.clock.now()).toISOString();
      entries.push(toEntry({ from, text: textOf(message), timestamp }, true));
      arrivals.record(path);
      files.environment.fs.writeFileSync(path, toJson(entries));
    };
  }

  tear(target: FaultTarget, options: { keepBytes?: number } = {}): void {
    const { fs } = this.state.files.environment;
    const path = this.pathOf(target);
    const bytes = ifThere(() => fs.readFileSync(path));
    if (!bytes?.length) throw new TeamsError('INVALID_INPUT', `There is nothing to tear: ${path} is missing or empty.`);
    const schema = z.strictObject({ keepBytes: z.int().nonnegative().lt(bytes.length).optional() });
    const { keepBytes = Math.floor(bytes.length / 2) } = checkInput(schema, options, 'options');
    this.state.arrivals.record(path);
    fs.writeFileSync(path, bytes.subarray(0, keepBytes));
    // The file is backdated, because readers would wait a second for a file that has just changed to become whole.
    this.touch(path, LONG_AGO_MS);
  }

  holdLock(target: FaultTarget): () => void {
    const { fs, clock } = this.state.files.environment;
    const lock = this.makeLock(target);
    const keepAlive = () => {
      ifThere(() => this.touch(lock, 0));
      cancel = clock.timer(KEEP_ALIVE_MS, keepAlive, { background: true });
    };
    let cancel = clock.timer(KEEP_ALIVE_MS, keepAlive, { background: true });
    const release = () => {
      if (!this.releases.delete(release)) return;
      cancel();
      ifThere(() => fs.rmdirSync(lock));
    };
    this.releases.add(release);
    return release;
  }

  staleLock(target: FaultTarget): void {
    this.touch(this.makeLock(target), LONG_AGO_MS);
  }

  failWrite(code: 'ENOSPC' | 'EPERM', options: { target?: FaultTarget; times?: number } = {}): () => void {
    const failure = checkInput(failureSchema, { ...options, code }, 'failing write');
    this.failures.add(failure);
    return () => void this.failures.delete(failure);
  }

  /** Runs before each file operation of a store. */
  throwIfWriteShouldFail(operation: Operation, path: string): void {
    if (operation !== 'write' && operation !== 'patch') return;
    const isHit = (target: FaultTarget | undefined) =>
      target === 'task-list' ? dirname(path) === this.state.files.tasks : !target || this.pathOf(target) === path;
    const failure = [...this.failures].find(({ target }) => isHit(target));
    if (!failure) return;
    if (--failure.times === 0) this.failures.delete(failure);
    const { code } = failure;
    throw Object.assign(new Error(`${code}: ${REASONS[code]}, write ${quote(path)}`), { code, syscall: 'write', path });
  }

  end(): void {
    this.failures.clear();
    for (const release of this.releases) release();
  }

  private pathOf(given: FaultTarget): string {
    const { files } = this.state;
    const target = checkInput(targetSchema, given, 'target');
    if (typeof target === 'string') return target === 'config' ? files.config : files.taskMarker;
    return 'inbox' in target ? files.inbox(target.inbox) : files.task(target.task);
  }

  private makeLock(target: FaultTarget): string {
    this.state.checkOpen();
    const lock = lockOf(this.pathOf(target));
    if (tryCreate(() => this.state.files.environment.fs.mkdirSync(lock))) return lock;
    throw new TeamsError('INVALID_INPUT', `${lock} is held already. Wait for its holder, or release it.`, {
      path: lock,
    });
  }

  private touch(path: string, ageMs: number): void {
    const { fs, clock } = this.state.files.environment;
    const time = new Date(clock.now() - ageMs);
    fs.utimesSync(path, time, time);
  }
}
