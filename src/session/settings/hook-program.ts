// A settings file outlives upgrades of Node and of this package, so the paths in it should too.

import { existsSync, realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { TeamsError } from '../../errors.js';
import { findProgram } from '../../platform/find-program.js';

const PACKAGE = 'agent-teams-sdk';
const SCRIPT = join('dist', 'session', 'hook.js');
/** Where npx, pnpm dlx, yarn dlx and bunx keep a package for a while. */
const RUNNER_CACHE = /[\\/](?:_npx|dlx|dlx-\d+|bunx-\d[^\\/]*)[\\/](?:.*[\\/])?node_modules[\\/]/;
/** A folder that is named after a version, as nvm, Homebrew and snap name theirs. */
const VERSIONED = /\d+\.\d+\.\d+|[\\/]\d+[\\/]|[\\/]_npx[\\/]/;

/** The Node that runs now, or plain `node` if the next upgrade would delete that one and `PATH` has one. */
export function lastingNode(running: string, path: string | undefined): string {
  return VERSIONED.test(running) && findProgram('node', path) ? 'node' : running;
}

/** The package's link in a `node_modules` above `folder`. pnpm keeps the link, and renames its target at each upgrade. */
function linkTo(packageFolder: string, folder: string): string | undefined {
  const link = join(folder, 'node_modules', PACKAGE);
  if (existsSync(link) && realpathSync(link) === packageFolder) return link;
  return dirname(folder) === folder ? undefined : linkTo(packageFolder, dirname(folder));
}

/** The path of the hook's script. It refuses a copy of the package that will not last. */
export function lastingScript(packageFolder: string, project: string): string {
  const script = join(linkTo(packageFolder, project) ?? packageFolder, SCRIPT);
  const refusal = (problem: string, hint: string) => new TeamsError('INVALID_INPUT', problem, { hint, path: script });
  if (RUNNER_CACHE.test(script)) {
    const problem = `This copy of ${PACKAGE} is in a cache, ${packageFolder}, and the hooks would break when that is cleared.`;
    throw refusal(problem, `Run "npm install ${PACKAGE}", and then "npx ${PACKAGE} connect" again.`);
  }
  if (/\.zip[\\/]/.test(script) || !existsSync(script)) {
    throw refusal(`Node cannot run the hook's script, ${script}.`, `Install ${PACKAGE} again, unpacked.`);
  }
  return script;
}
