import { join } from 'node:path';
import { isTeamsError, problemOf, TeamsError } from '../../errors.js';
import { isGitRoot, projectFolders } from '../../platform/project-folders.js';
import { readSessionHook } from './session-hooks.js';
import { isObject, type JsonObject } from '../../util/objects.js';
import { encodingOf } from '../../util/text-encoding.js';
import { quote } from '../../util/text.js';
import type { FileContext } from '../../files/file-context.js';
import { decode, isBlank, parseJson } from '../../files/json/json-file.js';

/** What the SDK uses of a settings file of Claude Code. */
export interface Settings extends JsonObject {
  env?: JsonObject;
  /** An event has an array. Claude Code passes over anything else, such as a `$comment`. */
  hooks?: JsonObject;
}

export const projectSettingsPath = (project: string) => join(project, '.claude', 'settings.local.json');
/** A session reads the local settings of its own folder, and those of its repository's root. */
export const localSettingsPaths = (cwd: string) =>
  [...projectFolders(cwd).filter(isGitRoot), cwd].map(projectSettingsPath);
export const userSettingsPath = (root: string) => join(root, 'settings.json');

function shapeProblem(value: unknown): string | undefined {
  if (!isObject(value)) return `it holds ${quote(value)} where an object belongs`;
  const { env = {}, hooks = {} } = value;
  if (!isObject(env)) return `"env" is ${quote(env)} where an object belongs`;
  return isObject(hooks) ? undefined : `"hooks" is ${quote(hooks)} where an object belongs`;
}

/** A blank file has no settings. Anything that is not settings is `CORRUPT_FILE`. */
export function parseSettings(path: string, raw: Buffer): Settings {
  const refusal = (message: string, hint: string) => new TeamsError('CORRUPT_FILE', message, { path, hint });
  if (encodingOf(raw).encoding !== 'utf-8') throw refusal(`${path} is saved as UTF-16.`, 'Save it as UTF-8.');
  let value;
  try {
    value = isBlank(decode(raw)) ? {} : parseJson(path, raw);
  } catch (error) {
    if (!isTeamsError(error, 'CORRUPT_FILE')) throw error;
    throw refusal(
      problemOf(error),
      'Mend it in an editor: it must be UTF-8 JSON, with no comments or trailing commas.',
    );
  }
  const problem = shapeProblem(value);
  if (problem) throw refusal(`${path} is not a settings file: ${problem}.`, 'Mend it in an editor.');
  return value as Settings;
}

/** Gives `undefined` if there is no such file. */
export async function readSettings({ storage, limits }: FileContext, path: string) {
  const found = await storage.read(path, limits.fileBytes);
  return found && { raw: found.bytes, settings: parseSettings(path, found.bytes) };
}

/** The hooks that `connect` installs, each with its place: `hooks[event][group].hooks[index]`. */
export function sessionHooksIn({ hooks = {} }: Pick<Settings, 'hooks'>) {
  return Object.entries(hooks).flatMap(([event, groups]) =>
    (Array.isArray(groups) ? groups : []).flatMap((each: unknown, group) => {
      const entries: unknown[] = isObject(each) && Array.isArray(each.hooks) ? each.hooks : [];
      return entries.flatMap((entry, index) => {
        const hook = readSessionHook(entry);
        return hook && isObject(entry) ? [{ ...hook, entry, event, group, index }] : [];
      });
    }),
  );
}
