// Builds dist/, unless it was built from these very sources. Every script can therefore ask for a build, and a run of
// all checks still builds once. `--no-dts` is content with a build that lacks the declarations, which are the slow part.
import { execFileSync, spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';

const STAMP = 'dist/build-stamp.txt';
const SETTINGS = [
  'package.json',
  'package-lock.json',
  'tsconfig.json',
  'tsup.config.ts',
  '.ci/harmless.cjs',
  '.ci/guard-source.js',
];
const BUILT_IN = [
  '@exodus/bytes',
  'ansi-regex',
  'ansi-styles',
  'chokidar',
  'eventemitter3',
  'get-east-asian-width',
  'jsonc-parser',
  'proper-lockfile',
  'readdirp',
  'retry',
  'string-width',
  'strip-ansi',
  'wrap-ansi',
  'write-file-atomic',
  'zod',
];

function licenseOf(name) {
  const folder = join('node_modules', name);
  const file = readdirSync(folder).find((entry) => /^license/i.test(entry));
  return `# ${name}\n\n${readFileSync(join(folder, file), 'utf8')}`;
}

function hashOfSources() {
  const sources = readdirSync('src', { recursive: true }).map((name) => join('src', name));
  const hash = createHash('sha256');
  for (const file of [...SETTINGS, ...sources.sort()]) {
    if (statSync(file, { throwIfNoEntry: false })?.isFile()) hash.update(`\0${file}\0`).update(readFileSync(file));
  }
  return hash.digest('hex');
}

const flags = process.argv.includes('--no-dts') ? ['--no-dts'] : [];
const hash = hashOfSources();
const wanted = [hash, ...flags].join(' ');

if (!existsSync(STAMP) || ![hash, wanted].includes(readFileSync(STAMP, 'utf8'))) {
  rmSync('dist', { recursive: true, force: true });
  const tsup = createRequire(import.meta.url).resolve('tsup/dist/cli-default.js');
  const { status } = spawnSync(process.execPath, [tsup, '--silent', ...flags], { stdio: 'inherit' });
  if (status !== 0) process.exit(status ?? 1);
  writeFileSync('dist/third-party-licenses.txt', BUILT_IN.map(licenseOf).join('\n'));
  writeFileSync('dist/schema.json', execFileSync(process.execPath, ['dist/cli/bin.js', 'schema']));
  writeFileSync(STAMP, wanted);
}
