import { execFile, spawnSync } from 'node:child_process';
import { cpSync, existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { afterAll, beforeAll, describe, expect, it, vi } from 'vitest';
import { brokenLinks, readmePrograms } from './manual.js';

const checkout = fileURLToPath(new URL('../..', import.meta.url));
const scratch = mkdtempSync(join(tmpdir(), 'agent-teams-package-'));
const NODES = [process.execPath, ...(process.env.OTHER_NODES?.split(delimiter) ?? [])];
const exec = promisify(execFile);
const npm = async (cwd, ...args) => (await exec('npm', [...args, '--no-audit', '--no-fund'], { cwd })).stdout;

async function projectWith(...packages) {
  const folder = mkdtempSync(join(scratch, 'project-'));
  cpSync(join(checkout, 'test/release/user'), folder, { recursive: true });
  writeFileSync(join(folder, 'package.json'), '{"private": true}');
  await npm(folder, 'install', ...packages);
  return folder;
}

/** Runs a program with a home of its own, which is where the SDK's default root then lies. */
function run(node, cwd, program, ...args) {
  const env = {
    PATH: `${dirname(node)}${delimiter}${process.env.PATH}`,
    HOME: mkdtempSync(join(scratch, 'home-')),
    NO_COLOR: '1',
  };
  return exec(program, args, { cwd, env });
}

/** Runs the two programs of the README that was installed in `folder`, and has the bot check a broken file. */
async function expectReadmeToRun(folder) {
  const [bot, core] = readmePrograms(join(folder, 'node_modules/agent-teams-sdk'));
  for (const [name, text] of Object.entries({ 'lint-bot.mjs': bot, 'core.mjs': core, 'app.js': 'const x = ;' })) {
    writeFileSync(join(folder, name), text);
  }
  const { stdout } = await run(process.execPath, folder, 'node', 'core.mjs');
  expect(stdout).toBe('team-lead: Please start\nLint the code: 0 problems\n');

  // A session names its team to its bots in this variable.
  const env = { PATH: process.env.PATH, HOME: mkdtempSync(join(scratch, 'home-')), CLAUDE_CODE_TEAM_NAME: 'crew' };
  const command = (...args) => exec('node_modules/.bin/agent-teams', args, { cwd: folder, env });
  await command('team', 'create', 'crew');
  const running = exec(process.execPath, ['lint-bot.mjs'], { cwd: folder, env });
  await vi.waitFor(() => command('send', 'lint-bot', 'app.js', '--as', 'team-lead'), 60_000);
  expect((await command('inbox', 'team-lead', '--wait', '--type', 'text')).stdout).toContain('SyntaxError');
  await command('team', 'delete', 'crew', '--force');
  await running;
}

let packed, tarball, bare, withRunners;
beforeAll(async () => {
  [packed] = JSON.parse(await npm(checkout, 'pack', '--json', '--pack-destination', scratch));
  tarball = join(scratch, packed.filename);
  [bare, withRunners] = await Promise.all([
    projectWith(tarball),
    projectWith(tarball, 'memfs@4.80.1', 'vitest@4.1.12', 'jest@29.7.0'),
  ]);
});
afterAll(() => rmSync(scratch, { recursive: true, force: true }));

it('the tarball holds only the build and what describes it', async () => {
  const { stdout } = await exec('git', ['ls-files', 'docs', 'examples'], { cwd: checkout });
  const others = packed.files
    .map(({ path }) => path)
    .filter((path) => !/^dist\/(.*\.(c?js|d\.c?ts)|schema\.json|third-party-licenses\.txt)$/.test(path));
  expect(others.sort()).toEqual(['CHANGELOG.md', 'LICENSE', 'README.md', ...stdout.trim().split('\n'), 'package.json']);
});

it('the package exports the schema that its command prints', async () => {
  const run = async (...args) => JSON.parse((await exec(process.execPath, args, { cwd: bare })).stdout);
  const exported = await run('-p', 'JSON.stringify(require("agent-teams-sdk/schema.json"))');
  expect(exported).toEqual(await run('node_modules/agent-teams-sdk/dist/cli/bin.js', 'schema'));
});

it('every link in the installed manual leads to a file that was shipped', () => {
  expect(brokenLinks(join(bare, 'node_modules/agent-teams-sdk'))).toEqual([]);
});

it('an example runs from the installed package', async () => {
  const { stdout } = await run(process.execPath, bare, 'node', 'node_modules/agent-teams-sdk/examples/demo.js');
  expect(stdout).toContain('6 of 6 tasks completed.');
});

it.each([['publint', 'run', '--strict'], ['attw']])('%s finds no fault in the tarball', (tool, ...args) => {
  const { status, stdout, stderr } = spawnSync(join(checkout, 'node_modules/.bin', tool), [...args, tarball], {
    encoding: 'utf8',
  });
  expect(status, stdout + stderr).toBe(0);
});

it('internals cannot be imported', async () => {
  const importing = run(process.execPath, bare, 'node', '-e', "require('agent-teams-sdk/dist/index.cjs')");
  await expect(importing).rejects.toThrow(/ERR_PACKAGE_PATH_NOT_EXPORTED/);
});

it('the kit says what to install where memfs is missing', async () => {
  expect(existsSync(join(bare, 'node_modules/memfs'))).toBe(false);
  const faking = run(process.execPath, bare, 'node', '-e', "require('agent-teams-sdk/testing').createFakeTeam()");
  await expect(faking).rejects.toThrow(/npm install --save-dev memfs/);
});

it("the tarball runs the README's programs", () => expectReadmeToRun(bare));

it("an install from a git URL runs the README's programs, and sends and reads through import and require", async () => {
  const folder = await projectWith(`git+${pathToFileURL(checkout)}`);
  await expectReadmeToRun(folder);
  for (const program of ['import.mjs', 'require.cjs']) {
    expect((await run(process.execPath, folder, 'node', program)).stdout).toBe('hello\n');
  }
});

describe.each(NODES)('the tarball on %s', (node) => {
  it.each(['import.mjs', 'require.cjs', 'mixed.cjs'])('sends and reads in %s', async (program) => {
    expect((await run(node, bare, node, program)).stdout).toBe('hello\n');
  });

  it('gives a broad program the same exports and results through import and require', async () => {
    const tour = async (way) => JSON.parse((await run(node, withRunners, node, 'tour.cjs', way)).stdout);
    const imported = await tour('import');
    expect(await tour('require')).toEqual(imported);
    expect(imported.seen).toEqual({
      warnings: [],
      joined: 'bot',
      result: { key: 'ship', inputs: { run: 42 } },
      outcomes: ['completed', 'completed', 'failed', 'failed'],
      answer: 'HELLO',
      isAllowed: true,
      isSchema: true,
      command: 'never-run',
      members: 3,
      isShutDown: true,
      completions: 2,
      isKnownError: true,
      hook: { exitCode: 2, stderr: 'no' },
      claimed: 'Fake',
    });
  });

  it("connects a project through npx, under the package's name", async () => {
    const npx = (...args) => run(node, bare, 'npx', '--offline', '--no', 'agent-teams-sdk', ...args);
    const { path } = JSON.parse((await npx('connect', '--bot', 'node bot.js', '--json')).stdout);
    expect(readFileSync(path, 'utf8')).toContain(join('node_modules', 'agent-teams-sdk', 'dist', 'session', 'hook.js'));
    await npx('disconnect');
    expect(existsSync(path)).toBe(false);
  });

  it('has the command', async () => {
    const { stdout } = await run(node, bare, 'node_modules/.bin/agent-teams', 'team', 'create', 'crew', '--json');
    expect(JSON.parse(stdout).name).toBe('crew');
  });

  it.each([
    ['node:test', ['--test', '--test-reporter=tap', 'with-node.mjs'], /# pass 2/],
    ['vitest', ['node_modules/vitest/vitest.mjs', 'run', '--testTimeout=60000'], /2 passed/],
    ['Jest', ['node_modules/jest/bin/jest.js', '--testRegex=with-jest.cjs', '--testTimeout=60000'], /2 passed/],
  ])('runs the kit under %s', async (_, args, passed) => {
    const { stdout, stderr } = await run(node, withRunners, node, ...args);
    expect(stdout + stderr).toMatch(passed);
  });
});
