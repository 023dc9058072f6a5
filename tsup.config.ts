import { defineConfig, type Options } from 'tsup';
import { guardSource } from './.ci/guard-source.js';

/**
 * Takes in three packages. chokidar is an ES module only, which Jest cannot load from CommonJS. The other two would
 * change the whole process through the modules that they load, so they get harmless ones.
 */
export const builtIn = {
  target: 'node20',
  // Without it each CommonJS entry gets its own copy of every class.
  splitting: true,
  noExternal: ['chokidar', 'proper-lockfile', 'write-file-atomic'],
  esbuildOptions(options) {
    const harmless = './.ci/harmless.cjs';
    options.alias = { 'graceful-fs': 'fs', 'signal-exit': harmless, worker_threads: harmless };
    // The `main` of jsonc-parser hides its `require` calls from a bundler.
    options.mainFields = ['module', 'main'];
  },
  // An ES module has neither `__filename` nor `require`. The packages only hash the one, and load Node's modules with the other.
  define: { __filename: '""', GUARD_SOURCE: JSON.stringify(guardSource()) },
  banner: { js: 'const require = process.getBuiltinModule;' },
} satisfies Options;

/** The library uses the installed zod, since it exports schemas that a program combines with its own. */
const library: Options = {
  ...builtIn,
  entry: ['src/index.ts', 'src/hooks/index.ts', 'src/runtimes/index.ts', 'src/testing/index.ts'],
  format: ['esm', 'cjs'],
  // Makes Rollup turn the split files into CommonJS. Otherwise Sucrase does, which takes a class's field for an export
  // of the same name, and overwrites that export.
  treeshake: true,
  plugins: [
    {
      // Jest refuses `import()` in CommonJS. A bare `require` would be the banner's.
      name: 'no-import-in-commonjs',
      renderChunk(code) {
        return this.format === 'cjs' ? { code: code.replace(/\bawait import\(/g, 'module.require(') } : undefined;
      },
    },
  ],
  // tsup sets `baseUrl`, which TypeScript 6 deprecates.
  dts: { compilerOptions: { ignoreDeprecations: '6.0' } },
};

/** A program that is started often holds its dependencies too, because finding and linking modules is most of a start. */
function program(outDir: string, ...entry: string[]): Options {
  return { ...builtIn, entry, outDir, format: 'esm', noExternal: [...builtIn.noExternal, 'zod', 'eventemitter3'] };
}

export default defineConfig([
  library,
  program('dist/cli', 'src/cli/bin.ts'),
  program('dist/session', 'src/session/hook.ts', 'src/session/bots/keeper.ts'),
]);
