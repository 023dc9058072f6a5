export { createFakeTeam } from './create-fake-team.js';
export type { FakeTeam, ReplayableFakeTeam } from './fake-team.js';
export type { Faults, FaultTarget } from './faults.js';
export type { ArrivalFilter, FakeWaitOptions, TaskStateFilter } from './wait-filters.js';
export type { ArrivedMessage } from './arrival-log.js';
export type { FakeMember, FakeMessage, FakeTask, FakeTeamOptions, Generation } from './fake-team-options.js';
export type { TeamSnapshot } from './team-snapshot.js';
export type {
  Answer,
  FakeHandOver,
  FullAnswer,
  LeadScript,
  LeadStandIn,
  Reply,
  Scripted,
  StandIn,
  StandInTask,
  StandInTaskPatch,
  TeammateScript,
  TeammateStandIn,
} from './stand-ins/stand-in-types.js';
export type { FileSystem } from './fake-environment.js';
export type { ReplayOptions } from './replay/replay.js';
export { FailedTurn } from './stand-ins/failed-turn.js';
export { scriptedRuntime } from './stand-ins/scripted-runtime.js';
export type { RuntimeScript, ScriptedRuntime, ScriptedTurnContext } from './stand-ins/scripted-runtime.js';
