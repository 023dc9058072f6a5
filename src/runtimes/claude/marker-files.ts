import { join } from 'node:path';
import { toFileName } from '../../protocol/names.js';
import type { Paths } from '../../protocol/paths.js';

/** The file that holds the reason for an interrupt, until the member reads and removes it. */
export function interruptFile(paths: Paths, team: string, member: string): string {
  return join(paths.team(team), `.interrupt-${toFileName(member)}`);
}

/**
 * The file that holds the process id of a Claude Code that `launchCommand` started. A hook writes it once Claude Code is
 * past its first-run questions, and removes it at the end of the session.
 */
export function sessionFile(paths: Paths, team: string, member: string): string {
  return paths.session(team, member);
}
