import { isDeepStrictEqual } from 'node:util';
import * as z from 'zod';
import { TeamsError } from '../../errors.js';
import { checkInput } from '../../util/check-input.js';
import { sleep } from '../../util/async/clock.js';
import { isSignal } from '../../util/wait-options.js';
import type { FakeTeamState } from '../fake-team-state.js';
import { ClaudeProcess } from '../stand-ins/claude-process.js';
import { toJson } from '../team-files.js';
import { applyEvent, pathOf } from './apply-event.js';
import type { RecordedEvent } from './recorded-events.js';
import type { StoreReaders } from './store-readers.js';

/** How much of a history to play, and how fast. */
export interface ReplayOptions {
  /** How many events to play. The default is all that are left. */
  count?: number | undefined;
  /** How long to wait after each event, for a watcher in another process. The default is 0. */
  pauseMs?: number | undefined;
  /** Stops the replay between two events. */
  signal?: AbortSignal | undefined;
}

const optionsSchema = z.strictObject({
  count: z.int().nonnegative().optional(),
  pauseMs: z.number().nonnegative().default(0),
  signal: z.custom<AbortSignal>(isSignal, 'expected an AbortSignal').optional(),
});

/** Plays a history into a fake team's files. */
export class Replay {
  private readonly writer: ClaudeProcess;
  private next = 0;
  private lastRun: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly state: FakeTeamState,
    private readonly readers: StoreReaders,
    private readonly history: RecordedEvent[] | undefined,
  ) {
    this.writer = new ClaudeProcess(state.files, state.arrivals, 'current');
  }

  /** Calls run one after another, so that the events keep their order. */
  run(options: ReplayOptions = {}): Promise<void> {
    const run = this.lastRun.then(() => this.play(options));
    this.lastRun = run.catch(() => undefined);
    return run;
  }

  private async play(options: ReplayOptions): Promise<void> {
    const { count = Infinity, pauseMs, signal } = checkInput(optionsSchema, options, 'options for replay');
    const { history, state } = this;
    if (!history) throw new TeamsError('INVALID_INPUT', 'There is nothing to replay. Give createFakeTeam a "history".');
    for (const event of history.slice(this.next, this.next + count)) {
      state.checkOpen();
      signal?.throwIfAborted();
      const path = pathOf(state.files, event);
      if (!this.isPartOfDeletion(history)) await this.write(path, event);
      this.next++;
      await this.readers.catchUpWith(path);
      if (pauseMs > 0) await sleep(state.files.environment.clock, pauseMs, signal);
    }
  }

  /** Whether the next event is a member who left only because the team was deleted. One write must cause both. */
  private isPartOfDeletion(history: RecordedEvent[]): boolean {
    const event = history[this.next];
    if (event?.type !== 'member:left') return false;
    let index = this.next;
    while (history[index]?.type === 'member:left') index++;
    const after = history[index];
    return after?.type === 'team:deleted' && after.config.members.some(({ name }) => name === event.member.name);
  }

  /** It takes the file's lock, since the code under test may write too. */
  private async write(path: string, event: RecordedEvent): Promise<void> {
    const { files, arrivals } = this.state;
    await this.writer.locked(path, 'short', async () => {
      const before = files.json(path);
      const after = applyEvent(before, event);
      if (after === undefined) files.environment.fs.rmSync(path, { force: true });
      else if (!isDeepStrictEqual(before, after)) await this.writer.replace(path, toJson(after));
      arrivals.record(path);
    });
  }
}
