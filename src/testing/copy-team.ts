import disk from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { TeamsError } from '../errors.js';
import { foldersOf } from '../protocol/names.js';
import { fromJson, isObject } from '../util/objects.js';
import { decodeText } from '../util/text-encoding.js';
import type { FakeEnvironment } from './fake-environment.js';
import { claimFolder, teamExists } from './populate.js';
import { ifThere, TeamFiles } from './team-files.js';

/** Locks and temporary files belong to the processes that are at work on the original. */
const isLockOrTemporary = (name: string) => /.\.lock$|\.tmp\./.test(name);

function copyFolder(from: string, to: string, environment: FakeEnvironment): void {
  const entries = ifThere(() => disk.readdirSync(from, { withFileTypes: true }));
  if (entries) environment.fs.mkdirSync(to, { recursive: true });
  for (const entry of entries?.filter(({ name }) => !isLockOrTemporary(name)) ?? []) {
    const source = join(from, entry.name);
    if (entry.isDirectory()) copyFolder(source, join(to, entry.name), environment);
    // A link is not followed, and never copied: a write to the copy must not reach the original.
    const bytes = entry.isFile() ? ifThere(() => disk.readFileSync(source)) : undefined;
    if (bytes) environment.fs.writeFileSync(join(to, entry.name), bytes);
  }
}

/** Copies a team and its tasks byte for byte. If the team's name has split it over two folders, both are copied. */
export function copyTeam(environment: FakeEnvironment, path: string): TeamFiles {
  const source = resolve(path);
  const config = fromJson(ifThere(() => decodeText(disk.readFileSync(join(source, 'config.json')))));
  if (!isObject(config) || !Array.isArray(config.members)) {
    const message = `${source} has no readable config.json. Set "copyOf" to a team's own folder, such as ~/.claude/teams/review.`;
    throw new TeamsError('TEAM_NOT_FOUND', message, { path: source });
  }
  const team = typeof config.name === 'string' && config.name.trim() !== '' ? config.name : basename(source);
  const folders = foldersOf(team);
  const tasksOf = (folder: string) => join(source, '..', '..', 'tasks', folder);
  const files = new TeamFiles(
    environment,
    team,
    folders.find((folder) => disk.existsSync(tasksOf(folder))),
  );
  if (!claimFolder(files)) throw teamExists(files);
  copyFolder(source, files.folder, environment);
  for (const folder of folders) {
    const copy = join(dirname(files.folder), folder);
    if (copy !== files.folder) copyFolder(join(dirname(source), folder), copy, environment);
    copyFolder(tasksOf(folder), join(dirname(files.tasks), folder), environment);
  }
  return files;
}
