import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import tseslint from 'typescript-eslint';
import { layerRule } from './.ci/layer-rule.js';

// Each entry may import only from the rows above its own. Entries in one row do not import each other. A file belongs to
// the longest entry that holds it, so that a feature can keep its low and its high parts in one folder.
export const LAYERS = {
  src: [
    ['errors.ts'],
    ['util'],
    ['protocol'],
    ['platform'],
    ['storage'],
    ['locking'],
    ['files'],
    ['history/log'],
    ['files/open-files.ts'],
    ['history', 'session/records'],
    ['health'],
    ['teams'],
    ['inbox'],
    ['tasks'],
    ['watch', 'health/doctor', 'history/record-history.ts'],
    ['runtimes'],
    ['agents'],
    ['session'],
    ['operations'],
    ['mcp'],
    ['hooks', 'testing', 'cli'],
    ['index.ts'],
  ],
  'src/agents': [['shared'], ['teammate'], ['lead'], ['index.ts']],
};

const layers = layerRule({ root: import.meta.dirname, packageName: 'agent-teams-sdk', layers: LAYERS });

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
  { ignores: ['dist', 'coverage', 'reference', 'test/release/*/{snippets,examples}'] },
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
  {
    files: ['src/**/*.{ts,mts,cts,js,mjs,cjs}'],
    plugins: { local: { rules: { layers } } },
    rules: { 'local/layers': 'error' },
  },
);
