import { isTeamsError, TeamsError } from '../../errors.js';
import { InboxClient } from '../../inbox/inbox-client.js';
import { checkNewMemberName } from '../../protocol/names.js';
import type { Member } from '../../protocol/team-config.js';
import type { ClaudeOptions } from '../../runtimes/claude/launch-command.js';
import { launch, prepareLaunch, type TeammateProcess } from '../../runtimes/tmux/tmux-launcher.js';
import { sleep } from '../../util/async/clock.js';
import { withoutEmpty } from '../../util/objects.js';
import { quote } from '../../util/text.js';
import { checkCall, type WaitOptions } from '../../util/wait-options.js';
import type { AgentContext } from '../shared/agent-context.js';
import { ignoreGone } from '../shared/agent-roster.js';
import { dropOldOrders } from '../shared/old-orders.js';

export const START_TIMEOUT_MS = 60_000;
const START_POLL_MS = 50;
const NOT_READY_ADVICE = 'If it asks you to sign in or to trust the folder, run it there once by hand.';

/** Options of {@link TeamLead.spawn}. `timeoutMs` limits the start, and defaults to 60,000. */
export interface SpawnOptions extends ClaudeOptions, WaitOptions {
  /** Its first message. It inherits no conversation, so say all that it needs to know. */
  prompt?: string | undefined;
}

/** A Claude Code teammate that has started and is ready for messages. */
export interface SpawnedTeammate {
  /** Its name on the roster. */
  name: string;
  /** The id of its process. */
  pid: number;
  /** The shell command that shows its terminal. */
  attach: string;
}

/** What a spawn needs from the lead. */
interface SpawnContext {
  agent: AgentContext;
  /** Sends the first prompt, and gives the id of that message. */
  sendPrompt: (name: string, text: string) => Promise<string>;
  /** Is called as soon as the process exists, before it is ready. */
  onStarted: (process: TeammateProcess) => void;
}

export async function removeMarkerFiles({ storage, paths, team }: AgentContext, name: string): Promise<void> {
  for (const marker of [paths.interrupt(team, name), paths.session(team, name)]) await storage.remove(marker);
}

/** A model takes plain text for an order too, so a spawned teammate gets none of the last holder's mail. */
export async function dropOldMail(agent: AgentContext, inbox: InboxClient, member: Member): Promise<void> {
  const rest = await dropOldOrders(inbox, member);
  if (rest.length === 0) return;
  await inbox.ack(rest);
  const ids = rest.map(({ id }) => id).join(', ');
  const problem = `marked as read what an earlier ${member.name} never read, to keep it from the new one: ${ids}.`;
  agent.warn('OLD_MAIL_DROPPED', problem, { member: member.name });
}

async function waitUntilReady(
  agent: AgentContext,
  process: TeammateProcess,
  isReady: () => Promise<boolean>,
  { name, signal, timeoutMs = START_TIMEOUT_MS }: SpawnOptions,
) {
  const failure = async (problem: string, cause?: unknown) =>
    new TeamsError('SPAWN_FAILED', `${quote(name)} ${problem} ${await process.describeOutput()}`, { cause });
  const poll = async (stop: AbortSignal) => {
    for (;;) {
      if (process.liveness() === 'dead') throw await failure('exited as it started.');
      if (await isReady()) return;
      await sleep(agent.clock, START_POLL_MS, stop);
    }
  };
  await agent.wait(`${name} to start`, { signal, timeoutMs }, poll).catch(async (error: unknown) => {
    if (!isTeamsError(error, 'TIMEOUT')) throw error;
    throw await failure(`was not ready after ${timeoutMs} ms. ${NOT_READY_ADVICE}`, error);
  });
}

/** Puts a teammate on the roster and starts it. If that fails, the roster is as it was and no process is left. */
export async function spawnTeammate(
  { agent, sendPrompt, onStarted }: SpawnContext,
  options: SpawnOptions,
): Promise<TeammateProcess> {
  const { store, team, storage, paths } = agent;
  const { prompt, signal, timeoutMs, ...launchOptions } = options;
  const name = checkNewMemberName(options.name);
  if (prompt !== undefined && typeof prompt !== 'string') {
    throw new TeamsError('INVALID_INPUT', `The prompt must be a string, not ${quote(prompt)}.`);
  }
  checkCall({ signal, timeoutMs });
  const member = await agent.roster.add(withoutEmpty(await prepareLaunch({ ...launchOptions, store, team })));

  const inbox = new InboxClient({ store, team, name });
  let promptId: string | undefined;
  let process: TeammateProcess | undefined;
  // A user's settings can switch off the hook that signals readiness. A prompt that was read is then the only sign.
  const hasReadPrompt = async () =>
    promptId !== undefined && !(await inbox.read({ unread: true })).some(({ id }) => id === promptId);
  const isReady = async () => (await storage.stat(paths.session(team, name))) !== undefined || hasReadPrompt();
  try {
    await removeMarkerFiles(agent, name);
    await dropOldMail(agent, inbox, member);
    if (prompt !== undefined) promptId = await sendPrompt(name, prompt);
    // The roster chooses a colour for a member that names none.
    const started = await launch({ ...launchOptions, store, team, color: member.color });
    onStarted((process = started.process));
    await agent.roster.update(name, started.record);
    await waitUntilReady(agent, process, isReady, options);
    return process;
  } catch (error) {
    const undo = async () => {
      await process?.end();
      await agent.roster.remove(member);
      // If the prompt stayed unread, the next teammate of this name would get it as well as its own.
      if (promptId !== undefined) await inbox.ack(promptId).catch(ignoreGone);
      await removeMarkerFiles(agent, name);
    };
    await agent.attempt(`undo the start of ${name}`, undo, { member: name });
    throw error;
  }
}
