import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';

/** The README, the pages of docs/ and the changelog, in a checkout or in an installed package. */
export function pagesIn(folder) {
  const docs = readdirSync(join(folder, 'docs'), { recursive: true }).filter((name) => name.endsWith('.md'));
  return ['README.md', ...docs.map((name) => `docs/${name}`), 'CHANGELOG.md'].map((path) => ({
    path,
    text: readFileSync(join(folder, path), 'utf8'),
  }));
}

/** The README's two programs: the bot, and the one for the core classes. */
export const readmePrograms = (folder) =>
  [...readFileSync(join(folder, 'README.md'), 'utf8').matchAll(/^```js\n(.*?)^```$/gms)].map(([, code]) => code);

const anchorsOf = (file) =>
  [...readFileSync(file, 'utf8').matchAll(/^#+ (.*)$/gm)].map(([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );

/** The relative links that lead to no file, or to no heading in it. */
export function brokenLinks(folder) {
  return pagesIn(folder).flatMap(({ path, text }) =>
    [...text.matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)]
      .filter(([, file, anchor]) => {
        const target = file ? resolve(folder, dirname(path), file) : resolve(folder, path);
        return !existsSync(target) || (anchor && !anchorsOf(target).includes(anchor));
      })
      .map(([link]) => `${path}: ${link}`),
  );
}
