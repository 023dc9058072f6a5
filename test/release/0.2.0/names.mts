// The exports that the manual of 0.2.0 names, in its snippets or in its text.
export type { FailedTurn, Finding, Gates, InboxClient, InboxMessage, Member, PermanentError, Receipt, Runtime, RuntimeHost, Task, TaskOutcome, TaskQueue, TeamConfig, TeamEvent, TeamLead, TeamStore, TeamSummary, TeamWatcher, Teammate, TeamsError, TeamsWarning, Usage, build, defineMessage, doctor, isTeamsError, launchCommand, parseMessage, taskSchema, toFileName, toSlug } from 'agent-teams-sdk';
export type { Gates as hooksGates, evaluateHook, parseHookPayload, runHook } from 'agent-teams-sdk/hooks';
export type { Runtime as runtimesRuntime, RuntimeHost as runtimesRuntimeHost, Usage as runtimesUsage, acp, command, headlessClaude } from 'agent-teams-sdk/runtimes';
export type { FailedTurn as testingFailedTurn, createFakeTeam, scriptedRuntime } from 'agent-teams-sdk/testing';
