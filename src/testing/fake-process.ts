import { TeamsError } from '../errors.js';
import type { Step } from '../storage/driver.js';
import type { Clock } from '../util/async/clock.js';
import { quote } from '../util/text.js';

/** The process that a bot or a `TeamLead` of a fake team would have. Its store runs on its `guard` and its `clock`. */
export class FakeProcess {
  /** The teammates that a lead runs in its own process, and that die with it. */
  readonly hosted: FakeProcess[] = [];
  isKilled = false;

  constructor(
    readonly name: string,
    readonly agent: { team: string; isRunning(): boolean; close(): Promise<void> },
  ) {}

  /** Locks are still let go, so that a test need not wait ten seconds for them to go stale. */
  readonly guard: Step = (operation) => {
    if (this.isKilled && operation !== 'unlock') throw killedError(this.name);
  };

  /** After a kill, nothing is given time to finish. */
  clock(base: Clock): Clock {
    return {
      now: () => base.now(),
      elapsed: () => base.elapsed(),
      random: () => base.random(),
      timer: (ms, callback, options) => base.timer(this.isKilled ? 1 : ms, callback, options),
      ...(base.waitTimer && { waitTimer: base.waitTimer }),
    };
  }

  /** Cuts the agent off from the files first, so that closing it ends its work and leaves no trace. */
  async kill(): Promise<void> {
    this.isKilled = true;
    await Promise.all([...this.hosted.map((each) => each.kill()), this.agent.close()]);
  }
}

export function killedError(name: string): TeamsError {
  return new TeamsError('CLOSED', `${quote(name)} was killed.`, { member: name });
}
