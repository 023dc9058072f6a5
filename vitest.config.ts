import { defineConfig } from 'vitest/config';

// A test's folder or suffix decides which script runs it. All that is not named here belongs to `npm test`.
const SUITES = {
  proof: 'test/proof/**/*.test.ts',
  release: 'test/release/**/*.test.ts',
  platforms: 'test/platforms/**/*.test.ts',
  tmux: 'test/**/*.tmux.test.ts',
  python: 'test/**/*.python.test.ts',
};

// The interop suite has its own configuration, so that a bare `vitest` downloads and starts no Claude Code.
const NEVER = ['test/interop/**', '**/node_modules/**'];

function suite(name, options) {
  // A ceiling for hangs, far above what any test needs: speed is the benchmark's business.
  const limits = { testTimeout: 120_000, hookTimeout: 120_000 };
  return { test: { name, setupFiles: ['test/support/scratch-home.ts'], ...limits, ...options } };
}

const bySuffix = [SUITES.tmux, SUITES.python];

export default defineConfig({
  test: {
    // The default leaves one core unused, which is half of a small machine.
    maxWorkers: '100%',
    projects: [
      suite('quick', {
        include: ['test/**/*.test.ts', 'examples/**/*.test.{js,ts}'],
        exclude: [...NEVER, ...Object.values(SUITES)],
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
      suite('tmux', { include: [SUITES.tmux], exclude: NEVER }),
      suite('python', { include: [SUITES.python], exclude: NEVER }),
    ],
  },
});
