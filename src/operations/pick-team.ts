import { isTeamsError, TeamsError } from '../errors.js';
import { projectFolders } from '../platform/project-folders.js';
import { foldersOf, toFileName } from '../protocol/names.js';
import type { TeamSummary } from '../teams/find-teams.js';
import type { TeamStore } from '../teams/team-store.js';
import { suggestNames } from '../util/near-names.js';
import { quote } from '../util/text.js';
import { replaceHint } from './replace-hint.js';

/** What a front end knows about which team its user means. */
export interface TeamChoice {
  /** The team that the user named, if any. */
  team?: string | undefined;
  /** The folder in which the user works. It is asked for only when no team is named. */
  cwd: () => string;
  /** Whether nothing will be changed, so that the team of another project will do. */
  isReading?: boolean;
  /** How a user of this front end names a team and makes one. Each is a sentence without its full stop. */
  hints: { nameOne: string; makeOne: string };
}

/** The team that was named, or else the team of the user's project, or else, for reading, the only live team. */
export async function pickTeam(store: TeamStore, { team, cwd, hints, isReading }: TeamChoice): Promise<string> {
  if (team !== undefined) return team;
  try {
    for (const folder of [...projectFolders(cwd()), ...(isReading ? [undefined] : [])]) {
      const found = await store.find({ cwd: folder });
      if (found) return found.name;
    }
  } catch (error) {
    throw isTeamsError(error, 'AMBIGUOUS_TEAM') ? replaceHint(error, `${hints.nameOne}.`) : error;
  }
  const names = (await store.list()).map(({ name }) => quote(name));
  const hint = names.length > 0 ? `${hints.nameOne}: ${names.join(', ')}.` : `${hints.makeOne}.`;
  const where = isReading || names.length === 0 ? `in ${store.root}` : `that works in ${cwd()}`;
  throw new TeamsError('TEAM_NOT_FOUND', `There is no live team ${where}.`, { hint });
}

/**
 * The same as `pickTeam`, but a task list with no team will do too. The list or its team must exist: a `TaskQueue`
 * takes any name, so a typo would start a list that no one reads.
 */
export async function pickTaskList(store: TeamStore, choice: TeamChoice): Promise<string> {
  const team = await pickTeam(store, choice);
  if (!(await hasTaskList(store, team))) await summaryOf(store, team);
  return team;
}

export async function hasTaskList(store: TeamStore, team: string): Promise<boolean> {
  return (await store.taskLists()).includes(toFileName(team));
}

/** The team of this name, or else the team in the folder of this name. */
export function teamAmong(teams: TeamSummary[], team: string): TeamSummary | undefined {
  return (
    teams.find(({ name }) => name === team) ??
    teams.find(({ name, config }) => (config ? foldersOf(name).includes(team) : name === toFileName(team)))
  );
}

/** The summary of one team. If there is no such team, the error suggests similar names. */
export async function summaryOf(store: TeamStore, team: string): Promise<TeamSummary> {
  const teams = await store.list();
  const found = teamAmong(teams, team);
  if (found) return found;
  const names = teams.map(({ name }) => name);
  const hint = suggestNames(team, names);
  throw new TeamsError('TEAM_NOT_FOUND', `There is no team ${quote(team)} in ${store.root}.`, { hint, team });
}
