// Gives the tests of the source what the build gives it. Vite's aliases do not reach a package's `require`.
import fs from 'node:fs';
import { createRequire } from 'node:module';
import { guardSource } from '../../.ci/guard-source.js';
import { cleanUpAtExit } from '../../src/platform/exit-cleanup.js';

function replace(user, name, exports) {
  const require = createRequire(createRequire(import.meta.url).resolve(user));
  require.cache[require.resolve(name)] = { exports, loaded: true };
}

replace('proper-lockfile', 'graceful-fs', fs);
replace('proper-lockfile', 'signal-exit', () => undefined);
replace('write-file-atomic', 'signal-exit', { onExit: cleanUpAtExit });

// Few tests start a guard, so it is bundled only when one does.
let source;
Object.defineProperty(globalThis, 'GUARD_SOURCE', { configurable: true, get: () => (source ??= guardSource()) });
