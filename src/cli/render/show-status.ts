import { budgetReached, spendingOf } from '../../protocol/spending.js';
import type { SessionStatus } from '../../session/session-status.js';
import {
  mostRelevantTasks,
  participantsOf,
  tasksByState,
  type Participant,
  type TeamStatus,
} from '../../operations/team-status.js';
import type { Liveness } from '../../platform/identity/process-identity.js';
import { STALLED_AFTER_MS } from '../../health/member-health.js';
import { shortDuration } from '../../util/text.js';
import { idList, taskTable, usageParts } from './show-task.js';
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

function activityOf({ health, workingOn, member }: Participant): Span {
  const ids = idList(workingOn);
  if (health === 'dead' || health === 'stalled' || health === 'unavailable' || health === 'waiting')
    return styled(health === 'waiting' ? 'cyan' : 'red', ids ? `${health}, holds ${ids}` : health);
  if (ids) return styled('yellow', `working on ${ids}`);
  if (health === 'idle') return dim(health);
  return styled('yellow', health === 'working' ? health : member?.isActive ? 'active' : '');
}

function mailOf({ unread, unreadSince }: Participant, now: number): Span {
  if (unread === null) return styled('red', 'unreadable');
  const waited = now - (unreadSince ?? now);
  return bold(unread ? `${unread} unread${waited >= STALLED_AFTER_MS ? ` for ${shortDuration(waited)}` : ''}` : '');
}

function memberLines(status: TeamStatus, width: number): Line[] {
  const { hasTeam, at } = status.overview;
  const participants = participantsOf(status);
  if (!hasTeam && participants.length === 0) return [];
  const rows = participants.map((each): Line[] => {
    const { name, member, role } = each;
    return [[styled(member?.color, name)], [dim(role ? ROLES[role] : '')], [activityOf(each)], [mailOf(each, at)]];
  });
  // The reason for a dead member would only repeat the table.
  const reasons = participants.flatMap(({ name, health, reason }) =>
    reason && health !== 'dead' ? wrap([dim(`  ${name}: ${reason}`)], width) : [],
  );
  const title = status.team.config ? 'Members' : hasTeam ? 'Inboxes' : 'Workers';
  return [[bold(title)], ...table(rows, width, '  '), ...reasons, []];
}

function teamState({ team: { config, lead }, overview: { hasTeam, abandonedSince, at } }: TeamStatus): Span {
  if (config) return leadState(lead);
  if (abandonedSince === undefined) return dim(hasTeam ? 'no roster' : 'no team');
  return styled('yellow', `no team, untouched for ${shortDuration(at - abandonedSince)}`);
}

function usageLines({ usage, team }: TeamStatus, width: number): Line[] {
  const rows = [...usage].map(([name, spent]) => [name, ...usageParts(spent)].map((cell) => [cell]));
  const reached = team.config && budgetReached(spendingOf(team.config));
  const lines = [...table(rows, width, '  '), ...(reached ? [[`  ${reached} No agent takes a turn.`]] : [])];
  return lines.length > 0 ? [[bold('Usage')], ...lines, []] : [];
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
  const { name, config } = status.team;
  const { session } = status;
  const connection = session ? ['  ', connectionState(session.connected)] : [];
  return [
    ...wrap([bold(name), '  ', teamState(status), ...connection], width),
    ...(session ? sessionLines(session, width) : []),
    ...(config?.description ? [truncate([dim(config.description)], width)] : []),
    [],
    ...memberLines(status, width),
    ...usageLines(status, width),
    ...(session ? botLines(session) : []),
    ...taskLines(status, width),
  ];
}
