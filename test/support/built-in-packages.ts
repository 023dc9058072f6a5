// Gives the tests of the source what .ci/harmless.cjs gives the build. Vite's aliases do not reach a package's `require`.
import fs from 'node:fs';
import { createRequire } from 'node:module';
import { cleanUpAtExit } from '../../src/platform/exit-cleanup.js';

function replace(user, name, exports) {
  const require = createRequire(createRequire(import.meta.url).resolve(user));
  require.cache[require.resolve(name)] = { exports, loaded: true };
}

replace('proper-lockfile', 'graceful-fs', fs);
replace('proper-lockfile', 'signal-exit', () => undefined);
replace('write-file-atomic', 'signal-exit', { onExit: cleanUpAtExit });
