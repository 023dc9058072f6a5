// What, in Claude Code's settings files, keeps the SDK's hooks from running.

import { join } from 'node:path';
import { ignoring } from '../../errors.js';
import { isObject } from '../../util/objects.js';
import { quote } from '../../util/text.js';
import type { FileContext } from '../../files/file-context.js';
import { localSettingsPaths, readSettings, userSettingsPath, type Settings } from './settings-file.js';

export interface SettingsFile {
  path: string;
  settings: Settings;
}

export interface HookObstacle {
  path: string;
  /** A sentence that names the file. */
  problem: string;
  cure: string;
}

/** A fault under one of these events makes Claude Code skip the whole file. Under another, it skips only that entry. */
const GUARDING_EVENTS = ['PreToolUse', 'PermissionRequest'];
/** The field that each type of hook needs. */
const NEEDED_FIELDS = new Map<unknown, string>(
  Object.entries({ command: 'command', http: 'url', prompt: 'prompt', agent: 'prompt', mcp_tool: 'tool' }),
);

function entryFault(entry: unknown): string | undefined {
  if (!isObject(entry) || typeof entry.type !== 'string') return 'has a hook with no "type"';
  const { type, timeout = 1 } = entry;
  const field = NEEDED_FIELDS.get(type);
  // A type that is not known here may be that of a later Claude Code.
  if (field === undefined) return 'command' in entry ? `has a command with the type ${quote(type)}` : undefined;
  if (typeof entry[field] !== 'string') return `has a hook with no text as its "${field}"`;
  return typeof timeout === 'number' && timeout > 0 ? undefined : `has a hook whose "timeout" is no number above 0`;
}

function groupFault(group: unknown): string | undefined {
  if (!isObject(group) || !Array.isArray(group.hooks)) return 'has an entry with no array "hooks"';
  if ('matcher' in group && typeof group.matcher !== 'string') return 'has a "matcher" that is not text';
  return group.hooks.map(entryFault).find(Boolean);
}

/** The first of these keys under `hooks` that Claude Code cannot load. */
export function malformedHook(
  { path, settings: { hooks = {} } }: SettingsFile,
  events = Object.keys(hooks),
): HookObstacle | undefined {
  for (const event of events.filter((name) => name in hooks)) {
    const groups = hooks[event];
    const fault = Array.isArray(groups) ? groups.map(groupFault).find(Boolean) : 'is not an array';
    if (fault) return { path, problem: `In ${path}, ${quote(event)} in "hooks" ${fault}.`, cure: 'Mend or remove it.' };
  }
  return undefined;
}

/** Why Claude Code skips this whole file. */
export function whySkipped(file: SettingsFile): HookObstacle | undefined {
  const events = GUARDING_EVENTS.filter((name) => file.settings.hooks?.[name] !== null);
  const found = malformedHook(file, events);
  return found && { ...found, problem: `${found.problem} Claude Code therefore skips the whole file.` };
}

/** Why no hook runs under these files, of which the first that sets `disableAllHooks` decides. */
export function whyDisabled(files: SettingsFile[]): HookObstacle | undefined {
  const deciding = files.find((file) => typeof file.settings.disableAllHooks === 'boolean' && !whySkipped(file));
  if (!deciding?.settings.disableAllHooks) return undefined;
  const { path } = deciding;
  const cure = `Remove it, or set it to false in the project's .claude/settings.local.json.`;
  return { path, problem: `${path} sets disableAllHooks, so none of the SDK's hooks can run.`, cure };
}

/** The settings of a session in `cwd`, or with none the user's, strongest first. A file that cannot be read is left out. */
export async function settingsFor(files: FileContext, cwd: string | undefined): Promise<SettingsFile[]> {
  const paths = [userSettingsPath(files.paths.root)];
  if (cwd !== undefined) paths.unshift(...localSettingsPaths(cwd), join(cwd, '.claude', 'settings.json'));
  const found = [];
  for (const path of new Set(paths)) {
    const read = await readSettings(files, path).catch(ignoring());
    if (read) found.push({ path, settings: read.settings });
  }
  return found;
}
