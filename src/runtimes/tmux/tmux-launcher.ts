import { TeamsError } from '../../errors.js';
import type { FileContext } from '../../files/file-context.js';
import type { Member } from '../../protocol/team-config.js';
import { malformedHook, settingsFor, whyDisabled } from '../../session/records/hook-obstacles.js';
import { livenessOf, type Liveness } from '../../platform/identity/process-identity.js';
import { stateOf } from '../../protocol/members.js';
import { SDK_KEY } from '../../protocol/names.js';
import type { MemberPatch, NewMember } from '../../teams/roster-edits.js';
import { internalsOf } from '../../teams/store-internals.js';
import { launchCommand, type LaunchCommand, type LaunchOptions } from '../claude/launch-command.js';
import { attachCommand, endSession, findPrograms, readScreen, startSession, type TmuxSession } from './tmux-session.js';

/** The process of a Claude Code teammate in tmux, which this lead or an earlier one has started. */
export interface TeammateProcess {
  /** The id of the process that the roster records for the teammate. */
  readonly pid: number;
  /** The shell command that shows the teammate's terminal. */
  readonly attach: string;
  liveness(): Liveness;
  /** Quotes the last output of the process for an error or a warning, also after the process has died. */
  describeOutput(): Promise<string>;
  /** See {@link endSession}. */
  end(graceMs?: number): Promise<void>;
}

function processOf(session: TmuxSession): TeammateProcess {
  return {
    pid: session.process.pid,
    attach: attachCommand(session),
    liveness: () => livenessOf(session.process),
    describeOutput: async () => `Its terminal showed:\n${await readScreen(session)}`,
    end: (graceMs) => endSession(session, graceMs),
  };
}

/** A hook signals that the teammate is ready, so settings that hold the hooks up would only show as a timeout. */
async function checkSettings(files: FileContext, { cwd, args }: LaunchCommand): Promise<void> {
  if (args.some((arg) => /^--setting-sources(=|$)/.test(arg))) return;
  const settings = await settingsFor(files, cwd);
  const malformed = settings.map((file) => malformedHook(file)).find(Boolean);
  const obstacle = malformed ?? whyDisabled(settings);
  if (!obstacle) return;
  const question = malformed ? ' Claude Code would ask about that at its start, and no one would answer.' : '';
  throw new TeamsError('INVALID_INPUT', obstacle.problem + question, { path: obstacle.path, hint: obstacle.cure });
}

/** Checks the options and the programs that a start needs, and gives the roster entry to add before it. */
export async function prepareLaunch(options: LaunchOptions): Promise<NewMember> {
  const { store, name, agentType = 'general-purpose', model, permissionMode: mode, planModeRequired, color } = options;
  const command = launchCommand(options);
  await checkSettings(internalsOf(store), command);
  await findPrograms(command);
  return { name, agentType, model, mode, planModeRequired, color, cwd: command.cwd, backendType: 'tmux' };
}

/**
 * Runs Claude Code in tmux, because Claude Code reads its inbox only when it has a terminal. `record` is a patch for the
 * roster entry, from which `adopt` finds the process again.
 */
export async function launch(options: LaunchOptions): Promise<{ process: TeammateProcess; record: MemberPatch }> {
  const { paneId, ...session } = await startSession(launchCommand(options), options.name);
  return { process: processOf(session), record: { tmuxPaneId: paneId, [SDK_KEY]: session } };
}

/** The process of a member that was launched in tmux, perhaps by an earlier lead. Other members have none. */
export function adopt(member: Member): TeammateProcess | undefined {
  const state = stateOf(member);
  return state?.tmux && processOf({ process: state.process, tmux: state.tmux });
}
