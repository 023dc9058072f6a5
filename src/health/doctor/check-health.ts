import { isTeamsError } from '../../errors.js';
import type { TeamPlace } from '../../files/config/config-files.js';
import { runsInLeadProcess } from '../../protocol/member-kind.js';
import { findMember } from '../../protocol/members.js';
import { LEAD, USER } from '../../protocol/names.js';
import { budgetReached, spendingOf } from '../../protocol/spending.js';
import { leadOf, type TeamConfig } from '../../protocol/team-config.js';
import { STALLED_AFTER_MS } from '../member-health.js';
import type { MemberOverview, TaskOverview, TeamOverview, Workload } from '../overview.js';
import { overviewOf } from '../read-overview.js';
import { counted, few, quote, shortDuration } from '../../util/text.js';
import type { DoctorRun } from './doctor-run.js';
import type { TentativeFinding } from './finding.js';

type Team = TeamPlace & { config: TeamConfig };

function deadMember(run: DoctorRun, { home }: Team, { name, unread }: MemberOverview, tasks: TaskOverview[]) {
  const ids = tasks.filter(({ owner, concern }) => owner === name && concern).map(({ id }) => `#${id}`);
  const left = [
    ids.length > 0 && ` It owns ${counted(ids.length, 'unfinished task')}: ${few(ids)}.`,
    unread && ` Its inbox holds ${counted(unread, 'unread message')}.`,
  ].filter(Boolean);
  run.report({
    code: 'DEAD_MEMBER',
    severity: 'fault',
    path: run.files.paths.config(home),
    problem: `The process of ${quote(name)} has ended, so no one reads what is sent to it.${left.join('')}`,
    cure: 'Start it again under the same name, or take it off the roster, which frees its tasks.',
    command: run.command('team leave', home, undefined, `--as=${name}`),
    fingerprint: name,
  });
}

function unreadMail(run: DoctorRun, { home, folders }: TeamPlace, { name, unread, unreadSince }: Workload, at: number) {
  const path = run.files.paths.inbox(folders[0] ?? home, name);
  if (!unread || unreadSince === undefined || at - unreadSince < STALLED_AFTER_MS) return;
  if (run.findings.some((other) => other.path === path && other.code === 'LEAD_NOT_LISTENING')) return;
  run.report({
    code: 'UNREAD_MAIL',
    severity: 'note',
    path,
    problem: `It holds ${counted(unread, 'unread message')}, and the oldest has waited ${shortDuration(at - unreadSince)}.`,
    cure: name === USER ? 'Read the mail.' : `Check that ${quote(name)} still runs. Mail can wait during a long turn.`,
    command: run.command('inbox', home, name),
  });
}

function checkMember(run: DoctorRun, team: Team, member: MemberOverview, { at, tasks }: TeamOverview): void {
  const { name, health, reason = '', request } = member;
  const { config, home, folders } = team;
  const { paths } = run.files;
  const lead = leadOf(config)?.name ?? LEAD;
  if (health === 'dead') {
    const entry = findMember(config, name);
    // The end of the lead's process has a finding of its own.
    if (name !== lead && entry && !runsInLeadProcess(entry)) deadMember(run, team, member, tasks);
  } else if (health === 'stalled') {
    const problem = `${quote(name)} has stalled. ${reason}`;
    const cure = 'Look at its output. If its process is stopped or hangs, end it and start it again.';
    run.report({
      code: 'STALLED_MEMBER',
      severity: 'fault',
      path: paths.config(home),
      problem,
      cure,
      fingerprint: name,
    });
  } else {
    unreadMail(run, team, member, at);
  }
  if (health !== 'waiting' || !request || at - request.since < STALLED_AFTER_MS) return;
  run.report({
    code: 'UNANSWERED_REQUEST',
    severity: 'fault',
    path: paths.inbox(folders[0] ?? home, lead),
    problem: `${quote(name)} has no answer to request ${quote(request.requestId)}. ${reason}`,
    cure: "Answer it in the lead's terminal or program.",
    command: run.command('inbox', home, lead),
  });
}

async function checkBudget(run: DoctorRun, { home, config }: Team): Promise<void> {
  const path = run.files.paths.config(home);
  const reached = await run.read(path, () => Promise.resolve(budgetReached(spendingOf(config))));
  if (!reached) return;
  const cure = 'To go on, start the lead again with a higher budget, or call lead.resetUsage().';
  run.report({ code: 'BUDGET_REACHED', severity: 'note', path, problem: `${reached} No agent takes a turn.`, cure });
}

type Stuck = Pick<TentativeFinding, 'severity' | 'problem' | 'cure' | 'command'>;

function stuckTask(run: DoctorRun, team: string, task: TaskOverview): Stuck | undefined {
  const { id, owner = '', concern, state, failure, freedFrom } = task;
  const its = `Its owner, ${quote(owner)},`;
  const release = () => ({
    cure: 'If no one is working on it, release it.',
    command: run.command('task release', team, id, `--as=${owner}`),
  });
  if (state === 'failed') {
    const problem = `It was given up${failure ? `: ${quote(failure.error)}` : ''}.`;
    return { severity: 'note', problem, cure: 'Retry or cancel it.', command: run.command('task retry', team, id) };
  }
  switch (concern) {
    case 'owner-left':
      return {
        severity: 'fault',
        problem: `${its} has left the team, and no one else may claim the task.`,
        ...release(),
      };
    case 'owner-absent':
      return {
        severity: 'note',
        problem: `${its} is not on the roster and holds no lease, so it may be gone.`,
        ...release(),
      };
    case 'lease-expired':
      return {
        severity: 'note',
        problem: `${its} let its lease run out, so the task waits for another claim.`,
        ...release(),
      };
    case 'bot-left': {
      const problem = `Its bot, ${quote(freedFrom)}, has left, and no one has taken the task.`;
      return { severity: 'note', problem, cure: 'Start that bot again, or assign the task to another member.' };
    }
    case 'blocker-failed': {
      const problem = 'It cannot start, because it waits for a task that was given up or cancelled.';
      return { severity: 'note', problem, cure: 'Retry that task, or cancel this one.' };
    }
    default:
      return undefined;
  }
}

/** Checks that work and mail are moving, in a team or in a task list that has none. */
export async function checkHealth(run: DoctorRun, name: string, place: TeamPlace | undefined): Promise<void> {
  const { files, wait } = run;
  let list, overview;
  try {
    list = place ? (await files.taskFolders.open(name, wait)).list : files.taskFolders.at(name);
    // The other checks report each file that cannot be read.
    ({ overview } = await overviewOf(files, { name, place, list, onUnreadable: () => undefined }, wait));
  } catch (error) {
    if (!isTeamsError(error) || error === wait.signal?.reason) throw error;
    const isExplained = run.findings.some(({ code }) => code === 'UNREADABLE_FILE' || code === 'NOT_CHECKED');
    if (!isExplained) run.reportError(error.path ?? files.paths.taskList(name), error);
    return;
  }
  const { members, others, tasks, abandonedSince, at } = overview;
  if (abandonedSince !== undefined) {
    const problem = `This list of ${counted(tasks.length, 'task')} has no team, and is untouched for ${shortDuration(at - abandonedSince)}.`;
    const cure = 'If no one needs it, remove it. Without --yes, this command only lists what it would remove.';
    const command = run.command('prune', undefined).trimEnd();
    run.report({ code: 'ABANDONED_LIST', severity: 'note', path: list.path, problem, cure, command });
    return;
  }
  if (place?.config) {
    const team = { ...place, config: place.config };
    await checkBudget(run, team);
    for (const member of members) checkMember(run, team, member, overview);
  }
  // Any other inbox with unread mail is reported as an orphan.
  if (place) for (const other of others) if (other.name === USER) unreadMail(run, place, other, at);
  for (const task of tasks) {
    const finding = stuckTask(run, name, task);
    if (!finding || members.some((member) => member.name === task.owner && member.health === 'stalled')) continue;
    run.report({
      code: 'STUCK_TASK',
      ...finding,
      path: list.pathOf(task.id),
      fingerprint: finding.problem,
    });
  }
}
