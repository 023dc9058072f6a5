import { execFileSync, spawnSync } from 'node:child_process';
import { cpSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { describe, expect, test } from 'vitest';
import { scratchFolder } from '../support/scratch.js';

const node = (args, cwd) => execFileSync(process.execPath, args, { cwd, encoding: 'utf8' });

/** A project that has the built package and its dependencies, and these others. */
function projectWith(...others) {
  const project = scratchFolder();
  const installed = join(project, 'node_modules', 'agent-teams-sdk');
  mkdirSync(installed, { recursive: true });
  for (const name of ['package.json', 'dist']) cpSync(name, join(installed, name), { recursive: true });
  for (const name of [...Object.keys(JSON.parse(readFileSync('package.json', 'utf8')).dependencies), ...others]) {
    symlinkSync(resolve('node_modules', name), join(project, 'node_modules', name), 'junction');
  }
  return project;
}

test('the overwrite race runs as its comments say', () => {
  const lines = node(['examples/overwrite-race.js']).split('\n');
  expect(lines.slice(0, 6).map((line) => line.split(': ')[1])).toEqual([
    undefined,
    '[1, 2]',
    '[1, 2, a]',
    '[1, 2, b]',
    'lost',
    'MESSAGE_LOST',
  ]);
  expect(lines).toContain('  the SDK sends it again: [1, 2, b, a]');
  expect(lines.at(-2)).toMatch(/both write at once: \[1, 2, (a, b|b, a)\]/);
});

test('each example of the guide passes under node --test, as printed', () => {
  const project = projectWith('memfs');
  const examples = [...readFileSync('docs/testing.md', 'utf8').matchAll(/^```js\n(.*?)^```$/gms)];
  for (const [index, [, code]] of examples.entries()) writeFileSync(join(project, `${index}.test.mjs`), code);
  expect(node(['--test', '--test-reporter=tap'], project)).toContain('# pass 4\n# fail 0\n');
});

test("the user's own test is under 30 lines", () => {
  expect(readFileSync('examples/nudge.test.js', 'utf8').split('\n').length).toBeLessThan(30);
});

describe.each([
  ['test.mjs', (name) => `await import('${name}')`],
  ['test.cjs', (name) => `require('${name}')`],
])('the built kit, from %s', (file, load) => {
  test('works under node:test, and lets the process end though nothing is closed', () => {
    const project = projectWith('memfs');
    const source = `
      const { InboxClient } = ${load('agent-teams-sdk')};
      const { createFakeTeam } = ${load('agent-teams-sdk/testing')};
      const { test } = ${load('node:test')};
      for (const seed of [undefined, 1]) test('ping', async () => {
        const fake = await createFakeTeam({ members: ['alice'], bots: ['tool'], seed, timeoutMs: 60000 });
        fake.member('alice').start({ onMessage: () => 'pong' });
        await new InboxClient({ store: fake.store, team: fake.team, name: 'tool' }).send('alice', 'ping');
        await fake.waitForMessage({ to: 'tool', body: 'pong' });
      });`;
    writeFileSync(join(project, file), source);
    expect(node(['--test-reporter=tap', file], project)).toContain('# pass 2');
  });

  test('says what to install if memfs is missing, and needs none on disk', () => {
    const project = projectWith();
    const source = `
      const { createFakeTeam } = ${load('agent-teams-sdk/testing')};
      createFakeTeam({ root: 'teams' }).then(({ team }) => console.log(team)).then(() => createFakeTeam());`;
    writeFileSync(join(project, file), source);
    const { stdout, stderr } = spawnSync(process.execPath, [file], { cwd: project, encoding: 'utf8' });
    expect(stdout).toBe('test-team\n');
    expect(stderr).toContain('npm install --save-dev memfs');
  });
});
