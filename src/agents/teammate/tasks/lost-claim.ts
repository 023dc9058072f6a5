import { isTeamsError } from '../../../errors.js';

/** For `catch`: turns "the task is no longer the caller's" into `undefined`. */
export function rethrowUnlessLost(error: unknown): undefined {
  if (!isTeamsError(error, 'CLAIM_LOST', 'TASK_TAKEN', 'TASK_BLOCKED', 'TASK_NOT_FOUND', 'TEAM_NOT_FOUND')) throw error;
  return undefined;
}
