import fs from 'node:fs';
// An import of `createRequire` by name would clash with the banner that ESM bundles commonly start with.
import nodeModule from 'node:module';
import { dirname } from 'node:path';
import { compileFunction } from 'node:vm';
import { cleanUpAtExit } from '../platform/exit-cleanup.js';

/**
 * What a private copy gets in place of the two packages that change the whole process. signal-exit listens for 18
 * signals and replaces `process.emit` and `process.reallyExit`; its version 3 is a function, and its version 4 has
 * `onExit`. graceful-fs replaces `fs.close`, `fs.closeSync`, `process.cwd` and `process.chdir`.
 */
const REPLACEMENTS = new Map<string, unknown>([
  // proper-lockfile calls version 3 once and for good, so that call is ignored: lock-directory.ts cleans up instead.
  ['signal-exit', Object.assign(() => undefined, { onExit: cleanUpAtExit })],
  ['graceful-fs', fs],
  // write-file-atomic wants only a thread's id, for a name that is unique here anyway. The real module wraps `process.chdir`.
  ['worker_threads', { threadId: 0 }],
]);

function evaluate(file: string): unknown {
  const shared = nodeModule.createRequire(file);
  const requireFromCopy = (id: string): unknown =>
    REPLACEMENTS.get(id) ?? (id.startsWith('.') ? evaluate(shared.resolve(id)) : shared(id));
  const module = { exports: {} };
  const scope = {
    module,
    exports: module.exports,
    require: requireFromCopy,
    __filename: file,
    __dirname: dirname(file),
  };
  const run = compileFunction(fs.readFileSync(file, 'utf8'), Object.keys(scope), { filename: file });
  Reflect.apply(run, module.exports, Object.values(scope));
  return module.exports;
}

function findInstalled(name: string, major: number): string | undefined {
  try {
    const installed = nodeModule.createRequire(import.meta.url);
    // A bundle can lie beside another version, which some other package has brought along.
    const { version } = installed(`${name}/package.json`) as { version: string };
    return parseInt(version, 10) === major ? installed.resolve(name) : undefined;
  } catch {
    return undefined;
  }
}

/**
 * Loads an installed CommonJS dependency so that it changes nothing in the process. The copy stays out of Node's module
 * cache, so a program that uses the same package gets its usual behaviour. The result is `undefined` where the package
 * is not installed, as in a program that was bundled into one file.
 */
export function loadPrivateCopy(name: string, major: number): unknown {
  const file = findInstalled(name, major);
  return file === undefined ? undefined : evaluate(file);
}
