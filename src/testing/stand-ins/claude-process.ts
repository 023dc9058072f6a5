import { randomUUID } from 'node:crypto';
import { errnoOf, TeamsError } from '../../errors.js';
import { lockOf } from '../../protocol/paths.js';
import { sleep } from '../../util/async/clock.js';
import { fromJson } from '../../util/objects.js';
import type { ArrivalLog } from '../arrival-log.js';
import type { FileSystem } from '../fake-environment.js';
import type { Generation } from '../fake-team-options.js';
import { ifThere, type TeamFiles } from '../team-files.js';

const STALE_MS = 10_000;
/** With the pauses of `tryLocked`, 11 tries take 0.7 s and 31 take 2.7 s. Older Claude Code tries once. */
const TRIES = { short: 11, long: 31 };

/** The file operations of one Claude Code process. Other writers can run between any two of the operations. */
export class ClaudeProcess {
  readonly isOld: boolean;
  /** Once it is set, every file operation throws it. */
  death: TeamsError | undefined;
  /** How many locks it holds and files it has half written. */
  unfinished = 0;

  constructor(
    readonly files: TeamFiles,
    private readonly arrivals: ArrivalLog,
    generation: Generation,
  ) {
    this.isOld = generation === 'old';
  }

  now(): number {
    return this.files.environment.clock.now();
  }

  timestamp(): string {
    return new Date(this.now()).toISOString();
  }

  async run<T>(path: string, action: (fs: FileSystem) => T): Promise<T> {
    await this.files.environment.scheduler?.step();
    if (this.death) throw this.death;
    this.arrivals.record(path);
    return action(this.files.environment.fs);
  }

  async read(path: string): Promise<unknown> {
    return fromJson(await this.run(path, () => this.files.text(path)));
  }

  async remove(path: string): Promise<void> {
    await this.run(path, (fs) => ifThere(() => fs.unlinkSync(path)));
  }

  async createIfMissing(path: string, text: string): Promise<void> {
    await this.run(path, (fs) => tryCreate(() => fs.writeFileSync(path, text, { flag: 'wx' })));
  }

  /** Empties the file and then fills it, so that a reader can see it empty and, with a seed, half written. */
  async writeInPlace(path: string, text: string): Promise<void> {
    const { fs, scheduler } = this.files.environment;
    const bytes = Buffer.from(text);
    const cut = Math.floor((scheduler?.random() ?? 0) * bytes.length);
    const write = (fd: number, piece: Buffer) => {
      fs.writeSync(fd, piece);
      if (scheduler) fs.futimesSync(fd, new Date(this.now()), new Date(this.now()));
      return fd;
    };
    const fd = await this.run(path, () => {
      const opened = write(fs.openSync(path, 'w'), Buffer.alloc(0));
      this.unfinished++;
      return opened;
    });
    try {
      if (cut > 0) await this.run(path, () => write(fd, bytes.subarray(0, cut)));
      await this.run(path, () => write(fd, bytes.subarray(cut)));
    } finally {
      this.unfinished--;
      fs.closeSync(fd);
    }
  }

  /** Current Claude Code replaces inboxes and updated tasks by rename. Older Claude Code writes every file in place. */
  async replace(path: string, text: string): Promise<void> {
    if (this.isOld) return this.writeInPlace(path, text);
    const temporary = `${path}.tmp.${randomUUID().slice(-12)}`;
    await this.run(temporary, (fs) => fs.writeFileSync(temporary, text));
    await this.run(path, (fs) => fs.renameSync(temporary, path));
  }

  /** Runs `action` under the lock of `path`, or gives up with `undefined` when Claude Code would. */
  async tryLocked<T>(
    path: string,
    budget: keyof typeof TRIES,
    action: () => Promise<T>,
  ): Promise<{ value: T } | undefined> {
    const lock = lockOf(path);
    for (let tries = 1; !(await this.takeLock(lock)); tries++) {
      if (this.isOld || tries === TRIES[budget]) return undefined;
      await sleep(this.files.environment.clock, Math.min(5 * 2 ** (tries - 1), 100));
    }
    try {
      return { value: await action() };
    } finally {
      await this.run(lock, (fs) => ifThere(() => fs.rmdirSync(lock))).finally(() => this.unfinished--);
    }
  }

  async locked<T>(path: string, budget: keyof typeof TRIES, action: () => Promise<T>): Promise<T> {
    const done = await this.tryLocked(path, budget, action);
    if (done) return done.value;
    const tries = this.isOld ? 'one try' : `${TRIES[budget]} tries`;
    const message = `The stand-in gave up on the lock ${lockOf(path)} after ${tries}, as Claude Code does. Hold it for less time.`;
    throw new TeamsError('LOCK_TIMEOUT', message, { path: lockOf(path) });
  }

  private async takeLock(lock: string): Promise<boolean> {
    const make = () =>
      this.run(lock, (fs) =>
        tryCreate(() => {
          fs.mkdirSync(lock);
          this.unfinished++;
        }),
      );
    if (await make()) return true;
    const stats = await this.run(lock, (fs) => fs.statSync(lock, { throwIfNoEntry: false }));
    // A plain file in the lock's place blocks Claude Code for good.
    if (stats && (!stats.isDirectory() || this.now() - stats.mtimeMs <= STALE_MS)) return false;
    if (stats) await this.run(lock, (fs) => ifThere(() => fs.rmdirSync(lock)));
    return make();
  }
}

/** Runs `create`, and returns false if its file or folder exists already. */
export function tryCreate(create: () => unknown): boolean {
  try {
    create();
    return true;
  } catch (error) {
    if (errnoOf(error) === 'EEXIST') return false;
    throw error;
  }
}
