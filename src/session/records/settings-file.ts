import { join } from 'node:path';
import * as z from 'zod';
import { isTeamsError, problemOf, TeamsError } from '../../errors.js';
import { isGitRoot, projectFolders } from '../../platform/project-folders.js';
import { readHookArguments } from './session-hooks.js';
import { isObject } from '../../util/objects.js';
import { encodingOf } from '../../util/text-encoding.js';
import { quote } from '../../util/text.js';
import type { FileContext } from '../../files/file-context.js';
import { decode, isBlank, parseJson } from '../../files/json/json-file.js';

const mustBeObject = (subject: string) => ({
  error: ({ input }: { input: unknown }) => `${subject} ${quote(input)} where an object belongs`,
});

const settingsSchema = z.looseObject(
  {
    env: z.looseObject({}, mustBeObject('"env" is')).optional(),
    /** An event has an array. Claude Code passes over anything else, such as a `$comment`. */
    hooks: z.looseObject({}, mustBeObject('"hooks" is')).optional(),
  },
  mustBeObject('it holds'),
);

/** What the SDK uses of a settings file of Claude Code. */
export type Settings = z.infer<typeof settingsSchema>;

const sessionHookSchema = z.object({
  command: z.string(),
  args: z.tuple([z.string().regex(/[/\\]dist[/\\]session[/\\]hook\.js$/)], z.string()),
});

export const projectSettingsPath = (project: string) => join(project, '.claude', 'settings.local.json');
/** A session reads the local settings of its own folder, and those of its repository's root. */
export const localSettingsPaths = (cwd: string) =>
  [...projectFolders(cwd).filter(isGitRoot), cwd].map(projectSettingsPath);
export const userSettingsPath = (root: string) => join(root, 'settings.json');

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
  const problem = settingsSchema.safeParse(value).error?.issues[0]?.message;
  if (problem) throw refusal(`${path} is not a settings file: ${problem}.`, 'Mend it in an editor.');
  return value as Settings;
}

/** Gives `undefined` if there is no such file. */
export async function readSettings({ storage, limits }: FileContext, path: string) {
  const found = await storage.read(path, limits.fileBytes);
  return found && { raw: found.bytes, settings: parseSettings(path, found.bytes) };
}

/** Recognises one hook of a settings file as one that `sessionHooks` made, wherever the package was installed. */
export function readSessionHook(entry: unknown) {
  const { data } = sessionHookSchema.safeParse(entry);
  if (!data) return undefined;
  const [script, ...words] = data.args;
  const read = readHookArguments(words);
  return read && { ...read, node: data.command, script };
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
