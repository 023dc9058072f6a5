import { resolve } from 'node:path';
import { isPath } from '../../platform/find-program.js';
import { isSessionTeam } from '../../protocol/member-kind.js';
import { leadOf, type TeamConfig } from '../../protocol/team-config.js';
import type { FileContext } from '../../files/file-context.js';
import { localSettingsPaths, readSettings, sessionHooksIn, userSettingsPath } from './settings-file.js';

/** Something that the SDK's hooks in a settings file need, and that no longer exists. */
export interface BrokenHook {
  /** The settings file. */
  path: string;
  /** The script, the Node program or the bots' folder. */
  missing: string;
}

/** The folders of these teams' sessions, and `cwd`. */
export function sessionFolders(configs: (TeamConfig | undefined)[], cwd?: string): string[] {
  const folders = configs.map((config) => (config && isSessionTeam(config) ? leadOf(config)?.cwd : undefined));
  return [cwd, ...folders].flatMap((folder) => (folder ? resolve(folder) : []));
}

/** The settings files that could connect these teams' sessions, or a session in `cwd`. */
export function settingsPathsFor({ paths }: FileContext, configs: (TeamConfig | undefined)[], cwd?: string): string[] {
  return [...new Set([userSettingsPath(paths.root), ...sessionFolders(configs, cwd).flatMap(localSettingsPaths)])];
}

export async function findBrokenHooks(files: FileContext, path: string): Promise<BrokenHook[]> {
  const hooks = sessionHooksIn((await readSettings(files, path))?.settings ?? {});
  // A bare `node` is looked up on Claude Code's PATH, which this process does not know.
  const needed = hooks.flatMap(({ script, node, cwd }) => [
    script,
    ...(isPath(node) ? [node] : []),
    ...(cwd ? [cwd] : []),
  ]);
  const broken = [];
  for (const missing of new Set(needed)) if (!(await files.storage.stat(missing))) broken.push({ path, missing });
  return broken;
}
