import type { Files } from '../files/open-files.js';
import { memberKind } from '../protocol/member-kind.js';
import { findMember } from '../protocol/members.js';
import type { Member, TeamConfig } from '../protocol/team-config.js';
import type { WaitOptions } from '../util/wait-options.js';
import { withoutMember } from './roster-edits.js';

export interface RemoveOptions extends WaitOptions {
  /** Asked before each task is freed, and under the config's lock. Once it says no, nothing more is changed. */
  onlyIf?: (config: TeamConfig) => boolean;
  /** Is told of each task that is freed. */
  onFreed?: ((id: string) => void) | undefined;
  /** The member died, so each task that it was working on counts a crash. */
  crashed?: boolean | undefined;
}

/** Takes a member off the roster and frees its unfinished tasks. Returns the config as it is afterwards. */
export async function removeMember(
  files: Files,
  team: string,
  member: Member,
  options: RemoveOptions,
): Promise<TeamConfig> {
  const { configs, taskFolders } = files;
  const { onlyIf = () => true, onFreed, crashed, ...wait } = options;
  const { folders, config: before } = await configs.locate(team, wait);
  const isBot = memberKind(before, member.name) === 'bot';
  // The tasks are freed first, so that a crash leaves a member who can be removed again.
  const isReplaced = async () => {
    const current = await configs.read(team, wait);
    return findMember(current, member.name) !== undefined && !onlyIf(current);
  };
  await taskFolders.free(folders, member, { ...wait, hasSuccessor: isReplaced, onFreed, crashed, isBot });
  const config = await configs.change(
    team,
    (raw, current) => (onlyIf(current) ? withoutMember(raw, current, member.name) : undefined),
    wait,
  );
  if (findMember(config, member.name)) return config;
  // They are freed again for a claim that came in between.
  const isListedAgain = async () => findMember(await configs.read(team), member.name) !== undefined;
  await taskFolders.free(folders, member, { hasSuccessor: isListedAgain, onFreed, isBot });
  return config;
}
