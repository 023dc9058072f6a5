import { isTeamsError, TeamsError } from '../../errors.js';
import { InboxClient } from '../../inbox/inbox-client.js';
import { livenessOf } from '../../platform/process-identity.js';
import { checkNewMemberName, SDK_KEY } from '../../protocol/names.js';
import { launchCommand, type ClaudeOptions } from '../../runtimes/claude/launch-command.js';
import { interruptFile, sessionFile } from '../../runtimes/claude/marker-files.js';
import {
  attachCommand,
  closeTerminal,
  findPrograms,
  openTerminal,
  screenOf,
  type TmuxSession,
} from '../../runtimes/tmux/tmux-session.js';
import { sleep } from '../../util/clock.js';
import { bounded } from '../../util/deadline.js';
import { withoutEmpty } from '../../util/objects.js';
import { quote } from '../../util/text.js';
import { checkWait, type WaitOptions } from '../../util/wait-options.js';
import type { AgentContext } from '../shared/agent-context.js';
import { ignoreGone } from '../shared/agent-roster.js';
import { dropOldOrders } from '../shared/old-orders.js';

const START_TIMEOUT_MS = 60_000;
const START_POLL_MS = 50;

/** Options of {@link TeamLead.spawn}. `timeoutMs` limits the start, and defaults to 60,000. */
export interface SpawnOptions extends ClaudeOptions, WaitOptions {
  /** Its first message. It inherits no conversation, so say all that it needs to know. */
  prompt?: string;
}

/** A Claude Code teammate that is up. */
export interface SpawnedTeammate {
  /** Its name on the roster. */
  name: string;
  /** Its process. */
  pid: number;
  /** The shell command that shows its terminal. */
  attach: string;
}

/** What a spawn needs of its lead. */
export interface Spawner {
  agent: AgentContext;
  /** Sends the first prompt, and gives its id. */
  prompt: (name: string, text: string) => Promise<string>;
  /** Learns of the process as soon as there is one. */
  onOpened: (terminal: TmuxSession) => void;
}

export async function removeMarkers({ storage, paths, team }: AgentContext, name: string): Promise<void> {
  for (const marker of [interruptFile, sessionFile]) await storage.remove(marker(paths, team, name));
}

async function awaitStart(
  agent: AgentContext,
  terminal: TmuxSession,
  options: SpawnOptions,
  isUp: () => Promise<boolean>,
) {
  const { name, signal, timeoutMs = START_TIMEOUT_MS } = options;
  const failed = async (what: string, cause?: unknown) =>
    new TeamsError('SPAWN_FAILED', `${quote(name)} ${what} Its terminal showed:\n${await screenOf(terminal)}`, {
      cause,
    });
  await bounded(agent, `${name} to start`, { signal, timeoutMs }, async (stop) => {
    for (;;) {
      if (livenessOf(terminal.process) === 'dead') throw await failed('exited as it started.');
      if (await isUp()) return;
      await sleep(agent.clock, START_POLL_MS, stop);
    }
  }).catch(async (error: unknown) => {
    if (!isTeamsError(error, 'TIMEOUT')) throw error;
    const advice = 'If it asks you to sign in or to trust the folder, run it there once by hand.';
    throw await failed(`was not ready after ${timeoutMs} ms. ${advice}`, error);
  });
}

/** Starts Claude Code as a teammate. If that fails, the roster is as it was and no process is left. */
export async function spawnTeammate(
  { agent, prompt, onOpened }: Spawner,
  options: SpawnOptions,
): Promise<SpawnedTeammate> {
  const { store, team, storage, paths } = agent;
  const { model, planModeRequired, permissionMode: mode, agentType = 'general-purpose' } = options;
  const name = checkNewMemberName(options.name);
  if (options.prompt !== undefined && typeof options.prompt !== 'string') {
    throw new TeamsError('INVALID_INPUT', `The prompt must be a string, not ${quote(options.prompt)}.`);
  }
  const { prompt: first, signal, timeoutMs, ...claude } = options;
  checkWait({ signal, timeoutMs });
  const planned = launchCommand({ ...claude, store, team });
  await findPrograms(planned);
  const profile = { agentType, model, mode, planModeRequired, color: options.color, cwd: planned.cwd };
  const member = await agent.roster.add(withoutEmpty({ name, ...profile, backendType: 'tmux' }));
  const { color } = member;

  const inbox = new InboxClient({ store, team, name });
  const unread = async () => (await inbox.read({ unread: true })).map(({ id }) => id);
  let promptId: string | undefined;
  let terminal: TmuxSession | undefined;
  try {
    await removeMarkers(agent, name);
    await dropOldOrders(inbox, member);
    if (first !== undefined) promptId = await prompt(name, first);
    const { paneId, ...opened } = await openTerminal(launchCommand({ ...claude, color, store, team }), name);
    onOpened((terminal = opened));
    await agent.roster.update(name, { tmuxPaneId: paneId, [SDK_KEY]: terminal });
    await awaitStart(agent, terminal, options, async () => {
      if (await storage.stat(sessionFile(paths, team, name))) return true;
      // Settings can switch hooks off, and then this is the only sign.
      return promptId !== undefined && !(await unread()).includes(promptId);
    });
    return { name, pid: terminal.process.pid, attach: attachCommand(terminal) };
  } catch (error) {
    await agent.attempt(`undo the start of ${name}`, async () => {
      if (terminal) await closeTerminal(terminal);
      await agent.roster.remove(member);
      // Or the next try would get the prompt twice.
      if (promptId !== undefined) await inbox.ack(promptId).catch(ignoreGone);
      await removeMarkers(agent, name);
    });
    throw error;
  }
}
