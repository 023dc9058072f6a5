import { homedir } from 'node:os';
import { join, relative, resolve, sep } from 'node:path';
import type { ErrorSubject } from '../errors.js';
import { isFileName, toFileName } from './names.js';

/** As `join`, for a plain name in a folder whose path is normalized. It is much quicker, and every call builds paths. */
export const inFolder = (folder: string, name: string) => `${folder}${sep}${name}`;

export const defaultRoot = (env = process.env) => resolve(env.CLAUDE_CONFIG_DIR || join(homedir(), '.claude'));

/** Where the files lie under one root. Every name passes a naming rule here, so none can leave its folder. */
export class Paths {
  readonly teams: string;
  readonly tasks: string;

  constructor(readonly root: string) {
    this.teams = join(root, 'teams');
    this.tasks = join(root, 'tasks');
  }

  team(folder: string): string {
    return inFolder(this.teams, toFileName(folder));
  }

  /** The logs of sessions' bots lie outside `teams/`, where Claude Code deletes a session's folder at its end. */
  get botLogs(): string {
    return join(this.root, 'agent-teams-sdk', 'bot-logs');
  }

  config(folder: string): string {
    return inFolder(this.team(folder), 'config.json');
  }

  inboxes(folder: string): string {
    return join(this.team(folder), 'inboxes');
  }

  inbox(folder: string, member: string): string {
    return join(this.inboxes(folder), `${toFileName(member)}.json`);
  }

  archive(folder: string, member: string): string {
    return join(this.team(folder), 'archive', toFileName(member));
  }

  /** The file that holds the reason for an interrupt, until the member reads and removes it. */
  interrupt(folder: string, member: string): string {
    return join(this.team(folder), `.interrupt-${toFileName(member)}`);
  }

  /**
   * The file that holds the process id of a Claude Code that `launchCommand` started. A hook writes it once Claude Code is
   * past its first-run questions, and removes it at the end of the session.
   */
  session(folder: string, member: string): string {
    return join(this.team(folder), `.session-${toFileName(member)}`);
  }

  taskList(folder: string): string {
    return join(this.tasks, toFileName(folder));
  }

  /** Whose file or lock this is, by the names of its folder and file. */
  subjectOf(path: string): ErrorSubject {
    const [top, team, second = '', third = ''] = relative(this.root, path).split(sep);
    const stem = (name: string) => stemOf(name.replace(/\.lock$/, ''));
    if (top === 'tasks') return { team, taskId: stem(second) };
    if (top !== 'teams') return {};
    return { team, member: second === 'inboxes' ? stem(third) : second === 'archive' && third ? third : undefined };
  }
}

/** The directory that Claude Code makes to lock a file. */
export function lockOf(path: string): string {
  return `${path}.lock`;
}

/** The member or task that a file in `inboxes/` or in a task list belongs to, if any. */
export function stemOf(fileName: string): string | undefined {
  const stem = fileName.slice(0, -'.json'.length);
  return fileName.endsWith('.json') && isFileName(stem) ? stem : undefined;
}
