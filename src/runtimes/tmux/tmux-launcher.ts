import { TeamsError } from '../../errors.js';
import type { FileContext } from '../../files/file-context.js';
import { malformedHook, settingsFor, whyDisabled } from '../../session/records/hook-obstacles.js';
import { livenessOf } from '../../platform/identity/process-identity.js';
import { stateOf } from '../../protocol/members.js';
import { SDK_KEY } from '../../protocol/names.js';
import { internalsOf } from '../../teams/store-internals.js';
import { launchCommand, type LaunchCommand } from '../claude/launch-command.js';
import { sessionFile } from '../claude/marker-files.js';
import type { Launcher, TeammateProcess } from '../launcher.js';
import { attachCommand, endSession, findPrograms, readScreen, startSession, type TmuxSession } from './tmux-session.js';

export interface TmuxProcess extends TeammateProcess {
  /** The shell command that shows the teammate's terminal. */
  readonly attach: string;
}

function processOf(session: TmuxSession): TmuxProcess {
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

/** Runs Claude Code in tmux, because Claude Code reads its inbox only when it has a terminal. */
export const tmuxLauncher: Launcher<TmuxProcess> = {
  async prepare(options) {
    const { store, team, name, agentType = 'general-purpose', model, permissionMode, planModeRequired } = options;
    const command = launchCommand(options);
    await checkSettings(internalsOf(store), command);
    await findPrograms(command);
    const { storage, paths } = internalsOf(store);
    return {
      profile: {
        agentType,
        model,
        mode: permissionMode,
        planModeRequired,
        color: options.color,
        cwd: command.cwd,
        backendType: 'tmux',
      },
      notReadyAdvice: 'If it asks you to sign in or to trust the folder, run it there once by hand.',
      // The command is built again, since the roster chooses a colour for a member that names none.
      async start({ color }) {
        const { paneId, ...session } = await startSession(launchCommand({ ...options, color }), name);
        return { process: processOf(session), record: { tmuxPaneId: paneId, [SDK_KEY]: session } };
      },
      isReady: async () => (await storage.stat(sessionFile(paths, team, name))) !== undefined,
    };
  },

  adopt(member) {
    const state = stateOf(member);
    return state?.tmux && processOf({ process: state.process, tmux: state.tmux });
  },
};
