import type { InboxMessage } from '../../protocol/envelope.js';
import type {
  Payload,
  PermissionRequest,
  PermissionResponse,
  PlanApprovalRequest,
  PlanApprovalResponse,
  ShutdownRequest,
} from '../../protocol/messages/message-types.js';
import type { TaskFile, TaskStatus } from '../../protocol/task-file.js';
import type { FakeWaitOptions } from '../wait-filters.js';

/** An answer to a request, in full. */
export interface FullAnswer {
  /** Whether the request is approved. */
  approved: boolean;
  /** The reason for a refusal. */
  reason?: string | undefined;
}

/** A script's answer to a request. */
export type Answer = boolean | FullAnswer;

/**
 * A script's reply to a message. It goes to the sender. A teammate that acts like current Claude Code also repeats it
 * in its idle notice.
 */
export type Reply = string | Payload;

/** One handler of a script. If it returns nothing, no reply is sent, or a request gets the default answer. */
// eslint-disable-next-line @typescript-eslint/no-invalid-void-type -- so that a handler needs no `return`
export type Scripted<Input, Output> = (input: Input) => Output | void | Promise<Output | void>;

/** What a teammate's model would decide. A handler that throws a `FailedTurn` ends its turn as failed. */
export interface TeammateScript {
  /** Gets each message that is not a request or the answer to one. */
  onMessage?: Scripted<InboxMessage, Reply> | undefined;
  /**
   * With this handler, the teammate claims ready tasks, and completes each task when the handler returns. A returned
   * string becomes the turn's result.
   */
  onTask?: Scripted<TaskFile, string> | undefined;
  /** Answers a shutdown request. The default is to approve. */
  onShutdown?: Scripted<ShutdownRequest, Answer> | undefined;
}

/** What a lead's model, or its user, would decide. */
export interface LeadScript {
  /** Gets each message that is not a request, an answer to one, or an idle notice. */
  onMessage?: Scripted<InboxMessage, Reply> | undefined;
  /** Answers a permission request. The default is to approve. */
  onPermission?: Scripted<PermissionRequest, Answer> | undefined;
  /** Answers a plan. The default is to approve. */
  onPlan?: Scripted<PlanApprovalRequest, Answer> | undefined;
  /** How long a finished task list stays before it is wiped. The default is Claude Code's 5,000 ms. */
  wipeAfterMs?: number | undefined;
}

/** A task for a stand-in to create. */
export interface StandInTask {
  /** The title. */
  subject: string;
  /** The details. */
  description?: string | undefined;
  /** What a spinner shows while the task runs. */
  activeForm?: string | undefined;
  /** The ids of the tasks that it waits for. */
  blockedBy?: string[] | undefined;
  /** Data of your own. */
  metadata?: Record<string, unknown> | undefined;
}

/** A stand-in's change to a task. */
export interface StandInTaskPatch {
  /** The title. */
  subject?: string | undefined;
  /** The details. */
  description?: string | undefined;
  /** The new status. */
  status?: TaskStatus | undefined;
  /** A new owner is sent a `task_assignment`. `null` frees the task. */
  owner?: string | null | undefined;
  /** The ids of more tasks for it to wait for. */
  addBlockedBy?: string[] | undefined;
  /** These keys are merged into the task's metadata. `null` deletes a key. */
  metadata?: Record<string, unknown> | undefined;
}

/**
 * Does to the files what one Claude Code process does, without the SDK's clients. It does nothing until it is told to, or
 * started. If a handler throws, the stand-in stops, and the next wait, `stop()` or `close()` rejects with the error.
 *
 * A stand-in runs no hooks, and neither signs messages nor checks signatures. So it obeys a `shutdown_request` from your
 * program, which a teammate that a real Claude Code lead has spawned would ignore.
 */
export interface StandIn {
  /** Its name on the roster. */
  readonly name: string;
  /** What it has taken from its inbox so far, in order. A message that was delivered twice is here twice. */
  readonly received: readonly InboxMessage[];
  /** Sends a message. `false` means that the inbox was locked, so older Claude Code would have silently dropped it. */
  send(to: string, message: string | Payload, options?: { summary?: string | undefined }): Promise<boolean>;
  /**
   * Polls its inbox once and returns the messages that it took, without replying. Current Claude Code removes those
   * entries, and older Claude Code marks them as read.
   */
  deliver(): Promise<InboxMessage[]>;
  /** The tasks that Claude Code would see. */
  listTasks(): Promise<TaskFile[]>;
  /** Adds a task under the next id. */
  createTask(task: StandInTask): Promise<TaskFile>;
  /** Changes a task, and strips the fields that Claude Code does not know. */
  updateTask(id: string, patch: StandInTaskPatch): Promise<TaskFile>;
  /** Removes a task, and its id from the `blocks` and `blockedBy` of other tasks. */
  deleteTask(id: string): Promise<void>;
  /** Stops polling, once the present turn is over. Rejects if the script threw. */
  stop(): Promise<void>;
}

/** A stand-in for a Claude Code teammate. */
export interface TeammateStandIn extends StandIn {
  /** Polls from now on, even during a turn, follows the script, and sends the lead an idle notice after each turn. */
  start(script?: TeammateScript): void;
  /** Among the ready tasks that have no owner or are assigned to this teammate, starts the one with the lowest id. */
  claimTask(): Promise<TaskFile | undefined>;
  /** Tells the lead that a turn has ended. Older Claude Code leaves out `result`. A `failureReason` makes it a failed turn. */
  idle(notice?: {
    result?: string | undefined;
    summary?: string | undefined;
    idleReason?: string | undefined;
    failureReason?: string | undefined;
  }): Promise<void>;
  /** Asks the lead whether it may call a tool, and waits for the answer. */
  requestPermission(
    toolName: string,
    input?: Record<string, unknown>,
    options?: FakeWaitOptions,
  ): Promise<PermissionResponse>;
  /** Asks the lead to approve a plan, sends an idle notice, and waits for the answer. */
  requestPlanApproval(plan: string, options?: FakeWaitOptions): Promise<PlanApprovalResponse>;
}

/** One batch of mail that the hook of a connected session gave to the model. */
export interface FakeHandOver {
  /** What the model was told. */
  text: string;
  /** The lines that the person saw on the screen. */
  shown: string[];
  /** The messages in it, oldest first. */
  messages: InboxMessage[];
}

/** A stand-in for a Claude Code lead. */
export interface LeadStandIn extends StandIn {
  /** Polls from now on, follows the script, and wipes the task list some time after it is finished. */
  start(script?: LeadScript): void;
  /** Puts a teammate on the roster, with `prompt` as its first message. */
  spawn(name: string, options?: { prompt?: string | undefined }): Promise<TeammateStandIn>;
  /** Asks a member to exit, and waits for the answer. Only a Claude Code teammate is then taken off the roster. */
  requestShutdown(name: string, options?: FakeWaitOptions & { reason?: string | undefined }): Promise<FullAnswer>;
  /** Deletes every task now, if all are completed, and says whether it did. */
  wipeTasks(): Promise<boolean>;
  /**
   * Ends the lead's session and stops every stand-in. Current Claude Code deletes the team's folder, but not its tasks.
   */
  exit(): Promise<void>;
}
