import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { ESLint, Linter } from 'eslint';
import tseslint from 'typescript-eslint';
import { expect, it } from 'vitest';
import { layerRule } from '../../.ci/layer-rule.js';
import { LAYERS } from '../../eslint.config.js';
import { scratchFolder } from '../support/scratch.js';

/** What the rule says about the first of these files, which lie in src/ of a scratch package. */
function lint(files) {
  const root = scratchFolder();
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(root, 'src', name)), { recursive: true });
    writeFileSync(join(root, 'src', name), text);
  }
  const config = {
    files: ['**/*.ts'],
    languageOptions: { parser: tseslint.parser },
    plugins: { local: { rules: { layers: layerRule({ root, packageName: 'agent-teams-sdk', layers: LAYERS }) } } },
    rules: { 'local/layers': 'error' },
  };
  const [[name, text]] = Object.entries(files);
  return new Linter({ cwd: root }).verify(text, config, join(root, 'src', name)).map(({ message }) => message);
}

it.each([
  "import { a } from '../../teams/a.js';",
  "import '../../teams/deep/er/a.js';",
  "import type { A } from '../../teams/index.js';",
  "export { a } from '../../teams/a.js';",
  "export * as a from '../../teams/a.js';",
  "export type * from '../../teams/a.js';",
  "const load = () => import('../../teams/a.js');",
  "type A = import('../../teams/a.js').A;",
  "import '../../util/../teams/a.js';",
])('a subfolder cannot reach a later layer with %s', (text) => {
  expect(lint({ 'files/json/a.ts': text })).toEqual([expect.stringMatching(/^src\/files may not import src\/teams/)]);
});

it.each([
  ['cli/a.ts', '../index.js', /src\/cli may not import src\/index.ts/],
  ['cli/a.ts', 'agent-teams-sdk/hooks', /its own package/],
  ['cli/a.ts', '../../test/a.js', /outside the source/],
  ['errors.ts', './util/a.js', /src\/errors.ts may not import src\/util/],
  ['watch/a.ts', '../health/doctor/a.js', /src\/watch may not import src\/health\/doctor/],
  ['session/records/a.ts', '../a.js', /src\/session\/records may not import src\/session,/],
  ['agents/teammate/a.ts', '../lead/a.js', /teammate may not import src\/agents\/lead/],
  ['agents/shared/a.ts', '../lead/a.js', /shared may not import src\/agents\/lead/],
  ['agents/lead/a.ts', '../index.js', /lead may not import src\/agents\/index.ts/],
])('%s cannot import %s', (file, name, message) => {
  expect(lint({ [file]: `import '${name}';` })).toEqual([expect.stringMatching(message)]);
});

it('an import whose name is computed is refused', () => {
  expect(lint({ 'util/a.ts': 'import(`../${name}.js`);' })).toEqual([expect.stringMatching(/computed/)]);
});

it.each(['misc/a.ts', 'misc.ts', 'agents/misc/a.ts'])('%s is refused until it has a layer', (file) => {
  expect(lint({ [file]: '' })).toEqual([expect.stringMatching(/misc(\.ts)? is in no layer/)]);
});

it('a circle is refused and spelled out, even one of types alone', () => {
  const files = {
    'util/a.ts': "import type { B } from './b.js';",
    'util/b.ts': "export type { B } from './deep/c.js';",
    'util/deep/c.ts': "export type B = import('../a.js').A;",
  };
  expect(lint(files)).toEqual([
    'These files import each other in a circle: src/util/a.ts → src/util/b.ts → src/util/deep/c.ts → src/util/a.ts.',
  ]);
});

it('packages, earlier layers and the own folder can be imported, also by two ways', () => {
  const names = ['zod', 'node:fs', '../../errors.js', '../../tasks/index.js', '../shared/b.js', './deep/c.js'];
  const files = {
    'agents/lead/a.ts': names.map((name) => `import '${name}';`).join('\n'),
    'agents/lead/deep/c.ts': "import '../../shared/b.js';",
  };
  expect(lint(files)).toEqual([]);
});

it("the project's lint applies the rule at every depth of src/", async () => {
  for (const file of ['src/errors.ts', 'src/files/json/deep/a.ts']) {
    expect((await new ESLint().calculateConfigForFile(file)).rules['local/layers']).toEqual([2]);
  }
});
