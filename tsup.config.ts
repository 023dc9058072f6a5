import { defineConfig } from 'tsup';

export default defineConfig({
  // The main entry, and each folder's own: dist/hooks/index.js is `agent-teams-sdk/hooks`.
  entry: [
    'src/index.ts',
    'src/{hooks,runtimes,testing}/index.ts',
    'src/cli/bin.ts',
    'src/session/bots/keeper.ts',
    'src/session/hook.ts',
  ],
  format: ['esm', 'cjs'],
  target: 'node20',
  // Without it each CommonJS entry gets its own copy of every class.
  splitting: true,
  // Gives the CommonJS build an `import.meta.url`, from which storage/private-copy.ts finds the dependencies.
  shims: true,
  clean: true,
  // tsup sets `baseUrl`, which TypeScript 6 deprecates.
  dts: {
    entry: ['src/index.ts', 'src/hooks/index.ts', 'src/runtimes/index.ts', 'src/testing/index.ts'],
    compilerOptions: { ignoreDeprecations: '6.0' },
  },
});
