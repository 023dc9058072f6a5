import { readFileSync } from 'node:fs';
import ts from 'typescript';
import { expect, it } from 'vitest';

const ENTRIES = {
  'agent-teams-sdk': 'dist/index.d.ts',
  'agent-teams-sdk/hooks': 'dist/hooks/index.d.ts',
  'agent-teams-sdk/runtimes': 'dist/runtimes/index.d.ts',
  'agent-teams-sdk/testing': 'dist/testing/index.d.ts',
};

it('the public API is the recorded one', async () => {
  const program = ts.createProgram(Object.values(ENTRIES), { module: ts.ModuleKind.NodeNext, types: [] });
  const checker = program.getTypeChecker();
  const printer = ts.createPrinter({ removeComments: true });
  const print = (exported) => {
    const symbol = exported.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(exported) : exported;
    const texts = symbol.declarations.map((node) =>
      printer.printNode(ts.EmitHint.Unspecified, node, node.getSourceFile()),
    );
    // The bundler numbers names that collide, and private members are no promise.
    return texts
      .join('\n')
      .replace(/\$\d+\b/g, '')
      .replace(/^ +(private .*|#private;)\n/gm, '')
      .replace(/^declare /, '');
  };
  const record = Object.entries(ENTRIES).map(([name, file]) => {
    const exports = checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(file)));
    return `// ${name}\n\n${exports
      .sort((a, b) => (a.name < b.name ? -1 : 1))
      .map(print)
      .join('\n')}\n`;
  });
  // After a deliberate addition: npm run test:release -- api.test --update. The released-*.test.ts files judge breaks.
  await expect(record.join('\n')).toMatchFileSnapshot('../docs/api.txt');
});

it('the CommonJS build has no import(), which Jest refuses, and its types do not name memfs', () => {
  expect(readFileSync('dist/testing/index.cjs', 'utf8')).not.toMatch(/\bimport\(/);
  expect(readFileSync('dist/testing/index.d.ts', 'utf8')).not.toMatch(/['"]memfs['"]/);
});
