import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts', 'examples/**/*.test.{js,ts}'],
    exclude: ['test/interop/**', 'test/package/**', '**/node_modules/**'],
    setupFiles: ['test/support/scratch-home.ts'],
    // A ceiling for hangs, far above what any test needs: speed is the benchmark's business.
    testTimeout: 120_000,
    hookTimeout: 120_000,
    typecheck: { enabled: true, include: ['test/**/*.test-d.ts'], tsconfig: 'test/tsconfig.json' },
  },
});
