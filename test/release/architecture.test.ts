import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { LAYERS } from '../../eslint.config.js';

const [map, contributing] = ['architecture', 'CONTRIBUTING'].map((name) => readFileSync(`docs/${name}.md`, 'utf8'));

it('the map shows every top-level folder of the source, in the order of the layers', () => {
  const shown = [...map.matchAll(/^ {2}([\w-]+)\/ /gm)].map(([, name]) => name);
  expect(shown.toSorted()).toEqual(readdirSync('src').filter((name) => !name.endsWith('.ts')));
  const heights = shown.map((name) => LAYERS.src.findIndex((row) => row.includes(name)));
  expect(heights).toEqual(heights.toSorted((a, b) => a - b));
});

it('the map is read in five minutes', () => {
  expect(map.split(/\s+/).length).toBeLessThan(1100);
});

it("every file that the contributors' pages name exists", () => {
  const paths = [...(map + contributing).matchAll(/`([\w.-]+\/[\w./-]+\.\w+)`/g)].map(([, path]) => path);
  expect(paths).not.toEqual([]);
  expect(paths.filter((path) => !existsSync(`src/${path}`) && !existsSync(path))).toEqual([]);
});
