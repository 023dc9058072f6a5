import { join } from 'node:path';
import { toFileName } from '../../protocol/names.js';
import type { Paths } from '../../protocol/paths.js';

/** Holds the reason for an interrupt, until the member takes it. */
export function interruptFile(paths: Paths, team: string, member: string): string {
  return join(paths.team(team), `.interrupt-${toFileName(member)}`);
}

/** Holds the process id of a Claude Code that `launchCommand` started, from when it is past its first-run questions. */
export function sessionFile(paths: Paths, team: string, member: string): string {
  return join(paths.team(team), `.session-${toFileName(member)}`);
}
