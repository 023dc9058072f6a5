// A task list needs no team, and an owner or an inbox needs no member. A mistyped name would therefore be a new one, which
// no one else reads or writes. So a name that does not exist is refused if it is a slip of the hand for one that does.
import { basename } from 'node:path';
import { TeamsError } from '../errors.js';
import type { Files } from '../files/open-files.js';
import { toFileName, USER } from '../protocol/names.js';
import { isFileFault } from '../storage/io.js';
import { slipsOf, suggestNames } from '../util/near-names.js';
import { quote } from '../util/text.js';
import type { WaitOptions } from '../util/wait-options.js';

/** Refuses a name that is no team's and no list's, but nearly is. */
export async function refuseTeamSlip({ storage, paths, configs }: Files, team: string): Promise<void> {
  if (await storage.stat(paths.taskList(toFileName(team)))) return;
  // A process may be allowed into its own folders only.
  const namesIn = (folder: string) =>
    storage.list(folder).catch((error: unknown) => {
      if (!isFileFault(error)) throw error;
    });
  const names = new Set([...((await namesIn(paths.teams)) ?? []), ...((await namesIn(paths.tasks)) ?? [])]);
  const meant = slipsOf(team, [...names]);
  if (meant.length === 0 || names.has(toFileName(team)) || (await configs.find(team, {}))) return;
  const hint = `${suggestNames(team, meant)} If the name is right, create its team first.`;
  throw new TeamsError('TEAM_NOT_FOUND', `There is no team or task list ${quote(team)}.`, { team, hint });
}

/** The error for a name that is not among `members`, if it nearly is. */
export function memberSlip(team: string, name: string, members: string[]): TeamsError | undefined {
  const meant = name === USER ? [] : slipsOf(name, members);
  if (meant.length === 0) return undefined;
  const hint = `${suggestNames(name, meant)} If the name is right, add it to the team first.`;
  const message = `Team ${quote(team)} has no member ${quote(name)}.`;
  return new TeamsError('MEMBER_NOT_FOUND', message, { team, member: name, hint });
}

/** Checks the members' names that one client is given. A name that has passed stays good, whoever joins or leaves. */
export class MemberNames {
  private readonly passed: Set<string | undefined>;

  /** `own` is the name of the agent that owns the client, and which uses it before it has joined. */
  constructor(
    private readonly files: Files,
    private readonly team: string,
    own?: string,
  ) {
    this.passed = new Set([own]);
  }

  async refuseSlip(name: string | undefined, options: WaitOptions): Promise<void> {
    if (name === undefined || this.passed.has(name)) return;
    const { configs, paths, storage } = this.files;
    const place = await configs.find(this.team, options);
    const members = place?.config?.members.map((member) => member.name) ?? [];
    const slip = memberSlip(this.team, name, members);
    if (place && slip) {
      // A former member is known by the inbox that it has left. The listing tells "Alice" from "alice" on any disk.
      const hasInbox = (await storage.list(paths.inboxes(place.home)))?.includes(
        basename(paths.inbox(place.home, name)),
      );
      if (!hasInbox || members.map(toFileName).includes(toFileName(name))) throw slip;
    }
    this.passed.add(name);
  }
}
