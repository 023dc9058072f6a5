import { readdirSync, readFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';

// A test's folder or suffix decides which script runs it. All that is not named here belongs to `npm test`.
const SUITES = {
  proof: 'test/proof/**/*.test.ts',
  release: 'test/release/**/*.test.ts',
  platforms: 'test/platforms/**/*.test.ts',
  processes: 'test/**/*.processes.test.ts',
  tmux: 'test/**/*.tmux.test.ts',
  python: 'test/**/*.python.test.ts',
};

// The interop suite has its own configuration, so that a bare `vitest` downloads and starts no Claude Code.
const NEVER = ['test/interop/**', '**/node_modules/**'];

function suite(name, options) {
  // A ceiling for hangs, far above what any test needs: speed is the benchmark's business.
  const limits = { testTimeout: 120_000, hookTimeout: 120_000, expect: { poll: { timeout: 60_000 } } };
  const setupFiles = ['test/support/scratch-home.ts', 'test/support/built-in-packages.ts'];
  return { test: { name, setupFiles, ...limits, ...options } };
}

// Loading the source anew for each file would be a third of `npm test`, so its files share their worker's modules. A
// file that replaces a module or the platform gets fresh ones, since modules remember what they have seen.
const REPLACES_SOMETHING = /vi\.mock|defineProperty\(process/;
const isolated = readdirSync(new URL('test', import.meta.url), { recursive: true })
  .filter((name) => name.endsWith('.test.ts'))
  .map((name) => `test/${name.replaceAll('\\', '/')}`)
  .filter((path) => REPLACES_SOMETHING.test(readFileSync(new URL(path, import.meta.url), 'utf8')));

const notQuick = [...NEVER, ...Object.values(SUITES)];
// These tests spend half of their time waiting for polls and locks.
const quickWorkers = { maxWorkers: Math.min(3 * availableParallelism(), 8), sequence: { groupOrder: 1 } };
const bySuffix = [SUITES.processes, SUITES.tmux, SUITES.python];

export default defineConfig({
  test: {
    // The default leaves one core unused, which is half of a small machine.
    maxWorkers: '100%',
    projects: [
      suite('quick', {
        include: ['test/**/*.test.ts', 'examples/**/*.test.{js,ts}'],
        exclude: [...notQuick, ...isolated],
        isolate: false,
        ...quickWorkers,
      }),
      suite('quick-isolated', { include: isolated, exclude: notQuick, ...quickWorkers }),
      suite('types', {
        include: [],
        typecheck: { enabled: true, include: ['test/**/*.test-d.ts'], tsconfig: 'test/tsconfig.json' },
      }),
      suite('proof', { include: [SUITES.proof], exclude: [...NEVER, ...bySuffix] }),
      suite('release', {
        include: [SUITES.release],
        exclude: [...NEVER, ...bySuffix],
        // These tests install from the registry.
        testTimeout: 600_000,
        hookTimeout: 600_000,
      }),
      // The hooks install each platform from a registry.
      suite('platforms', { include: [SUITES.platforms], exclude: NEVER, hookTimeout: 600_000 }),
      suite('processes', { include: [SUITES.processes], exclude: NEVER }),
      suite('tmux', { include: [SUITES.tmux], exclude: NEVER }),
      suite('python', { include: [SUITES.python], exclude: NEVER }),
    ],
  },
});
