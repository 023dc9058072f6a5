import { spawnSync } from 'node:child_process';
import { cpSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { expect, it } from 'vitest';
import { scratchFolder } from '../support/scratch.js';

const { dependencies, peerDependencies } = JSON.parse(readFileSync('package.json', 'utf8'));
const IMPORT = /(?:\bfrom |\bimport |\b(?:import|require)\()["']([^"']+)["']/g;
const AGENT_CODE = /^\/\/ src\/(?:mcp|runtimes\/(?:acp|child|command|headless))\//m;

/** The text of every built file that an entry can load, at once or later, and the packages that they name. */
function reachedFrom(entry) {
  const [files, texts, packages] = [new Set([resolve(entry)]), [], new Set()];
  for (const file of files) {
    texts.push(readFileSync(file, 'utf8'));
    for (const [, name] of texts.at(-1).matchAll(IMPORT)) {
      if (name.startsWith('./') || name.startsWith('../')) files.add(resolve(dirname(file), name));
      else packages.add(name);
    }
  }
  const peers = Object.keys(peerDependencies).filter((peer) => [...packages].some((name) => name.startsWith(peer)));
  return { hasAgentCode: texts.some((text) => AGENT_CODE.test(text)), peers };
}

/** Runs Node in a copy of the built package that has its dependencies and none of its peers. */
function runWithoutPeers(...args) {
  const [cwd, home] = [scratchFolder(), scratchFolder()];
  for (const name of ['dist', 'package.json']) cpSync(name, join(cwd, name), { recursive: true });
  mkdirSync(join(cwd, 'node_modules'));
  for (const name of Object.keys(dependencies)) {
    symlinkSync(resolve('node_modules', name), join(cwd, 'node_modules', name), 'junction');
  }
  return { ...spawnSync(process.execPath, args, { cwd, env: { HOME: home }, encoding: 'utf8' }), home };
}

it.each(['dist/index.js', 'dist/index.cjs'])('%s loads no runtime, MCP or ACP code', (entry) => {
  expect(reachedFrom(entry)).toEqual({ hasAgentCode: false, peers: [] });
});

it('the same search does find that code behind the command', () => {
  expect(reachedFrom('dist/cli/bin.js')).toEqual({
    hasAgentCode: true,
    peers: expect.arrayContaining(['@modelcontextprotocol/server']),
  });
});

it('the runtimes entry loads without its peers', () => {
  const program = "import('./dist/runtimes/index.js').then(() => require('./dist/runtimes/index.cjs'))";
  expect(runWithoutPeers('-e', program)).toMatchObject({ status: 0, stderr: '' });
});

it('mcp without its package gives the install command, and writes nothing', () => {
  const ended = runWithoutPeers('dist/cli/bin.js', 'mcp', '--team', 'crew', '--as', 'team-lead');
  expect(ended).toMatchObject({ status: 1, stdout: '' });
  expect(ended.stderr).toContain('npm install @modelcontextprotocol/server');
  expect(readdirSync(ended.home)).toEqual([]);
});

it('acp() without its package gives the install command', () => {
  const host = "{ root: '.', team: 'crew', name: 'bot', signal: new AbortController().signal }";
  const start = `acp({ command: process.execPath, args: ['-e', ''] }).start(${host})`;
  const ended = runWithoutPeers('-e', `import('./dist/runtimes/index.js').then(({ acp }) => ${start})`);
  expect(ended.stderr).toContain('npm install @agentclientprotocol/sdk');
});

it('the CommonJS kit has no import(), which Jest refuses, and its types do not name memfs', () => {
  expect(readFileSync('dist/testing/index.cjs', 'utf8')).not.toMatch(/\bimport\(/);
  expect(readFileSync('dist/testing/index.d.ts', 'utf8')).not.toMatch(/['"]memfs['"]/);
});
