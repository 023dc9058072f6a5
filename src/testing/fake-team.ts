import type { TeamsWarning } from '../errors.js';
import type { Payload, PayloadOf } from '../protocol/messages/message-types.js';
import type { Task } from '../protocol/task-file.js';
import type { TeamStoreOptions } from '../teams/store-options.js';
import type { TeamStore } from '../teams/team-store.js';
import type { ArrivedMessage } from './arrival-log.js';
import type { FileSystem } from './fake-environment.js';
import type { Faults } from './faults.js';
import type { FakeHandOver, LeadStandIn, TeammateStandIn } from './stand-ins/stand-in-types.js';
import type { TeamSnapshot } from './team-snapshot.js';
import type { ReplayOptions } from './replay/replay.js';
import type { ArrivalFilter, FakeWaitOptions, TaskStateFilter } from './wait-filters.js';

/** A team for tests, made by {@link createFakeTeam}. */
export interface FakeTeam extends AsyncDisposable {
  /** The team's name. */
  readonly team: string;
  /** The folder that holds `teams/` and `tasks/`, within `fs`. On disk, give it to tools as `CLAUDE_CONFIG_DIR`. */
  readonly root: string;
  /** The file system that the team is in, for code that reads the files itself: memfs, or else `node:fs`. */
  readonly fs: FileSystem;
  /** A store over those files, for the code under test. */
  readonly store: TeamStore;
  /** The warnings of all of the fake team's stores, except those that were opened with an `onWarning` of their own. */
  readonly warnings: readonly TeamsWarning[];
  /** The stand-in for the Claude Code lead. */
  readonly lead: LeadStandIn;
  /** What the hook of a `connected` session has told the lead's model so far, in order. Other teams lack it. */
  readonly handOvers?: readonly FakeHandOver[];
  /** Makes things go wrong on demand. */
  readonly faults: Faults;
  /** The stand-in for a Claude Code teammate on the roster. Each call with the same name gives the same stand-in. */
  member(name: string): TeammateStandIn;
  /** One more store over the same files. It shares nothing else with the others, so it acts as another process. */
  openStore(options?: Omit<TeamStoreOptions, 'root'>): TeamStore;
  /**
   * Every matching message that has arrived so far, also those that were delivered and removed since. This record can
   * miss one that another process, or code that uses `fs` directly, writes and removes between two of its reads.
   */
  messages<Type extends Payload['type'] = Payload['type']>(
    filter?: ArrivalFilter<Type>,
  ): ArrivedMessage<PayloadOf<Type>>[];
  /**
   * Waits for the first matching message, or with `count` for the second, third and so on. Messages that have already
   * arrived count too. The error after a timeout lists the messages that did arrive.
   */
  waitForMessage<Type extends Payload['type'] = Payload['type']>(
    filter?: ArrivalFilter<Type> & FakeWaitOptions,
    options?: FakeWaitOptions & { count?: number | undefined },
  ): Promise<ArrivedMessage<PayloadOf<Type>>>;
  /** Waits until a task matches. Earlier states of a task count too, even if the task has been wiped since. */
  waitForTask(filter?: TaskStateFilter & FakeWaitOptions, options?: FakeWaitOptions): Promise<Task>;
  /** Returns the one matching message so far. With none, or with several, it throws and lists what did arrive. */
  expectMessage<Type extends Payload['type'] = Payload['type']>(
    filter?: ArrivalFilter<Type>,
  ): ArrivedMessage<PayloadOf<Type>>;
  /** Throws, and lists them, if any matching messages have arrived so far. */
  expectNoMessage<Type extends Payload['type'] = Payload['type']>(filter?: ArrivalFilter<Type>): void;
  /** The files as they are now, with placeholders for ids, times and the root, for `toMatchSnapshot`. */
  snapshot(): TeamSnapshot;
  /**
   * Stops the stand-ins, kills the bots and leads that still run on its stores, ends the faults and removes a temporary
   * folder. It rejects if a script threw an error that no earlier call has reported.
   */
  close(): Promise<void>;
}

/** A {@link FakeTeam} that can play a recorded history. {@link createFakeTeam} returns one. */
export interface ReplayableFakeTeam extends FakeTeam {
  /**
   * Writes the events of the option `history` to the files, one by one. A started `TeamWatcher` on one of the fake
   * team's stores sees each event before the next is written. Each call goes on where the last one stopped.
   *
   * Events from one write, such as `task:updated` and `task:completed`, arrive together. The recorded pauses are left
   * out, and the times inside messages and tasks stay as they were recorded.
   */
  replay(options?: ReplayOptions): Promise<void>;
}
