// What the built library gets for `import { z } from 'zod'`. Loading zod takes longer than loading all of this package,
// and a program that only sends text never needs it. This file is built as CommonJS, because
// only `require` can load a package in the middle of a synchronous call.

/* eslint-disable @typescript-eslint/no-require-imports */

import type * as Zod from 'zod';
import { lazy } from '../lazy.js';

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

const zod = lazy(() => (importedZod() ?? (require('zod') as typeof Zod)).z);

export const z = new Proxy({}, { get: (_, name): unknown => Reflect.get(zod(), name) });
