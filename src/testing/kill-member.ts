import { TeamsError } from '../errors.js';
import type { Files } from '../files/open-files.js';
import { findMember, stateOf, suggestMembers } from '../protocol/members.js';
import { SDK_KEY } from '../protocol/names.js';
import { leadOf } from '../protocol/team-config.js';
import { withMember, withPatch } from '../teams/roster-edits.js';
import { patched } from '../util/objects.js';
import { quote } from '../util/text.js';
import type { FakeProcess } from './fake-process.js';
import type { ClaudeLead } from './stand-ins/claude-lead.js';

/** No system gives out this process id, so whoever checks it finds the process dead. */
const DEAD = { pid: 2 ** 31 - 1 };

/** Kills the members of one fake team. */
export class Killer {
  readonly processes: FakeProcess[] = [];

  constructor(
    private readonly files: Files,
    private readonly team: string,
    /** The lead's stand-in, which is a new one after each kill. */
    public lead: ClaudeLead,
  ) {}

  async kill(name: string): Promise<void> {
    const { team } = this;
    const config = await this.files.configs.read(team, {});
    const member = findMember(config, name);
    if (!member) {
      const message = `${quote(name)} is not on the fake team's roster. ${suggestMembers(name, config.members)}`;
      throw new TeamsError('MEMBER_NOT_FOUND', message);
    }
    const isLead = member === leadOf(config);
    const victim = this.processes.findLast(
      (each) => each.name === member.name && each.agent.team === team && each.agent.isRunning(),
    );
    const recorded = isLead ? config.leadProcess : stateOf(member)?.process;
    if (victim) {
      const dead = [victim, ...victim.hosted.filter(({ agent }) => agent.isRunning())];
      await victim.kill();
      for (const each of dead) await this.recordDeath(each.name);
    } else if (recorded && !isLead && recorded.pid !== DEAD.pid) {
      throw new TeamsError(
        'INVALID_INPUT',
        `${quote(name)} runs on no store of the fake team, so it cannot be killed.`,
      );
    } else if (isLead) {
      await this.lead.kill();
      await this.recordDeath(member.name);
      this.lead = this.lead.successor(() =>
        this.files.configs.change(team, (raw) => patched(raw, { leadProcess: null })),
      );
    } else {
      await this.lead.teammate(member.name).kill();
      await this.recordDeath(member.name);
      this.lead.replaceTeammate(member.name, () =>
        this.files.configs.change(team, (raw, now) =>
          findMember(now, member.name)
            ? withPatch(raw, now, member.name, { [SDK_KEY]: null })
            : withMember(raw, now, patched(member, { [SDK_KEY]: null }), this.files.storage.clock.now()),
        ),
      );
    }
  }

  /** All members share the test's process, so the config is made to name one that has ended. */
  private async recordDeath(name: string): Promise<void> {
    await this.files.configs.change(this.team, (raw, config) => {
      const member = findMember(config, name);
      if (!member) return undefined;
      if (member === leadOf(config)) return { ...raw, leadProcess: DEAD };
      return withPatch(raw, config, name, { [SDK_KEY]: { ...stateOf(member), process: DEAD } });
    });
  }
}
