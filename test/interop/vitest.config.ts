import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/interop/**/*.test.ts'],
    globalSetup: ['test/interop/support/install.ts', 'test/interop/agents/packages.ts'],
    setupFiles: ['test/support/scratch-home.ts'],
    // Each client takes a core while it starts.
    maxWorkers: 2,
    testTimeout: 300_000,
    hookTimeout: 120_000,
  },
});
