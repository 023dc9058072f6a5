// A project's settings name this machine's paths and the bots' arguments, so they must stay out of its repository. The
// rule lies beside the file, where it also holds for a repository that is made later.

import { spawnSync } from 'node:child_process';
import { basename, dirname, join } from 'node:path';
import { TeamsError } from '../../errors.js';
import type { FileContext } from '../../files/file-context.js';

const RULE = '# Added by "agent-teams connect"\n/settings.local.json\n';
/** A file that `connect` makes ignores itself too. */
const OWN_FILE = `${RULE}/.gitignore\n`;

async function readRules({ storage, limits }: FileContext, settingsPath: string) {
  const path = join(dirname(settingsPath), '.gitignore');
  // Latin-1 gives back every byte as it was.
  const text = (await storage.read(path, limits.fileBytes))?.bytes.toString('latin1');
  return { path, text, write: (rules: string) => storage.replace(path, Buffer.from(rules, 'latin1')) };
}

/** Makes git ignore a settings file, and gives the changes. It refuses a file that git tracks, where no rule holds. */
export async function hideFromGit(files: FileContext, settingsPath: string): Promise<string[]> {
  const [folder, name] = [dirname(settingsPath), basename(settingsPath)];
  await files.storage.makeFolder(folder);
  if (spawnSync('git', ['-C', folder, 'ls-files', '--error-unmatch', name], { stdio: 'ignore' }).status === 0) {
    const message = `Git tracks ${settingsPath}, so this machine's paths and the bots' arguments would be committed.`;
    const hint = `Run "git rm --cached .claude/${name}" first, or use "connect --user".`;
    throw new TeamsError('INVALID_INPUT', message, { path: settingsPath, hint });
  }
  const { path, text, write } = await readRules(files, settingsPath);
  if (text !== undefined && /^\/?settings\.local\.json\r?$/m.test(text)) return [];
  await write(text === undefined ? OWN_FILE : `${text}\n${RULE}`);
  return [`Told git to ignore the file, in ${path}.`];
}

/** Takes out what `hideFromGit` added, and gives the changes. */
export async function showToGit(files: FileContext, settingsPath: string): Promise<string[]> {
  const { path, text = '', write } = await readRules(files, settingsPath);
  const rest = text.replace(OWN_FILE, '').replace(`\n${RULE}`, text.endsWith(RULE) ? '' : '\n');
  if (rest === text) return [];
  await (text === OWN_FILE ? files.storage.remove(path) : write(rest));
  return [`Removed the rule from ${path}.`];
}
