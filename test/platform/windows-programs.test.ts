// The code for Windows, run here with the platform's name injected.
import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { findProgram } from '../../src/platform/find-program.js';
import { failWithFileHook, removeFileHook, writeParentPidHook } from '../../src/platform/hook-commands.js';
import { spawnArguments } from '../../src/platform/processes/spawn-arguments.js';
import { scratchFolder } from '../support/scratch.js';

function onWindows(work) {
  const { platform } = process;
  Object.defineProperty(process, 'platform', { value: 'win32' });
  try {
    return work();
  } finally {
    Object.defineProperty(process, 'platform', { value: platform });
  }
}

function folderWithNpx() {
  const folder = scratchFolder();
  for (const name of ['npx', 'npx.cmd']) writeFileSync(join(folder, name), '', { mode: 0o755 });
  return folder;
}

test('npx is found as npx.cmd, and not as the shell script beside it', () => {
  const folder = folderWithNpx();
  for (const command of ['npx', 'npx.cmd', join(folder, 'npx')]) {
    expect(onWindows(() => findProgram(command, `"${folder}"`))).toBe(join(folder, 'npx.cmd'));
  }
});

test("a batch file's arguments stay text, and what cmd.exe would change is refused", () => {
  const folder = folderWithNpx();
  const start = (...args) => onWindows(() => spawnArguments('npx', args, { cwd: folder, env: { path: folder } }));
  const [program, args] = start('-y', 'a" & b', '', 'c d\\');
  expect(program).toMatch(/System32\\cmd\.exe$/);
  expect(args.at(-1)).toBe(`"${join(folder, 'npx.cmd')} -y "a"" & b" "" "c d\\\\""`);
  expect(() => start('%PATH%')).toThrow(/"%"/);
  expect(() => start('a\nb')).toThrow(/line break/);
  expect(() => start('a'.repeat(9000))).toThrow(/at most/);
});

function runHook(make, file, payload = {}) {
  const { command, args } = onWindows(make);
  return spawnSync(command, args, { env: { FILE: file }, input: JSON.stringify(payload), encoding: 'utf8' });
}

test('with no shell, an interrupt refuses a subagent and stays, and then refuses the member once', () => {
  const folder = scratchFolder();
  const file = join(folder, 'interrupt');
  const run = (payload) => runHook(() => failWithFileHook('FILE', 2, 'agent_id', 'tool_input'), file, payload);
  writeFileSync(file, 'Stop.');
  expect(run({ agent_id: 'a' })).toMatchObject({ status: 2, stderr: 'Stop.' });
  expect(run({ tool_input: { agent_id: 'a' } })).toMatchObject({ status: 2, stderr: 'Stop.' });
  expect(run({})).toMatchObject({ status: 0, stderr: '' });
  expect(readdirSync(folder)).toEqual([]);
});

test("with no shell, the session's file gets the id of the hook's parent, and is removed", () => {
  const folder = scratchFolder();
  const file = join(folder, 'session');
  runHook(() => writeParentPidHook('FILE'), file);
  expect(readFileSync(file, 'utf8')).toBe(`${process.pid}\n`);
  runHook(() => removeFileHook('FILE'), file);
  expect(readdirSync(folder)).toEqual([]);
});
