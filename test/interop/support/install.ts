import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { releases } from './versions.js';

/** The command that starts a fetched release. Never a `claude` on PATH, which would be signed in to an account. */
export function commandOf({ folder }) {
  const scope = join(folder, 'node_modules', '@anthropic-ai');
  const native = join(scope, `claude-code-${process.platform}-${process.arch}`, 'claude');
  const script = join(scope, 'claude-code', 'cli.js');
  if (existsSync(native)) return [native];
  if (existsSync(script)) return [process.execPath, script];
  throw new Error(`No Claude Code for this platform in ${folder}. Delete that folder to fetch it again.`);
}

function fetchRelease({ version, folder }) {
  mkdirSync(dirname(folder), { recursive: true });
  // Renamed into place once whole, so an interrupted download is never taken for a release.
  const staging = mkdtempSync(`${folder}-partial-`);
  try {
    const flags = ['--prefix', staging, '--ignore-scripts', '--no-audit', '--no-fund'];
    execFileSync('npm', ['install', ...flags, `@anthropic-ai/claude-code@${version}`], { stdio: 'inherit' });
    renameSync(staging, folder);
  } finally {
    rmSync(staging, { recursive: true, force: true });
  }
}

export default function setup() {
  if (spawnSync('tmux', ['-V']).status !== 0) throw new Error('The interop suite needs tmux on PATH.');
  for (const release of releases) if (!existsSync(release.folder)) fetchRelease(release);
}
