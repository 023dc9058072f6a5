import { livenessOf } from '../platform/identity/process-identity.js';
import { stateOf } from '../protocol/members.js';
import type { TeamConfig } from '../protocol/team-config.js';

/** The tasks that are not finished, whatever their files say, because a runtime's turn on them still runs. */
export function tasksInTurns(config: TeamConfig | undefined): Set<string> {
  const states = (config?.members ?? []).map(stateOf);
  return new Set(
    states.flatMap((state) => (state?.turnTask && livenessOf(state.process) !== 'dead' ? state.turnTask : [])),
  );
}
