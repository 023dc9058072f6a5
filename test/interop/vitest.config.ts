import { defineConfig } from 'vitest/config';

// Mail keeps its order beside Claude Code's own polling only while the session's turns are short.
// Another client that starts on the same cores stretches a scripted turn to seconds, so this file runs by itself.
const ALONE = 'test/interop/session-mail.test.ts';

const shared = {
  setupFiles: ['test/support/scratch-home.ts', 'test/support/built-in-packages.ts'],
  testTimeout: 300_000,
  hookTimeout: 120_000,
};

export default defineConfig({
  test: {
    globalSetup: ['test/interop/support/install.ts', 'test/interop/agents/packages.ts'],
    // Each client takes a core while it starts.
    maxWorkers: 2,
    projects: [
      { test: { ...shared, name: 'together', include: ['test/interop/**/*.test.ts'], exclude: [ALONE] } },
      { test: { ...shared, name: 'alone', include: [ALONE], sequence: { groupOrder: 1 } } },
    ],
  },
});
