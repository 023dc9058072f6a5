export { isTeamsError, TeamsError, TeamsWarning } from './errors.js';
export type { FilePosition, TeamsErrorCode, TeamsErrorDetails, TeamsWarningCode } from './errors.js';

export { build } from './protocol/build.js';
export { memberSchema, teamConfigSchema } from './protocol/config.js';
export type { Member, ProcessIdentity, TeamConfig } from './protocol/config.js';
export { envelopeSchema } from './protocol/envelope.js';
export type { Envelope, InboxMessage } from './protocol/envelope.js';
export { structuredMessageSchema } from './protocol/message-schema.js';
export type * from './protocol/messages.js';
export { toFileName, toSlug } from './protocol/names.js';
export { parseMessage } from './protocol/parse-message.js';
export type { Lease, TaskFailure, TaskState } from './protocol/task-state.js';
export { taskSchema } from './protocol/task.js';
export type { Task, TaskFile, TaskStatus } from './protocol/task.js';

export type { Limits } from './files/context.js';
export type { Receipt, Witness } from './files/receipt.js';
export type { WaitOptions } from './files/waiting.js';

export type { TeamQuery, TeamSummary } from './teams/discovery.js';
export type { Liveness } from './teams/liveness.js';
export type { TeamStoreOptions } from './teams/options.js';
export type { MemberPatch, NewMember } from './teams/roster.js';
export { TeamStore } from './teams/team-store.js';

export type { MessageFilter, ReadOptions } from './inbox/filter.js';
export { InboxClient } from './inbox/inbox-client.js';
export type { BroadcastResult } from './inbox/broadcast.js';
export type { InboxClientOptions, SendOptions } from './inbox/inbox-client.js';
export type { LostEvent } from './inbox/sender.js';
export type { MessageStatus } from './inbox/status.js';

export type { ClaimNextOptions, ClaimOptions, NewTask, OwnerOptions, TaskFilter, TaskPatch } from './tasks/input.js';
export { TaskQueue } from './tasks/task-queue.js';
export type { TaskQueueOptions } from './tasks/task-queue.js';
export type { TaskOutcome } from './tasks/wait.js';

export type * from './watch/events.js';
export { TeamWatcher } from './watch/team-watcher.js';
export type { TeamWatcherOptions } from './watch/team-watcher.js';

export * from './agents/index.js';
export * from './doctor/index.js';
