import type { Files } from '../files/open-files.js';
import type { Member, TeamConfig } from '../protocol/team-config.js';
import type { WaitOptions } from '../util/wait-options.js';
import { withoutMember } from './roster-edits.js';

export interface RemoveOptions extends WaitOptions {
  /** Asked under the config's lock. If it says no, the roster stays as it is. */
  onlyIf?: (config: TeamConfig) => boolean;
}

/** Takes a member off the roster and frees its unfinished tasks. Returns the config as it is afterwards. */
export async function removeMember(
  files: Files,
  team: string,
  member: Member,
  options: RemoveOptions,
): Promise<TeamConfig> {
  const { configs, taskFolders } = files;
  const { onlyIf = () => true, ...wait } = options;
  const { folders } = await configs.locate(team, wait);
  // The tasks are freed first, so that a crash leaves a member who can be removed again.
  await taskFolders.free(folders, member, wait);
  const config = await configs.change(
    team,
    (raw, current) => (onlyIf(current) ? withoutMember(raw, current, member.name) : undefined),
    wait,
  );
  // They are freed again for a claim that came in between.
  if (!config.members.some(({ name }) => name === member.name)) await taskFolders.free(folders, member, {});
  return config;
}
