import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { expect, it } from 'vitest';
import { compile } from './compile.js';
import { brokenLinks, pagesIn } from './manual.js';

const snippets = pagesIn('.').flatMap(({ path, text }) =>
  [...text.matchAll(/^```(ts|js)\n(.*?)^```$/gms)].map(({ 1: language, 2: code, index }) => ({
    // In the checkout, where the package's name leads to its own build.
    file: resolve(`${path}-line-${text.slice(0, index).split('\n').length}.m${language}`),
    code,
  })),
);

it('every snippet type-checks against the build', () => {
  const codes = new Map(snippets.map(({ file, code }) => [file, code]));
  expect(codes.size).toBeGreaterThan(5);
  expect(compile([...codes.keys()], codes).errors()).toBe('');
});

it("the README's bot is the example that the tests run", () => {
  expect(snippets[0].code).toBe(readFileSync('examples/lint-bot.js', 'utf8'));
});

it('every link leads to a file, and to a heading in it', () => {
  expect(brokenLinks('.')).toEqual([]);
});
