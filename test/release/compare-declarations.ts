// Finds what a program written against released declarations would miss in newer ones.
//
// The compiler's own assignability cannot say that: it takes classes with private members for unrelated, refuses a
// union that has grown, and overlooks a removed optional field. So the two sets of types are walked side by side.
// A type flows IN where a program hands it to the SDK, and OUT where the SDK hands it to a program.
import ts from 'typescript';

const { ObjectFlags, SymbolFlags, TypeFlags } = ts;
const [IN, OUT] = ['in', 'out'];
const opposite = (flow) => (flow === IN ? OUT : IN);

/** Programs switch over all cases of these unions, so they may not grow. */
const CLOSED_UNIONS = ['Payload', 'StructuredMessage'];

const casesOf = (type) => (type.isUnion() ? type.types : [type]);
const isNullish = (type) => Boolean(type.flags & (TypeFlags.Undefined | TypeFlags.Null));
const isObject = (type) => (type.isIntersection() ? type.types.every(isObject) : type.flags & TypeFlags.Object);
const kindOf = (type) => (isObject(type) ? TypeFlags.Object : type.flags);
const isOptional = (symbol) => Boolean(symbol.flags & SymbolFlags.Optional);
const hasModifier = ({ valueDeclaration: node }, flag) => Boolean(node && ts.getCombinedModifierFlags(node) & flag);
const isPublic = (symbol) =>
  !symbol.name.startsWith('#') && !hasModifier(symbol, ts.ModifierFlags.NonPublicAccessibilityModifier);
const isFromDependency = (symbol) => symbol?.declarations?.[0]?.getSourceFile().fileName.includes('/node_modules/');

/** The exports of a declaration file, by name. */
export function exportsOf(program, file) {
  const checker = program.getTypeChecker();
  const symbols = checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(file)));
  return new Map(
    symbols.map((each) => [each.name, each.flags & SymbolFlags.Alias ? checker.getAliasedSymbol(each) : each]),
  );
}

class Comparison {
  /** From each released export to the export that has its name now. */
  #successors = new Map();
  /** Exported types that are still to be compared. Each is compared once for each flow, under its own name. */
  #queue = new Map();
  #inProgress = [];

  constructor(program) {
    this.program = program;
    this.checker = program.getTypeChecker();
  }

  entries(pairs) {
    const problems = [];
    for (const [releasedFile, newFile] of pairs) {
      const exported = exportsOf(this.program, newFile);
      for (const [name, symbol] of exportsOf(this.program, releasedFile)) {
        const meanings = [SymbolFlags.Value, SymbolFlags.Type].filter((meaning) => symbol.flags & meaning);
        if (meanings.every((meaning) => exported.get(name)?.flags & meaning))
          this.#successors.set(symbol, exported.get(name));
        else problems.push(`${name} is no longer exported`);
      }
    }
    for (const [released, now] of this.#successors) {
      // A program may write a value of any exported type, if only in its tests.
      if (released.flags & SymbolFlags.Type) this.#enqueue(released, IN);
      if (released.flags & SymbolFlags.Value) problems.push(...this.#symbols(released, now, OUT, released.name));
    }
    for (const [released, flow] of this.#queue.values()) problems.push(...this.#exportedType(released, flow));
    return [...new Set(problems)];
  }

  #enqueue(symbol, flow) {
    // Only the SDK makes instances of its classes, so they may gain members.
    const actual = symbol.flags & SymbolFlags.Class ? OUT : flow;
    this.#queue.set(`${symbol.name} ${actual}`, [symbol, actual]);
  }

  #exportedType(symbol, flow) {
    const symbols = [symbol, this.#successors.get(symbol)];
    const [released, now] = symbols.map((each) => this.checker.getDeclaredTypeOfSymbol(each));
    const problems = [
      ...this.#typeParameters(...symbols.map((each) => each.declarations[0]), symbol.name),
      ...this.#structures(released, now, flow, symbol.name),
    ];
    if (CLOSED_UNIONS.includes(symbol.name) && casesOf(now).length > casesOf(released).length) {
      problems.push(`${symbol.name} may not gain a case`);
    }
    for (const base of released.getBaseTypes()?.filter((each) => isFromDependency(each.symbol)) ?? []) {
      const kept = now.getBaseTypes()?.find((each) => each.symbol === base.symbol);
      problems.push(...(kept ? this.#types(base, kept, flow, symbol.name) : [`${symbol.name} lost its base class`]));
    }
    return problems;
  }

  #typeParameters({ typeParameters: released = [] }, { typeParameters: now = [] }, path) {
    const fits =
      now.length >= released.length && now.every((each, at) => each.default || (released[at] && !released[at].default));
    return fits ? [] : [`${path} takes other type parameters`];
  }

  #text(type) {
    // The bundler numbers names that collide.
    return this.checker.typeToString(type, undefined, ts.TypeFormatFlags.NoTruncation).replace(/\$\d+\b/g, '');
  }

  #changed(released, now, path) {
    return [`${path} was ${this.#text(released)}, and is now ${this.#text(now)}`];
  }

  #symbols(released, now, flow, path) {
    return this.#types(this.checker.getTypeOfSymbol(released), this.checker.getTypeOfSymbol(now), flow, path);
  }

  #types(released, now, flow, path) {
    if (released === now) return [];
    const lists = (these, those) =>
      these.flatMap((each, at) => (those[at] ? this.#types(each, those[at], flow, path) : []));
    if (now.aliasSymbol && this.#successors.get(released.aliasSymbol) === now.aliasSymbol) {
      this.#enqueue(released.aliasSymbol, flow);
      return lists(released.aliasTypeArguments ?? [], now.aliasTypeArguments ?? []);
    }
    const isNamed = (type) =>
      isObject(type) && type.objectFlags & (ObjectFlags.ClassOrInterface | ObjectFlags.Reference);
    if (isNamed(released) && isNamed(now)) {
      const [from, to] = flow === IN ? [released, now] : [now, released];
      const isExported = now.symbol && this.#successors.get(released.symbol) === now.symbol;
      const isSameGeneric = released.target && released.target === now.target;
      const isListKept = this.checker.isArrayType(from) && to.symbol?.name === 'ReadonlyArray';
      if (isExported) this.#enqueue(released.symbol, flow);
      if (isExported || isSameGeneric || isListKept) return lists(this.#argumentsOf(released), this.#argumentsOf(now));
    }
    if (this.#inProgress.some((each) => each[0] === released && each[1] === now && each[2] === flow)) return [];
    this.#inProgress.push([released, now, flow]);
    const problems = this.#structures(released, now, flow, path);
    this.#inProgress.pop();
    return problems;
  }

  #argumentsOf(type) {
    return type.target ? this.checker.getTypeArguments(type).slice(0, type.target.typeParameters?.length ?? 0) : [];
  }

  #structures(released, now, flow, path) {
    const [from, to] = flow === IN ? [released, now] : [now, released];
    if (to.flags & TypeFlags.Unknown || (flow === OUT && released.flags & TypeFlags.Void)) return [];
    if (released.isUnion() || now.isUnion()) return this.#unions(released, now, flow, path);
    if (released.isTypeParameter() && now.isTypeParameter()) {
      const [before, after] = [released, now].map((each) => each.getConstraint() ?? this.checker.getUnknownType());
      return this.#types(before, after, IN, path);
    }
    const isForeign = (type) =>
      type.objectFlags & (ObjectFlags.ClassOrInterface | ObjectFlags.Reference) && isFromDependency(type.symbol);
    // What depends on a type parameter has no members yet, and can only be compared as it is written.
    const isDeferred =
      released.flags & TypeFlags.Instantiable ||
      (released.objectFlags & ObjectFlags.Mapped && released.aliasTypeArguments?.[0].isTypeParameter());
    if (!isDeferred && isObject(released) && isObject(now) && !isForeign(released))
      return this.#objects(released, now, flow, path);
    const holds = isDeferred ? this.#text(released) === this.#text(now) : this.checker.isTypeAssignableTo(from, to);
    return holds ? [] : this.#changed(released, now, path);
  }

  #unions(released, now, flow, path) {
    const matches = (before, after) => this.#types(before, after, flow, path).length === 0;
    const [before, after] = [casesOf(released), casesOf(now)];
    const [oldValues, newValues] = [before, after].map((cases) => cases.filter((each) => !isNullish(each)));
    // A choice may gain a case of the kind that it has. A result may not turn into a choice, or become optional.
    const isGrowth = (added) => oldValues.filter((each) => kindOf(each) === kindOf(added)).length > 1;
    // Starting with the case in the same place saves most of the failed tries.
    const isKept = (each, at) =>
      (flow === OUT && isNullish(each)) || [after[at] ?? after[0], ...after].some((other) => matches(each, other));
    const lost = before.filter((each, at) => !isKept(each, at));
    const surprises =
      flow === IN ? [] : after.filter((each) => !isGrowth(each) && !before.some((other) => matches(other, each)));
    if (oldValues.length === 1 && newValues.length === 1 && lost.includes(oldValues[0])) {
      return this.#types(oldValues[0], newValues[0], flow, path);
    }
    if (lost.length > 0) return lost.map((each) => `${path} lost the case ${this.#text(each)}`);
    return surprises.map((each) => `${path} may now be ${this.#text(each)}`);
  }

  #objects(released, now, flow, path) {
    const [before, after] = [released, now].map(
      (type) =>
        new Map(
          type
            .getProperties()
            .filter(isPublic)
            .map((each) => [each.escapedName, each]),
        ),
    );
    const pathTo = (member) => `${path}.${this.checker.symbolToString(member)}`;
    const problems = [...before].flatMap(([key, member]) =>
      this.#members(member, after.get(key), flow, pathTo(member)),
    );
    // An exported table with a key for each case of a union, such as the watcher's events, grows with that union.
    const isDerived = (member) => !member.declarations && this.#successors.has(released.aliasSymbol);
    for (const [key, member] of flow === IN ? after : []) {
      if (!before.has(key) && !isOptional(member) && !isDerived(member))
        problems.push(`${pathTo(member)} is new and required`);
    }
    for (const { keyType, type } of this.checker.getIndexInfosOfType(released)) {
      const kept = this.checker.getIndexInfosOfType(now).find((each) => each.keyType === keyType);
      problems.push(...(kept ? this.#types(type, kept.type, flow, `${path}[]`) : [`${path} no longer takes any key`]));
    }
    for (const kind of [ts.SignatureKind.Call, ts.SignatureKind.Construct]) {
      for (const signature of this.checker.getSignaturesOfType(released, kind)) {
        const tries = this.checker
          .getSignaturesOfType(now, kind)
          .map((each) => this.#signatures(signature, each, flow, path));
        if (!tries.some((each) => each.length === 0))
          problems.push(...(tries[0] ?? [`${path} can no longer be called`]));
      }
    }
    return problems;
  }

  #members(released, now, flow, path) {
    if (!now) return [`${path} is gone`];
    if (flow === IN && isOptional(released) && !isOptional(now)) return [`${path} is now required`];
    if (flow === OUT && !isOptional(released) && isOptional(now)) return [`${path} is now optional`];
    if (hasModifier(now, ts.ModifierFlags.Readonly) && !hasModifier(released, ts.ModifierFlags.Readonly))
      return [`${path} is now read-only`];
    // What a class inherits from a dependency is compared through its base class.
    if (isFromDependency(released) && isFromDependency(now)) return [];
    return this.#symbols(released, now, released.flags & SymbolFlags.Method ? OUT : flow, path);
  }

  /** A function that flows out is the SDK's. One that flows in is a program's callback. */
  #signatures(released, now, flow, path) {
    const required = ({ parameters }) =>
      parameters.filter(({ valueDeclaration: node }) => !node.dotDotDotToken && !this.checker.isOptionalParameter(node))
        .length;
    if (now.parameters.length < released.parameters.length) return [`${path} has fewer parameters`];
    if (flow === OUT && required(now) > required(released)) return [`${path} requires more arguments`];
    const [before, after] = [released, now].map(
      (each) => this.checker.getTypePredicateOfSignature(each)?.type ?? each.getReturnType(),
    );
    return [
      ...this.#typeParameters(released.declaration ?? {}, now.declaration ?? {}, path),
      ...released.parameters.flatMap((each, at) =>
        this.#symbols(each, now.parameters[at], opposite(flow), `${path}(${each.name})`),
      ),
      ...this.#types(before, after, flow, `${path}()`),
    ];
  }
}

/** One sentence for each break. `pairs` holds, for each entry of the package, its released and its new declarations. */
export const findBreaks = (program, pairs) => new Comparison(program).entries(pairs);
