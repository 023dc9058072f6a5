import { randomUUID } from 'node:crypto';
import { TeamsError } from '../../../errors.js';
import type { InboxClient } from '../../../inbox/inbox-client.js';
import type { InboxMessage } from '../../../protocol/envelope.js';
import { memberKind } from '../../../protocol/member-kind.js';
import { isSameMember, requireTeammate } from '../../../protocol/members.js';
import { build } from '../../../protocol/messages/build-message.js';
import { USER } from '../../../protocol/names.js';
import type { Member, TeamConfig } from '../../../protocol/team-config.js';
import type { Sending } from '../../../teams/client-hooks.js';
import { unlessAborted } from '../../../util/async/deadline.js';
import { few, preview, quote } from '../../../util/text.js';
import type { AgentContext } from '../../shared/agent-context.js';
import { QUESTION_ID_PREFIX } from '../../shared/handle-message.js';
import type { RefreshLoop } from '../../shared/refresh-loop.js';
import { isIdle } from './activity.js';
import type { ShutdownOutcome } from './replies.js';
import type { Effect, LeadState, Reading, TeammateState } from './state.js';
import { step, teammateOf } from './step.js';
import { TeamReader } from './team-reader.js';

/** One wait of the lead. It sets `obstacle`, which says what it is still waiting for when its time runs out. */
export interface LeadWait {
  signal: AbortSignal;
  obstacle?: string | undefined;
}

/** The calls that wait for an answer, by the id of their question or request. */
type Callers<T> = Map<string, { wait: LeadWait; resolve: (answer: T) => void; reject: (error: unknown) => void }>;

const OBSTACLES = {
  waiting: 'It is busy with earlier messages, so the question was not sent',
  unread: 'The question is still unread in its inbox',
  queued: 'It has taken the question, but has not answered',
  taken: 'It has taken the question, but has not answered',
};

/** Holds what a lead knows of its teammates. It reads the team, takes a {@link step}, and runs the effects. */
export class LeadEngine {
  state: LeadState = [];
  readonly #reader: TeamReader;
  readonly #askers: Callers<string> = new Map();
  readonly #requesters: Callers<ShutdownOutcome> = new Map();
  #idleWaits = 0;

  constructor(
    private readonly agent: AgentContext,
    private readonly inbox: InboxClient,
    private readonly loop: RefreshLoop,
  ) {
    this.#reader = new TeamReader(agent, inbox);
  }

  /** Takes in one refresh, and returns the messages that have ended a question. It never rejects. */
  async update(config: TeamConfig, mail: InboxMessage[]): Promise<InboxMessage[]> {
    const [agent, reader] = [this.agent, this.#reader];
    const isBot = ({ name }: Member) => memberKind(config, name) === 'bot';
    const known = (member: Member) => teammateOf(this.state, member.name);
    const isAwaited = (teammate?: TeammateState) =>
      teammate && teammate.questions.length + teammate.shutdowns.length > 0;
    const followed = config.members.filter(
      (member) => member.name !== agent.name && (!isBot(member) || this.#idleWaits > 0 || isAwaited(known(member))),
    );
    reader.keepSendsTo(followed);
    const readings = new Map<string, Reading>();
    for (const member of followed) {
      const { name } = member;
      const last = isSameMember(known(member)?.member, member) ? known(member) : undefined;
      const read = async () => readings.set(name, await reader.read(member, isBot(member), last));
      await agent.attempt(`read the inbox of ${name}`, read, { member: name });
    }
    const { state, effects } = step(this.state, { mail, config, readings }, agent.clock.now());
    this.state = state;
    for (const effect of effects) this.#run(effect);
    for (const [place, { id, stage }] of state.flatMap(({ questions }) => [...questions.entries()])) {
      const wait = this.#askers.get(id)?.wait;
      if (wait)
        wait.obstacle =
          place > 0 ? 'An earlier question to it is still open, so this one was not sent' : OBSTACLES[stage];
    }
    return effects.flatMap((effect) => ('message' in effect && effect.message) || []);
  }

  noteSend(sending: Sending): void {
    if (teammateOf(this.state, sending.to) && !this.agent.signal.aborted) this.#reader.noteSend(sending);
  }

  isIdle(name: string): boolean {
    const teammate = teammateOf(this.state, name);
    return teammate !== undefined && isIdle(teammate) && !this.#reader.isSendingTo(name);
  }

  ask(name: string, text: string, wait: LeadWait): Promise<string> {
    const question = { id: QUESTION_ID_PREFIX + randomUUID(), text, stage: 'waiting' } as const;
    return this.#open(this.#askers, name, question.id, wait, (one) => ({
      ...one,
      questions: [...one.questions, question],
    }));
  }

  requestShutdown(name: string, reason: string | undefined, wait: LeadWait): Promise<ShutdownOutcome> {
    const request = build.shutdownRequest({ from: this.agent.name, to: name, reason });
    const id = request.requestId;
    const send = () => this.inbox.send(name, request, { signal: wait.signal });
    return this.#open(
      this.#requesters,
      name,
      id,
      wait,
      (one) => ({ ...one, shutdowns: [...one.shutdowns, { id }] }),
      send,
    );
  }

  /** Waits until the named teammates, or else all teammates, are idle. */
  async waitForIdle(names: string[] | undefined, wait: LeadWait): Promise<void> {
    const { agent, loop } = this;
    for (const name of names ?? []) requireTeammate(await agent.roster.get(), agent.name, name);
    const areIdle = () => {
      const busy = this.state
        .flatMap(({ member, isLeaving }) => (isLeaving ? [] : member.name))
        .filter((name) => (names?.includes(name) ?? name !== USER) && !this.isIdle(name));
      if (busy.length > 0) wait.obstacle = `Still busy: ${few(busy.map((name) => quote(name)))}`;
      return busy.length === 0;
    };
    // It takes two readings, because a teammate can write to another and go idle in the middle of one.
    const staysIdle = async () => areIdle() && (await unlessAborted(loop.refresh(), wait.signal), areIdle());
    this.#idleWaits++;
    await loop.until(async () => (await staysIdle()) || undefined, wait.signal).finally(() => this.#idleWaits--);
  }

  /** Adds a question or a request to a teammate's state, for as long as its caller waits. */
  async #open<T>(
    callers: Callers<T>,
    name: string,
    id: string,
    wait: LeadWait,
    add: (teammate: TeammateState) => TeammateState,
    send?: () => Promise<unknown>,
  ): Promise<T> {
    const { agent, loop } = this;
    // A refresh is all that comes before the change of state, so that questions keep the order of their calls.
    await unlessAborted(loop.refresh(), wait.signal);
    const teammate = teammateOf(this.state, name);
    if (!teammate) {
      requireTeammate(await agent.roster.get(), agent.name, name);
      return this.#open(callers, name, id, wait, add, send);
    }
    this.state = this.state.map((one) => (one === teammate ? add(one) : one));
    const ended = new Promise<T>((resolve, reject) => callers.set(id, { wait, resolve, reject }));
    void loop.refresh();
    try {
      // A refresh only warns of a roster that it cannot read, so the call reads the roster too, and fails with the cause.
      return (await unlessAborted(Promise.all([ended, send ? send() : agent.roster.get()]), wait.signal))[0];
    } finally {
      callers.delete(id);
      const isOther = (open: { id: string }) => open.id !== id;
      this.state = this.state.map((one) => ({
        ...one,
        questions: one.questions.filter(isOther),
        shutdowns: one.shutdowns.filter(isOther),
      }));
    }
  }

  #run(effect: Effect): void {
    if (effect.type === 'read-again') return void this.loop.refresh();
    if (effect.type === 'end-shutdown') return this.#requesters.get(effect.id)?.resolve(effect.outcome);
    const caller = this.#askers.get(effect.id);
    if (effect.type === 'send') {
      const { to, text, id } = effect;
      const options = { id, summary: preview(text), signal: caller?.wait.signal };
      this.inbox.send(to, text, options).catch((error: unknown) => caller?.reject(error));
    } else if (effect.type === 'reject') caller?.reject(new TeamsError(effect.code, effect.why));
    else caller?.resolve(effect.text);
  }
}
