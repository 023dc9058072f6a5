import { isTeamsError, TeamsError, type TeamStore, type TeamSummary } from '../index.js';
import { foldersOf, toFileName } from '../protocol/names.js';
import { suggestNames } from '../util/near-names.js';
import { quote } from '../util/text.js';
import type { Context } from './command.js';

/** The team from `--team`, or else this folder's, or else the only live one. */
export async function pickTeam({ args, store, host }: Context): Promise<string> {
  const given = args.get('team');
  if (given !== undefined) return given;
  try {
    const found = (await store.find({ cwd: host.cwd() })) ?? (await store.find());
    if (found) return found.name;
  } catch (cause) {
    if (!isTeamsError(cause, 'AMBIGUOUS_TEAM')) throw cause;
    throw new TeamsError(cause.code, cause.message.replace(/Name one.*$/, 'Name one with --team.'), { cause });
  }
  const names = (await store.list()).map(({ name }) => quote(name));
  const way = names.length > 0 ? `Name one with --team: ${names.join(', ')}.` : 'Make one with "team create".';
  throw new TeamsError('TEAM_NOT_FOUND', `There is no live team in ${store.root}. ${way}`);
}

/** The team of this name, or in the folder of this name. */
export function teamAmong(teams: TeamSummary[], team: string): TeamSummary | undefined {
  return (
    teams.find(({ name }) => name === team) ??
    teams.find(({ name, config }) => (config ? foldersOf(name).includes(team) : name === toFileName(team)))
  );
}

export async function summaryOf(store: TeamStore, team: string): Promise<TeamSummary> {
  const teams = await store.list();
  const found = teamAmong(teams, team);
  if (found) return found;
  const hint = suggestNames(
    team,
    teams.map(({ name }) => name),
  );
  throw new TeamsError('TEAM_NOT_FOUND', `There is no team ${quote(team)} in ${store.root}. ${hint}`);
}

/** A team, or a task list with no team. A queue takes any name, so a typo would start a list that no one reads. */
export async function pickList(context: Context): Promise<string> {
  const team = await pickTeam(context);
  if (!(await context.store.taskLists()).includes(toFileName(team))) await summaryOf(context.store, team);
  return team;
}

/** Whose inboxes a team can have: its members', and any other that exists. */
export function inboxNames({ config, inboxes }: TeamSummary): string[] {
  const members = new Map(config?.members.map(({ name }) => [toFileName(name), name]));
  return [...members.values(), ...inboxes.filter((name) => !members.has(name))];
}
