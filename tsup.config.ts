import { readFileSync } from 'node:fs';
import { basename, relative } from 'node:path';
import { defineConfig, type Options } from 'tsup';

type Plugin = NonNullable<Options['esbuildPlugins']>[number];

/**
 * Lets esbuild leave out the parts of zod that nothing uses, such as its translations. It can follow the members of a
 * namespace import, but it keeps all of the re-exported object `z`.
 */
const usedPartsOfZod: Plugin = {
  name: 'used-parts-of-zod',
  setup(build) {
    build.onLoad({ filter: /\.ts$/ }, ({ path }) => ({
      contents: readFileSync(path, 'utf8').replace(/^import \{ z \} from 'zod';/m, "import * as z from 'zod';"),
      loader: 'ts',
    }));
  },
};

const WITH_GETTERS = /^node:(crypto|fs|util|buffer)$/;

/**
 * Takes these modules of Node as `require` would. An `import` reads every export, and so loads what the getters among
 * them stand for, such as Web Crypto and the file streams.
 */
const builtinsWithoutGetters: Plugin = {
  name: 'builtins-without-getters',
  setup(build) {
    build.onResolve({ filter: WITH_GETTERS }, ({ path }) => ({ path, namespace: 'builtin' }));
    build.onLoad({ filter: /./, namespace: 'builtin' }, ({ path }) => ({
      contents: `module.exports = process.getBuiltinModule('${path}');`,
    }));
  },
};

/** Makes a program use the timer and the plain write that any bundle uses, without a search for the two packages. */
const withoutPrivateCopies: Plugin = {
  name: 'without-private-copies',
  setup(build) {
    build.onLoad({ filter: /private-copy\.ts$/ }, () => ({ contents: 'export function loadPrivateCopy() {}' }));
  },
};

const licenseOf = (name: string) =>
  `/*! Includes ${name}.\n\n${readFileSync(`node_modules/${name}/LICENSE`, 'utf8')}*/`;

/**
 * A program that is started often, and that nobody imports. It holds its own copy of the library and of the packages in
 * `included`, because finding and linking modules is most of a start: the installed zod alone is about a hundred.
 */
function program(outDir: string, entry: Options['entry'], included: string[]): Options {
  return {
    entry,
    outDir,
    format: 'esm',
    target: 'node20',
    // What the program imports only when it needs it stays in a file of its own.
    splitting: true,
    noExternal: [...included, WITH_GETTERS],
    removeNodeProtocol: false,
    esbuildPlugins: [usedPartsOfZod, builtinsWithoutGetters],
    footer: { js: included.map(licenseOf).join('\n') },
  };
}

const IMPORTED_ZOD = 'src/util/zod/imported.ts';
const IN_COMMAND = ['zod', 'eventemitter3'];
const commandEntry = (name: string) => `src/cli/programs/${name}.ts`;

/** Makes the short commands load zod.cjs at their first use of `z`, and leaves zod's translations out of that file. */
const zodOnFirstUse: Plugin = {
  name: 'zod-on-first-use',
  setup(build) {
    build.onResolve({ filter: /^zod$/ }, ({ path, importer }) =>
      basename(importer) === 'imported.ts' ? undefined : { path, namespace: 'lazy' },
    );
    build.onResolve({ filter: /^\.\/zod\.cjs$/ }, () => ({ external: true }));
    build.onLoad({ filter: /./, namespace: 'lazy' }, () => ({
      contents: "module.exports = { get z() { return require('./zod.cjs').z; } };",
    }));
    build.onLoad({ filter: /zod.v4.locales.index\.js$/ }, () => ({ contents: 'export {};' }));
  },
};

/** The commands that run for a few milliseconds, in a form that is quick to parse. */
const shortCommands: Options = {
  ...program(
    'dist/cli',
    { start: commandEntry('start'), 'short-commands': commandEntry('short-commands'), zod: IMPORTED_ZOD },
    IN_COMMAND,
  ),
  format: 'cjs',
  splitting: false,
  minify: true,
  noExternal: IN_COMMAND,
  external: ['./bin.js'],
  esbuildPlugins: [withoutPrivateCopies, zodOnFirstUse],
  esbuildOptions(options) {
    // V8 builds the character sets of such a literal when it parses the file, whether or not the pattern is ever used.
    options.supported = { 'regexp-unicode-property-escapes': false };
  },
};

// The main entry, and each folder's own: dist/hooks/index.js is `agent-teams-sdk/hooks`.
const ENTRIES = ['src/index.ts', 'src/hooks/index.ts', 'src/runtimes/index.ts', 'src/testing/index.ts'];

// This code builds its schemas as it loads, and only the entries `/runtimes` and `/testing` hold it.
const NEEDS_ZOD_AT_ONCE = /^src.(testing|runtimes.(acp|command|headless))[\\/]/;

/**
 * Sends the ES modules' imports of zod to `#zod`, which package.json maps to one of two files. A bundler gets a plain
 * import, so that a bundle holds zod once. All others get the file that loads zod on first use. The CommonJS build loads
 * zod at once, because Jest can reset or end its module registry before a first use.
 */
const zodThroughPackageImports: Plugin = {
  name: 'zod-through-package-imports',
  setup(build) {
    const isCommonJs = build.initialOptions.outExtension?.['.js'] === '.cjs';
    build.onResolve({ filter: /^zod$/ }, ({ importer }) => ({
      path: isCommonJs || NEEDS_ZOD_AT_ONCE.test(relative('.', importer)) ? 'zod' : '#zod',
      external: true,
    }));
  },
};

const zodFiles: Options[] = [
  { entry: [IMPORTED_ZOD], format: 'esm' },
  { entry: ['src/util/zod/on-first-use.ts'], format: 'cjs', external: ['./imported.js'] },
].map((file) => ({ ...file, outDir: 'dist/zod', target: 'node20' }) as Options);

/** Jest refuses `import()` in CommonJS, so that build loads a package on first use with `require`. */
const requireOnFirstUse: NonNullable<Options['plugins']>[number] = {
  name: 'require-on-first-use',
  renderChunk(code) {
    if (this.format !== 'cjs') return undefined;
    return { code: code.replace(/\bimport\(("[^"]+")\)/g, 'Promise.resolve().then(() => require($1))') };
  },
};

/** The library uses the installed zod, since it exports schemas that a program combines with its own. */
const library: Options = {
  entry: ENTRIES,
  format: ['esm', 'cjs'],
  target: 'node20',
  // Without it each CommonJS entry gets its own copy of every class.
  splitting: true,
  // Makes Rollup turn the split files into CommonJS. Otherwise Sucrase does, which takes a class's field for an export
  // of the same name, and overwrites that export.
  treeshake: true,
  plugins: [requireOnFirstUse],
  // Gives the CommonJS build an `import.meta.url`, from which storage/private-copy.ts finds the dependencies.
  shims: true,
  noExternal: ['zod'],
  esbuildPlugins: [zodThroughPackageImports],
  // tsup sets `baseUrl`, which TypeScript 6 deprecates.
  dts: { entry: ENTRIES, compilerOptions: { ignoreDeprecations: '6.0' } },
};

export default defineConfig([
  library,
  ...zodFiles,
  program('dist/cli', [commandEntry('bin')], IN_COMMAND),
  shortCommands,
  // The hook loads no package at all until it has found work to do.
  program('dist/session', ['src/session/hook.ts', 'src/session/bots/keeper.ts'], []),
]);
