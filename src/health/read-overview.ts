import { TeamsWarning, type TeamsError } from '../errors.js';
import type { TeamPlace } from '../files/config/config-files.js';
import type { Files } from '../files/open-files.js';
import type { TaskFolder } from '../files/tasks/task-folder.js';
import { claudeGenerationOf } from '../protocol/claude-generation.js';
import { memberKind, runsInLeadProcess } from '../protocol/member-kind.js';
import { predates, stateOf } from '../protocol/members.js';
import { requestIdOf } from '../protocol/messages/parse-message.js';
import { LEAD, toFileName, USER } from '../protocol/names.js';
import { budgetReached, spendingOf } from '../protocol/spending.js';
import { isInternal, type Task } from '../protocol/task-file.js';
import { blockedByFailure, stateOfTask, type TasksById } from '../protocol/task-readiness.js';
import { leadOf, type Member, type TeamConfig } from '../protocol/team-config.js';
import { withoutEmpty } from '../util/objects.js';
import { ABANDONED_AFTER_MS, lastTouched } from './list-age.js';
import { memberHealth, STALLED_AFTER_MS } from './member-health.js';
import { livenessOfMember } from './member-process.js';
import { openRequest } from './open-request.js';
import type { MemberOverview, SnapshotOptions, TaskOverview, TeamOverview, Workload } from './overview.js';
import { TeamMail } from './team-mail.js';

/** What was read of a team, from which its overview follows. */
interface Reading {
  files: Files;
  place: TeamPlace | undefined;
  list: TaskFolder;
  mail: TeamMail;
  tasks: Task[];
  /** The ids of the tasks that wait for one that was given up or cancelled. */
  behindFailure: Set<string>;
  now: number;
  stalledAfterMs: number;
}

const isOwner = ({ name, agentId }: Pick<Member, 'name'> & Partial<Member>, { owner }: Task) =>
  owner !== undefined && (owner === name || owner === agentId);

function workloadOf({ mail, tasks }: Reading, who: Pick<Member, 'name'> & Partial<Member>): Workload {
  const { name, joinedAt = -Infinity } = who;
  const workingOn = tasks.filter((task) => task.status === 'in_progress' && isOwner(who, task)).map(({ id }) => id);
  const unread = mail.unread(name);
  // Quiet mail is meant to wait in a lead's inbox.
  const due = name === LEAD ? mail.messages(name, ({ read }) => !read).filter(({ wake }) => wake !== false) : unread;
  const oldest = due.reduce((least, { timestamp }) => Math.min(least, Date.parse(timestamp) || Infinity), Infinity);
  return {
    name,
    workingOn,
    unread: mail.isUnreadable(name) ? null : unread.length,
    // A member that has only just started is not to blame for the time that its mail waited before.
    ...(oldest < Infinity && { unreadSince: Math.max(oldest, joinedAt) }),
  };
}

/** A count that cannot be read must not hide the team's health. */
function overBudget(config: TeamConfig): string | undefined {
  try {
    return budgetReached(spendingOf(config));
  } catch {
    return undefined;
  }
}

async function memberOverview(
  reading: Reading,
  config: TeamConfig,
  { member, process }: { member: Member; process: MemberOverview['process'] },
): Promise<MemberOverview> {
  const { files, place, mail, tasks, now, stalledAfterMs } = reading;
  const { name, isActive } = member;
  const lead = leadOf(config)?.name ?? LEAD;
  const bot = memberKind(config, member.name) === 'bot';
  const sent =
    name === lead ? [] : mail.messages(lead, (entry) => entry.from === name && !predates(entry, member, now));
  const keepsAnswers =
    bot && !mail.isUnreadable(name) && !(await files.storage.stat(files.paths.archive(place?.folders[0] ?? '', name)));
  const answeredIds = () => new Set(mail.messages(name, () => true).map(({ payload }) => requestIdOf(payload)));
  const request = process === 'dead' ? undefined : openRequest({ sent, answeredIds, keepsAnswers, isBot: bot });
  // Older Claude Code often has `isActive` the wrong way round.
  const isOlderClaude = !bot && claudeGenerationOf(sent) === 'older';
  const isInTurn = name === lead || runsInLeadProcess(member) || isOlderClaude ? undefined : isActive;
  const workload = workloadOf(reading, member);
  const held = tasks.filter((task) => task.status === 'in_progress' && isOwner(member, task));
  const { unreadSince } = workload;
  const outage = stateOf(member)?.outage;
  const health = memberHealth({
    process,
    isBot: bot,
    isInTurn,
    held,
    unreadSince,
    request,
    outage,
    overBudget: overBudget(config),
    now,
    stalledAfterMs,
  });
  return { ...workload, ...health, process, ...(request && { request }) };
}

async function concernOf(reading: Reading, task: Task, members: MemberOverview[]): Promise<TaskOverview['concern']> {
  const { files, place, list, mail, now, stalledAfterMs } = reading;
  const { id, owner, lease, freedFrom } = task;
  if (reading.behindFailure.has(id)) return 'blocker-failed';
  if (owner === undefined) return freedFrom && !members.some(({ name }) => name === freedFrom) ? 'bot-left' : undefined;
  const roster = place?.config?.members;
  const member = members[roster?.findIndex((each) => isOwner(each, task)) ?? -1];
  if (member?.health === 'dead') return 'owner-dead';
  if (lease) return lease.expiresAt <= now ? 'lease-expired' : undefined;
  if (!roster || member || owner === USER) return undefined;
  // A worker need not be on the roster. But only a member gets an inbox, which stays when it leaves.
  if (mail.fileNames.includes(toFileName(owner))) return 'owner-left';
  const changedAt = (await files.storage.stat(list.pathOf(id)))?.modifiedAt ?? now;
  return now - changedAt >= stalledAfterMs ? 'owner-absent' : undefined;
}

/** A team or a task list, once it is found. */
export interface OverviewSource {
  name: string;
  place: TeamPlace | undefined;
  list: TaskFolder;
  onUnreadable: (error: TeamsError) => void;
  /** Gives the tasks, in place of a read of the whole list. The members' health needs only the running tasks. */
  readTasks?: (() => Promise<TasksById>) | undefined;
}

/** Takes no lock and writes nothing. `tasksById` also has the tasks that are internal or cannot be read. */
export async function overviewOf(
  files: Files,
  { name, place, list, onUnreadable, readTasks }: OverviewSource,
  { stalledAfterMs = STALLED_AFTER_MS, ...wait }: SnapshotOptions,
): Promise<{ overview: TeamOverview; tasksById: TasksById }> {
  const config = place?.config;
  // The processes and the time come first. During the reads, a member can leave and exit, or a lease can be renewed.
  const roster = config?.members.map((member) => ({ member, process: livenessOfMember(config, member) })) ?? [];
  const now = files.storage.clock.now();
  const mail = place ? await TeamMail.read(files, place, wait, onUnreadable) : new TeamMail();
  const tasksById = await (readTasks?.() ?? list.readAll(wait));
  const listed = [...tasksById.values()].flatMap((task) => (task && !isInternal(task) ? task : []));
  const reading = {
    files,
    place,
    list,
    mail,
    tasks: listed,
    behindFailure: blockedByFailure(listed),
    now,
    stalledAfterMs,
  };

  const members: MemberOverview[] = [];
  if (config) for (const entry of roster) members.push(await memberOverview(reading, config, entry));
  const tasks: TaskOverview[] = [];
  for (const task of listed) {
    const state = stateOfTask(task, tasksById, now);
    const isOver = state === 'completed' || state === 'failed' || state === 'cancelled';
    tasks.push({
      ...task,
      state,
      ...withoutEmpty({ concern: isOver ? undefined : await concernOf(reading, task, members) }),
    });
  }
  const known = new Set(roster.flatMap(({ member }) => [member.name, toFileName(member.name), member.agentId]));
  const workers = listed.flatMap(({ status, owner }) => (status === 'in_progress' ? (owner ?? []) : []));
  const others = [...new Set([...mail.fileNames, ...workers])]
    .filter((other) => !known.has(other))
    .map((other) => workloadOf(reading, { name: other }));
  const changedAt = place ? -Infinity : await lastTouched(files, list.path);
  const abandoned = changedAt > -Infinity && now - changedAt >= ABANDONED_AFTER_MS && { abandonedSince: changedAt };
  return { overview: { name, hasTeam: !!place, at: now, members, others, tasks, ...abandoned }, tasksById };
}

/** The overview of a team, or of a task list that has none. An inbox that cannot be read causes a warning. */
export async function readOverview(
  files: Files,
  team: string,
  options: SnapshotOptions,
  readTasks?: OverviewSource['readTasks'],
): Promise<TeamOverview> {
  const { configs, taskFolders, storage, warnOnce } = files;
  const wait = { signal: options.signal, timeoutMs: options.timeoutMs };
  const { list } = await taskFolders.open(team, wait);
  const place = await configs.find(team, wait);
  if (place?.damage) throw place.damage;
  if (!place && !(await storage.stat(list.path))) throw await configs.notFound(team);
  const onUnreadable = (cause: TeamsError) =>
    warnOnce(new TeamsWarning('FILE_SKIPPED', cause.message, { cause, path: cause.path, team }));
  return (await overviewOf(files, { name: place?.name ?? team, place, list, onUnreadable, readTasks }, options))
    .overview;
}
