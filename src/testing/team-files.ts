import { join } from 'node:path';
import { toSlug } from '../protocol/names.js';
import { Paths, stemOf } from '../protocol/paths.js';
import { compareIds } from '../protocol/task-file.js';
import { isMissing } from '../storage/io.js';
import { fromJson, isObject, type JsonObject } from '../util/objects.js';
import type { FakeEnvironment } from './fake-environment.js';

export const toJson = (value: unknown): string => JSON.stringify(value, null, 2);

export function ifThere<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch (error) {
    if (isMissing(error)) return undefined;
    throw error;
  }
}

export function membersOf(config: unknown): JsonObject[] {
  return isObject(config) && Array.isArray(config.members) ? config.members.filter(isObject) : [];
}

/** Roster entries in the form that `suggestMembers` takes. */
export function namesAndTypes(members: JsonObject[]): { name: string; agentType?: string }[] {
  return members.map(({ name, agentType }) => ({
    name: String(name),
    ...(typeof agentType === 'string' && { agentType }),
  }));
}

/** The files of one team, read directly. The kit uses none of the SDK's clients, since they are what it tests. */
export class TeamFiles {
  readonly folder: string;
  readonly config: string;
  readonly inboxes: string;
  readonly tasks: string;
  /** The empty `.lock` file that stays in a task folder. The list's lock is this path with another `.lock` added. */
  readonly taskMarker: string;
  readonly highWaterMark: string;
  private readonly paths: Paths;

  constructor(
    readonly environment: FakeEnvironment,
    readonly team: string,
    taskFolder = team,
  ) {
    this.paths = new Paths(environment.root);
    this.folder = this.paths.team(toSlug(team));
    this.config = this.paths.config(toSlug(team));
    this.inboxes = this.paths.inboxes(team);
    this.tasks = this.paths.taskList(taskFolder);
    this.taskMarker = join(this.tasks, '.lock');
    this.highWaterMark = join(this.tasks, '.highwatermark');
  }

  inbox(member: string): string {
    return this.paths.inbox(this.team, member);
  }

  task(id: string): string {
    return join(this.tasks, `${id}.json`);
  }

  text(path: string): string | undefined {
    return ifThere(() => this.environment.fs.readFileSync(path, 'utf8'));
  }

  /** It is `undefined` for a file that is missing, is cut short or has a BOM, since Claude Code can read none of these. */
  json(path: string): unknown {
    return fromJson(this.text(path));
  }

  /** The names, without `.json`, of the inboxes or tasks in a folder, in order. */
  stems(folder: string): string[] {
    const names = ifThere(() => this.environment.fs.readdirSync(folder)) ?? [];
    return names.flatMap((name) => stemOf(name) ?? []).sort(compareIds);
  }

  members(): JsonObject[] {
    return membersOf(this.json(this.config));
  }
}
