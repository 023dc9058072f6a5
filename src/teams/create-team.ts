import { TeamsError } from '../errors.js';
import { encodeJson } from '../files/json/json-file.js';
import type { Files } from '../files/open-files.js';
import type { HeldLocks } from '../locking/held-locks.js';
import { refuseDeviceName } from '../platform/file-system.js';
import { LEAD, SDK_KEY } from '../protocol/names.js';
import { lockOf } from '../protocol/paths.js';
import type { TeamConfig } from '../protocol/team-config.js';
import { withoutEmpty } from '../util/objects.js';
import { quote } from '../util/text.js';
import type { WaitOptions } from '../util/wait-options.js';
import { prepareUndo } from './undo-create.js';

function newConfig(name: string, description: string | undefined, now: number): TeamConfig {
  const agentId = `${LEAD}@${name}`;
  const lead = {
    agentId,
    name: LEAD,
    agentType: LEAD,
    joinedAt: now,
    tmuxPaneId: '',
    cwd: process.cwd(),
    subscriptions: [],
  };
  return withoutEmpty({
    name,
    description,
    createdAt: now,
    leadAgentId: agentId,
    members: [lead],
    [SDK_KEY]: { v: 1 },
  });
}

export async function createTeam(files: Files, name: string, description: string | undefined, options: WaitOptions) {
  refuseDeviceName(name, 'team');
  const { storage, paths, locker, limits, taskFolders } = files;
  const path = paths.config(name);
  const config = newConfig(name, description, storage.clock.now());
  const bytes = encodeJson(path, config, limits.fileBytes);
  const write = async (held: HeldLocks) => {
    if (await storage.stat(path)) {
      throw new TeamsError('TEAM_EXISTS', `Team ${quote(name)} exists already.`, {
        path,
        hint: 'Use it, or delete it first.',
      });
    }
    await storage.makeFolder(paths.taskList(name), { parents: true });
    await taskFolders.at(name).addMarker();
    await storage.makeFolder(paths.inboxes(name));
    // Last, so that whoever sees the team sees all of it.
    await held.replace(path, bytes);
    for (const parent of [paths.teams, paths.tasks]) held.written.add(parent);
  };
  const undo = await prepareUndo(files, name);
  try {
    await storage.makeFolder(paths.team(name), { parents: true });
    await locker.with(lockOf(path), options, write);
  } catch (error) {
    await undo();
    throw error;
  }
  taskFolders.deleted.delete(name);
  return config;
}
