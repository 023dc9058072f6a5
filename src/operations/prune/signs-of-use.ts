import type { TeamPlace } from '../../files/config/config-files.js';
import type { Files } from '../../files/open-files.js';
import { processesWithVariable } from '../../platform/processes/process-tree.js';
import { toSlug } from '../../protocol/names.js';
import { teamsIn } from '../../teams/find-teams.js';

const SESSION_ID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/;

/** Every team. One that cannot be read fails the call, since nothing then shows what it uses. */
export async function allTeams({ configs, locker, paths }: Files): Promise<TeamPlace[]> {
  return teamsIn(await configs.foldersIn(paths.teams), (folder) => locker.settle({}, () => configs.tryReadAt(folder)));
}

/** Whether a team may use the task list, the history or the record that has this name. */
export function mayUse({ home, folders, config }: TeamPlace, name: string): boolean {
  // Claude Code spells a team's name in two ways, and a team with no readable config does not say which it uses.
  const spellings = [home, ...folders, config?.leadSessionId ?? home].map(toSlug);
  return spellings.includes(toSlug(name)) || (SESSION_ID.test(name) && home === `session-${name.slice(0, 8)}`);
}

/** The running processes that were told to use a task list. Windows does not show them. */
export async function pidsUsingList(list: string): Promise<number[]> {
  return (await processesWithVariable('CLAUDE_CODE_TASK_LIST_ID', list)).map(({ pid }) => pid);
}
