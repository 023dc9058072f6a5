import type { InboxClient } from '../../inbox/inbox-client.js';
import { livenessOf } from '../../platform/process-identity.js';
import type { InboxMessage } from '../../protocol/envelope.js';
import { isBot } from '../../protocol/member-kind.js';
import { findMember, isSameMember, predates, stateOf } from '../../protocol/members.js';
import type { Member, TeamConfig } from '../../protocol/team-config.js';
import { closeTerminal, screenOf, type TmuxSession } from '../../runtimes/tmux/tmux-session.js';
import type { AgentContext } from '../shared/agent-context.js';
import { DeliveryObserver } from './delivery-observer.js';
import { removeMarkers, spawnTeammate, type SpawnedTeammate, type SpawnOptions } from './spawn-teammate.js';

/** How long a teammate that agreed to shut down has to exit by itself. */
const EXIT_GRACE_MS = 5000;

/** A lead's teammates: what each is doing, and their processes. */
export class TeammateSupervisor {
  /** The roster at the last look. */
  config: TeamConfig | undefined;
  readonly #observers = new Map<string, DeliveryObserver>();
  /** Kept apart from the roster, so that the processes can still be ended once the team's files are gone. */
  readonly #terminals = new Map<string, TmuxSession>();
  /** Those who are starting or leaving. Nothing else touches them meanwhile. */
  readonly #changing = new Map<string, Promise<unknown>>();

  constructor(
    private readonly agent: AgentContext,
    private readonly inbox: InboxClient,
    private readonly refresh: () => Promise<void>,
  ) {}

  observerOf(name: string): DeliveryObserver | undefined {
    return this.#observers.get(name);
  }

  isChanging(name: string): boolean {
    return this.#changing.has(name);
  }

  async spawn(options: SpawnOptions): Promise<SpawnedTeammate> {
    const prompt = async (name: string, text: string) => {
      await this.refresh();
      return (await this.inbox.send(name, text)).id;
    };
    const { name } = options;
    while (this.#changing.has(name)) await this.#changing.get(name);
    this.agent.signal.throwIfAborted();
    const onOpened = (terminal: TmuxSession) => void this.#terminals.set(name, terminal);
    return this.#change(name, spawnTeammate({ agent: this.agent, prompt, onOpened }, options));
  }

  async update(config: TeamConfig, mail: InboxMessage[]): Promise<void> {
    const { agent } = this;
    const teammates = config.members.filter(({ name }) => name !== agent.name);
    for (const [name, { member }] of this.#observers) {
      const now = findMember(config, name);
      if (!now || !isSameMember(now, member) || isBot(config, now)) this.#observers.delete(name);
    }
    for (const member of teammates.filter((teammate) => !isBot(config, teammate))) {
      const observer = this.#observers.get(member.name) ?? new DeliveryObserver(agent, member);
      this.#observers.set(member.name, observer);
      const said = mail.filter(({ from }) => from === member.name);
      await observer.update(said, member.isActive, () => this.inbox.read({ from: member.name }));
    }
    this.config = config;
    for (const member of teammates) this.#checkProcess(member);
    for (const [name, terminal] of this.#terminals) {
      if (!findMember(config, name) && !this.isChanging(name))
        this.#background(name, () => this.#closeStray(name, terminal));
    }
  }

  /** Ends a teammate that agreed to shut down. A bot that is alive does all of this itself. */
  dismiss(member: Member): void {
    if (this.config && isBot(this.config, member)) return;
    void Promise.resolve(this.#changing.get(member.name)).then(() => {
      if (!this.isChanging(member.name)) this.#background(member.name, () => this.#remove(member, EXIT_GRACE_MS));
    });
  }

  /** Ends every teammate that a lead spawned. Bots belong to whoever started them. */
  async close(): Promise<void> {
    while (this.#changing.size > 0) await Promise.all(this.#changing.values());
    const end = async ([name, terminal]: [string, TmuxSession]) => {
      await closeTerminal(terminal);
      const member = await this.agent.roster.find(name);
      if (member && (stateOf(member) ?? terminal).process.pid === terminal.process.pid) await this.#remove(member, 0);
    };
    await Promise.all([...this.#terminals].map((entry) => this.agent.attempt(`end ${entry[0]}`, () => end(entry))));
  }

  #checkProcess(member: Member): void {
    const { name } = member;
    // Old Claude Code can undo a change to the roster by writing it at the same moment.
    const state = stateOf(member) ?? this.#terminals.get(name);
    if (!state || this.isChanging(name)) return;
    const terminal = state.tmux && { process: state.process, tmux: state.tmux };
    if (terminal) this.#terminals.set(name, terminal);
    if (livenessOf(state.process) !== 'dead') return;
    this.#background(name, async () => {
      const screen = terminal && `\nIts terminal showed:\n${await screenOf(terminal)}`;
      const approvals = await this.inbox.read({ from: name, type: 'shutdown_approved' });
      const agreed = approvals.some((approval) => !predates(approval, member));
      if (!(await this.#remove(member, 0)) || agreed) return;
      this.agent.warn(
        `lost ${name}, whose process ${state.process.pid} ended. Its tasks are free again.${screen ?? ''}`,
      );
    });
  }

  /** Whether the member was there to remove. */
  async #remove(member: Member, graceMs: number): Promise<boolean> {
    const { roster } = this.agent;
    const terminal = this.#terminals.get(member.name);
    if (!isSameMember(await roster.find(member.name), member)) return false;
    if (terminal) await closeTerminal(terminal, graceMs);
    this.#terminals.delete(member.name);
    await removeMarkers(this.agent, member.name);
    return roster.remove(member);
  }

  /** Someone else took a spawned teammate off the roster, and nobody would ever stop it. */
  async #closeStray(name: string, terminal: TmuxSession): Promise<void> {
    if (await this.agent.roster.find(name)) return;
    await closeTerminal(terminal);
    this.#terminals.delete(name);
  }

  #background(name: string, work: () => Promise<unknown>): void {
    void this.#change(name, this.agent.attempt(`take ${name} off the team`, work));
  }

  #change<T>(name: string, work: Promise<T>): Promise<T> {
    const over = () => void this.#changing.delete(name);
    this.#changing.set(name, work.then(over, over));
    return work;
  }
}
