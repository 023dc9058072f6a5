import { isTeamsError, problemOf } from '../../errors.js';
import { findBrokenHooks, sessionFolders, settingsPathsFor } from '../../session/records/broken-hooks.js';
import { settingsFor, whyDisabled, whySkipped, type HookObstacle } from '../../session/records/hook-obstacles.js';
import { sessionHooksIn, userSettingsPath } from '../../session/records/settings-file.js';
import type { TeamConfig } from '../../protocol/team-config.js';
import type { DoctorRun } from './doctor-run.js';

/** Reports the settings that keep Claude Code from running the hooks of a session in one of these folders. */
async function checkObstacles(run: DoctorRun, folders: string[]): Promise<void> {
  const obstacles = new Map<string, HookObstacle>();
  for (const folder of folders.length > 0 ? folders : [undefined]) {
    const settings = await settingsFor(run.files, folder);
    const connected = settings.filter((file) => sessionHooksIn(file.settings).length > 0);
    if (connected.length === 0) continue;
    for (const found of [...connected.map(whySkipped), whyDisabled(settings)])
      if (found) obstacles.set(found.path, found);
  }
  for (const obstacle of obstacles.values()) run.report({ code: 'BROKEN_HOOK', severity: 'fault', ...obstacle });
}

/** Checks that the hooks which `connect` installed can still run. */
export async function checkHooks(run: DoctorRun, configs: (TeamConfig | undefined)[], cwd?: string): Promise<void> {
  const { files } = run;
  await checkObstacles(run, sessionFolders(configs, cwd));
  for (const path of settingsPathsFor(files, configs, cwd)) {
    const isUser = path === userSettingsPath(files.paths.root);
    try {
      for (const { missing } of await findBrokenHooks(files, path)) {
        const problem = `Its hooks need ${missing}, which is gone, so a session misses its mail or its bots.`;
        const cure = isUser
          ? 'Connect again, with each --bot if their folder has moved, or run "disconnect --user".'
          : 'In that project, connect again or run "disconnect".';
        const command = isUser ? run.command('connect', undefined, undefined, '--user') : 'agent-teams connect';
        run.report({ code: 'BROKEN_HOOK', severity: 'fault', path, problem, cure, command });
      }
    } catch (error) {
      if (!isTeamsError(error)) throw error;
      // It is only a note, since the file may have nothing to do with teams.
      const problem = `Its hooks are not checked. ${problemOf(error)}`;
      run.report({ code: 'NOT_CHECKED', severity: 'note', path, problem, cure: error.hint ?? 'Make it readable.' });
    }
  }
}
