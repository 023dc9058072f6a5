// An inbox's new file is staged before its lock is taken, so that the work under the lock is usually only a comparison
// and a rename. If others have appended meanwhile, only the end of the staged file is written again.

import type { Content } from '../../storage/content.js';
import type { Amendable, Staged, Storage } from '../../storage/storage.js';
import { BoundedMap } from '../../util/bounded-map.js';
import { contentOf, type InboxSnapshot } from './inbox-snapshot.js';

// A staged file older than this is not committed, because other writers remove temporary files by their age.
const STAGED_MAX_AGE_MS = 5000;
// After a prepared write turned out to be out of date, the next ones to that inbox make no guess for this long.
const AFTER_MISS_MS = 1000;

/** An inbox as it is expected to be. `raw` is the bytes on disk, or `undefined` for no file. */
interface Expected {
  raw: Content | undefined;
  snapshot: InboxSnapshot;
}

/** What was staged for a change before its lock was taken. */
export class PreparedWrite<Plan> {
  private readonly stagedAt: number;
  private isTaken = false;

  constructor(
    private readonly storage: Storage,
    readonly staged: Amendable,
    private readonly noteMiss: (wasAmended: boolean) => void,
    /** What the change expects, and its plan for that. Without a guess, the file is a draft to amend. */
    private readonly guess?: Expected & { plan: Plan },
  ) {
    this.stagedAt = storage.clock.elapsed();
  }

  /** This write, if it can be used. It can be only once, since a try may amend the staged file. */
  take(): this | undefined {
    const isUsable = !this.isTaken && this.storage.clock.elapsed() - this.stagedAt < STAGED_MAX_AGE_MS;
    this.isTaken = true;
    return isUsable ? this : undefined;
  }

  /** The guess, if the inbox is as expected. The staged file then holds the result of its plan. */
  async confirmedGuess(): Promise<{ snapshot: InboxSnapshot; plan: Plan } | undefined> {
    const { storage, guess } = this;
    const { path } = this.staged;
    if (!guess) return undefined;
    const isAsExpected = guess.raw ? await storage.holds(path, guess.raw) : !(await storage.stat(path));
    return isAsExpected ? guess : undefined;
  }

  /** Makes the staged file hold `next`, if only its end has to change. `found` is the inbox as it was under the lock. */
  async amend(found: InboxSnapshot, next: InboxSnapshot): Promise<Staged | undefined> {
    const amended = await this.staged.amend(contentOf(next));
    // A draft of a file that no one else has changed is no miss, so a writer that is alone again soon guesses again.
    if (!amended || found.bytes !== this.staged.bytes) this.noteMiss(amended !== undefined);
    return amended;
  }
}

/** Stages what can be known of a change before its lock is taken. */
export class WritePreparer {
  /** When a prepared write was last out of date, and whether it could be amended all the same. */
  private readonly misses = new BoundedMap<string, { at: number; wasAmended: boolean }>(1000);

  constructor(
    private readonly storage: Storage,
    private readonly inboxes: {
      cached(path: string): InboxSnapshot | undefined;
      predictContent(path: string): Promise<Expected | undefined>;
    },
  ) {}

  async prepare<Plan extends { next: InboxSnapshot }>(
    path: string,
    planFor: (snapshot: InboxSnapshot) => Plan,
  ): Promise<PreparedWrite<Plan> | undefined> {
    const { storage, inboxes, misses } = this;
    const noteMiss = (wasAmended: boolean) => void misses.set(path, { at: storage.clock.elapsed(), wasAmended });
    const miss = misses.get(path);
    if (miss && storage.clock.elapsed() - miss.at < AFTER_MISS_MS) {
      const known = miss.wasAmended ? inboxes.cached(path) : undefined;
      return known && new PreparedWrite(storage, await storage.stage(path, known.bytes), noteMiss);
    }
    const found = await inboxes.predictContent(path);
    const plan = found && planFor(found.snapshot);
    if (!plan || plan.next === found.snapshot) return undefined;
    const guess = { raw: found.raw, snapshot: found.snapshot, plan };
    return new PreparedWrite(storage, await storage.stage(path, contentOf(plan.next)), noteMiss, guess);
  }
}
