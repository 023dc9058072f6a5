import type { z } from 'zod';

/**
 * A schema that can be exported before zod is loaded. It starts as an empty object, and the first look at it makes it a
 * copy of the schema that `make` gives.
 */
export function schemaOnFirstUse<T extends z.ZodType>(make: () => T): T {
  // `console.log` looks past a proxy, at its target.
  const target = Object.create({ [Symbol.for('nodejs.util.inspect.custom')]: () => (buildOnce(), target) }) as object;
  let isBuilt = false;
  const buildOnce = (): undefined => {
    if (isBuilt) return;
    const { constr, def } = make()._zod;
    isBuilt = true;
    Object.setPrototypeOf(target, constr.prototype as object);
    // This is how zod clones a schema. Copying the fields is not enough, since zod keeps tables by a schema's identity.
    Reflect.apply(constr, schema, [def]);
  };
  // Each operation on a proxy first asks the handler for a trap. This handler has none, so the operation goes ahead.
  const handler = new Proxy({}, { get: buildOnce });
  const schema = new Proxy(target, handler) as T;
  return schema;
}
