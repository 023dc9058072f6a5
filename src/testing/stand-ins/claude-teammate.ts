import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import type { InboxMessage } from '../../protocol/envelope.js';
import type {
  IdleNotification,
  Payload,
  PermissionResponse,
  PlanApprovalResponse,
  ShutdownRequest,
} from '../../protocol/messages/message-types.js';
import type { TaskFile } from '../../protocol/task-file.js';
import type { Member } from '../../protocol/team-config.js';
import { checkInput } from '../../util/check-input.js';
import type { FakeTeamState } from '../fake-team-state.js';
import type { FakeWaitOptions } from '../wait-filters.js';
import { ClaudeAgent } from './claude-agent.js';
import { isSpawned, setActive } from './claude-roster.js';
import { readyFor } from './claude-task-rules.js';
import { FailedTurn } from './failed-turn.js';
import { answerOf, ignoreRefusal, summaryOf, teammateScriptSchema } from './script-answers.js';
import type { TeammateScript, TeammateStandIn } from './stand-in-types.js';

type Notice = Pick<IdleNotification, 'result' | 'summary' | 'idleReason' | 'failureReason'>;

/** Claude Code handles messages of these types itself, so they start no turn. */
const HIDDEN_FROM_SCRIPT = ['permission_response', 'mode_set_request'];

export class ClaudeTeammate extends ClaudeAgent implements TeammateStandIn {
  private isInTurn = false;

  constructor(
    state: FakeTeamState,
    name: string,
    private readonly lead: string,
  ) {
    super(state, name);
  }

  start(script: TeammateScript = {}): void {
    checkInput(teammateScriptSchema, script, "teammate's script");
    this.loop.start(async () => {
      await this.pollIfNeeded();
      const messages = this.queue.splice(0).filter(({ payload }) => !HIDDEN_FROM_SCRIPT.includes(payload.type));
      if (messages.length > 0) await this.takeTurn(() => this.answer(messages, script));
      else if (script.onTask) await this.work(script.onTask);
    });
  }

  async claimTask(): Promise<TaskFile | undefined> {
    this.state.checkOpen();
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
      request_id: `perm-${this.uniqueTime()}-${randomUUID().slice(0, 8)}`,
      agent_id: this.name,
      tool_name: toolName,
      tool_use_id: randomUUID(),
      description: `Use ${toolName}`,
      input,
      permission_suggestions: [],
    };
    return this.ask(this.lead, request, ['permission_response'], options);
  }

  async requestPlanApproval(plan: string, options?: FakeWaitOptions): Promise<PlanApprovalResponse> {
    const { team, environment } = this.state.files;
    const request = {
      type: 'plan_approval_request' as const,
      requestId: `plan_approval-${this.uniqueTime()}@${this.name}@${team}`,
      from: this.name,
      timestamp: this.claude.timestamp(),
      planFilePath: join(environment.root, 'plans', `${this.name}.md`),
      planContent: plan,
    };
    // In Claude Code the request ends a turn, and the answer starts the next. When a script makes the request, the rest
    // of its handler stands for that next turn, so the answer must not start another.
    const isInTurn = this.isInTurn;
    const notify = () => this.reply(this.lead, this.idleNotice({}));
    const answer = await this.ask(this.lead, request, ['plan_approval_response'], options, notify);
    if (isInTurn) this.queue = this.queue.filter(({ payload }) => payload !== answer);
    return answer;
  }

  protected override isInProcess(): boolean {
    return this.entry()?.backendType === 'in-process';
  }

  private idleNotice(notice: Notice): IdleNotification {
    const {
      result,
      summary,
      failureReason,
      idleReason = failureReason === undefined ? 'available' : 'failed',
    } = notice;
    const fields = { from: this.name, timestamp: this.claude.timestamp(), idleReason, summary, failureReason };
    return { type: 'idle_notification', ...fields, result: this.claude.isOld ? undefined : result };
  }

  /** Runs one turn of the script. `turn` returns the messages to send to the lead when the turn ends. */
  private async takeTurn(turn: () => Promise<Payload[]>): Promise<void> {
    let closing: Payload[] = [];
    await setActive(this.claude, this.name, true);
    this.isInTurn = true;
    const reportFailure = (error: unknown) => {
      if (!(error instanceof FailedTurn)) throw error;
      return [this.idleNotice({ failureReason: error.message })];
    };
    const run = async () => void (closing = await turn().catch(reportFailure));
    await this.loop.pollDuring(() => this.pollIfNeeded(), run).finally(() => (this.isInTurn = false));
    this.state.checkOpen();
    await setActive(this.claude, this.name, false);
    for (const message of closing) await this.reply(this.lead, message);
  }

  private async answer(messages: InboxMessage[], script: TeammateScript): Promise<Payload[]> {
    const notice: Notice = {};
    for (const message of messages) {
      const { from, payload } = message;
      if (payload.type === 'shutdown_request') {
        const answer = await this.answerShutdown(payload, script);
        if (answer.type === 'shutdown_approved') return this.claude.isOld ? [answer, this.idleNotice({})] : [answer];
        await this.reply(this.lead, answer);
      } else if (payload.type !== 'plan_approval_response') {
        const reply = await script.onMessage?.(message);
        if (reply) await this.reply(from, reply);
        if (!reply || typeof reply !== 'string') continue;
        notice.result = reply;
        if (from !== this.lead && this.canReach(from)) notice.summary = `[to ${from}] ${summaryOf(reply)}`;
      }
    }
    return [this.idleNotice(notice)];
  }

  private async answerShutdown(request: ShutdownRequest, script: TeammateScript): Promise<Payload> {
    const { approved, reason } = await answerOf(script.onShutdown, request);
    const fields = { requestId: request.requestId, from: this.name, timestamp: this.claude.timestamp() };
    if (!approved) return { type: 'shutdown_rejected', ...fields, reason };
    void this.loop.stop();
    const entry = this.entry() ?? {};
    // A teammate that someone else launched names no pane.
    const { tmuxPaneId, backendType } = (isSpawned(entry) ? entry : {}) as Partial<Member>;
    return { type: 'shutdown_approved', ...fields, paneId: tmuxPaneId, backendType };
  }

  private async work(onTask: NonNullable<TeammateScript['onTask']>): Promise<void> {
    if (readyFor(this.name, this.tasks.listSync()).length === 0) return;
    const task = await this.claimTask().catch(ignoreRefusal);
    if (!task) return;
    await this.takeTurn(async () => {
      const result = await onTask(task);
      await this.updateTask(task.id, { status: 'completed' }).catch(ignoreRefusal);
      return [this.idleNotice(typeof result === 'string' ? { result } : {})];
    });
  }
}
