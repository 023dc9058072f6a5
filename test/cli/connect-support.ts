import { execFile } from 'node:child_process';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { scratchFolder } from '../support/scratch.js';

export function put(path, content) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
}

/** The built command, in a project and a home of its own. */
export function scratchProject(content) {
  const [home, project] = [scratchFolder(), scratchFolder()];
  const path = join(project, '.claude', 'settings.local.json');
  if (content !== undefined) put(path, content);
  const run = (argv, { cwd = project, env } = {}) =>
    new Promise((done) => {
      const options = { cwd, env: { HOME: home, USERPROFILE: home, ...env } };
      execFile(process.execPath, [resolve('dist/cli/bin.js'), ...argv], options, (error, stdout, stderr) =>
        done({ code: error?.code ?? 0, stdout, stderr }),
      );
    });
  const text = () => readFileSync(path, 'utf8');
  return { home, project, path, run, text, settings: () => JSON.parse(text()) };
}
