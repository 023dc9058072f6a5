import { existsSync, realpathSync, statSync } from 'node:fs';
import { isAbsolute, join, relative, resolve, sep } from 'node:path';
import * as z from 'zod';
import { TeamsError } from '../../errors.js';
import { parseJson } from '../../files/json/json-file.js';
import { findProgram, isPath } from '../../platform/find-program.js';
import { splitWords } from '../../platform/split-words.js';
import { internalsOf } from '../../teams/store-internals.js';
import type { TeamStore } from '../../teams/team-store.js';
import { isObject } from '../../util/objects.js';
import { quote } from '../../util/text.js';
import { pathInWord, programsOf } from '../bots/in-plugin.js';
import { whySkipped } from '../records/hook-obstacles.js';
import { sessionHooks } from '../records/session-hooks.js';
import { checkBotCommand, setHooks } from './connect.js';
import { SettingsDraft } from './settings-draft.js';

const SCRIPT = 'node_modules/agent-teams-sdk/dist/session/hook.js';
const ROOT = '${CLAUDE_PLUGIN_ROOT}';

const packageSchema = z.object({
  name: z.string().regex(/[a-z\d][^/]*$/i),
  version: z.string().optional(),
  description: z.string().nullish(),
  author: z.union([z.string(), z.object({ name: z.string().nullish() }).transform(({ name }) => name)]).nullish(),
});

const refusal = (problem: string, hint: string) => new TeamsError('INVALID_INPUT', problem, { hint });

function isInside(folder: string, path: string): boolean {
  const way = relative(realpathSync(folder), realpathSync(resolve(folder, path)));
  return !isAbsolute(way) && way.split(sep)[0] !== '..';
}

/** Node looks for its script, and for what `--import` or `--require` names, from the folder in which it runs. */
function nodeLoadsOnly(paths: string[], [program, ...args]: string[]): boolean {
  if (program !== 'node') return true;
  const words = args.flatMap((word) => /^(--import|--require|--loader)=(.*)/.exec(word)?.slice(1) ?? word);
  for (const [at, word] of words.entries()) {
    if (word.startsWith('-')) continue;
    if (!paths.includes(word)) return false;
    if (!/^(-r|--import|--require|--loader)$/.test(words[at - 1] ?? '')) return true;
  }
  return false;
}

/** The paths in a command that name something in the package. It refuses a command that could not move with it. */
function ownPathsIn(command: string, folder: string): string[] {
  checkBotCommand(command);
  const words = splitWords(command);
  // A word with no dot or slash, such as a teammate's name, is no path even if a file has that name.
  const paths = words.map(pathInWord).filter((path) => {
    const full = resolve(folder, path);
    return full !== folder && existsSync(full) && (isPath(path) || (path.includes('.') && statSync(full).isFile()));
  });
  const program = isPath(words[0]) ? undefined : findProgram(join(programsOf(folder), words[0]));
  const fixed =
    words.map(pathInWord).find((word) => isAbsolute(word)) ??
    [...paths, ...(program ? [program] : [])].find((path) => !isInside(folder, path));
  if (fixed) {
    const hint = 'Name a program by its name alone, and a file by its path inside this folder.';
    throw refusal(`The path ${quote(fixed)} would not move with the plugin.`, hint);
  }
  // A bot runs in the user's project, where `npm start` or `node .` would run that project's code.
  const isLookedUp = /^(npm|npx|pnpm|pnpx|yarn|bunx)$/.test(words[0]) || !nodeLoadsOnly(paths, words);
  if ((paths.length === 0 && !program) || isLookedUp) {
    const missing = words
      .map(pathInWord)
      .find((word) => /\.[cm]?[jt]s$/.test(word) && !existsSync(resolve(folder, word)));
    if (missing) throw refusal(`${folder} has no file ${quote(missing)}.`, 'Check its name, or build it first.');
    const hint = 'Name each file in full, as in "node bot.js", or start with a program in node_modules/.bin.';
    throw refusal(`The command ${quote(command)} would look for its code in the user's project.`, hint);
  }
  return paths;
}

/** This name goes into the plugin's id, which is printed in a command for the author to paste. */
function nameIn({ path, settings: { name } }: SettingsDraft): string {
  if (typeof name === 'string' && /^[\p{L}\p{N}_][\p{L}\p{N}_.-]*$/u.test(name)) return name;
  throw refusal(`${path} has no valid "name".`, 'Use letters, digits and hyphens, as in "lint-bot".');
}

/** Makes the package in `folder` a Claude Code plugin and its own marketplace. What else its files hold stays. */
export async function writePlugin(store: TeamStore, folder: string, bots: string[]) {
  const files = internalsOf(store);
  const packagePath = join(folder, 'package.json');
  const found = await files.storage.read(packagePath, files.limits.fileBytes);
  if (!found) throw refusal(`${folder} has no package.json.`, "Run this in the bot's package.");
  const { data, error } = packageSchema.safeParse(parseJson(packagePath, found.bytes));
  if (!data) throw refusal(`${packagePath} has no valid ${quote(error.issues[0]?.path[0] ?? 'name')}.`, 'Mend it.');
  if (!existsSync(join(folder, SCRIPT)) || !isInside(folder, SCRIPT)) {
    const hint = 'Run "npm install agent-teams-sdk" here. A link to another folder would not move with the plugin.';
    throw refusal(`${folder} has no copy of agent-teams-sdk in its node_modules.`, hint);
  }
  const ownPaths = [...new Set(bots.flatMap((bot) => ownPathsIn(bot, folder)))];

  const manifest = await SettingsDraft.open(files, join(folder, '.claude-plugin', 'plugin.json'));
  const market = await SettingsDraft.open(files, join(folder, '.claude-plugin', 'marketplace.json'));
  const hooks = await SettingsDraft.open(files, join(folder, 'hooks', 'hooks.json'));
  const obstacle = whySkipped(hooks);
  if (obstacle) throw refusal(obstacle.problem, obstacle.cure);
  const fill = (draft: SettingsDraft, fields: Record<string, unknown>) => {
    for (const [key, value] of Object.entries(fields)) if (!(key in draft.settings)) draft.set([key], value);
    return draft.settings;
  };
  const inKebabCase = (data.name.toLowerCase().match(/[a-z\d]+/g) ?? []).join('-');
  const description = data.description || `Adds ${data.name} to your team`;
  const author = { name: data.author?.replace(/\s*[<(].*/, '') || data.name };
  fill(manifest, { name: inKebabCase, description, author });
  const name = nameIn(manifest);
  // Claude Code updates an installed plugin only when this changes.
  if (data.version) manifest.set(['version'], data.version);
  const { plugins } = fill(market, { name, owner: author, metadata: { description }, plugins: [] });
  const id = `${name}@${nameIn(market)}`;
  if (!Array.isArray(plugins)) throw refusal(`In ${market.path}, "plugins" is not an array.`, 'Mend it.');
  const isListed = plugins.some((each) => isObject(each) && each.name === name);
  if (!isListed) market.set(['plugins', plugins.length], { name, source: './' });
  fill(hooks, { hooks: {} });
  const plugin = { folder: ROOT, ownPaths };
  const wanted = sessionHooks({
    node: 'node',
    script: `${ROOT}/${SCRIPT}`,
    cwd: '${CLAUDE_PROJECT_DIR}',
    bots,
    plugin,
  });
  setHooks(hooks, { made: [] }, wanted);
  const drafts = [manifest, market, hooks];
  for (const draft of drafts) await draft.save();
  return { id, files: drafts.map(({ path }) => path), bots, ownPaths };
}
