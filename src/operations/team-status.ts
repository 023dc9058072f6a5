import { isTeamsError, type TeamsError } from '../errors.js';
import { findMember } from '../protocol/members.js';
import { USER } from '../protocol/names.js';
import type { Task } from '../protocol/task-file.js';
import type { TaskStage } from '../protocol/task-readiness.js';
import { leadOf, type Member } from '../protocol/team-config.js';
import { spendingOf, usageByName } from '../protocol/spending.js';
import type { Usage } from '../runtimes/runtime.js';
import type { TeamSummary } from '../teams/find-teams.js';
import type { MemberOverview, TeamOverview, Workload } from '../health/overview.js';
import { overviewOf } from '../health/read-overview.js';
import { internalsOf } from '../teams/store-internals.js';
import type { TeamStore } from '../teams/team-store.js';
import { hasTaskList, summaryOf } from './pick-team.js';
import { sessionStatus, type SessionStatus } from '../session/session-status.js';
import { BOARD_STATES, TaskBoard } from './task-board.js';

/** One team with its mail and its tasks. */
export interface TeamStatus {
  team: TeamSummary;
  overview: TeamOverview;
  tasks: Task[];
  board: TaskBoard;
  /** What the members on the roster have spent, for those whose runtime has reported it. */
  usage: Map<string, Usage>;
  /** Only the team of an ordinary Claude Code session has this. */
  session: SessionStatus | undefined;
}

/** Someone who is on the roster, has unread mail, or works on a task. */
export interface Participant extends Workload, Partial<Pick<MemberOverview, 'health' | 'reason'>> {
  member?: Member | undefined;
  /** An `outsider` is missing from the roster of a team that has one. */
  role: 'lead' | 'outsider' | undefined;
}

/**
 * Reads the status of a team, or of a task list that has none. An inbox that cannot be read does not fail the call: its
 * error goes to `onUnreadable`.
 */
export async function teamStatus(
  store: TeamStore,
  teamName: string,
  onUnreadable: (error: TeamsError) => void,
): Promise<TeamStatus> {
  const files = internalsOf(store);
  const team = await summaryOf(store, teamName).catch(async (error: unknown): Promise<TeamSummary> => {
    if (!isTeamsError(error, 'TEAM_NOT_FOUND') || !(await hasTaskList(store, teamName))) throw error;
    return { name: teamName, inboxes: [], lead: 'unknown' };
  });
  const { name } = team;
  const { list } = await files.taskFolders.open(name, {});
  const place = await files.configs.find(name);
  const { overview, tasksById } = await overviewOf(files, { name, place, list, onUnreadable }, {});
  const tasks = overview.tasks.flatMap(({ id }) => tasksById.get(id) ?? []);
  const board = new TaskBoard(tasksById, overview.at, overview.tasks);
  const usage = team.config ? usageByName(spendingOf(team.config)) : new Map<string, Usage>();
  return { team, overview, tasks, board, usage, session: await sessionStatus(store, team, onUnreadable) };
}

export function participantsOf({ team: { config }, overview: { members, others } }: TeamStatus): Participant[] {
  const lead = config && leadOf(config);
  const listed = members.map((each): Participant => {
    const member = findMember(config, each.name);
    return { ...each, member, role: member && member === lead ? 'lead' : undefined };
  });
  // A worker need not be on the roster to claim a task.
  const unlisted = others
    .filter(({ unread, workingOn }) => !config || unread !== 0 || workingOn.length > 0)
    .map((each): Participant => ({ ...each, role: config && each.name !== USER ? 'outsider' : undefined }));
  return [...listed, ...unlisted];
}

/** The tasks in each state that has any, in the order of a summary. */
export function tasksByState({ tasks, board }: TeamStatus): { state: TaskStage; tasks: Task[] }[] {
  const groups = BOARD_STATES.map((state) => ({ state, tasks: tasks.filter((task) => board.stateOf(task) === state) }));
  return groups.filter((group) => group.tasks.length > 0);
}

/** At most `limit` tasks, in the list's order. Running, failed and stuck tasks are chosen first, and completed ones last. */
export function mostRelevantTasks(status: TeamStatus, limit: number): Task[] {
  const urgent = status.tasks.filter(
    (task) => task.status === 'in_progress' || (task.failed && !task.cancelled) || status.board.concernOf(task),
  );
  const ranked = new Set([...urgent, ...tasksByState(status).flatMap(({ tasks }) => tasks)]);
  const chosen = new Set([...ranked].slice(0, limit));
  return status.tasks.filter((task) => chosen.has(task));
}
