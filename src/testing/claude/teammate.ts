import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import type { InboxMessage } from '../../protocol/envelope.js';
import { checkInput } from '../../protocol/input.js';
import type { PermissionResponse, PlanApprovalResponse, ShutdownRequest } from '../../protocol/messages.js';
import type { IdleNotification } from '../../protocol/messages.js';
import type { TaskFile } from '../../protocol/task.js';
import type { FakeWaitOptions } from '../filter.js';
import type { Session } from '../session.js';
import type { TeammateScript, TeammateStandIn } from '../stand-in-types.js';
import { Agent } from './agent.js';
import { answerOf, carryOn, teammateScriptSchema } from './script.js';
import { readyFor } from './task-rules.js';

type Notice = Pick<IdleNotification, 'result' | 'summary' | 'idleReason'>;

/** Claude Code handles these itself, and they start no turn. */
const UNSEEN = ['permission_response', 'plan_approval_response', 'mode_set_request'];

export class ClaudeTeammate extends Agent implements TeammateStandIn {
  constructor(
    session: Session,
    name: string,
    private readonly lead: string,
  ) {
    super(session, name);
  }

  start(script: TeammateScript = {}): void {
    checkInput(teammateScriptSchema, script, "teammate's script");
    this.loop.start(async () => {
      await this.pollIfAny();
      const messages = this.queue.splice(0).filter(({ payload }) => !UNSEEN.includes(payload.type));
      if (messages.length > 0) await this.answer(messages, script);
      else if (script.onTask) await this.work(script.onTask);
    });
  }

  async claimTask(): Promise<TaskFile | undefined> {
    this.session.checkOpen();
    return this.tasks.claimNext(this.name);
  }

  async idle(notice: Notice = {}): Promise<void> {
    await this.send(this.lead, this.idleNotice(notice));
  }

  requestPermission(
    toolName: string,
    input: Record<string, unknown> = {},
    options?: FakeWaitOptions,
  ): Promise<PermissionResponse> {
    const request = {
      type: 'permission_request' as const,
      request_id: `perm-${this.stamp()}-${randomUUID().slice(0, 8)}`,
      agent_id: this.name,
      tool_name: toolName,
      tool_use_id: randomUUID(),
      description: `Use ${toolName}`,
      input,
      permission_suggestions: [],
    };
    return this.ask(this.lead, request, ['permission_response'], options);
  }

  requestPlanApproval(plan: string, options?: FakeWaitOptions): Promise<PlanApprovalResponse> {
    const { team, world } = this.session.files;
    const request = {
      type: 'plan_approval_request' as const,
      requestId: `plan_approval-${this.stamp()}@${this.name}@${team}`,
      from: this.name,
      timestamp: this.claude.timestamp(),
      planFilePath: join(world.root, 'plans', `${this.name}.md`),
      planContent: plan,
    };
    return this.ask(this.lead, request, ['plan_approval_response'], options);
  }

  protected override isInProcess(): boolean {
    return this.entry()?.backendType === 'in-process';
  }

  private idleNotice({ result, summary, idleReason = 'available' }: Notice): IdleNotification {
    const fields = { from: this.name, timestamp: this.claude.timestamp(), idleReason, summary };
    return { type: 'idle_notification', ...fields, result: this.claude.isOld ? undefined : result };
  }

  private async answer(messages: InboxMessage[], script: TeammateScript): Promise<void> {
    const notice: Notice = {};
    for (const message of messages) {
      if (message.payload.type === 'shutdown_request') {
        if (await this.answerShutdown(message.payload, script)) return;
        continue;
      }
      const reply = await script.onMessage?.(message);
      if (!reply) continue;
      await this.reply(message.from, reply);
      if (typeof reply !== 'string') continue;
      notice.result = reply;
      if (message.from !== this.lead) notice.summary = `[to ${message.from}] ${reply}`;
    }
    await this.reply(this.lead, this.idleNotice(notice));
  }

  private async answerShutdown(request: ShutdownRequest, script: TeammateScript): Promise<boolean> {
    const { approved, reason } = await answerOf(script.onShutdown, request);
    const fields = { requestId: request.requestId, from: this.name, timestamp: this.claude.timestamp() };
    if (!approved) {
      await this.reply(this.lead, { type: 'shutdown_rejected', ...fields, reason });
      return false;
    }
    const { tmuxPaneId, backendType } = (this.entry() ?? {}) as { tmuxPaneId?: string; backendType?: string };
    await this.reply(this.lead, { type: 'shutdown_approved', ...fields, paneId: tmuxPaneId, backendType });
    void this.loop.stop();
    return true;
  }

  private async work(onTask: NonNullable<TeammateScript['onTask']>): Promise<void> {
    if (readyFor(this.name, this.tasks.glance()).length === 0) return;
    const task = await this.claimTask().catch(carryOn);
    if (!task) return;
    const result = await onTask(task);
    await this.updateTask(task.id, { status: 'completed' }).catch(carryOn);
    await this.reply(this.lead, this.idleNotice(typeof result === 'string' ? { result } : {}));
  }
}
