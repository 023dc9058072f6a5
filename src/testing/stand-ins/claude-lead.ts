import { randomUUID } from 'node:crypto';
import type { InboxMessage } from '../../protocol/envelope.js';
import { checkNewMemberName } from '../../protocol/names.js';
import { checkInput } from '../../util/check-input.js';
import type { FakeTeamState } from '../fake-team-state.js';
import type { FakeWaitOptions } from '../wait-filters.js';
import { ClaudeAgent } from './claude-agent.js';
import { changeRoster, checkNameIsFree, isSpawned, teammateEntry } from './claude-roster.js';
import { isFinished } from './claude-task-rules.js';
import { ClaudeTeammate } from './claude-teammate.js';
import { answerOf, ignoreRefusal, leadScriptSchema } from './script-answers.js';
import { SessionHook } from './session-hook.js';
import type { FakeHandOver, LeadScript, LeadStandIn, TeammateStandIn } from './stand-in-types.js';

const WIPE_AFTER_MS = 5000;
/**
 * These types do not reach `onMessage`: a script that answered every idle notice would keep teammates busy for ever.
 */
const HIDDEN_FROM_SCRIPT = ['idle_notification', 'shutdown_approved', 'shutdown_rejected'];

export class ClaudeLead extends ClaudeAgent implements LeadStandIn {
  private teammates = new Map<string, ClaudeTeammate>();
  private readonly hook: SessionHook | undefined;
  private finishedAt: number | undefined;

  constructor(state: FakeTeamState, name: string, isConnected: boolean) {
    super(state, name);
    this.hook = isConnected ? new SessionHook(this.claude, name) : undefined;
  }

  get handOvers(): readonly FakeHandOver[] {
    return this.hook?.handOvers ?? [];
  }

  start(script: LeadScript = {}): void {
    checkInput(leadScriptSchema, script, "lead's script");
    this.loop.start(async () => {
      await this.pollIfNeeded();
      for (const message of this.queue.splice(0)) {
        await this.loop.pollDuring(
          () => this.pollIfNeeded(),
          () => this.answer(message, script),
        );
      }
      await this.wipeWhenDue(script.wipeAfterMs ?? WIPE_AFTER_MS);
    });
  }

  async spawn(name: string, { prompt }: { prompt?: string } = {}): Promise<TeammateStandIn> {
    this.checkTeam();
    checkNewMemberName(name);
    await changeRoster(this.claude, (members) => {
      checkNameIsFree(members, name);
      return [...members, teammateEntry(this.state.files, name, members)];
    });
    if (prompt !== undefined) await this.send(name, prompt);
    return this.teammate(name);
  }

  async requestShutdown(name: string, { reason, ...options }: FakeWaitOptions & { reason?: string } = {}) {
    const fields = { requestId: `shutdown-${this.uniqueTime()}@${name}`, from: this.name, reason };
    const request = { type: 'shutdown_request' as const, ...fields, timestamp: this.claude.timestamp() };
    const answer = await this.ask(name, request, ['shutdown_approved', 'shutdown_rejected'], options);
    return answer.type === 'shutdown_approved' ? { approved: true } : { approved: false, reason: answer.reason };
  }

  async wipeTasks(): Promise<boolean> {
    this.state.checkOpen();
    return this.tasks.wipeIfFinished();
  }

  async exit(): Promise<void> {
    this.checkTeam();
    await this.stopAllWithoutWaiting();
    if (this.claude.isOld) return;
    const { folder } = this.state.files;
    const renamed = `${folder}.deleted-${randomUUID()}`;
    await this.claude.run(renamed, (fs) => fs.renameSync(folder, renamed));
    await this.claude.run(renamed, (fs) => fs.rmSync(renamed, { recursive: true, force: true }));
  }

  teammate(name: string): ClaudeTeammate {
    const teammate = this.teammates.get(name) ?? new ClaudeTeammate(this.state, name, this.name);
    this.teammates.set(name, teammate);
    return teammate;
  }

  replaceTeammate(name: string, revive: () => Promise<unknown>): void {
    this.teammates.set(name, new ClaudeTeammate(this.state, name, this.name).succeeding(revive));
  }

  /** The lead that follows this one after a kill. The teammates live on. */
  successor(revive: () => Promise<unknown>): ClaudeLead {
    const next = new ClaudeLead(this.state, this.name, this.hook !== undefined);
    if (next.hook && this.hook) next.hook.handOvers = this.hook.handOvers;
    next.teammates = this.teammates;
    return next.succeeding(revive);
  }

  /** The names that have, or can have, a stand-in. */
  teammateNames(): string[] {
    const names = new Set([...this.members().map(({ name }) => String(name)), ...this.teammates.keys()]);
    return [...names].filter((name) => name !== this.name);
  }

  async stopAllWithoutWaiting(): Promise<void> {
    await Promise.all([this, ...this.teammates.values()].map((agent) => agent.stopWithoutWaiting()));
  }

  protected override hasMail(): boolean {
    return this.isPolling() ? super.hasMail() : (this.hook?.hasMail() ?? false);
  }

  protected override async takeMail(): Promise<InboxMessage[]> {
    return this.isPolling() ? super.takeMail() : (this.hook?.take() ?? []);
  }

  /** In a session's own team (`session-…`), the lead polls only while a teammate that it spawned is on the roster. */
  private isPolling(): boolean {
    if (this.claude.isOld || !this.state.files.team.startsWith('session-')) return true;
    return this.members().some((member) => member.name !== this.name && isSpawned(member));
  }

  /** When a teammate approves a shutdown, the lead removes it and frees its tasks, but only if the lead spawned it. */
  protected override async onTaken({ from, payload }: InboxMessage): Promise<void> {
    if (payload.type !== 'shutdown_approved' || from === this.name || !isSpawned(this.entry(from) ?? {})) return;
    await changeRoster(this.claude, (members) => members.filter(({ name }) => name !== from));
    await this.tasks.freeTasksOf(from);
  }

  private async answer(message: InboxMessage, script: LeadScript): Promise<void> {
    const { from, payload } = message;
    if (payload.type === 'permission_request') {
      const { approved, reason } = await answerOf(script.onPermission, payload);
      const response = { updated_input: payload.input, permission_updates: [] };
      const verdict = approved
        ? { subtype: 'success' as const, response }
        : { subtype: 'error' as const, error: reason };
      await this.reply(from, { type: 'permission_response', request_id: payload.request_id, ...verdict });
    } else if (payload.type === 'plan_approval_request') {
      const { approved, reason } = await answerOf(script.onPlan, payload);
      const verdict = approved ? { permissionMode: 'default' } : { feedback: reason };
      const fields = { requestId: payload.requestId, approved, timestamp: this.claude.timestamp() };
      await this.reply(from, { type: 'plan_approval_response', ...fields, ...verdict });
    } else if (!HIDDEN_FROM_SCRIPT.includes(payload.type)) {
      const reply = await script.onMessage?.(message);
      if (reply) await this.reply(from, reply);
    }
  }

  private async wipeWhenDue(afterMs: number): Promise<void> {
    if (afterMs === Infinity) return;
    this.finishedAt = isFinished(this.tasks.listSync()) ? (this.finishedAt ?? this.claude.now()) : undefined;
    if (this.finishedAt === undefined || this.claude.now() - this.finishedAt < afterMs) return;
    this.finishedAt = undefined;
    await this.tasks.wipeIfFinished().catch(ignoreRefusal);
  }
}
