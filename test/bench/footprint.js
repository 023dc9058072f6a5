import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { median, printTable } from './support.js';

const cwd = fileURLToPath(new URL('../..', import.meta.url));
const run = (command, ...args) => execFileSync(command, args, { cwd, encoding: 'utf8' });

function importMs(name) {
  const program = `const start = performance.now(); await import('${name}'); console.log(String(performance.now() - start));`;
  return median(Array.from({ length: 9 }, () => Number(run(process.execPath, '--input-type=module', '-e', program))));
}

function megabytes(folder) {
  const files = readdirSync(folder, { recursive: true }).map((name) => statSync(join(folder, name)));
  return files.reduce((sum, stats) => sum + (stats.isFile() ? stats.size : 0), 0) / 1e6;
}

/** The folders that a user's install brings: the dependencies and theirs, without the optional peer. */
function dependenciesOf(folder, found = new Set()) {
  for (const name of Object.keys(JSON.parse(readFileSync(join(folder, 'package.json'))).dependencies ?? {})) {
    const path = [folder, cwd].map((base) => join(base, 'node_modules', name)).find(existsSync);
    if (!found.has(path)) dependenciesOf(path, found.add(path));
  }
  return found;
}

export function footprint() {
  const dependencies = [...dependenciesOf(cwd)];
  printTable('Footprint', [
    {
      'Import, ms': importMs('agent-teams-sdk'),
      "Peer's import, ms": importMs('claude-code-controller'),
      'Own files, MB': megabytes(join(cwd, 'dist')),
      Dependencies: dependencies.length,
      'Their files, MB': dependencies.reduce((sum, path) => sum + megabytes(path), 0),
    },
  ]);
}
