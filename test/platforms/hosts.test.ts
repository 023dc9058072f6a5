// The packed package under tools that change how a program is loaded, or what it may do.
import { execFile } from 'node:child_process';
import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, beforeAll, expect, it } from 'vitest';

const scratch = mkdtempSync(join(tmpdir(), 'agent-teams-hosts-'));
const newFolder = () => mkdtempSync(join(scratch, 'folder-'));
const exec = promisify(execFile);
const PEERS = ['@agentclientprotocol/sdk@2.12.1', '@modelcontextprotocol/server@2.6.0'];
const SDK = "{ ...require('agent-teams-sdk'), ...require('agent-teams-sdk/runtimes') }";
const MAIN = `require('./hosts-program.cjs').askEach(${SDK}, JSON.parse(process.argv[2] ?? '{}'))
  .then((answers) => console.log(JSON.stringify(answers)));`;
const ANSWERS = { bot: 'HELLO', command: '42', acp: 'The server ran.' };

function newProject() {
  const folder = newFolder();
  writeFileSync(join(folder, 'package.json'), '{"private": true}');
  writeFileSync(join(folder, 'main.cjs'), MAIN);
  cpSync(new URL('hosts-program.cjs', import.meta.url), join(folder, 'hosts-program.cjs'));
  return folder;
}

async function projectWith(...packages) {
  const cwd = newProject();
  await exec('npm', ['install', '--no-audit', '--no-fund', tarball, ...packages], { cwd });
  return cwd;
}

const node = (cwd, args, env) =>
  exec(process.execPath, args, { cwd, timeout: 60_000, env: { PATH: process.env.PATH, HOME: newFolder(), ...env } });
const answersOf = async (...args) => JSON.parse((await node(...args)).stdout);

let tarball, withoutPeers, withPeers;
beforeAll(async () => {
  const { stdout } = await exec('npm', ['pack', '--ignore-scripts', '--json', '--pack-destination', scratch]);
  tarball = join(scratch, JSON.parse(stdout)[0].filename);
  [withoutPeers, withPeers] = await Promise.all([
    projectWith('webpack@5.114.4', '@yarnpkg/cli-dist@4.19.0'),
    projectWith('jest@29.7.0', ...PEERS),
  ]);
});
afterAll(() => rmSync(scratch, { recursive: true, force: true }));

it.each([
  ['CommonJS', 'require'],
  ['ES modules', 'import'],
])('webpack builds the %s without the optional peers', async (_, condition) => {
  const path = newFolder();
  writeFileSync(join(withoutPeers, 'kit.cjs'), "require('agent-teams-sdk/testing');");
  const resolve = { byDependency: { commonjs: { conditionNames: [condition, 'node'] } } };
  const config = { mode: 'none', target: 'node', resolve };
  const build = `require('webpack')(${JSON.stringify({ ...config, entry: ['./kit.cjs', './main.cjs'], output: { path } })},
    (error, stats) => console.log(JSON.stringify(stats.compilation.errors.map(String))))`;
  expect(await answersOf(withoutPeers, ['-e', build])).toEqual([]);
  expect(await answersOf(path, ['main.js'])).toEqual({
    ...ANSWERS,
    acp: expect.stringContaining('npm install @agentclientprotocol/sdk'),
  });
});

it("under Node's permission model, it works or names what to allow", async () => {
  const model = process.allowedNodeEnvironmentFlags.has('--permission') ? '--permission' : '--experimental-permission';
  function run(options, ...flags) {
    const HOME = newFolder();
    const allowed = [`--allow-fs-read=${withPeers}`, `--allow-fs-read=${HOME}`, `--allow-fs-write=${HOME}`];
    return answersOf(withPeers, [model, ...allowed, ...flags, 'main.cjs', JSON.stringify(options)], { HOME });
  }
  expect((await run({})).bot).toMatch(/permission model.*`fsync: false`/);
  expect((await run({ fsync: false, root: newFolder() })).bot).toMatch(/permission model.*--allow-fs-write/);
  const refusal = expect.stringMatching(/permission model.*--allow-child-process/);
  expect(await run({ fsync: false })).toEqual({ bot: 'HELLO', command: refusal, acp: refusal });
  expect(await run({ fsync: false }, '--allow-child-process', '--allow-fs-read=*')).toMatchObject({
    bot: 'HELLO',
    command: '42',
  });
});

it("under Yarn's Plug'n'Play, it works, and plain Node runs the session's hook", async () => {
  const cwd = newProject();
  const yarn = join(withoutPeers, 'node_modules/.bin/yarn');
  const env = { HOME: newFolder(), YARN_ENABLE_TELEMETRY: '0' };
  const registry = (await exec('npm', ['config', 'get', 'registry'])).stdout.trim();
  await exec(yarn, ['add', `agent-teams-sdk@file:${tarball}`, 'zod@4.6.7', ...PEERS], {
    cwd,
    env: { ...process.env, ...env, YARN_NPM_REGISTRY_SERVER: registry },
  });
  writeFileSync(
    join(cwd, 'main.mjs'),
    MAIN.replace(/require\('[^']+'\)/g, (call) => `(await ${call.replace('require', 'import')})`),
  );
  expect(await answersOf(cwd, [yarn, 'node', 'main.mjs'], env)).toEqual(ANSWERS);
  // Node's `require` cannot load an ES module from a zip file.
  expect(await answersOf(cwd, [yarn, 'node', 'main.cjs'], env)).toEqual({
    ...ANSWERS,
    acp: expect.stringMatching(/could not be loaded.*\.zip/),
  });

  const { path } = await answersOf(cwd, [yarn, 'agent-teams', 'connect', '--json'], env);
  const [{ args }] = JSON.parse(readFileSync(path, 'utf8')).hooks.UserPromptSubmit[0].hooks;
  const hook = node(cwd, args);
  hook.child.stdin.end('{}');
  expect(await hook).toEqual({ stdout: '', stderr: '' });
});

it('in CommonJS Jest, it works, warns, and says why an ES module does not load', async () => {
  const spec = `test('hosts', async () => {
    const { mkdirSync, writeFileSync } = require('node:fs');
    const store = new (require('agent-teams-sdk').TeamStore)({ root: process.env.HOME });
    mkdirSync(store.root + '/teams/broken', { recursive: true });
    writeFileSync(store.root + '/teams/broken/config.json', '[]');
    await store.list();
    writeFileSync('answers.json', JSON.stringify(await require('./hosts-program.cjs').askEach(${SDK})));
  }, 60_000);`;
  writeFileSync(join(withPeers, 'hosts.test.js'), spec);
  const { stderr } = await node(withPeers, ['node_modules/jest/bin/jest.js', `--cacheDirectory=${newFolder()}`]);
  expect(stderr).toMatch(/TeamsWarning: .*broken/);
  expect(JSON.parse(readFileSync(join(withPeers, 'answers.json'), 'utf8'))).toEqual({
    ...ANSWERS,
    acp: expect.stringMatching(/@agentclientprotocol\/sdk, which could not be loaded.*ES module/),
  });
});
