import { TeamsError, TeamsWarning } from '../../errors.js';
import type { TeamPlace } from '../../files/config/config-files.js';
import { readConnection } from '../../session/records/connection.js';
import type { Files } from '../../files/open-files.js';
import { isLeadNotPolling, isSessionTeam } from '../../protocol/member-kind.js';
import { suggestMembers } from '../../protocol/members.js';
import { toFileName, USER } from '../../protocol/names.js';
import { isMissing } from '../../storage/io.js';
import { deadRecipientProblem } from '../../health/dead-recipient.js';
import { memberSlip } from '../../teams/refuse-slips.js';
import { lockDeadline, raceDeadline } from '../../util/async/deadline.js';
import { SharedRun } from '../../util/async/shared-run.js';
import { quote } from '../../util/text.js';
import type { WaitOptions } from '../../util/wait-options.js';
import { InboxWriteBatcher } from './inbox-write-batcher.js';
import type { OutgoingMessage } from './outgoing-message.js';
import { PendingSend, type SentMessage } from './pending-send.js';

const BATCHERS_KEPT = 100;

interface Roster {
  place: TeamPlace;
  /** The members' names. In a team with no config, they are the names of the inboxes. */
  names: string[];
  /** Whether the lead is a session whose hook hands it its mail. */
  isConnected: boolean;
  /** The inbox's path for each recipient that has been checked. One reading of the roster can serve thousands of sends. */
  inboxes: Map<string, string>;
}

/** Sends to one team's inboxes, in the order of the calls. */
export class Outbox {
  private readonly batchers = new Map<string, InboxWriteBatcher>();
  /** Readings of the roster end in the order in which they were asked for, which keeps the sends in order. */
  private readonly rosterReads = new SharedRun(() => this.readRoster());
  /** The sends that wait for the next reading. */
  private unrouted: { reading: Promise<Roster>; sends: PendingSend[] } | undefined;

  constructor(
    private readonly files: Files,
    private readonly team: string,
    private readonly minWriteIntervalMs = 0,
  ) {}

  send(to: string, outgoing: OutgoingMessage, options: WaitOptions): Promise<SentMessage> {
    const pending = new PendingSend(this.files.storage.clock, this.team, to, outgoing, options);
    this.route(pending);
    return pending.sent;
  }

  /** Starts a send to everyone but the sender. */
  broadcast(outgoing: OutgoingMessage, options: WaitOptions): Promise<{ to: string; sent: Promise<SentMessage> }[]> {
    let isLate = false;
    // Later sends must not join the earlier ones, which are posted before this broadcast.
    this.unrouted = undefined;
    const started = this.rosterReads.run().then((roster) => {
      if (isLate || options.signal?.aborted) return [];
      // Two names can share a file, which must not get the message twice.
      const byFile = new Map(roster.names.map((name) => [toFileName(name), name]));
      byFile.delete(toFileName(outgoing.from));
      if (!roster.place.config) byFile.delete(USER);
      return [...byFile.values()].map((to) => {
        const pending = new PendingSend(this.files.storage.clock, this.team, to, outgoing, options);
        this.post(roster, pending);
        return { to, sent: pending.sent };
      });
    });
    return this.awaitRoster(options, started).finally(() => (isLate = true));
  }

  /** Fails as a send to this name would. */
  async checkRecipient(to: string, options: WaitOptions): Promise<void> {
    this.checkName(await this.awaitRoster(options, this.rosterReads.run()), to);
  }

  private awaitRoster<T>(options: WaitOptions, work: Promise<T>): Promise<T> {
    const message = `Gave up waiting for the roster of ${quote(this.team)}, which is being written. Nothing was sent.`;
    const deadline = lockDeadline(options, () => new TeamsError('LOCK_TIMEOUT', message));
    return raceDeadline(this.files.storage.clock, deadline, work);
  }

  /** Posts a send after a reading of the roster that starts from now on. */
  private route(pending: PendingSend): void {
    const reading = this.rosterReads.run();
    if (this.unrouted?.reading !== reading) {
      this.unrouted = { reading, sends: [] };
      void this.postAll(reading, this.unrouted.sends);
    }
    this.unrouted.sends.push(pending);
  }

  private async postAll(reading: Promise<Roster>, sends: PendingSend[]): Promise<void> {
    const fail = (pending: PendingSend, error: unknown) => {
      pending.fail(error);
      if (!pending.isSettled) this.route(pending);
    };
    let roster: Roster;
    try {
      roster = await reading;
    } catch (error) {
      for (const pending of sends.splice(0)) fail(pending, error);
      return;
    }
    for (const pending of sends.splice(0)) {
      try {
        this.post(roster, pending);
      } catch (error) {
        fail(pending, error);
      }
    }
  }

  private async readRoster(): Promise<Roster> {
    const place = await this.files.configs.locate(this.team, { timeoutMs: Math.max(this.files.locker.timeoutMs, 1) });
    if (place.damage) throw place.damage;
    const names = place.config?.members.map(({ name }) => name) ?? (await this.files.configs.inboxesOf(place));
    const isSession = place.config !== undefined && isSessionTeam(place.config);
    // The session's record decides only a warning, so a record that cannot be read must not fail the send.
    const connection = isSession ? await readConnection(this.files, place.home).catch(() => undefined) : undefined;
    return { place, names, isConnected: connection !== undefined, inboxes: new Map() };
  }

  private checkName({ place, names }: Roster, to: string): void {
    if (to === USER || names.includes(to) || (!place.config && names.includes(toFileName(to)))) return;
    const what = place.config ? 'member' : 'config, and no inbox for';
    const message = `Team ${quote(this.team)} has no ${what} ${quote(to)}.`;
    const hint = suggestMembers(to, place.config?.members ?? names.map((name) => ({ name })));
    throw new TeamsError('MEMBER_NOT_FOUND', message, { hint, team: this.team, member: to });
  }

  /** Checks a recipient, warns if its mail will wait, and returns the path of its inbox. */
  private admit(roster: Roster, to: string): string {
    this.checkName(roster, to);
    const { config, folders, home } = roster.place;
    const path = this.files.paths.inbox(folders[0] ?? home, to);
    const problem = deadRecipientProblem(config, to);
    if (problem)
      this.files.warnOnce(new TeamsWarning('RECIPIENT_DEAD', problem, { path, team: this.team, member: to }));
    if (config && !roster.isConnected && isLeadNotPolling(config, to)) {
      const message =
        `The lead of ${quote(config.name)} is a Claude Code session that is not connected. It reads its inbox only ` +
        'while a teammate that it spawned is on the roster, and there is none, so messages wait there. ' +
        'Run "npx agent-teams-sdk connect" in its project, and start Claude Code again.';
      this.files.warnOnce(new TeamsWarning('LEAD_NOT_LISTENING', message, { path }));
    }
    roster.inboxes.set(to, path);
    return path;
  }

  private post(roster: Roster, pending: PendingSend): void {
    const path = roster.inboxes.get(pending.to) ?? this.admit(roster, pending.to);
    const { config, folders, home } = roster.place;
    const slip = config && memberSlip(this.team, pending.message.from, roster.names);
    if (slip) throw slip;
    if (this.batchers.size > BATCHERS_KEPT)
      for (const batcher of this.batchers.values()) if (batcher.isIdle) this.batchers.delete(batcher.path);
    const batcher = this.batchers.get(path) ?? new InboxWriteBatcher(this.files, path, this.minWriteIntervalMs);
    this.batchers.set(path, batcher);
    const color = config?.members.find(({ name }) => name === pending.message.from)?.color;
    batcher.add(pending, color, () => this.makeInboxes(folders[0] ?? home, home));
  }

  private async makeInboxes(folder: string, home: string): Promise<void> {
    const { storage, paths, configs } = this.files;
    try {
      if (folder !== home) {
        await storage.makeFolder(paths.team(folder));
        // The team was deleted meanwhile, and its second folder must not bring it back.
        if (!(await storage.stat(paths.team(home)))) await storage.removeFolder(paths.team(folder));
      }
      await storage.makeFolder(paths.inboxes(folder));
    } catch (error) {
      throw isMissing(error) ? await configs.notFound(this.team) : error;
    }
  }
}
