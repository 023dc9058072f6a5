import { TeamsError } from '../errors.js';
import type { TeamPlace } from '../files/config/config-files.js';
import { resultRecordPath } from '../files/results/result-record.js';
import { endHistory } from '../history/keep-history.js';
import type { Files } from '../files/open-files.js';
import { isThisProcess, livenessOf } from '../platform/identity/process-identity.js';
import { stateOf } from '../protocol/members.js';
import { toFileName, USER } from '../protocol/names.js';
import { lockOf } from '../protocol/paths.js';
import { leadOf, type Member } from '../protocol/team-config.js';
import { quote } from '../util/text.js';
import type { WaitOptions } from '../util/wait-options.js';

/** Why a bot or a spawned teammate needs its roster entry, which is the only record of its process and its socket. */
function whyInUse(member: Member): string | undefined {
  const { process, tmux } = stateOf(member) ?? {};
  const running = [process, tmux?.server].find((identity) => identity && livenessOf(identity) !== 'dead');
  if (!running) return undefined;
  const runs = livenessOf(running) === 'alive' ? 'still runs' : 'may still run';
  const where = tmux ? ` (tmux socket ${quote(tmux.socket)})` : '';
  return `has the teammate ${quote(member.name)}, whose process ${running.pid} ${runs}${where}. End that first`;
}

function refuseIfActive({ name, config, damage }: TeamPlace): void {
  if (damage) throw damage;
  if (!config) return;
  const active = (why: string) =>
    new TeamsError('TEAM_ACTIVE', `Team ${quote(name)} ${why}.`, { hint: 'To delete it anyway, use force.' });
  const lead = livenessOf(config.leadProcess);
  if (lead === 'alive' && !isThisProcess(config.leadProcess)) {
    throw active(`is led by the running process ${config.leadProcess?.pid ?? ''}. End that first`);
  }
  if (config.leadProcess && lead === 'unknown') {
    throw active(`is led by the process ${config.leadProcess.pid} of another host or container, which may still run`);
  }
  const teammates = config.members.filter((member) => member !== leadOf(config) && member.name !== USER);
  if (teammates.length === 0) return;
  if (lead === 'dead') {
    // Teammates outlive their lead.
    const why = teammates.map(whyInUse).find((reason) => reason !== undefined);
    if (why !== undefined) throw active(why);
    return;
  }
  throw active(
    `still has the teammates ${teammates.map((member) => quote(member.name)).join(', ')}. Remove them first`,
  );
}

export async function deleteTeam(files: Files, team: string, force: boolean, options: WaitOptions): Promise<void> {
  const { storage, paths, locker, configs, taskFolders } = files;
  const seen = await configs.find(team, options);
  const foldersOfList = (folder: string) => [paths.taskList(folder), resultRecordPath(paths, folder)];
  // The record goes second: tasks that had lost their record would be created twice.
  const removeList = async (folder: string) => {
    for (const path of foldersOfList(folder)) await storage.removeFolder(path);
  };
  if (!seen) {
    const left = await Promise.all(foldersOfList(team).map((path) => storage.stat(path)));
    // A list with no team may be a live session's own, and nothing tells.
    if (!force || toFileName(team) !== team || !left.some(Boolean)) throw await configs.notFound(team);
    return removeList(team);
  }
  // A damaged config cannot say whose it is, so only the folder's own name will do.
  if (seen.damage && seen.home !== team) throw seen.damage;
  const remove = async (place: TeamPlace) => {
    const { home, folders } = place;
    // The tasks go before the team, so that a crash leaves none for a new team of this name to inherit,
    for (const folder of folders) await removeList(folder);
    for (const folder of new Set([home, ...folders])) await storage.removeFolder(paths.team(folder));
    // and again after it, since a writer makes its folder anew for as long as the config is there.
    for (const folder of folders) {
      taskFolders.deleted.set(folder, true);
      await removeList(folder);
    }
    await endHistory(files, place);
  };
  if (force) return remove(seen);
  await locker.with(lockOf(paths.config(seen.home)), options, async () => {
    const place = await configs.tryFind(team);
    if (!place) throw await configs.notFound(team);
    refuseIfActive(place);
    await remove(place);
  });
}
