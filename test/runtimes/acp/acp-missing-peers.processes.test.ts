import { execFile } from 'node:child_process';
import { cpSync, mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { expect, it } from 'vitest';
import { scratchFolder } from '../../support/scratch.js';

const REPOSITORY = fileURLToPath(new URL('../../..', import.meta.url));
const PEERS = ['@agentclientprotocol/sdk', '@modelcontextprotocol/server'];

it.each(PEERS)('acp() loads without %s, and gives the command that installs it at its start', async (missing) => {
  const cwd = scratchFolder();
  const modules = join(cwd, 'node_modules');
  for (const name of ['dist', 'package.json'])
    cpSync(join(REPOSITORY, name), join(modules, 'agent-teams-sdk', name), { recursive: true });
  const { dependencies } = JSON.parse(readFileSync(join(REPOSITORY, 'package.json'), 'utf8'));
  for (const name of [...Object.keys(dependencies), ...PEERS.filter((peer) => peer !== missing)]) {
    mkdirSync(dirname(join(modules, name)), { recursive: true });
    symlinkSync(join(REPOSITORY, 'node_modules', name), join(modules, name), 'junction');
  }
  const program = `
    require('agent-teams-sdk/runtimes')
      .acp({ command: './agent' })
      .start({ root: '.', team: 'review', name: 'coder', signal: new AbortController().signal })
      .catch((error) => console.log(error.message));`;
  const { stdout } = await promisify(execFile)(process.execPath, ['-e', program], { cwd });
  expect(stdout).toBe(`acp() needs the package ${missing}, which is not installed. Run \`npm install ${missing}\`.\n`);
});
