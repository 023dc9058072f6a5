import { InboxClient, isTeamsError, TaskQueue, type Liveness, type Task, type TeamSummary } from '../../index.js';
import { USER } from '../../protocol/names.js';
import { leadOf } from '../../protocol/team-config.js';
import type { Command, Context } from '../command.js';
import { inboxNames, pickTeam, summaryOf } from '../pick-team.js';
import { Board, hashed, STATES, taskTable } from '../render/show-task.js';
import { bold, dim, styled, truncate, wrap, type Line, type Span } from '../render/styled-text.js';
import { table } from '../render/table.js';

const MOST_TASKS = 20;

/** Each inbox's name and count; `null` for one that cannot be read. */
type Unread = Map<string, number | null>;

export function leadState(lead: Liveness): Span {
  return styled({ alive: 'green', dead: 'red', unknown: 'dim' }[lead], `lead ${lead}`);
}

async function unreadIn({ store, out }: Context, team: TeamSummary): Promise<Unread> {
  const counts: Unread = new Map();
  for (const name of inboxNames(team)) {
    try {
      counts.set(name, (await new InboxClient({ store, team: team.name, name }).read({ unread: true })).length);
    } catch (error) {
      // One bad inbox must not hide the rest of the team.
      if (!isTeamsError(error)) throw error;
      out.warn(error);
      counts.set(name, null);
    }
  }
  return counts;
}

function memberLines({ config }: TeamSummary, unread: Unread, tasks: Task[], width: number): Line[] {
  const working = tasks.filter(({ status }) => status === 'in_progress');
  // A worker need not be on the roster to claim a task.
  const names = new Set([...unread.keys(), ...working.flatMap(({ owner }) => owner ?? [])]);
  const rows = [...names].flatMap((name): Line[][] => {
    const member = config?.members.find((each) => each.name === name);
    const ids = working.filter(({ owner }) => owner === name).map(({ id }) => id);
    const count = unread.has(name) ? unread.get(name) : 0;
    if (config && !member && count === 0 && ids.length === 0) return [];
    const outsider = config && !member && name !== USER ? 'no member' : '';
    const role = config && member && member === leadOf(config) ? 'lead' : outsider;
    const work = ids.length > 0 ? `working on ${hashed(ids)}` : member?.isActive ? 'active' : '';
    const mail = count === null ? styled('red', 'unreadable') : bold(count ? `${count} unread` : '');
    return [[[styled(member?.color, name)], [dim(role)], [styled('yellow', work)], [mail]]];
  });
  return [[bold(config ? 'Members' : 'Inboxes')], ...table(rows, width, '  ')];
}

function taskLines({ config }: TeamSummary, tasks: Task[], board: Board, width: number): Line[] {
  const groups = Object.keys(STATES).map((state) => ({
    state,
    found: tasks.filter((task) => board.stateOf(task) === state),
  }));
  const counts = groups.flatMap(({ state, found }) => (found.length > 0 ? `${found.length} ${state}` : []));
  // Of a long list, what runs and what needs help goes first, and what is done goes last.
  const urgent = tasks.filter(({ status, failed }) => status === 'in_progress' || failed);
  const chosen = new Set([...new Set([...urgent, ...groups.flatMap(({ found }) => found)])].slice(0, MOST_TASKS));
  const shown = tasks.filter((task) => chosen.has(task));
  const rest = tasks.length - shown.length;
  return [
    ...wrap([bold('Tasks'), `  ${counts.join(', ') || 'none'}`], width),
    ...taskTable(shown, board, width, config?.members, '  '),
    ...(rest > 0 ? wrap([dim(`  and ${rest} more: see "task list"`)], width) : []),
  ];
}

export const status: Command = {
  name: 'status',
  summary: 'Show members, unread counts and tasks at a glance',
  examples: ['agent-teams status', 'agent-teams status --team review --json'],
  async run(context) {
    const { store, out } = context;
    const team = await summaryOf(store, await pickTeam(context));
    const queue = new TaskQueue({ store, team: team.name });
    const unread = await unreadIn(context, team);
    const tasks = await queue.list();
    const board = await Board.of(queue);
    const ready = tasks.filter((task) => board.isReady(task)).map(({ id }) => id);
    await out.print({ ...team, unread: Object.fromEntries(unread), tasks, ready }, (width) => [
      ...wrap([bold(team.name), '  ', team.config ? leadState(team.lead) : dim('no roster')], width),
      ...(team.config?.description ? [truncate([dim(team.config.description)], width)] : []),
      [],
      ...memberLines(team, unread, tasks, width),
      [],
      ...taskLines(team, tasks, board, width),
    ]);
  },
};
