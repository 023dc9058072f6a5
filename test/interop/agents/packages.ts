import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { releases } from '../support/versions.js';

const cache = dirname(releases[0].folder);

function pinned(name, version, script, flags = []) {
  const folder = join(cache, `${name.split('/')[1]}-${version}`);
  return { spec: `${name}@${version}`, folder, flags, entry: join(folder, 'node_modules', name, script) };
}

/** The agents under test. Never one on PATH, which would be signed in to an account. */
export const packages = {
  codex: pinned('@agentclientprotocol/codex-acp', '2.13.0', 'dist/index.js'),
  gemini: pinned('@google/gemini-cli', '0.72.0', 'bundle/gemini.js', ['--omit=optional']),
};

export default function setup() {
  mkdirSync(cache, { recursive: true });
  for (const { spec, folder, flags } of Object.values(packages)) {
    if (existsSync(folder)) continue;
    // An interrupted download must never be taken for a whole one.
    const prefix = mkdtempSync(`${folder}-partial-`);
    try {
      const args = ['install', '--prefix', prefix, '--ignore-scripts', '--no-audit', '--no-fund', ...flags, spec];
      execFileSync('npm', args, { stdio: 'inherit' });
      renameSync(prefix, folder);
    } finally {
      rmSync(prefix, { recursive: true, force: true });
    }
  }
}
