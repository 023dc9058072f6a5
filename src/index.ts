export { isTeamsError, TeamsError, TeamsWarning } from './errors.js';
export type { FilePosition, TeamsErrorCode, TeamsErrorDetails, TeamsWarningCode } from './errors.js';

export { build } from './protocol/messages/build-message.js';
export { taskSchema } from './protocol/task-file.js';
export type { Member, ProcessIdentity, TeamConfig } from './protocol/team-config.js';
export type { Envelope, InboxMessage } from './protocol/envelope.js';
export type * from './protocol/messages/message-types.js';
export { toFileName, toSlug } from './protocol/names.js';
export { parseMessage } from './protocol/messages/parse-message.js';
export type { Lease, TaskFailure, TaskState } from './protocol/task-state.js';
export type { Task, TaskFile, TaskStatus } from './protocol/task-file.js';

export type { Limits } from './files/file-context.js';
export type { HistoryOptions } from './history/read-history.js';
export type { Receipt, Witness } from './inbox/send/receipt.js';
export type { WaitOptions } from './util/wait-options.js';

export type { TeamQuery, TeamSummary } from './teams/find-teams.js';
export type { Liveness } from './platform/identity/process-identity.js';
export type { TeamStoreOptions } from './teams/store-options.js';
export type { MemberPatch, NewMember } from './teams/roster-edits.js';
export { TeamStore } from './teams/team-store.js';
export type {
  Health,
  MemberOverview,
  OpenRequest,
  SnapshotOptions,
  TaskOverview,
  TeamOverview,
  Workload,
} from './health/overview.js';

export type { MessageFilter, ReadOptions } from './inbox/receive/message-filter.js';
export { InboxClient } from './inbox/inbox-client.js';
export type { BroadcastResult } from './inbox/send/broadcast.js';
export type { InboxClientOptions, SendOptions } from './inbox/inbox-client.js';
export { defineMessage } from './inbox/request/define-message.js';
export type { MessageDefinition, TypedHandler, TypedMessageContext } from './inbox/request/define-message.js';
export type { SchemaResult, StandardSchema } from './inbox/request/standard-schema.js';
export type { LostEvent } from './inbox/send/loss-monitor.js';
export type { MessageStatus } from './inbox/send/receipt-status.js';

export type {
  ClaimNextOptions,
  ClaimOptions,
  NewTask,
  OwnerOptions,
  TaskFilter,
  TaskPatch,
} from './tasks/task-input.js';
export { TaskQueue } from './tasks/task-queue.js';
export type { TaskQueueOptions } from './tasks/task-queue.js';
export type { TaskOutcome } from './tasks/task-wait.js';
export type { EnsuredTask, EnsureOptions } from './tasks/ensure/ensure-tasks.js';
export { defineTask } from './agents/teammate/tasks/define-task.js';
export type {
  TaskDefinition,
  TaskHandler,
  TypedTaskContext,
  TypedTaskFields,
} from './agents/teammate/tasks/define-task.js';
export type { NewTypedTask, TypedTask } from './tasks/typed-task.js';
export { PermanentError } from './tasks/permanent-error.js';
export { UnavailableError } from './tasks/unavailable-error.js';
export type { CancelOptions, FailOptions, ForceOptions } from './tasks/task-input.js';
export type { Cancellation, Denial } from './protocol/task-state.js';
export type { ApprovalHandler } from './agents/lead/approvals.js';
export type { TaskStage } from './protocol/task-readiness.js';

export type * from './protocol/team-events.js';
export { TeamWatcher } from './watch/team-watcher.js';
export type { TeamWatcherOptions } from './watch/team-watcher.js';

export type { Gate, GateBlock, Gates } from './protocol/hook-payload.js';
export type { HookContext, TaskCompletedPayload, TaskCreatedPayload } from './protocol/hook-payload.js';
export type { TaskHookPayload, TeammateIdlePayload } from './protocol/hook-payload.js';
export type * from './runtimes/runtime.js';
export type { Workspace } from './runtimes/workspace.js';
export type { CloseReason } from './agents/shared/agent-context.js';
export type { ToolCall } from './protocol/verdict.js';
export type { Decision } from './agents/shared/decision.js';
export type { RequestContext } from './agents/shared/decision.js';
export type { RequestHandler } from './agents/shared/decision.js';
export type { Verdict } from './protocol/verdict.js';
export type { MessageContext, MessageHandler } from './agents/shared/handle-message.js';
export { launchCommand } from './runtimes/claude/launch-command.js';
export type { ClaudeOptions } from './runtimes/claude/launch-command.js';
export type { LaunchCommand } from './runtimes/claude/launch-command.js';
export type { LaunchOptions } from './runtimes/claude/launch-command.js';
export type { AskReason, PermissionMode } from './protocol/verdict.js';
export type { TeamLeadOptions } from './agents/lead/lead-options.js';
export type { ShutdownOutcome } from './agents/lead/engine/replies.js';
export type { SpawnedTeammate, SpawnOptions } from './agents/lead/spawn-teammate.js';
export type { RuntimeSpawnOptions, SpawnedRuntimeTeammate } from './agents/lead/control/hosted-teammates.js';
export { TeamLead } from './agents/lead/team-lead.js';
export type { TaskContext } from './agents/teammate/tasks/task-context.js';
export type { TeammateFields, TeammateOptions } from './agents/teammate/teammate-options.js';
export { Teammate } from './agents/teammate/teammate.js';
export type {
  BudgetReached,
  FailedTask,
  FailedTurn,
  ProblemHandler,
  TeammateDeath,
  TeammateOutage,
  TeammateProblem,
  TeammateStall,
} from './agents/lead/problems/teammate-problem.js';
export type { Budget } from './protocol/spending.js';

export { doctor } from './health/doctor/doctor.js';
export type { DoctorOptions } from './health/doctor/doctor.js';
export type { Finding, FindingCode } from './health/doctor/finding.js';
