import { mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { TeamStore } from '../../src/index.js';
import { connect, openSettings } from '../../src/session/settings/connect.js';
import { disconnect } from '../../src/session/settings/disconnect.js';
import { lastingNode, lastingScript } from '../../src/session/settings/hook-program.js';
import { internalsOf } from '../../src/teams/store-internals.js';
import { put, scratchProject } from '../cli/connect-support.js';
import { scratchFolder } from '../support/scratch.js';

const TEAMS = 'CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS';
const SCRIPT = 'dist/session/hook.js';
const MINE = {
  permissions: { allow: ['Bash(ls:*)'] },
  env: { GREETING: 'héllo 👋', [TEAMS]: '0' },
  hooks: { Stop: [{ hooks: [{ type: 'command', command: 'say done' }] }], PostToolBatch: [] },
  model: 'opus',
};

function projectWith(content) {
  const world = scratchProject(content);
  const store = new TeamStore({ root: world.home, fsync: false });
  const options = { cwd: world.project, isUser: false, node: 'node', script: `/sdk/${SCRIPT}`, bots: ['node a.js'] };
  return { ...world, store, options, on: () => connect(store, options), off: () => disconnect(store, options) };
}

test.each([
  ['two spaces', (value) => `${JSON.stringify(value, null, 2)}\n`],
  ['four spaces and no last line end', (value) => JSON.stringify(value, null, 4)],
  ['tabs and CRLF', (value) => `${JSON.stringify(value, null, '\t')}\n`.replaceAll('\n', '\r\n')],
  ['a BOM', (value) => `\ufeff${JSON.stringify(value, null, 2)}`],
  ['one line', (value) => JSON.stringify(value)],
])('a file with %s keeps that layout, and comes back byte for byte', async (_, format) => {
  for (const mine of [MINE, { model: 'opus' }, { env: {}, hooks: {} }, { env: { [TEAMS]: '1' } }]) {
    const { on, off, text } = projectWith(format(mine));
    await on();
    const connected = JSON.parse(text().replace('\ufeff', ''));
    expect(text()).toBe(format(connected));
    expect(connected.env[TEAMS]).toBe('1');
    expect(Object.keys(connected).slice(0, Object.keys(mine).length)).toEqual(Object.keys(mine));
    await off();
    expect(text()).toBe(format(mine));
  }
});

test('numbers, escapes, spacing and the order of numeric keys are never rewritten', async () => {
  const mine = '{ "b" : 1.50,\n\n  "2": 12345678901234567890, "1": "\\u00e9", "env": { "A": "1" } }';
  const { on, off, text } = projectWith(mine);
  await on();
  expect(text()).toContain(mine.slice(0, -4));
  await off();
  expect(text()).toBe(mine);
});

test('an empty file is connected, and is empty again afterwards', async () => {
  const { on, off, text, settings } = projectWith('');
  await on();
  expect(settings().env[TEAMS]).toBe('1');
  await off();
  expect(text()).toBe('');
});

test('any other settings survive connect and disconnect', async () => {
  const { on, off, text, path } = projectWith('{}');
  const others = fc.dictionary(
    fc.string().map((key) => `x${key}`),
    fc.jsonValue(),
    { minKeys: 1 },
  );
  const property = fc.asyncProperty(others, fc.constantFrom(0, 2, '\t'), async (value, indent) => {
    const mine = JSON.stringify(value, null, indent);
    put(path, mine);
    expect((await on()).changes).not.toEqual([]);
    expect((await on()).changes).toEqual([]);
    await off();
    expect(text()).toBe(mine);
  });
  await fc.assert(property, { numRuns: 30 });
});

test.each([
  ['{\n  // mine\n}', 'line 2, column 3'],
  ['{"a": 1,}', 'trailing commas'],
  ['[]', 'an array where an object belongs'],
  ['{"env": null}', '"env" is null'],
  ['{"env": {"AGENT_TEAMS_SDK_UNDO": "{\\"v\\":2}"}}', 'later version'],
  [Buffer.from('\ufeff{}', 'utf16le'), 'UTF-16'],
  [Buffer.from('{"a": "é"}', 'latin1'), 'not UTF-8'],
])('%j is refused and left alone', async (content, cause) => {
  const { on, off, path } = projectWith(content);
  for (const run of [on, off]) await expect(run()).rejects.toThrow(cause);
  expect(readFileSync(path)).toEqual(Buffer.from(content));
});

test('what another program writes meanwhile is not overwritten', async () => {
  const { store, options, path, text } = projectWith('{}');
  const draft = await openSettings(internalsOf(store), options);
  draft.set(['a'], 1);
  put(path, '{"b": 2}');
  await expect(draft.save()).rejects.toThrow('Another program changed');
  expect(text()).toBe('{"b": 2}');
});

test("a copy of the package in npx's cache is refused", () => {
  const cached = join(scratchFolder(), '_npx/0a1b/node_modules/agent-teams-sdk');
  put(join(cached, SCRIPT), '');
  expect(() => lastingScript(cached, scratchFolder())).toThrow('npm install agent-teams-sdk');
});

test("the script is named through the package's link, which outlasts an upgrade", () => {
  const project = scratchFolder();
  const real = join(project, 'node_modules/.pnpm/agent-teams-sdk@0.2.0/node_modules/agent-teams-sdk');
  const link = join(project, 'node_modules/agent-teams-sdk');
  put(join(real, SCRIPT), '');
  symlinkSync(real, link);
  mkdirSync(join(project, 'app'));
  expect(lastingScript(real, join(project, 'app'))).toBe(join(link, SCRIPT));
});

test("a Node in a version's folder is named only if PATH has none", () => {
  const versioned = '/home/ada/.nvm/versions/node/v22.12.0/bin/node';
  expect(lastingNode(versioned, dirname(process.execPath))).toBe('node');
  expect(lastingNode(versioned, scratchFolder())).toBe(versioned);
  expect(lastingNode('/usr/bin/node', dirname(process.execPath))).toBe('/usr/bin/node');
});

test('a bot cannot be named by a placeholder that leads into whichever project is opened', async () => {
  const { store, options, text } = projectWith('{}');
  const bots = ['node "${CLAUDE_PROJECT_DIR}/bot.js"'];
  await expect(connect(store, { ...options, bots })).rejects.toThrow('Claude Code may replace');
  expect(text()).toBe('{}');
});

test("the user's bots that have lost their folder do not get the one in which connect happens to run", async () => {
  const { store, options, home } = projectWith('{}');
  const start = { type: 'command', command: 'node', args: [options.script, 'start', '--bot', 'node a.js'] };
  const mine = JSON.stringify({ hooks: { SessionStart: [{ hooks: [start] }] } });
  put(join(home, 'settings.json'), mine);
  await expect(connect(store, { ...options, isUser: true, bots: [] })).rejects.toThrow('names no folder');
  expect(readFileSync(join(home, 'settings.json'), 'utf8')).toBe(mine);
  expect((await connect(store, { ...options, isUser: true })).cwd).toBe(options.cwd);
});
