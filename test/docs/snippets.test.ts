import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import ts from 'typescript';
import { expect, it } from 'vitest';

const pages = ['README.md', ...readdirSync('docs').map((name) => `docs/${name}`)].map((path) => ({
  path,
  text: readFileSync(path, 'utf8'),
}));

const snippets = pages.flatMap(({ path, text }) =>
  [...text.matchAll(/^```(ts|js)\n(.*?)^```$/gms)].map(({ 1: language, 2: code, index }) => ({
    // In the checkout, where the package's name leads to its own build.
    file: resolve(`${path}-line-${text.slice(0, index).split('\n').length}.m${language}`),
    code,
  })),
);

it('every snippet type-checks against the build', () => {
  const options = {
    strict: true,
    checkJs: true,
    noEmit: true,
    skipLibCheck: true,
    types: ['node'],
    module: ts.ModuleKind.NodeNext,
    target: ts.ScriptTarget.ESNext,
  };
  const codes = new Map(snippets.map(({ file, code }) => [file, code]));
  const host = ts.createCompilerHost(options);
  host.readFile = (file) => codes.get(file) ?? ts.sys.readFile(file);
  const program = ts.createProgram([...codes.keys()], options, host);
  expect(codes.size).toBeGreaterThan(10);
  expect(ts.formatDiagnostics(ts.getPreEmitDiagnostics(program), host)).toBe('');
});

it("the README's program runs", () => {
  const output = execFileSync(process.execPath, ['--input-type=module'], { input: snippets[0].code, encoding: 'utf8' });
  expect(output).toBe('team-lead: Please start\nLint the code: 0 problems\n');
});

it('every link leads to a file, and to a heading in it', () => {
  const anchorsOf = (path) =>
    [...readFileSync(path, 'utf8').matchAll(/^#+ (.*)$/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-'),
    );
  const broken = pages.flatMap(({ path, text }) =>
    [...text.matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)]
      .map(([link, file, anchor]) => ({
        link: `${path}: ${link}`,
        target: file ? resolve(dirname(path), file) : path,
        anchor,
      }))
      .filter(({ target, anchor }) => !existsSync(target) || (anchor && !anchorsOf(target).includes(anchor))),
  );
  expect(broken.map(({ link }) => link)).toEqual([]);
});
