#!/usr/bin/env node
// What `agent-teams` runs. Starting is most of what a short command costs, so those that programs run again and again
// have a small CommonJS bundle of their own, which needs neither the rest of the code nor Node's ESM loader.

if (['send', 'inbox', 'archive', 'task'].includes(process.argv[2] ?? '')) module.require('./short-commands.cjs');
else void import('./bin.js');
