import { randomUUID } from 'node:crypto';
import { TeamsError } from '../../errors.js';
import { InboxClient } from '../../inbox/inbox-client.js';
import { isBot } from '../../protocol/member-kind.js';
import { findMember, isSameMember, requireTeammate } from '../../protocol/members.js';
import { build } from '../../protocol/messages/build-message.js';
import { requestIdOf } from '../../protocol/messages/parse-message.js';
import { USER } from '../../protocol/names.js';
import type { Member } from '../../protocol/team-config.js';
import { unlessAborted } from '../../util/deadline.js';
import { withoutEmpty } from '../../util/objects.js';
import { preview, quote } from '../../util/text.js';
import type { AgentContext } from '../shared/agent-context.js';
import { isConversation, REPORT_ID_PREFIX } from '../shared/handle-message.js';
import type { RefreshLoop } from '../shared/refresh-loop.js';
import { shutdownAnswerOf } from './lead-dispatcher.js';
import type { TeammateSupervisor } from './teammate-supervisor.js';
import type { Question } from './turn-tracker.js';

/** How a teammate took a request to shut down. */
export interface ShutdownOutcome {
  /** If so, the teammate is off the roster and its tasks are free. */
  approved: boolean;
  /** Why not, or that it left without answering. */
  reason?: string;
}

/** What a lead waits for: an answer, idleness, an exit. */
export class LeadWaits {
  constructor(
    private readonly agent: AgentContext,
    private readonly inbox: InboxClient,
    private readonly supervisor: TeammateSupervisor,
    private readonly loop: RefreshLoop,
  ) {}

  async ask(name: string, text: string, signal: AbortSignal): Promise<string> {
    const member = await this.#teammate(name);
    await unlessAborted(this.loop.refresh(), signal);
    const turns = this.supervisor.observerOf(name)?.turns;
    if (!turns) return this.#askBot(member, text, signal);
    const question: Question = { id: randomUUID(), stage: 'unread' };
    turns.question = question;
    try {
      await this.inbox.send(name, text, { id: question.id, summary: preview(text), signal });
      return await this.#whilePresent(member, () => question.answer, signal);
    } finally {
      turns.question = undefined;
    }
  }

  async idle(names: string[] | undefined, signal: AbortSignal): Promise<void> {
    for (const name of names ?? []) await this.#teammate(name);
    await this.loop.until(async () => {
      const { config } = this.supervisor;
      const members = config?.members.filter(
        ({ name }) => name !== this.agent.name && (names?.includes(name) ?? name !== USER),
      );
      if (!config || !members) return undefined;
      const bots = members.filter((member) => isBot(config, member));
      if (members.some((member) => !bots.includes(member) && !this.supervisor.observerOf(member.name)?.isIdle))
        return undefined;
      // A bot is active from before it acks until after its notice. Looking on both sides of the inboxes catches a
      // bot that writes to another and goes idle in between.
      if (bots.some(({ isActive }) => isActive)) return undefined;
      for (const { name } of bots) if ((await this.#unreadOf(name)).length > 0) return undefined;
      const after = await this.agent.roster.get();
      return bots.some(({ name }) => findMember(after, name)?.isActive) ? undefined : true;
    }, signal);
  }

  async shutdown(name: string, reason: string | undefined, signal: AbortSignal): Promise<ShutdownOutcome> {
    const member = await this.#teammate(name);
    const request = build.shutdownRequest({ from: this.agent.name, to: name, reason });
    await unlessAborted(this.loop.refresh(), signal);
    await this.inbox.send(name, request, { signal });
    let answer: ShutdownOutcome | undefined;
    return this.loop.until(async () => {
      const isGone = !this.#isPresent(member) && !this.supervisor.isChanging(name);
      const said = await this.inbox.read({ from: name });
      const payload = said.findLast((message) => requestIdOf(message.payload) === request.requestId)?.payload;
      answer ??= payload && shutdownAnswerOf(payload);
      if (answer && (isGone || !answer.approved)) return withoutEmpty(answer);
      return isGone ? { approved: true, reason: `${name} left without answering.` } : undefined;
    }, signal);
  }

  /** A bot acks a message after its handler, so whatever it says before that ack, and after the one before, is its answer. */
  async #askBot(member: Member, text: string, signal: AbortSignal): Promise<string> {
    const { name } = member;
    const said = async () =>
      (await this.inbox.read({ from: name })).filter(
        (one) => isConversation(one) && !one.id.startsWith(REPORT_ID_PREFIX),
      );
    await this.#whilePresent(member, async () => (await this.#unreadOf(name)).length === 0 || undefined, signal);
    const earlier = new Set((await said()).map(({ id }) => id));
    const { id } = await this.inbox.send(name, text, { summary: preview(text), signal });
    const answerOf = async () => {
      const isHandled = !(await this.#unreadOf(name)).includes(id);
      const answer = (await said()).find((message) => !earlier.has(message.id));
      return answer?.body ?? (isHandled ? '' : undefined);
    };
    return this.#whilePresent(member, answerOf, signal);
  }

  async #teammate(name: string): Promise<Member> {
    return requireTeammate(await this.agent.roster.get(), this.agent.name, name);
  }

  #isPresent(member: Member): boolean {
    return isSameMember(findMember(this.supervisor.config, member.name), member);
  }

  #whilePresent<T>(
    member: Member,
    check: () => Promise<T | undefined> | T | undefined,
    signal: AbortSignal,
  ): Promise<T> {
    return this.loop.until(async () => {
      const wasPresent = this.#isPresent(member);
      const value = await check();
      if (value !== undefined || wasPresent) return value;
      throw new TeamsError(
        'MEMBER_NOT_FOUND',
        `${quote(member.name)} left team ${quote(this.agent.team)} without answering.`,
      );
    }, signal);
  }

  async #unreadOf(name: string): Promise<string[]> {
    const inbox = new InboxClient({ store: this.agent.store, team: this.agent.team, name });
    return (await inbox.read({ unread: true })).map(({ id }) => id);
  }
}
