// The lint rule that keeps the source in layers. The table of layers is in eslint.config.js.
import { existsSync, readFileSync } from 'node:fs';
import { dirname, relative, resolve, sep } from 'node:path';
import ts from 'typescript';

function specifierOf(node) {
  if (ts.isImportDeclaration(node) || ts.isExportDeclaration(node)) return node.moduleSpecifier;
  if (ts.isImportTypeNode(node)) return node.argument.literal;
  if (ts.isExternalModuleReference(node)) return node.expression;
  if (ts.isCallExpression(node) && node.expression.kind === ts.SyntaxKind.ImportKeyword) return node.arguments[0];
}

/** Every import, re-export, `import()` call and `import()` type. `name` is missing where it is computed. */
function importsIn(text) {
  const source = ts.createSourceFile('source.ts', text, ts.ScriptTarget.Latest);
  const found = [];
  (function visit(node) {
    const specifier = specifierOf(node);
    const name = specifier && ts.isStringLiteralLike(specifier) ? specifier.text : undefined;
    if (specifier) found.push({ name, offset: specifier.getStart(source) });
    ts.forEachChild(node, visit);
  })(source);
  return found;
}

const resolveImport = (file, name) => resolve(dirname(file), name).replace(/\.([cm]?)js$/, '.$1ts');

// Keyed by a file's text, so that an editor's long-lived linter sees each change.
const relativeImports = new Map();

function filesImportedBy(file) {
  const text = /\.[cm]?ts$/.test(file) && existsSync(file) ? readFileSync(file, 'utf8') : '';
  if (!relativeImports.has(text)) {
    const names = importsIn(text).flatMap(({ name }) => (name?.startsWith('.') ? [name] : []));
    relativeImports.set(text, names);
  }
  return relativeImports.get(text).map((name) => resolveImport(file, name));
}

/** A chain of imports that leads from one file to another, if there is one. */
function importChain(from, to, visited) {
  if (from === to) return [to];
  if (visited.has(from)) return undefined;
  visited.add(from);
  for (const next of filesImportedBy(from)) {
    const rest = importChain(next, to, visited);
    if (rest) return [from, ...rest];
  }
}

/** For each layered folder that holds `path`: the folder's entry on the way to it, and that entry's row, or -1. */
function placesOf(path, layers) {
  return Object.entries(layers)
    .filter(([folder]) => path.startsWith(`${folder}/`))
    .map(([folder, rows]) => {
      const rest = path.slice(folder.length + 1);
      const holders = rows.flat().filter((name) => `${rest}/`.startsWith(`${name}/`));
      const [entry = rest.split('/')[0]] = holders.sort((a, b) => b.length - a.length);
      return { folder, name: `${folder}/${entry}`, row: rows.findIndex((names) => names.includes(entry)) };
    });
}

function layerProblem(from, to, layers) {
  const targets = placesOf(to, layers);
  if (targets.length === 0) return `${to} is outside the source.`;
  for (const own of placesOf(from, layers)) {
    const target = targets.find(({ folder }) => folder === own.folder);
    if (!target || target.name === own.name || own.row === -1) continue;
    if (target.row >= own.row) return `${own.name} may not import ${target.name}, which is not in an earlier layer.`;
  }
}

/** `root` is the package's folder. `layers` gives, for a folder in it, rows of entries that import only earlier rows. */
export function layerRule({ root, packageName, layers }) {
  const pathOf = (file) => relative(root, file).replaceAll(sep, '/');

  function problemsWith(name, file, visited) {
    if (name === undefined) return ['The name of this import is computed, so its layer cannot be checked.'];
    if (name.split('/')[0] === packageName) return ['The source may not import its own package.'];
    if (!name.startsWith('.')) return [];
    const target = resolveImport(file, name);
    const circle = importChain(target, file, visited);
    return [
      layerProblem(pathOf(file), pathOf(target), layers),
      circle && `These files import each other in a circle: ${[file, ...circle].map(pathOf).join(' → ')}.`,
    ].filter(Boolean);
  }

  const create = ({ filename, sourceCode, report }) => ({
    Program() {
      const reportAt = (offset, message) => report({ loc: sourceCode.getLocFromIndex(offset), message });
      for (const { name, row } of placesOf(pathOf(filename), layers)) {
        if (row === -1) reportAt(0, `${name} is in no layer. Add it to LAYERS in eslint.config.js.`);
      }
      const visited = new Set();
      for (const { name, offset } of importsIn(sourceCode.text)) {
        for (const message of problemsWith(name, filename, visited)) reportAt(offset, message);
      }
    },
  });
  return { meta: { type: 'problem', schema: [] }, create };
}
