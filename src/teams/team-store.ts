import * as z from 'zod';
import { withErrorSubject } from '../errors.js';
import { keepHistory } from '../history/keep-history.js';
import { readHistory, type HistoryOptions } from '../history/read-history.js';
import type { Files } from '../files/open-files.js';
import { checkName, checkNewMemberName, checkNewTeamName } from '../protocol/names.js';
import type { Member, TeamConfig } from '../protocol/team-config.js';
import type { HistoryEvent } from '../protocol/team-events.js';
import { checkDuration, checkInput } from '../util/check-input.js';
import { isObject } from '../util/objects.js';
import { checkCall, type WaitOptions } from '../util/wait-options.js';
import { createTeam } from './create-team.js';
import { deleteTeam } from './delete-team.js';
import { bestTeam, listTeams, type TeamQuery, type TeamSummary } from './find-teams.js';
import type { SnapshotOptions, TeamOverview } from '../health/overview.js';
import { readOverview } from '../health/read-overview.js';
import { removeMember } from './remove-member.js';
import {
  checkFields,
  memberOf,
  removableMember,
  withMember,
  withPatch,
  type MemberPatch,
  type NewMember,
} from './roster-edits.js';
import { VERSION } from '../util/version.js';
import { filesFor, type MakeStorage, type TeamStoreOptions } from './store-options.js';

const optionsSchema = z.object({
  description: z.string().optional(),
  force: z.boolean().optional(),
  cwd: z.string().optional(),
  sessionId: z.string().optional(),
  pid: z.int().positive().optional(),
});

/**
 * The teams under one root. Every other class takes a store; share one within a process, since it holds the caches
 * and lines up that process's writes. A store serves only clients from the same version of the package, but processes
 * that run different versions can share a root.
 *
 * Clients refuse a new name of a list, an owner or an inbox that differs from an existing one only in case, in
 * punctuation or by one letter, since it is probably a typo. To use such a name, create the team or add the member first.
 *
 * @example
 * ```ts
 * const store = new TeamStore();
 * await store.create('review');
 * await store.addMember('review', { name: 'bot' });
 * ```
 */
export class TeamStore {
  /** The folder that holds `teams/` and `tasks/`, as an absolute path. */
  readonly root: string;
  readonly #files: Files;

  /** Touches no file. */
  constructor(options?: TeamStoreOptions);
  /** @internal A store on another storage than the disk, for the testing kit. */
  // eslint-disable-next-line @typescript-eslint/unified-signatures -- Only the first signature is published.
  constructor(options: TeamStoreOptions, makeStorage: MakeStorage);
  constructor(options: TeamStoreOptions = {}, makeStorage?: MakeStorage) {
    this.#files = filesFor(options, makeStorage);
    this.root = this.#files.paths.root;
  }

  /** @internal The files change between releases, so they serve only the clients of this version. */
  get internals(): { version: string; files: Files } {
    return { version: VERSION, files: this.#files };
  }

  /**
   * Makes a team with `team-lead` on its roster. The name is up to 64 of `a-z`, `0-9` and `-`, because Claude Code splits
   * any other team over two folders. Existing teams with other names still work.
   */
  create(team: string, options: WaitOptions & { description?: string | undefined } = {}): Promise<TeamConfig> {
    return withErrorSubject({ team }, options, async () => {
      const { description } = checkInput(optionsSchema, options, 'options');
      return createTeam(this.#files, checkNewTeamName(team), description, checkCall(options, ['description']));
    });
  }

  /** A team's config. */
  get(team: string, options: WaitOptions = {}): Promise<TeamConfig> {
    return withErrorSubject({ team }, options, async () => {
      return this.#files.configs.read(checkName(team, 'team'), checkCall(options));
    });
  }

  /** Every team, with or without a config, in the order of their folders. */
  async list(options: WaitOptions = {}): Promise<TeamSummary[]> {
    return listTeams(this.#files, checkCall(options));
  }

  /**
   * The team of a session or a folder. One whose lead is alive goes before one where that is unknown, and one whose
   * lead is dead is never found. A tie is `AMBIGUOUS_TEAM`.
   */
  async find(query: TeamQuery = {}): Promise<TeamSummary | undefined> {
    const { cwd, sessionId, pid } = checkInput(optionsSchema, query, 'query');
    return bestTeam(await this.list(checkCall(query, ['cwd', 'sessionId', 'pid'])), { cwd, sessionId, pid });
  }

  /** The id of every task list, with or without a team. A `TaskQueue` takes one as its `team`. */
  async taskLists(): Promise<string[]> {
    return this.#files.configs.foldersIn(this.#files.paths.tasks);
  }

  /**
   * How each member is doing and where each task stands, for a team or a task list that has none. It changes nothing
   * and takes no lock. The files are read one after another, so a change during the call can show in part.
   *
   * @example
   * ```ts
   * const { members, tasks } = await store.snapshot('review');
   * for (const { name, health, reason } of members) console.log(name, health, reason ?? '');
   * for (const { id, state, concern } of tasks) console.log(id, state, concern ?? '');
   * ```
   */
  snapshot(team: string, options: SnapshotOptions = {}): Promise<TeamOverview> {
    return withErrorSubject({ team }, options, async () => {
      const wait = checkCall(options, ['stalledAfterMs']);
      const stalledAfterMs = checkDuration(options.stalledAfterMs, 'stalledAfterMs');
      return readOverview(this.#files, checkName(team, 'team'), { ...wait, stalledAfterMs });
    });
  }

  /**
   * Starts to keep a team's history, with what the team holds now. Every SDK process, even one that is already running,
   * then adds what it writes. Claude Code's writes are added while a `TeamLead` or `agent-teams record` runs.
   *
   * A second call does no harm. A new team with the name of a deleted one starts with its history off. A history holds
   * the full text of messages and tasks, and grows, even with each renewal of a lease, until
   * `agent-teams prune --history` removes it.
   */
  keepHistory(team: string, options: WaitOptions = {}): Promise<void> {
    return withErrorSubject({ team }, options, async () => {
      await keepHistory(this.#files, checkName(team, 'team'), checkCall(options));
    });
  }

  /**
   * The events of a `TeamWatcher` for each team that has kept a history under this name, oldest first, and each change
   * once. It also works after the team is deleted. For a history too large for an array, use `agent-teams history`.
   *
   * @throws `INVALID_INPUT` if the team exists, but no history was ever kept under its name.
   */
  history(team: string, options: HistoryOptions = {}): Promise<HistoryEvent[]> {
    return withErrorSubject({ team }, options, async () => {
      const wait = checkCall(options, ['since']);
      const events = [];
      for await (const event of readHistory(this.#files, checkName(team, 'team'), { ...wait, since: options.since }))
        events.push(event);
      return events;
    });
  }

  /**
   * Puts a member on the roster. The name is up to 64 of `A-Z`, `a-z`, `0-9`, `_` and `-`, and must differ from the others
   * in more than case. Claude Code could otherwise give two members one inbox.
   */
  addMember(team: string, member: NewMember, options: WaitOptions = {}): Promise<Member> {
    return withErrorSubject({ team, member: isObject(member) ? member.name : undefined }, options, async () => {
      const { configs, limits, storage } = this.#files;
      const fields = checkFields(member, limits.depth);
      const name = checkNewMemberName(fields.name);
      const config = await configs.change(
        checkName(team, 'team'),
        (raw, current) => withMember(raw, current, fields, storage.clock.now()),
        checkCall(options),
      );
      return memberOf(config, name);
    });
  }

  /** Changes some of a member's fields, and returns the member. */
  updateMember(team: string, name: string, patch: MemberPatch, options: WaitOptions = {}): Promise<Member> {
    return withErrorSubject({ team, member: name }, options, async () => {
      const fields = checkFields(patch, this.#files.limits.depth);
      checkName(name, 'member');
      const config = await this.#files.configs.change(
        checkName(team, 'team'),
        (raw, current) => withPatch(raw, current, name, fields),
        checkCall(options),
      );
      return memberOf(config, name);
    });
  }

  /** Takes a member off the roster and frees its unfinished tasks. Its inbox stays. */
  removeMember(team: string, name: string, options: WaitOptions = {}): Promise<void> {
    return withErrorSubject({ team, member: name }, options, async () => {
      const wait = checkCall(options);
      const member = removableMember(await this.get(team, wait), checkName(name, 'member'));
      await removeMember(this.#files, team, member, wait);
    });
  }

  /**
   * Deletes a team with its inboxes and tasks. Without `force` it is `TEAM_ACTIVE` while another process may lead the
   * team, while teammates remain and the lead is not known to be dead, or while a bot or a spawned teammate is not known
   * to be dead. With `force` it also deletes a team whose config is damaged, and a task list that has no team.
   */
  delete(team: string, options: WaitOptions & { force?: boolean | undefined } = {}): Promise<void> {
    return withErrorSubject({ team }, options, async () => {
      const { force = false } = checkInput(optionsSchema, options, 'options');
      await deleteTeam(this.#files, checkName(team, 'team'), force, checkCall(options, ['force']));
    });
  }
}
