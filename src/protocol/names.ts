import { TeamsError } from '../errors.js';
import { quote } from '../util/text.js';

/** The lead's name in every team that Claude Code makes. */
export const LEAD = 'team-lead';
/** The person at the keyboard, who is always a valid recipient but is on no roster. */
export const USER = 'user';

// Leaves room in a 255-byte file name for the suffixes of locks, copies and temporary files.
const LONGEST_NAME = 180;

/**
 * Claude Code's first naming rule, for the folder of `config.json` and the task folder of a lead in older Claude Code:
 * `My_Téam.v2` becomes `my-t-am-v2`.
 */
export function toSlug(name: string): string {
  return name.replace(/[^A-Za-z0-9]/g, '-').toLowerCase();
}

/**
 * Claude Code's second naming rule, for the folder of `inboxes/`, an inbox's file and other task folders:
 * `My_Téam.v2` becomes `My_T-am-v2`.
 */
export function toFileName(name: string): string {
  return name.replace(/[^A-Za-z0-9_-]/g, '-');
}

/** Whether a name could map to this file or folder. Locks, copies and half-deleted teams have a dot, so they fail. */
export function isFileName(name: string): boolean {
  return /^[A-Za-z0-9_-]+$/.test(name);
}

/** The one or two folders that a team of this name can use. The folder of its inboxes comes first. */
export function foldersOf(team: string): string[] {
  const [named, slug] = [toFileName(team), toSlug(team)];
  return named === slug ? [named] : [named, slug];
}

/**
 * Checks the name of something that may exist already. Any characters are allowed, since both naming rules replace
 * those that could lead out of a folder.
 */
export function checkName(name: unknown, what: string): string {
  if (typeof name === 'string' && name.trim() !== '' && name.length <= LONGEST_NAME) return name;
  throw new TeamsError(
    'INVALID_NAME',
    `${what} must be a name of 1 to ${LONGEST_NAME} characters, not ${quote(name)}.`,
  );
}

/** Checks that both naming rules leave a new team's name as it is, so that the team cannot split over two folders. */
export function checkNewTeamName(name: unknown): string {
  if (typeof name === 'string' && /^[a-z0-9][a-z0-9-]{0,63}$/.test(name)) return name;
  const slug = typeof name === 'string' ? toSlug(name.slice(0, 64)).replace(/^-+/, '') : '';
  const hint =
    'Use up to 64 of a-z, 0-9 and "-", not starting with "-"' +
    `${slug ? `, such as ${quote(slug)}` : ''}: Claude Code splits other names over two folders.`;
  throw new TeamsError('INVALID_NAME', `${quote(name)} cannot name a new team.`, { hint });
}

/** Checks a new member's name against what current Claude Code accepts. */
export function checkNewMemberName(name: unknown): string {
  if (typeof name === 'string' && /^[A-Za-z0-9][A-Za-z0-9_-]{0,63}$/.test(name)) return name;
  throw new TeamsError('INVALID_NAME', `${quote(name)} cannot name a new member.`, {
    hint: 'Use up to 64 of A-Z, a-z, 0-9, "_" and "-", starting with a letter or digit.',
  });
}

/** The one key under which the SDK keeps its own state: in a task's `metadata`, in a config and in a member. */
export const SDK_KEY = 'agentTeamsSdk';
