import { ignoring, isTeamsError } from '../../errors.js';
import { mayBeClaudeCode, memberKind } from '../../protocol/member-kind.js';
import { findMember, isSameMember } from '../../protocol/members.js';
import { foldersOf, LEAD } from '../../protocol/names.js';
import { leadOf, readConfig, type Member, type TeamConfig } from '../../protocol/team-config.js';
import { removeMember, type RemoveOptions } from '../../teams/remove-member.js';
import type { MemberPatch, NewMember } from '../../teams/roster-edits.js';
import { internalsOf } from '../../teams/store-internals.js';
import type { TeamStore } from '../../teams/team-store.js';
import type { JsonObject } from '../../util/objects.js';
import { repairConfig } from './repair-config.js';

export type RemovalOptions = Pick<RemoveOptions, 'onFreed' | 'crashed'>;

const hasClaude = (config: TeamConfig) => config.members.some(({ name }) => mayBeClaudeCode(memberKind(config, name)));

/** An agent's access to its team's config, which it repairs where Claude Code 2.1.47 may have damaged it. */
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
   * Removes the member, unless a new process has taken its name: a bot can restart just as the lead finds it dead.
   * Says whether the member was there to remove.
   */
  async remove(member: Member, options?: RemovalOptions): Promise<boolean> {
    if (!isSameMember(await this.find(member.name), member)) return false;
    const onlyIf = (config: TeamConfig) => isSameMember(findMember(config, member.name), member);
    const files = internalsOf(this.store);
    const after = await this.withRepair(() => removeMember(files, this.team, member, { ...options, onlyIf }));
    return !findMember(this.#note(after), member.name);
  }

  #note(config: TeamConfig): TeamConfig {
    this.#hasSeenClaude ||= hasClaude(config);
    return (this.#last = config);
  }

  /** Only a team with Claude Code in it is repaired. A lead from `launchCommand` is not marked on the roster, but leaves a session file. */
  async #mayHaveClaude(repaired: Buffer): Promise<boolean> {
    const { storage, paths } = internalsOf(this.store);
    const config = readConfig(JSON.parse(repaired.toString()), this.team, () => undefined).value;
    if (!config) return false;
    const session = paths.session(this.team, leadOf(config)?.name ?? LEAD);
    return this.#hasSeenClaude || hasClaude(config) || (await storage.stat(session)) !== undefined;
  }

  /** Runs `work`, and once more after a repair if the config stopped it. */
  async withRepair<T>(work: () => Promise<T>): Promise<T> {
    try {
      return await work();
    } catch (error) {
      const configs = foldersOf(this.team).map((folder) => internalsOf(this.store).paths.config(folder));
      if (!isTeamsError(error, 'CORRUPT_FILE') || !error.path || !configs.includes(error.path)) throw error;
      await repairConfig(internalsOf(this.store), {
        path: error.path,
        cause: error,
        lastRead: this.#last,
        isAllowed: (repaired) => this.#mayHaveClaude(repaired),
      });
      return work();
    }
  }
}

/** For `catch`: turns "the team or the member is gone already" into `undefined`. */
export const ignoreGone = ignoring('TEAM_NOT_FOUND', 'MEMBER_NOT_FOUND');
