import type { SessionStatus } from '../../operations/session-status.js';
import { mostRelevantTasks, participantsOf, tasksByState, type TeamStatus } from '../../operations/team-status.js';
import type { Liveness } from '../../platform/process-identity.js';
import { idList, taskTable } from './show-task.js';
import { bold, dim, styled, truncate, wrap, type Line, type Span } from './styled-text.js';
import { table } from './table.js';

const MOST_TASKS = 20;
const ROLES = { lead: 'lead', outsider: 'no member' };

export function leadState(lead: Liveness): Span {
  return styled({ alive: 'green', dead: 'red', unknown: 'dim' }[lead], `lead ${lead}`);
}

export function connectionState(isConnected: boolean): Span {
  return isConnected ? styled('green', 'connected') : styled('yellow', 'not connected');
}

function sessionLines({ connected, brokenHooks }: SessionStatus, width: number): Line[] {
  const advice = 'It hears mail only while a teammate that it spawned is on the roster. See "connect --help".';
  return [
    ...(connected ? [] : wrap([dim(advice)], width)),
    ...brokenHooks.map(({ path, missing }) => [
      styled('red', 'broken hook'),
      `  ${path} needs ${missing}, which is gone. See "doctor".`,
    ]),
  ];
}

function botLines({ bots }: SessionStatus): Line[] {
  // A log's path stays on one line, so that it can be copied.
  const lines = bots.flatMap(({ command, state, problem, log }): Line[] => [
    [`  ${command}  `, styled(state === 'failed' ? 'red' : 'dim', problem ? `${state}: ${problem}` : state)],
    [dim('    log: '), log],
  ]);
  return lines.length > 0 ? [[bold('Bots')], ...lines, []] : [];
}

function memberLines(status: TeamStatus, width: number): Line[] {
  const rows = participantsOf(status).map(({ name, member, role, workingOn, unread }): Line[] => {
    const work = workingOn.length > 0 ? `working on ${idList(workingOn)}` : member?.isActive ? 'active' : '';
    const mail = unread === null ? styled('red', 'unreadable') : bold(unread ? `${unread} unread` : '');
    return [[styled(member?.color, name)], [dim(role ? ROLES[role] : '')], [styled('yellow', work)], [mail]];
  });
  return [[bold(status.team.config ? 'Members' : 'Inboxes')], ...table(rows, width, '  ')];
}

function usageLines({ usage }: TeamStatus, width: number): Line[] {
  const count = (tokens: number) => tokens.toLocaleString('en-US');
  const rows = [...usage].map(([name, { inputTokens, outputTokens, costUsd }]): Line[] => [
    [name],
    [`${count(inputTokens)} tokens in`],
    [`${count(outputTokens)} out`],
    [costUsd === undefined ? '' : `$${costUsd.toFixed(4)}`],
  ]);
  return rows.length > 0 ? [[bold('Usage')], ...table(rows, width, '  '), []] : [];
}

function taskLines(status: TeamStatus, width: number): Line[] {
  const counts = tasksByState(status).map(({ state, tasks }) => `${tasks.length} ${state}`);
  const shown = mostRelevantTasks(status, MOST_TASKS);
  const rest = status.tasks.length - shown.length;
  return [
    ...wrap([bold('Tasks'), `  ${counts.join(', ') || 'none'}`], width),
    ...taskTable(shown, status.board, width, status.team.config?.members, '  '),
    ...(rest > 0 ? wrap([dim(`  and ${rest} more: see "task list"`)], width) : []),
  ];
}

export function statusLines(status: TeamStatus, width: number): Line[] {
  const { name, config, lead } = status.team;
  const { session } = status;
  const connection = session ? ['  ', connectionState(session.connected)] : [];
  return [
    ...wrap([bold(name), '  ', config ? leadState(lead) : dim('no roster'), ...connection], width),
    ...(session ? sessionLines(session, width) : []),
    ...(config?.description ? [truncate([dim(config.description)], width)] : []),
    [],
    ...memberLines(status, width),
    [],
    ...usageLines(status, width),
    ...(session ? botLines(session) : []),
    ...taskLines(status, width),
  ];
}
