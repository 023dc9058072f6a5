// What the built ES modules get for `import { z } from 'zod'`. Loading zod takes longer than loading all of this
// package, and a program that only sends text never needs it. This file is built as CommonJS, because only `require`
// can load a package in the middle of a synchronous call.

/* eslint-disable @typescript-eslint/no-require-imports */

import type * as Zod from 'zod';
import { lazy } from '../lazy.js';
import { readSpareZod } from './spare.js';
import { withoutStubs } from './without-stubs.js';

/** The zod that the program has loaded with `import`, if it has. `require('zod')` would load a second copy beside it. */
function importedZod(): typeof Zod | undefined {
  try {
    // Until zod has run and set this global, an `import()` of it may be under way, which a `require` cannot join.
    const isImported = '__zod_globalConfig' in globalThis && !(require.resolve('zod') in require.cache);
    return isImported ? (require('./imported.js') as typeof Zod) : undefined;
  } catch {
    return undefined;
  }
}

const runSpareZod = readSpareZod();

const zod = lazy(() => {
  try {
    return withoutStubs(() => importedZod() ?? (require('zod') as typeof Zod)).z;
  } catch (error) {
    // By now node_modules may be half reinstalled or hidden by a test, or the process may be out of file descriptors.
    if (!runSpareZod) throw error;
    return runSpareZod().z;
  }
});

export const z = new Proxy({}, { get: (_, name): unknown => Reflect.get(zod(), name) });
