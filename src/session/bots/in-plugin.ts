import { delimiter, join } from 'node:path';
import { TeamsError } from '../../errors.js';
import { pathIn } from '../../platform/find-program.js';
import type { BotPlugin } from '../records/session-hooks.js';

interface Program {
  words: [string, ...string[]];
  env: Record<string, string>;
}

/** The part of a command's word that may be a path: all of it, or the value of `--option=value`. */
export const pathInWord = (word: string) => word.replace(/^--[\w-]+=/, '');

export const programsOf = (folder: string) => join(folder, 'node_modules', '.bin');

/** A plugin's bot runs in the user's project, so its own files need full paths, and its programs a place on `PATH`. */
export function inPlugin({ folder, ownPaths }: BotPlugin, { words: [program, ...args], env }: Program): Program {
  // `PATH` has no way to escape its separator. The part after it would be a relative path, into the user's project.
  if (folder.includes(delimiter)) {
    throw new TeamsError('SPAWN_FAILED', `PATH cannot hold the "${delimiter}" in ${folder}, so move the plugin`);
  }
  const inFull = (word: string) => {
    const path = pathInWord(word);
    return ownPaths.includes(path) ? word.slice(0, -path.length) + join(folder, path) : word;
  };
  const PATH = [programsOf(folder), pathIn(env)].filter(Boolean).join(delimiter);
  return { words: [inFull(program), ...args.map(inFull)], env: { ...env, PATH } };
}
