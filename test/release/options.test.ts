import { resolve } from 'node:path';
import ts from 'typescript';
import { expect, it } from 'vitest';
import { compile } from './compile.js';

/** The optional properties, of all that a user gives to the exports of these files, that refuse `undefined`. */
function refusingUndefined(files, texts) {
  const { program } = compile(files, texts, { exactOptionalPropertyTypes: true });
  const RECORDS = ['Task', 'TeamEvent'];
  const checker = program.getTypeChecker();
  const isOurs = (node) => node !== undefined && !node.getSourceFile().fileName.includes('/node_modules/');
  const isPublic = (node) =>
    !(ts.getCombinedModifierFlags(node) & ts.ModifierFlags.NonPublicAccessibilityModifier) &&
    !ts.getJSDocTags(node).some(({ tagName }) => tagName.text === 'internal');
  const [given, received, found] = [new Set(), new Set(), new Set()];

  // A parameter turns the direction round: the user gives a call's arguments, and receives those of a callback.
  function visit(type, isGiven) {
    const seen = isGiven ? given : received;
    if (seen.has(type)) return;
    seen.add(type);
    // The package makes its records and the instances of its classes, whoever passes them on.
    if (
      isGiven &&
      (type.symbol?.flags & ts.SymbolFlags.Class || RECORDS.includes((type.aliasSymbol ?? type.symbol)?.name))
    )
      return visit(type, false);
    if (type.isUnionOrIntersection()) return type.types.forEach((part) => visit(part, isGiven));
    if (type.isTypeParameter()) return visit(type.getConstraint() ?? type, isGiven);
    if (!(type.flags & ts.TypeFlags.Object)) return;
    if (type.objectFlags & ts.ObjectFlags.Reference && !isOurs(type.symbol?.declarations[0])) {
      if (/^(Array|ReadonlyArray|Promise|undefined)$/.test(type.symbol?.name))
        checker.getTypeArguments(type).forEach((argument) => visit(argument, isGiven));
      return;
    }
    for (const signature of [...type.getCallSignatures(), ...type.getConstructSignatures()]) {
      if (signature.declaration && !(isOurs(signature.declaration) && isPublic(signature.declaration))) continue;
      for (const parameter of signature.parameters) visit(checker.getTypeOfSymbol(parameter), !isGiven);
      visit(signature.getReturnType(), isGiven);
    }
    for (const { type: values } of checker.getIndexInfosOfType(type)) visit(values, isGiven);
    for (const property of type.getProperties()) {
      const node = property.declarations?.[0];
      if (!isOurs(node) || !isPublic(node) || property.name.startsWith('#')) continue;
      const value = checker.getTypeOfSymbol(property);
      const takesUndefined =
        value.flags & (ts.TypeFlags.Unknown | ts.TypeFlags.Any) ||
        (value.isUnion() ? value.types : [value]).includes(checker.getUndefinedType());
      if (isGiven && property.flags & ts.SymbolFlags.Optional && !takesUndefined) {
        const file = node.getSourceFile();
        found.add(`${file.fileName}:${file.getLineAndCharacterOfPosition(node.getStart()).line + 1} ${property.name}`);
      }
      visit(value, isGiven);
    }
  }

  for (const file of files) {
    for (const exported of checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(file)))) {
      visit(checker.getTypeOfSymbol(exported), false);
    }
  }
  return [...found];
}

it('every option of every entry point takes undefined under exactOptionalPropertyTypes', () => {
  const entries = ['.', 'hooks', 'runtimes', 'testing'].map((folder) => resolve('src', folder, 'index.ts'));
  expect(refusingUndefined(entries)).toEqual([]);
});

it('the search finds an option that does not, however deep it lies, and leaves results alone', () => {
  const file = resolve('sample.ts');
  const text = `export declare class Client {
    static open(options?: { good?: 1 | undefined; deep: { bad?: 1 }[]; on(event: { seen?: 1 }): { reply?: 1 } }): { result?: 1 };
  }`;
  expect(refusingUndefined([file], new Map([[file, text]]))).toEqual([`${file}:2 bad`, `${file}:2 reply`]);
});
