import { problemOf, TeamsError } from '../errors.js';

/** The same failure with other advice, for a front end whose user has flags where a program has options. */
export function replaceHint(error: TeamsError, hint: string): TeamsError {
  const { code, path, position, team, member, taskId } = error;
  return new TeamsError(code, problemOf(error), { cause: error, path, position, team, member, taskId, hint });
}
