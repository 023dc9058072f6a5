import {
  isTeamsError,
  messageOf,
  TeamsError,
  TeamsWarning,
  type ErrorSubject,
  type TeamsErrorDetails,
  type TeamsWarningCode,
} from '../../errors.js';
import type { Files } from '../../files/open-files.js';
import type { TaskFolder } from '../../files/tasks/task-folder.js';
import { InboxClient } from '../../inbox/inbox-client.js';
import { LEAD } from '../../protocol/names.js';
import type { Paths } from '../../protocol/paths.js';
import type { Storage } from '../../storage/storage.js';
import { TaskQueue } from '../../tasks/task-queue.js';
import type { ClientHooks } from '../../teams/client-hooks.js';
import { internalsOf } from '../../teams/store-internals.js';
import type { TeamStore } from '../../teams/team-store.js';
import { CallTracker } from '../../util/async/call-tracker.js';
import type { Clock } from '../../util/async/clock.js';
import { RepeatFilter } from '../../util/repeat-filter.js';
import { quote } from '../../util/text.js';
import type { WaitOptions } from '../../util/wait-options.js';
import { AgentRoster } from './agent-roster.js';

/** How long a closing agent waits for handlers whose signal it has aborted. */
export const HANDLER_GRACE_MS = 5000;
const REPEAT_WARNING_MS = 60_000;

/**
 * Why an agent closed. Later versions can add more.
 *
 * - `closed`: `close()` was called, or the signal of `run()` aborted.
 * - `shutdown`: it agreed to a request to shut down.
 * - `removed`: someone took it off the roster.
 * - `replaced`: another process has taken its place.
 * - `team-deleted`: its team is gone.
 * - `session-ended`: the Claude Code session that owns its team has died.
 */
export type CloseReason = 'closed' | 'shutdown' | 'removed' | 'replaced' | 'team-deleted' | 'session-ended';

export const CLOSE_REASONS: Record<CloseReason, string> = {
  closed: 'was closed',
  shutdown: 'was shut down',
  removed: 'is no longer on the roster',
  replaced: 'was replaced',
  'team-deleted': 'has lost its team, which was deleted',
  'session-ended': 'has lost its lead, a Claude Code session that has ended',
};

/** What all parts of a `Teammate` or a `TeamLead` share: who it is, its files, and whether it is running. */
export class AgentContext {
  readonly store: TeamStore;
  readonly files: Files;
  readonly storage: Storage;
  readonly clock: Clock;
  readonly paths: Paths;
  readonly roster: AgentRoster;
  /** What the lead is called, known once the roster was read. */
  lead = LEAD;
  /** Aborts as soon as the agent begins to close. */
  readonly signal: AbortSignal;
  readonly closed: Promise<void>;
  closeReason: CloseReason | undefined;
  readonly #calls: CallTracker;
  readonly #warnings: RepeatFilter;

  constructor(
    given: TeamStore,
    readonly team: string,
    readonly name: string,
    closeOwner = () => Promise.resolve(),
  ) {
    const isRunning = () => this.#calls.isStarted && !this.signal.aborted;
    const own = internalsOf(given).openProcess?.(name, { team, isRunning, close: closeOwner }) as TeamStore | undefined;
    const store = (this.store = own ?? given);
    this.files = internalsOf(store);
    ({ storage: this.storage, paths: this.paths } = this.files);
    this.clock = this.storage.clock;
    this.roster = new AgentRoster(store, team);
    this.#calls = new CallTracker(this.clock, 'agent', { team });
    ({ signal: this.signal, closed: this.closed } = this.#calls);
    this.#warnings = new RepeatFilter(this.clock, { repeatAfterMs: REPEAT_WARNING_MS });
  }

  /** Makes the agent's public `inbox` and `tasks`. The agent has to know what its user's code sends. */
  openClients(
    onSend: ClientHooks['onSend'],
    tellLead?: ClientHooks['tellLead'],
  ): { inbox: InboxClient; tasks: TaskQueue } {
    const { store, team, name } = this;
    const hooks: ClientHooks = {
      name,
      signal: this.signal,
      onSend,
      tellLead,
      withRepair: (work) => this.roster.withRepair(work),
    };
    return {
      inbox: new InboxClient({ store, team, name }, hooks),
      tasks: new TaskQueue({ store, team }, hooks),
    };
  }

  /** The folder of the team's tasks, which can move while the agent runs. */
  async openList(signal?: AbortSignal): Promise<TaskFolder> {
    return (await this.files.taskFolders.open(this.team, { signal })).list;
  }

  /** Runs `enter` once. A start that failed can be tried again. */
  start(enter: () => Promise<void>): Promise<void> {
    return this.#calls.start(enter);
  }

  /** For calls that need a running agent. */
  checkStarted(): void {
    this.signal.throwIfAborted();
    if (this.#calls.isStarted) return;
    const { team, name: member } = this;
    throw new TeamsError('CLOSED', `${quote(member)} is not running.`, { hint: 'Call start() first.', team, member });
  }

  /** Runs `work` until the caller's signal, the caller's time limit or the agent's closing, whichever comes first. */
  async wait<T>(
    what: string | (() => string),
    options: WaitOptions,
    work: (signal: AbortSignal) => Promise<T>,
    keys?: string[],
  ): Promise<T> {
    this.checkStarted();
    return this.#calls.runWait(options, typeof what === 'string' ? () => what : what, work, keys);
  }

  /** Aborts the signal, and runs `leave` once if the agent had started. It never rejects. */
  close(leave: () => Promise<void>, reason: CloseReason = 'closed'): Promise<void> {
    this.closeReason ??= reason;
    return this.#calls.close(() => this.attempt('leave the team', leave), `${this.#title} ${CLOSE_REASONS[reason]}.`);
  }

  /** For work that no caller waits for: a failure becomes a warning. */
  async attempt<T>(what: string, work: () => T | Promise<T>, subject?: ErrorSubject): Promise<T | undefined> {
    try {
      return await work();
    } catch (error) {
      // The end of the agent or of its team cuts short whatever is under way, and is no fault.
      const isEnd = error === this.signal.reason || isTeamsError(error, 'TEAM_NOT_FOUND');
      if (!isEnd) this.warn('BACKGROUND_ERROR', `could not ${what}: ${messageOf(error)}`, { cause: error, ...subject });
      return undefined;
    }
  }

  /** The message is the agent's name followed by `problem`. Its `member` is the agent, unless `details` names another. */
  warn(code: TeamsWarningCode, problem: string, details?: TeamsErrorDetails): void {
    const message = `${this.#title} ${problem}`;
    if (!this.#warnings.isNew(message)) return;
    this.files.warn(new TeamsWarning(code, message, { team: this.team, member: this.name, ...details }));
  }

  get #title(): string {
    return `${quote(this.name)} of team ${quote(this.team)}`;
  }
}
