export { createFakeTeam } from './create.js';
export type { FakeTeam } from './fake-team.js';
export type { Faults, FaultTarget } from './faults.js';
export type { ArrivalFilter, FakeWaitOptions, TaskStateFilter } from './filter.js';
export type { ArrivedMessage } from './history.js';
export type { FakeMember, FakeMessage, FakeTask, FakeTeamOptions, Generation } from './options.js';
export type { TeamSnapshot } from './snapshot.js';
export type {
  Answer,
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
} from './stand-in-types.js';
export type { FileSystem } from './world.js';
