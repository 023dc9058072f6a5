import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { expect, it } from 'vitest';

const page = readFileSync('docs/architecture.md', 'utf8');

it('every source file that the architecture page names exists', () => {
  const paths = [...page.matchAll(/`([\w.-]+\/[\w./-]+\.ts)`/g)].map(([, path]) => path);
  expect(paths.length).toBeGreaterThan(50);
  expect(paths.filter((path) => !existsSync(`src/${path}`) && !existsSync(path))).toEqual([]);
});

it('its tree has exactly the folders of the source', () => {
  const parents = [];
  const shown = [...page.match(/```text\n([^`]*)```/)[1].matchAll(/^( *)([\w-]+)\/ /gm)].map(([, indent, name]) => {
    parents.splice(indent.length / 2, Infinity, name);
    return parents.join('/');
  });
  const folders = readdirSync('src', { recursive: true }).filter((path) => !path.endsWith('.ts'));
  expect(shown.sort()).toEqual(folders.sort());
});
