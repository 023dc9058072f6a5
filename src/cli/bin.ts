#!/usr/bin/env node
import { realpathSync } from 'node:fs';
import { join } from 'node:path';
import { handleStopSignals } from '../platform/stop-signals.js';
import { COMMANDS } from './all-commands.js';
import { main } from './main.js';

// npm starts the command through a link; the file itself is in dist/cli/.
const packageFolder = () => join(realpathSync(process.argv[1] ?? ''), '..', '..', '..');

void main(COMMANDS, process.argv.slice(2), {
  // This is a getter, because opening stdin changes its mode for every process that shares it.
  get stdin() {
    return process.stdin;
  },
  stdout: process.stdout,
  stderr: process.stderr,
  env: process.env,
  cwd: () => process.cwd(),
  packageFolder,
  onInterrupt: handleStopSignals(),
}).then((code) => {
  // `process.exit` would cut off what a pipe has not taken yet.
  process.exitCode = code;
});
