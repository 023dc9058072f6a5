import { isTeamsError, TeamsWarning } from '../../errors.js';
import { encodeJson, isBlank, keepCopy } from '../../files/json/json-file.js';
import { consumerOf } from '../../protocol/member-kind.js';
import { findMember, isSameMember } from '../../protocol/members.js';
import { foldersOf, LEAD } from '../../protocol/names.js';
import { lockOf } from '../../protocol/paths.js';
import { leadOf, readConfig, type Member, type TeamConfig } from '../../protocol/team-config.js';
import { sessionFile } from '../../runtimes/claude/marker-files.js';
import { withoutMember, type MemberPatch, type NewMember } from '../../teams/roster-edits.js';
import { internalsOf } from '../../teams/store-internals.js';
import type { TeamStore } from '../../teams/team-store.js';
import type { JsonObject } from '../../util/objects.js';

const hasClaude = (config: TeamConfig) => config.members.some(({ name }) => consumerOf(config, name) !== 'other');

/** The whole config at the start of `bytes`, if all that follows is the end of a longer one. */
function withoutTail(bytes: Buffer): Buffer | undefined {
  const whole = bytes.subarray(0, bytes.indexOf('\n}') + 2);
  if (whole.length === bytes.length || bytes.at(-1) !== '}'.charCodeAt(0)) return undefined;
  try {
    JSON.parse(whole.toString());
    return whole;
  } catch {
    return undefined;
  }
}

/**
 * An agent's way to its team's config. Old Claude Code writes that file in place and without its lock at both ends of
 * every turn. Two such writes can overlap and leave a tail, and an exit or a stall in the middle leaves it empty.
 * Those two kinds of damage are mended here, since the whole team would otherwise stall. Any other is left to a person,
 * as is all damage in a team that Claude Code has had no part in.
 */
export class AgentRoster {
  #last: TeamConfig | undefined;
  #hasSeenClaude = false;

  constructor(
    private readonly store: TeamStore,
    private readonly team: string,
  ) {}

  async get(): Promise<TeamConfig> {
    return this.#note(await this.withRepair(() => this.store.get(this.team)));
  }

  /** The member, unless it or the team is gone. */
  async find(name: string): Promise<Member | undefined> {
    return findMember(await this.get().catch(ignoreGone), name);
  }

  async change(edit: (raw: JsonObject, config: TeamConfig) => JsonObject | undefined): Promise<TeamConfig> {
    return this.#note(await this.withRepair(() => internalsOf(this.store).configs.change(this.team, edit)));
  }

  add(member: NewMember): Promise<Member> {
    return this.withRepair(() => this.store.addMember(this.team, member));
  }

  update(name: string, patch: MemberPatch): Promise<Member> {
    return this.withRepair(() => this.store.updateMember(this.team, name, patch));
  }

  /**
   * As `store.removeMember`, but never of a successor: a supervisor can restart a bot just as the lead finds it dead.
   * Says whether the member was there to remove.
   */
  async remove(member: Member): Promise<boolean> {
    const { configs, taskFolders } = internalsOf(this.store);
    if (!isSameMember(await this.find(member.name), member)) return false;
    const { folders } = await configs.locate(this.team);
    await taskFolders.free(folders, member, {});
    const { members } = await this.change((raw, config) =>
      isSameMember(findMember(config, member.name), member) ? withoutMember(raw, config, member.name) : undefined,
    );
    if (members.some(({ name }) => name === member.name)) return false;
    // For a claim that came in between.
    await taskFolders.free(folders, member, {});
    return true;
  }

  #note(config: TeamConfig): TeamConfig {
    this.#hasSeenClaude ||= hasClaude(config);
    return (this.#last = config);
  }

  /** A lead from `launchCommand` is not marked on the roster, but leaves a session file. */
  async #mayBeClaudes(mended: Buffer): Promise<boolean> {
    const { storage, paths } = internalsOf(this.store);
    const config = readConfig(JSON.parse(mended.toString()), this.team, () => undefined).value;
    if (!config) return false;
    const session = sessionFile(paths, this.team, leadOf(config)?.name ?? LEAD);
    return this.#hasSeenClaude || hasClaude(config) || (await storage.stat(session)) !== undefined;
  }

  /** Runs `work`, and once more after a repair if the config stopped it. */
  async withRepair<T>(work: () => Promise<T>): Promise<T> {
    try {
      return await work();
    } catch (error) {
      const configs = foldersOf(this.team).map((folder) => internalsOf(this.store).paths.config(folder));
      if (!isTeamsError(error, 'CORRUPT_FILE') || !error.path || !configs.includes(error.path)) throw error;
      await this.#mend(error.path, error);
      return work();
    }
  }

  async #mend(path: string, cause: Error): Promise<void> {
    const { storage, locker, limits, warn } = internalsOf(this.store);
    await locker.with(lockOf(path), {}, async (held) => {
      const { bytes } = (await storage.read(path, limits.fileBytes)) ?? {};
      if (!bytes) return;
      const mended = isBlank(bytes) ? this.#last && encodeJson(path, this.#last, limits.fileBytes) : withoutTail(bytes);
      if (!mended || !(await this.#mayBeClaudes(mended))) return;
      const what = isBlank(bytes)
        ? 'was left empty, and is now as it was last read.'
        : `had the end of an older version after its own, now cut off. Its bytes are kept in ${await keepCopy(storage, path, bytes)}.`;
      await held.replace(path, mended);
      warn(
        new TeamsWarning('FILE_REPAIRED', `${path} ${what} Claude Code writes it in place, which can do this.`, {
          path,
          cause,
        }),
      );
    });
  }
}

/** For `catch`: turns "the team or the member is gone already" into `undefined`. */
export function ignoreGone(error: unknown): undefined {
  if (!isTeamsError(error, 'TEAM_NOT_FOUND', 'MEMBER_NOT_FOUND')) throw error;
  return undefined;
}
