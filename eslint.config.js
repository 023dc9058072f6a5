import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import tseslint from 'typescript-eslint';

// Each folder of src/ may import only from the layers before its own.
const layers = [
  ['protocol'],
  ['storage'],
  ['files'],
  ['teams'],
  ['inbox', 'tasks'],
  ['watch', 'doctor'],
  ['agents'],
  ['hooks', 'testing', 'cli'],
];

const layering = layers.flatMap((layer, depth) =>
  layer.map((folder) => {
    const later = layers.slice(depth).flat();
    const group = later.filter((other) => other !== folder).map((other) => `../${other}/*`);
    const message = 'Imports point only to earlier layers: see docs/architecture.md.';
    return {
      files: [`src/${folder}/*.ts`],
      rules: { 'no-restricted-imports': ['error', { patterns: [{ group, message }] }] },
    };
  }),
);

const nodeGlobals = [
  'AbortController',
  'AbortSignal',
  'Buffer',
  'URL',
  'clearInterval',
  'clearTimeout',
  'console',
  'performance',
  'process',
  'setImmediate',
  'setInterval',
  'setTimeout',
];

export default defineConfig(
  { ignores: ['dist', 'coverage', 'reference'] },
  js.configs.recommended,
  tseslint.configs.recommended,
  { languageOptions: { globals: Object.fromEntries(nodeGlobals.map((name) => [name, 'readonly'])) } },
  {
    files: ['**/*.cjs'],
    languageOptions: { sourceType: 'commonjs' },
    rules: { '@typescript-eslint/no-require-imports': 'off' },
  },
  {
    files: ['src/**/*.ts'],
    extends: [tseslint.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true, tsconfigRootDir: import.meta.dirname } },
    rules: {
      '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true }],
      '@typescript-eslint/no-confusing-void-expression': ['error', { ignoreArrowShorthand: true }],
      '@typescript-eslint/no-unused-vars': ['error', { ignoreRestSiblings: true }],
    },
  },
  layering,
);
