import { existsSync, mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { sessionHooksIn } from '../../../src/session/records/settings-file.js';
import { scratchFolder } from '../../support/scratch.js';
import { emptyRoot } from '../support.js';

const SCRIPT = 'node_modules/agent-teams-sdk/dist/session/hook.js';
const [MANIFEST, MARKETPLACE] = ['plugin', 'marketplace'].map((name) => `.claude-plugin/${name}.json`);
const HOOKS = 'hooks/hooks.json';

function botPackage() {
  const [{ json }, cwd] = [emptyRoot(), scratchFolder()];
  const put = (path, value = {}) => {
    mkdirSync(dirname(join(cwd, path)), { recursive: true });
    writeFileSync(join(cwd, path), JSON.stringify(value), { mode: 0o755 });
  };
  put('package.json', { name: '@acme/Lint_Bot', version: '1.2.3', author: 'Acme <bots@example.com>' });
  for (const path of [SCRIPT, 'bot.js', 'rules.json', 'codex', 'node_modules/.bin/agent-teams']) put(path);
  const text = (path) => readFileSync(join(cwd, path), 'utf8');
  const read = (path) => JSON.parse(text(path));
  const plugin = (...bots) => json(['plugin', ...bots.flatMap((bot) => ['--bot', bot])], { cwd });
  const startHooks = () => sessionHooksIn(read(HOOKS)).filter(({ mode }) => mode === 'start');
  return { cwd, put, text, read, plugin, startHooks };
}

test("it names the plugin after the package, and finds the bots' own files with no absolute path", async () => {
  const { cwd, text, read, plugin, startHooks } = botPackage();
  const bots = ['node bot.js --rules=rules.json . src/', 'agent-teams run --as codex --acp -- codex-acp'];
  const ownPaths = ['bot.js', 'rules.json'];
  expect(await plugin(...bots)).toMatchObject({ id: 'acme-lint-bot@acme-lint-bot', bots, ownPaths });

  expect(read(MANIFEST)).toMatchObject({ name: 'acme-lint-bot', version: '1.2.3', author: { name: 'Acme' } });
  expect(read(MARKETPLACE).plugins).toEqual([{ name: 'acme-lint-bot', source: './' }]);
  expect(startHooks()).toMatchObject([{ node: 'node', cwd: '${CLAUDE_PROJECT_DIR}', bots, plugin: { ownPaths } }]);
  for (const path of [MANIFEST, MARKETPLACE, HOOKS]) expect(text(path)).not.toContain(cwd);
});

test.each([{ description: null, author: null }, { author: { email: 'bots@example.com' } }])(
  "the package's name stands in for what %j leaves out",
  async (fields) => {
    const { put, read, plugin } = botPackage();
    put('package.json', { name: 'lint', ...fields });
    await plugin('node bot.js');
    expect(read(MANIFEST)).toEqual({ name: 'lint', description: 'Adds lint to your team', author: { name: 'lint' } });
  },
);

test('a second run replaces the bots and the version, and keeps what the author has added', async () => {
  const { put, read, plugin, startHooks } = botPackage();
  const mine = { hooks: [{ type: 'command', command: 'say done' }] };
  put(HOOKS, { hooks: { Stop: [mine] } });
  put(MANIFEST, { name: 'mine', version: '0.0.1', license: 'MIT' });
  await plugin('node bot.js');
  expect(await plugin('node bot.js --strict')).toMatchObject({ id: 'mine@mine' });

  expect(read(MANIFEST)).toMatchObject({ name: 'mine', version: '1.2.3', license: 'MIT' });
  expect(read(HOOKS).hooks.Stop).toEqual([mine, expect.anything()]);
  expect(startHooks()).toMatchObject([{ bots: ['node bot.js --strict'] }]);
});

test("it joins the author's own marketplace, and the same command again changes no byte", async () => {
  const { put, text, read, plugin } = botPackage();
  const other = { name: 'other', source: './other' };
  put(MARKETPLACE, { name: 'acme', plugins: [other] });
  put("Acme's bot.js");
  const bot = `node --import ./bot.js "Acme's bot.js"`;
  expect(await plugin(bot)).toMatchObject({ id: 'acme-lint-bot@acme', ownPaths: ['./bot.js', "Acme's bot.js"] });
  expect(read(MARKETPLACE).plugins).toEqual([other, { name: 'acme-lint-bot', source: './' }]);

  const before = [MANIFEST, MARKETPLACE, HOOKS].map(text);
  await plugin(bot);
  expect([MANIFEST, MARKETPLACE, HOOKS].map(text)).toEqual(before);
});

test.each([
  [HOOKS, { hooks: { PreToolUse: [{ hooks: [{ type: 'command' }] }] } }],
  [MARKETPLACE, { plugins: {} }],
  [MANIFEST, []],
  [MANIFEST, { name: null }],
  [MANIFEST, { name: 'My Bot' }],
  [MARKETPLACE, { name: '' }],
])('it names a %s that Claude Code could not use, and writes nothing', async (path, value) => {
  const { cwd, put, read, plugin } = botPackage();
  put(path, value);
  expect(await plugin('node bot.js')).toMatchObject({ exit: 1, message: expect.stringContaining(path) });
  expect(read(path)).toEqual(value);
  expect([MANIFEST, MARKETPLACE, HOOKS].filter((each) => existsSync(join(cwd, each)))).toEqual([path]);
});

const linkOut = (path) => (cwd) => {
  rmSync(join(cwd, path));
  symlinkSync(process.execPath, join(cwd, path));
};

test.each([
  ['an absolute path', 'node bot.js --log=/no/such/file', 'would not move'],
  ['a file that links out of the folder', 'node bot.js', 'would not move', linkOut('bot.js')],
  ['a program that does', 'agent-teams run', 'would not move', linkOut('node_modules/.bin/agent-teams')],
  ['a library that does', 'node bot.js', 'no copy of agent-teams-sdk', linkOut(SCRIPT)],
  ['a missing file', 'node missing.js', 'has no file "missing.js"'],
  ['a script with no ending', 'node bot --rules=rules.json', "in the user's project"],
  ['a package that Node is to load first', 'node --import=tsx bot.js', "in the user's project"],
  ['a package manager', 'npx tsx bot.js', "in the user's project"],
  ['a pipe', 'node bot.js | cat', 'needs a shell'],
  ['a placeholder', 'node bot.js "${CLAUDE_PROJECT_DIR}"', 'may replace'],
  ['a folder that is no package', 'node bot.js', 'no package.json', (cwd) => rmSync(join(cwd, 'package.json'))],
  ['a package with no name', 'node bot.js', 'no valid "name"', (cwd) => writeFileSync(join(cwd, 'package.json'), '{}')],
])('it refuses %s, and writes nothing', async (_, bot, why, prepare?) => {
  const { cwd, plugin } = botPackage();
  prepare?.(cwd);
  expect(await plugin(bot)).toMatchObject({ exit: 1, code: 'INVALID_INPUT', message: expect.stringContaining(why) });
  for (const path of [MANIFEST, HOOKS]) expect(existsSync(join(cwd, path))).toBe(false);
});

test('it needs a bot', async () => {
  expect(await botPackage().plugin()).toMatchObject({ exit: 2, code: 'USAGE' });
});
