import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { compileFunction } from 'node:vm';
import type * as Zod from 'zod';

/**
 * Reads the short commands' own copy of zod, and returns a function that runs it with no further use of the disk. There
 * is none where that file is not at hand, as in a bundle.
 */
export function readSpareZod(): (() => typeof Zod) | undefined {
  try {
    const filename = join(__dirname, '../cli/zod.cjs');
    const bytes = readFileSync(filename);
    return () => {
      const module = { exports: {} };
      Reflect.apply(compileFunction(bytes.toString(), ['module'], { filename }), undefined, [module]);
      return module.exports as typeof Zod;
    };
  } catch {
    return undefined;
  }
}
