import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';

const codesIn = (text, pattern) => [...text.matchAll(pattern)].map(([, code]) => code).sort();

function listedUnder(heading) {
  const sections = readFileSync('docs/errors.md', 'utf8').split(/^## /m);
  const section = sections.find((each) => each.startsWith(heading));
  return codesIn(section, /^- `(\w+)`/gm);
}

function membersOf(type) {
  const [union] = new RegExp(`type ${type} =[^;]+;`).exec(readFileSync('src/errors.ts', 'utf8'));
  return codesIn(union, /'(\w+)'/g);
}

test.each([
  ['Error codes', 'TeamsErrorCode'],
  ['Warning codes', 'TeamsWarningCode'],
])('the section "%s" of the manual lists exactly the members of %s', (heading, type) => {
  expect(listedUnder(heading)).toEqual(membersOf(type));
});

test('the manual lists exactly the codes that the command and the MCP server add', () => {
  const source = ['src/cli', 'src/mcp']
    .flatMap((folder) => readdirSync(folder, { recursive: true }).map((name) => `${folder}/${name}`))
    .filter((path) => path.endsWith('.ts'))
    .map((path) => readFileSync(path, 'utf8'))
    .join('\n');
  // These codes have no type, so they are found where a `code` is given a literal.
  const added = new Set(codesIn(source, /\bcode(?::| =) [^\n',]*'([A-Z_]+)'/g));
  for (const code of [...membersOf('TeamsErrorCode'), ...membersOf('TeamsWarningCode')]) added.delete(code);
  expect(listedUnder('Codes of the command')).toEqual([...added]);
});
