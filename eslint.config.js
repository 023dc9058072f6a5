import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import tseslint from 'typescript-eslint';
import { layerRule } from './.ci/layer-rule.js';

// Each entry of a folder may import only from the rows above its own. Entries in one row do not import each other.
export const LAYERS = {
  src: [
    ['errors.ts'],
    ['util'],
    ['protocol'],
    ['platform'],
    ['storage'],
    ['locking'],
    ['files'],
    ['teams'],
    ['inbox'],
    ['tasks'],
    ['watch', 'doctor'],
    ['history'],
    ['runtimes'],
    ['agents'],
    ['operations'],
    ['mcp'],
    ['hooks', 'session', 'testing', 'cli'],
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
  { ignores: ['dist', 'coverage', 'reference', 'test/release/*/declarations'] },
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
