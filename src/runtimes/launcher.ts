// The seam between a lead and the way in which its teammates run. A launcher starts a teammate and hands back a
// `TeammateProcess`, and the lead supervises the teammate through that interface alone.

import type { Liveness } from '../platform/identity/process-identity.js';
import type { Member } from '../protocol/team-config.js';
import type { MemberPatch, NewMember } from '../teams/roster-edits.js';
import type { LaunchOptions } from './claude/launch-command.js';

/** A teammate's process, which a launcher has started or adopted. */
export interface TeammateProcess {
  /** The id of the process that the roster records for the teammate. */
  readonly pid: number;
  liveness(): Liveness;
  /** Quotes the last output of the process for an error or a warning, also after the process has died. */
  describeOutput(): Promise<string>;
  /**
   * Ends the process and all that it started. The process first has `graceMs` to exit by itself. No signal goes to a
   * process that was not identified, and the call rejects if the process is left running.
   */
  end(graceMs?: number): Promise<void>;
}

/** The start of one teammate. Its options have been checked, and nothing has been written or started yet. */
export interface Launch<Process extends TeammateProcess> {
  /** The roster entry to add before the start, without the name. */
  readonly profile: Omit<NewMember, 'name'>;
  /** What a user can try if the teammate never becomes ready. */
  readonly notReadyAdvice: string;
  /** Starts the process. `record` is a patch for the roster entry, from which {@link Launcher.adopt} finds it again. */
  start(member: Member): Promise<{ process: Process; record: MemberPatch }>;
  /** Whether the started process has signalled that it is ready for messages. */
  isReady(): Promise<boolean>;
}

/** One way to run teammates. */
export interface Launcher<Process extends TeammateProcess = TeammateProcess> {
  /** Checks the options, and that the programs which the start needs are installed. */
  prepare(options: LaunchOptions): Promise<Launch<Process>>;
  /** The process of a member that this launcher started, perhaps for an earlier lead. Other members have none. */
  adopt(member: Member): Process | undefined;
}
