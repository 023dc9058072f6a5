import { ignoring, TeamsError } from '../../../errors.js';

export function claimLost(id: string, what = 'is no longer yours'): TeamsError {
  return new TeamsError('CLAIM_LOST', `Task ${id} ${what}.`, { taskId: id });
}

/** For `catch`: turns "the task is no longer the caller's" into `undefined`. */
export const rethrowUnlessLost = ignoring(
  'CLAIM_LOST',
  'TASK_TAKEN',
  'TASK_BLOCKED',
  'TASK_NOT_FOUND',
  'TEAM_NOT_FOUND',
);
