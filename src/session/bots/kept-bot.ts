import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { HANDLER_GRACE_MS } from '../../agents/shared/agent-context.js';
import { errnoOf, messageOf } from '../../errors.js';
import { writeBotRecord, type BotRecord } from '../records/bot-records.js';
import type { BotPlugin } from '../records/session-hooks.js';
import { InboxClient } from '../../inbox/inbox-client.js';
import { endProcesses, waitForExit } from '../../platform/processes/end-processes.js';
import type { KnownProcess } from '../../platform/processes/known-process.js';
import { processesWithVariable, processTreeOf } from '../../platform/processes/process-tree.js';
import { startChild, type Child } from '../../platform/processes/start-child.js';
import { splitWords } from '../../platform/split-words.js';
import { stateOf } from '../../protocol/members.js';
import { LEAD } from '../../protocol/names.js';
import type { Member, ProcessIdentity } from '../../protocol/team-config.js';
import { withoutSessionMarks } from '../../runtimes/claude/member-environment.js';
import { internalsOf } from '../../teams/store-internals.js';
import type { TeamStore } from '../../teams/team-store.js';
import { cutStart, preview, quote } from '../../util/text.js';
import { appendToLog } from './bot-log.js';
import { describeBots, describeFailure } from './bot-news.js';
import { inPlugin } from './in-plugin.js';

/** Every process that a bot starts inherits this, and can be found by it after its parent has ended. */
const BOT_VARIABLE = 'AGENT_TEAMS_BOT_ID';
/** The sender of news about the bots. No member can have this name, since it holds a space. */
const SENDER = 'bot keeper';
const OUTPUT_KEPT = 8000;
// A `Teammate` notices within a second that its session has ended, and then waits for its handlers.
const LEAVE_MS = HANDLER_GRACE_MS + 2000;

/** What the hook tells the keeper. It comes as an argument, so that no file in a team's folder decides what runs. */
export interface KeeperOrders {
  root: string;
  team: string;
  session: ProcessIdentity;
  bots: { id: string; record: BotRecord }[];
  plugin: BotPlugin | undefined;
}

/** The line of a failed program's output that most likely says why. Node.js ends a crash with its own version. */
function reasonIn(output: string): string {
  const lines = output.split('\n').filter((line) => line.trim() !== '' && !/^Node\.js v/.test(line));
  return preview(lines.findLast((line) => /^[\w.]*(Error|Exception)\b.*:/.test(line)) ?? lines.at(-1) ?? '');
}

/** One `--bot` command as the keeper runs it: its process, its log, its record, and the news of it. */
export class KeptBot {
  readonly #mark = randomUUID();
  readonly #membersSeen = new Set<string>();
  #child: Child | undefined;
  #output = '';
  #failure: string | undefined;
  #hasExited = false;
  #isExitRecorded = false;
  #isAnnounced = false;

  constructor(
    private readonly store: TeamStore,
    private readonly team: string,
    private readonly id: string,
    private record: BotRecord,
  ) {}

  async start(plugin: BotPlugin | undefined): Promise<void> {
    const { command, cwd } = this.record;
    const { root } = internalsOf(this.store).paths;
    this.log(`[${new Date().toISOString()}] Starting ${command} in ${cwd}\n`);
    const env = { ...withoutSessionMarks(process.env), CLAUDE_CODE_TEAM_NAME: this.team, [BOT_VARIABLE]: this.#mark };
    // A relative root would lead elsewhere from the bot's folder.
    const withRoot = process.env.CLAUDE_CONFIG_DIR ? { ...env, CLAUDE_CONFIG_DIR: root } : env;
    const onOutput = (bytes: Buffer) => {
      this.log(bytes);
      this.#output = cutStart(this.#output + bytes.toString(), OUTPUT_KEPT);
    };
    try {
      const given = { words: splitWords(command), env: withRoot };
      const program = plugin ? inPlugin(plugin, given) : given;
      this.#child = await startChild(program.words, { cwd, env: program.env, onOutput });
    } catch (error) {
      const missing = existsSync(cwd) ? 'its program was not found' : `its folder ${cwd} is gone`;
      this.#noteExit(`could not be started: ${errnoOf(error) === 'ENOENT' ? missing : messageOf(error)}`);
      return;
    }
    void this.#child.failure.then((failure) => {
      const reason = reasonIn(this.#output);
      this.#noteExit(failure && reason ? `${failure} (${reason})` : failure);
    });
    await this.#save({ state: 'running', process: this.#child.process });
  }

  /** Whether the keeper has nothing more to do for it. */
  async isOver(): Promise<boolean> {
    return this.#isExitRecorded && (await this.#processes()).length === 0;
  }

  get isExitRecorded(): boolean {
    return this.#isExitRecorded;
  }

  /** Records what has happened, and mails the session whatever its start has not told it. */
  async update(members: readonly Member[]): Promise<void> {
    const joined = await this.#newMembersAmong(members);
    if (joined.length > 0) {
      await this.#save({ members: [...new Set([...this.record.members, ...joined.map(({ name }) => name)])] });
      // The session's start stops waiting at a command's first member.
      if (this.#isAnnounced || this.#isLate)
        await this.#tell(`${quote(joined[0]?.name)} has joined.\n${describeBots(joined)}`);
      this.#isAnnounced = true;
    }
    if (!this.#hasExited || this.#isExitRecorded) return;
    const problem = this.#failure;
    await this.#save(problem === undefined ? { state: 'exited' } : { state: 'failed', problem });
    this.#isExitRecorded = true;
    if (problem !== undefined && (this.#isAnnounced || this.#isLate)) await this.#tell(describeFailure(this.record));
  }

  /** Ends the program and all that it started. A `Teammate` first gets the time to leave by itself. */
  async end(): Promise<void> {
    const before = await this.#processes();
    if (this.#child && this.record.members.length > 0) await waitForExit([this.#child.process], LEAVE_MS);
    const all = new Map([...before, ...(await this.#processes())].map((each) => [each.pid, each]));
    await endProcesses([...all.values()]);
    await this.#child?.failure;
  }

  log(text: Buffer | string): void {
    try {
      appendToLog(this.record.log, text);
    } catch {
      // A full disk must not stop the bot, and the log is the only place where its error could be reported.
    }
  }

  get #isLate(): boolean {
    return Date.now() >= this.record.awaitedUntil;
  }

  #noteExit(failure: string | undefined): void {
    this.log(`[${new Date().toISOString()}] It ${failure ?? 'exited'}\n`);
    [this.#hasExited, this.#failure] = [true, failure];
  }

  async #processes(): Promise<KnownProcess[]> {
    if (!this.#child) return [];
    const found = await Promise.all([
      processTreeOf(this.#child.process),
      processesWithVariable(BOT_VARIABLE, this.#mark),
    ]);
    return found.flat();
  }

  async #newMembersAmong(members: readonly Member[]): Promise<Member[]> {
    const keyOf = ({ name, joinedAt }: Member) => JSON.stringify([name, joinedAt]);
    const pidOf = (member: Member) => stateOf(member)?.process.pid;
    const unseen = members.filter((member) => pidOf(member) !== undefined && !this.#membersSeen.has(keyOf(member)));
    for (const member of unseen) this.#membersSeen.add(keyOf(member));
    if (unseen.every((member) => pidOf(member) === this.#child?.process.pid)) return unseen;
    // A command such as `npm start` joins from a process further down.
    const own = await this.#processes();
    return unseen.filter((member) => own.some(({ pid }) => pid === pidOf(member)));
  }

  #save(change: Partial<BotRecord>): Promise<void> {
    this.record = { ...this.record, ...change };
    return writeBotRecord(internalsOf(this.store), this.team, this.id, this.record);
  }

  async #tell(text: string): Promise<void> {
    await new InboxClient({ store: this.store, team: this.team, name: SENDER }).send(LEAD, text);
  }
}
