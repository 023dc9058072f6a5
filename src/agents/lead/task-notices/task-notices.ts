import { randomUUID } from 'node:crypto';
import type { InboxClient } from '../../../inbox/inbox-client.js';
import { memberKind } from '../../../protocol/member-kind.js';
import { isSameMember } from '../../../protocol/members.js';
import { isInternal, type Task } from '../../../protocol/task-file.js';
import { openBlockers } from '../../../protocol/task-readiness.js';
import type { Member, TeamConfig } from '../../../protocol/team-config.js';
import { quote, shorten } from '../../../util/text.js';
import type { AgentContext } from '../../shared/agent-context.js';
import { ignoreGone } from '../../shared/agent-roster.js';
import { LEAD_NOTICE_SUMMARY } from '../../shared/old-orders.js';
import { retryWrite } from '../../shared/retry-write.js';
import { TaskFeed } from '../../shared/task-feed.js';
import { StopOrders } from './stop-orders.js';

// Claude Code wipes a list about 5 s after its last task is completed. After a gap this long between two updates, a
// task may have been completed and wiped unseen.
const WIPE_GAP_MS = 4000;

/** What a teammate is doing. One that is `changing` is starting or leaving. */
type Activity = 'idle' | 'busy' | 'changing';

const titleOf = ({ id, subject }: Task) => `Task ${id} (${quote(subject)})`;
const owns = ({ name, agentId }: Member, { owner }: Task) => owner === name || owner === agentId;

/**
 * Why the owner of a running task must stop, if it must. A task's file does not say who changed it, so a task that is
 * completed or has no owner any more is taken for the owner's own doing.
 */
function whyStop(owner: Member, after: Task | undefined): string | undefined {
  if (!after) return 'was deleted';
  const { cancelled } = after;
  if (cancelled) return cancelled.reason ? `was cancelled (${quote(cancelled.reason)})` : 'was cancelled';
  if (after.owner === undefined || owns(owner, after)) return undefined;
  return `now belongs to ${quote(after.owner)}`;
}

/** Keeps Claude Code teammates in step with their tasks. A bot follows its tasks itself. */
export class TaskNotices {
  readonly #stopOrders: StopOrders;
  /** The feed is open only while the team has a Claude Code teammate. */
  readonly #feed: TaskFeed;
  #updatedAt = -Infinity;
  /** The Claude Code teammates at the last update. */
  #teammates: Member[] | undefined;
  /** The tasks whose owners have yet to hear that they can start. */
  readonly #blocked = new Set<string>();
  /** The changes to running tasks that have yet to be told. */
  readonly #changes: { before: Task; after: Task | undefined }[] = [];
  readonly #sends = new Set<Promise<unknown>>();

  constructor(
    private readonly agent: AgentContext,
    private readonly inbox: InboxClient,
    private readonly activityOf: (name: string) => Activity,
  ) {
    this.#feed = new TaskFeed(agent);
    this.#stopOrders = new StopOrders(agent, (name, text) => this.#send(name, text));
  }

  async update(config: TeamConfig): Promise<void> {
    const earlier = this.#teammates;
    const teammates = (this.#teammates = config.members.filter(
      ({ name }) => name !== this.agent.name && memberKind(config, name) === 'claude-code',
    ));
    if (teammates.length === 0) return this.#stopFollowing();
    const { list, changes } = await this.#feed.update();
    const { tasks } = this.#feed;
    const gap = this.agent.clock.elapsed() - this.#updatedAt;
    this.#updatedAt = this.agent.clock.elapsed();
    const mayBeWiped = gap >= WIPE_GAP_MS && changes.some(({ after }) => !after) && (await list.ids()).length === 0;
    for (const { id, before, after } of changes) {
      if (before?.status === 'in_progress' && !isInternal(before) && !mayBeWiped) this.#changes.push({ before, after });
      if (!after || after.owner !== before?.owner || after.status !== before?.status) this.#blocked.delete(id);
      if (before && after) this.#tellOfRejection(teammates, before, after);
    }
    for (const task of changes.flatMap(({ id }) => tasks.get(id) ?? [])) {
      if (task.owner === undefined || isInternal(task)) continue;
      // A blocker may have finished while the team had no lead.
      const mayBeUntold = !earlier && task.status === 'pending' && task.blockedBy.length > 0;
      if (mayBeUntold || openBlockers(task, tasks).length > 0) this.#blocked.add(task.id);
    }
    await this.#tellToStop(teammates.filter((member) => earlier?.some((other) => isSameMember(other, member))));
    this.#tellToStart(teammates);
  }

  async close(): Promise<void> {
    await this.#stopFollowing();
    await Promise.all(this.#sends);
  }

  async #stopFollowing(): Promise<void> {
    this.#blocked.clear();
    await this.#feed.close();
  }

  async #tellToStop(teammates: Member[]): Promise<void> {
    const changes = this.#changes.splice(0);
    await this.#stopOrders.update((name) => this.activityOf(name) !== 'idle');
    for (const member of teammates) {
      const activity = this.activityOf(member.name);
      const orders = changes.flatMap(({ before, after }) => {
        const why = owns(member, before) ? whyStop(member, after) : undefined;
        return why ? `${titleOf(before)} ${why}. Stop working on it.` : [];
      });
      if (orders.length > 0 && activity !== 'changing')
        await this.#stopOrders.give(member.name, orders.join('\n'), activity === 'busy');
    }
  }

  /** A runtime finds the reason in its next prompt. Claude Code would only see that the task is pending again. */
  #tellOfRejection(teammates: Member[], before: Task, after: Task): void {
    const { approval, attempts, failure, failed } = after;
    if (approval !== 'after' || attempts <= before.attempts || !failure) return;
    const member = teammates.find(({ name, agentId }) => failure.by === name || failure.by === agentId);
    const next = failed ? 'It is given up, so do not take it again.' : 'It is free again.';
    const reason = JSON.stringify(shorten(failure.error));
    if (member) this.#send(member.name, `${titleOf(after)} was not accepted: ${reason}. ${next}`);
  }

  /** A busy owner may find the task by itself, so it is told only if it goes idle without having taken the task up. */
  #tellToStart(teammates: Member[]): void {
    const { tasks } = this.#feed;
    for (const member of teammates.filter(({ name }) => this.activityOf(name) === 'idle')) {
      const ready = [...this.#blocked]
        .flatMap((id) => tasks.get(id) ?? [])
        .filter((task) => owns(member, task) && !task.failed && openBlockers(task, tasks).length === 0);
      for (const { id } of ready) this.#blocked.delete(id);
      const lines = ready.map((task) => `${titleOf(task)} is yours, and is no longer blocked. You can work on it now.`);
      if (lines.length > 0) this.#send(member.name, lines.join('\n'));
    }
  }

  #send(name: string, text: string): void {
    const { agent, inbox } = this;
    const what = `tell ${name} of a change to its tasks`;
    const options = { id: randomUUID(), summary: LEAD_NOTICE_SUMMARY };
    const send = () => inbox.send(name, text, options).catch(ignoreGone);
    const sent = agent.attempt(what, () => retryWrite(agent, what, send, agent.signal), { member: name });
    this.#sends.add(sent);
    void sent.then(() => this.#sends.delete(sent));
  }
}
