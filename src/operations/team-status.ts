import { isTeamsError, type TeamsError } from '../errors.js';
import { stateOf } from '../protocol/members.js';
import { USER } from '../protocol/names.js';
import type { Task } from '../protocol/task-file.js';
import { leadOf, type Member } from '../protocol/team-config.js';
import type { Usage } from '../runtimes/runtime.js';
import type { TeamSummary } from '../teams/find-teams.js';
import type { TeamStore } from '../teams/team-store.js';
import { inboxNames, readMail } from './mail.js';
import { summaryOf } from './pick-team.js';
import { sessionStatus, type SessionStatus } from './session-status.js';
import { BOARD_STATES, listTasks, type BoardState, type TaskBoard } from './task-board.js';

/** One team with its mail and its tasks. */
export interface TeamStatus {
  team: TeamSummary;
  /** The number of unread messages in each inbox. It is `null` for an inbox that cannot be read. */
  unread: Map<string, number | null>;
  tasks: Task[];
  board: TaskBoard;
  /** What the members on the roster have spent, for those whose runtime has reported it. */
  usage: Map<string, Usage>;
  /** Only the team of an ordinary Claude Code session has this. */
  session: SessionStatus | undefined;
}

/** Someone who is on the roster, has unread mail, or works on a task. */
export interface Participant {
  name: string;
  member: Member | undefined;
  /** An `outsider` is missing from the roster of a team that has one. */
  role: 'lead' | 'outsider' | undefined;
  /** The ids of their tasks that are in progress. */
  workingOn: string[];
  unread: number | null;
}

/** Reads a team's status. An inbox that cannot be read does not fail the call: its error goes to `onUnreadable`. */
export async function teamStatus(
  store: TeamStore,
  teamName: string,
  onUnreadable: (error: TeamsError) => void,
): Promise<TeamStatus> {
  const team = await summaryOf(store, teamName);
  const unread: TeamStatus['unread'] = new Map();
  for (const name of inboxNames(team)) {
    try {
      unread.set(name, (await readMail(store, team, name, { unread: true })).length);
    } catch (error) {
      if (!isTeamsError(error)) throw error;
      onUnreadable(error);
      unread.set(name, null);
    }
  }
  const { tasks, board } = await listTasks(store, team.name);
  const usage: TeamStatus['usage'] = new Map();
  for (const member of team.config?.members ?? []) {
    const spent = stateOf(member)?.usage;
    if (spent) usage.set(member.name, spent);
  }
  return { team, unread, tasks, board, usage, session: await sessionStatus(store, team, onUnreadable) };
}

export function participantsOf({ team: { config }, unread: counts, tasks }: TeamStatus): Participant[] {
  const working = tasks.filter(({ status }) => status === 'in_progress');
  // A worker need not be on the roster to claim a task.
  const names = new Set([...counts.keys(), ...working.flatMap(({ owner }) => owner ?? [])]);
  return [...names].flatMap((name): Participant[] => {
    const member = config?.members.find((each) => each.name === name);
    const workingOn = working.filter(({ owner }) => owner === name).map(({ id }) => id);
    const count = counts.get(name);
    const unread = count === undefined ? 0 : count;
    if (config && !member && unread === 0 && workingOn.length === 0) return [];
    const outsider = config && !member && name !== USER ? 'outsider' : undefined;
    return [
      { name, member, role: config && member && member === leadOf(config) ? 'lead' : outsider, workingOn, unread },
    ];
  });
}

/** The tasks in each state that has any, in the order of a summary. */
export function tasksByState({ tasks, board }: TeamStatus): { state: BoardState; tasks: Task[] }[] {
  const groups = BOARD_STATES.map((state) => ({ state, tasks: tasks.filter((task) => board.stateOf(task) === state) }));
  return groups.filter((group) => group.tasks.length > 0);
}

/** At most `limit` tasks, in the list's order. Running and failed tasks are chosen first, and completed ones last. */
export function mostRelevantTasks(status: TeamStatus, limit: number): Task[] {
  const urgent = status.tasks.filter((task) => task.status === 'in_progress' || task.failed);
  const ranked = new Set([...urgent, ...tasksByState(status).flatMap(({ tasks }) => tasks)]);
  const chosen = new Set([...ranked].slice(0, limit));
  return status.tasks.filter((task) => chosen.has(task));
}
