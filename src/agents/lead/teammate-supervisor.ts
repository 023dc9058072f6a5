import { TeamsError } from '../../errors.js';
import type { InboxClient } from '../../inbox/inbox-client.js';
import { livenessOf } from '../../platform/identity/process-identity.js';
import { findMember, isSameMember, predates, requireTeammate, stateOf } from '../../protocol/members.js';
import type { Member, TeamConfig } from '../../protocol/team-config.js';
import { adopt, type TeammateProcess } from '../../runtimes/tmux/tmux-launcher.js';
import { quote } from '../../util/text.js';
import type { AgentContext } from '../shared/agent-context.js';
import type { RemovalOptions } from '../shared/agent-roster.js';
import type { HostedTeammates, RuntimeSpawnOptions, SpawnedRuntimeTeammate } from './control/hosted-teammates.js';
import type { LeadEngine } from './engine/lead-engine.js';
import type { ReportProblem, TeammateDeath } from './problems/teammate-problem.js';
import { removeMarkerFiles, spawnTeammate, type SpawnedTeammate, type SpawnOptions } from './spawn-teammate.js';
import { TaskNotices } from './task-notices/task-notices.js';

/** How long a teammate that agreed to shut down has to exit by itself. */
const EXIT_GRACE_MS = 5000;

/** False if the roster records another process for the member, which is then a later holder of the name. */
function runsIn(member: Member, process: TeammateProcess): boolean {
  return (stateOf(member)?.process.pid ?? process.pid) === process.pid;
}

/** Starts and ends the processes of a lead's teammates. */
export class TeammateSupervisor {
  /** The processes are kept apart from the roster, so that they can still be ended once the team's files are gone. */
  readonly #processes = new Map<string, TeammateProcess>();
  /** The teammates that are starting or leaving. Nothing else touches a teammate until its promise has settled. */
  readonly #changing = new Map<string, Promise<unknown>>();
  readonly #taskNotices: TaskNotices;

  constructor(
    private readonly agent: AgentContext,
    private readonly inbox: InboxClient,
    private readonly refresh: () => Promise<void>,
    engine: LeadEngine,
    private readonly hosted: HostedTeammates,
    private readonly reportProblem: ReportProblem | undefined,
  ) {
    this.#taskNotices = new TaskNotices(agent, inbox, (name) =>
      this.#changing.has(name) ? 'changing' : engine.isIdle(name) ? 'idle' : 'busy',
    );
  }

  /** Resolves once the teammate is neither starting nor leaving. */
  async settled(name: string): Promise<void> {
    while (this.#changing.has(name)) await this.#changing.get(name);
  }

  async spawn(options: SpawnOptions): Promise<SpawnedTeammate> {
    const { name } = options;
    const onStarted = (process: TeammateProcess) => void this.#processes.set(name, process);
    const context = { agent: this.agent, sendPrompt: this.#sendPrompt, onStarted };
    const { pid, attach } = await this.#change(name, () => spawnTeammate(context, options));
    return { name, pid, attach };
  }

  spawnHosted(options: RuntimeSpawnOptions): Promise<SpawnedRuntimeTeammate> {
    return this.#change(options.name, () => this.hosted.spawn(options, this.#sendPrompt));
  }

  /** Ends a spawned teammate without asking it, even while it starts, and takes it off the roster. */
  async stop(name: string): Promise<void> {
    const hosted = this.hosted.named(name);
    if (hosted) return hosted.closeAtOnce();
    const wasChanging = this.#changing.has(name);
    if (wasChanging) await this.#processes.get(name)?.end();
    await this.#change(name, async () => {
      const config = await this.agent.roster.get();
      if (wasChanging && !findMember(config, name)) return;
      const member = requireTeammate(config, this.agent.name, name);
      const started = this.hosted.behind(member);
      if (started) await started.closeAtOnce();
      else if (this.#findOrAdopt(member)) await this.#remove(member, 0);
      else
        throw new TeamsError(
          'INVALID_INPUT',
          `${quote(name)} was not spawned by a lead, so this lead cannot stop it.`,
          {
            hint: 'Use requestShutdown() or interrupt(), or end its process where it was started.',
          },
        );
    });
  }

  /** Takes in the config from one refresh. */
  async update(config: TeamConfig): Promise<void> {
    const { agent } = this;
    const teammates = config.members.filter(({ name }) => name !== agent.name);
    for (const member of teammates) this.#removeIfDead(member);
    for (const [name, process] of this.#processes) {
      if (!findMember(config, name) && !this.#changing.has(name))
        this.#removeInBackground(name, () => this.#endIfUnlisted(name, process));
    }
    await agent.attempt('follow the tasks', () => this.#taskNotices.update(config));
  }

  /** Ends a teammate that agreed to shut down, and takes it off the roster. */
  completeShutdown(member: Member): void {
    const { name } = member;
    void Promise.resolve(this.#changing.get(name)).then(() => {
      if (!this.#changing.has(name)) this.#removeInBackground(name, () => this.#remove(member, EXIT_GRACE_MS));
    });
  }

  /** Ends every teammate that this lead or an earlier one spawned. Bots belong to whoever started them. */
  async close(): Promise<void> {
    await this.agent.attempt('stop following the tasks', () => this.#taskNotices.close());
    while (this.#changing.size > 0) await Promise.all(this.#changing.values());
    const end = async (name: string, process: TeammateProcess) => {
      await process.end();
      const member = await this.agent.roster.find(name);
      if (member && runsIn(member, process)) await this.#remove(member, 0);
    };
    await Promise.all([
      this.hosted.close(),
      ...[...this.#processes].map(([name, process]) =>
        this.agent.attempt(`end ${name}`, () => end(name, process), { member: name }),
      ),
    ]);
  }

  readonly #sendPrompt = async (name: string, text: string) => {
    await this.refresh();
    return (await this.inbox.send(name, text)).id;
  };

  /** Starts or ends a teammate, after any other change to the holder of its name. */
  async #change<T>(name: string, work: () => Promise<T>): Promise<T> {
    while (this.#changing.has(name)) await this.#changing.get(name);
    this.agent.signal.throwIfAborted();
    return this.#trackChange(name, work());
  }

  /** The member's process, if a lead spawned it. One that an earlier lead spawned is adopted here. */
  #findOrAdopt(member: Member): TeammateProcess | undefined {
    const adopted = adopt(member);
    if (adopted) this.#processes.set(member.name, adopted);
    // The roster may have lost its record: older Claude Code can undo a change by writing the file at the same moment.
    const process = this.#processes.get(member.name);
    return process && runsIn(member, process) ? process : undefined;
  }

  #removeIfDead(member: Member): void {
    const { name } = member;
    if (this.#changing.has(name)) return;
    const spawned = this.#findOrAdopt(member);
    const recorded = stateOf(member)?.process;
    const pid = (spawned ?? recorded)?.pid;
    if (pid === undefined || (spawned?.liveness() ?? livenessOf(recorded)) !== 'dead') return;
    let death: TeammateDeath | undefined;
    this.#removeInBackground(name, async () => {
      const output = await spawned?.describeOutput();
      const approvals = await this.inbox.read({ from: name, type: 'shutdown_approved' });
      const agreedToExit = approvals.some((approval) => !predates(approval, member, this.agent.clock.now()));
      const freedIds: string[] = [];
      const isRemoved = await this.#remove(member, 0, { crashed: !agreedToExit, onFreed: (id) => freedIds.push(id) });
      if (agreedToExit || (!isRemoved && freedIds.length === 0)) return;
      death = { type: 'death', member: name, pid, taskIds: freedIds, ...(output !== undefined && { output }) };
      if (this.reportProblem) return;
      const outcome = isRemoved
        ? 'Its tasks are free again.'
        : `It has started again, but these tasks were freed before that: ${freedIds.join(', ')}.`;
      this.agent.warn(
        'TEAMMATE_DIED',
        `lost ${name}, whose process ${pid} ended. ${outcome}${output ? `\n${output}` : ''}`,
        { member: name },
      );
    });
    // The handler is told once the name is free, so that it can start a successor.
    void this.#changing.get(name)?.then(() => death && this.reportProblem?.(death));
  }

  /** Ends the member's process and takes it off the roster. Says whether the member was there to remove. */
  async #remove(member: Member, graceMs: number, options?: RemovalOptions): Promise<boolean> {
    const { roster } = this.agent;
    const process = this.#processes.get(member.name);
    if (!isSameMember(await roster.find(member.name), member)) return false;
    await process?.end(graceMs);
    if (process?.liveness() === 'unknown') {
      const problem = `could not end ${member.name}: its process ${process.pid} is on another host or in another container, and may still run.`;
      this.agent.warn('TEAMMATE_NOT_STOPPED', problem, { member: member.name });
    }
    this.#processes.delete(member.name);
    await removeMarkerFiles(this.agent, member.name);
    return roster.remove(member, options);
  }

  /** Ends a spawned teammate that someone else took off the roster, since nobody else would ever stop it. */
  async #endIfUnlisted(name: string, process: TeammateProcess): Promise<void> {
    if (await this.agent.roster.find(name)) return;
    await process.end();
    this.#processes.delete(name);
  }

  #removeInBackground(name: string, work: () => Promise<unknown>): void {
    void this.#trackChange(name, this.agent.attempt(`take ${name} off the team`, work, { member: name }));
  }

  #trackChange<T>(name: string, work: Promise<T>): Promise<T> {
    const forget = () => void this.#changing.delete(name);
    this.#changing.set(name, work.then(forget, forget));
    return work;
  }
}
