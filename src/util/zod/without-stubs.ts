import fs from 'node:fs';
import path from 'node:path';

// The descriptors are read, and not the properties, because some of those load more of Node.
const originals = [fs, path].flatMap((module: object) =>
  Object.entries(Object.getOwnPropertyDescriptors(module))
    .filter(([, { value }]) => typeof value === 'function')
    .map(([name, { value }]) => ({ module, name, value: value as unknown })),
);

/**
 * Runs `load` with `fs` and `path` as they were when this package was imported. `require` finds and reads files through
 * those two, and a program's tests may have put stubs on them since.
 */
export function withoutStubs<T>(load: () => T): T {
  const stubbed = originals
    .map((original) => ({ ...original, stub: Reflect.get(original.module, original.name) as unknown }))
    .filter(({ stub, value }) => stub !== value);
  for (const { module, name, value } of stubbed) Reflect.set(module, name, value);
  try {
    return load();
  } finally {
    for (const { module, name, stub } of stubbed) Reflect.set(module, name, stub);
  }
}
