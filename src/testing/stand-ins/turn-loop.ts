import { TeamsError } from '../../errors.js';
import { quote } from '../../util/text.js';
import { killedError } from '../fake-process.js';
import type { FakeTeamState } from '../fake-team-state.js';

/** Runs a stand-in's turns, one after another. It keeps no process alive. */
export class TurnLoop {
  private run: { cancel?: () => void } | undefined;
  private turn = Promise.resolve();
  /** Runs once, before the next turn. */
  prepare: (() => Promise<unknown>) | undefined;
  private isKilled = false;
  private inner: TurnLoop | undefined;

  constructor(
    private readonly state: FakeTeamState,
    private readonly name: string,
  ) {}

  start(turn: () => Promise<void>): void {
    const { state } = this;
    state.checkOpen();
    if (this.isKilled) throw killedError(this.name);
    if (this.run) throw new TeamsError('INVALID_INPUT', `${quote(this.name)} is started already. Call stop() first.`);
    const run: { cancel?: () => void } = (this.run = {});
    const next = () => {
      this.turn = this.turn.then(async () => {
        try {
          const { prepare } = this;
          this.prepare = undefined;
          if (prepare) await prepare();
          if (this.run === run) await turn();
          if (this.run === run)
            run.cancel = state.files.environment.clock.timer(state.pollMs, next, { background: true });
        } catch (error) {
          if (this.run === run) this.run = undefined;
          // If the team was closed or deleted during the turn, the error is not the script's fault.
          if (!this.isKilled && !state.isClosed && state.hasTeam()) state.failAndEndWaits(this.name, error);
        }
      });
    };
    next();
  }

  /** Keeps calling `poll` while `work` runs, since Claude Code takes messages from its inbox even while it is busy. */
  async pollDuring(poll: () => Promise<void>, work: () => Promise<void>): Promise<void> {
    const inner = (this.inner = new TurnLoop(this.state, this.name));
    if (this.run) inner.start(poll);
    await work().finally(() => inner.stop());
  }

  /** Stops for good. Whatever the present turn still throws is no failure of the script. */
  kill(): void {
    this.isKilled = true;
    this.inner?.kill();
    void this.stop();
  }

  /** Resolves once the present turn is over. */
  stop(): Promise<void> {
    void this.inner?.stop();
    this.run?.cancel?.();
    this.run = undefined;
    return this.isKilled ? Promise.resolve() : this.turn;
  }
}
