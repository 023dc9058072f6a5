import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import ts from 'typescript';
import { expect, it } from 'vitest';
import { scratchFolder } from '../support/scratch.js';
import { compile } from './compile.js';

// In the checkout, the package's name leads to its own build.
const PROGRAM = resolve('test/release/0.1.0/program.ts');

it('a program written against 0.1.0 type-checks', () => {
  expect(compile([PROGRAM]).errors()).toBe('');
});

it('a program written against 0.1.0 runs', () => {
  const code = ts.transpile(readFileSync(PROGRAM, 'utf8'), { module: 'ES2022', target: 'ES2022' });
  const input = JSON.stringify({ hook_event_name: 'TeammateIdle', teammate_name: 'alice', team_name: 'crew' });
  // With `-e` the arguments start one place sooner, so a word stands where the program's path would.
  const args = ['--input-type=module', '-e', code, 'program', scratchFolder()];
  expect(spawnSync(process.execPath, args, { input, encoding: 'utf8', timeout: 120_000 })).toMatchObject({
    status: 0,
    stdout: 'teams\nmessages\ntasks\nagents\nfakeTeam\nhooks\n',
    stderr: '',
  });
});
