import { execFileSync } from 'node:child_process';
import { copyFileSync, cpSync, mkdirSync, readFileSync, renameSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { readBotRecords } from '../../src/session/records/bot-records.js';
import { internalsOf } from '../../src/teams/store-internals.js';
import { isRunning } from '../agents/support/team.js';
import { scratchFolder } from '../support/scratch.js';
import { codex, createAgentSandbox } from './agents/agent-sandbox.js';
import { inputOf, say } from './support/model.js';
import { createSandbox, quote } from './support/sandbox.js';
import { toolsOf } from './support/tools.js';
import { until } from './support/until.js';
import { releases } from './support/versions.js';

const SCRIPT = "lint's bot.js";
const LINT = `node "${SCRIPT}"`;
const CODEX = 'agent-teams run --as codex --acp -- codex-acp';
const FOR_ACP = [
  '@agentclientprotocol/sdk',
  '@modelcontextprotocol/server',
  '@modelcontextprotocol/core',
  '@opentelemetry/api',
];

/** Lays a package out as npm would, makes it a plugin, and moves it. `adapter` is the script behind `codex-acp`. */
function movedPlugin({ plainEnv }, name, bot, adapter?) {
  const [folder, moved] = [join(scratchFolder(), name), join(scratchFolder(), `moved "${name}" it's $HOME`)];
  const modules = join(folder, 'node_modules');
  for (const path of ['dist', 'package.json'])
    cpSync(path, join(modules, 'agent-teams-sdk', path), { recursive: true });
  const needed = ['zod', 'eventemitter3', ...(adapter ? FOR_ACP : [])];
  for (const each of needed) cpSync(join('node_modules', each), join(modules, each), { recursive: true });
  mkdirSync(join(modules, '.bin'));
  symlinkSync('../agent-teams-sdk/dist/cli/bin.js', join(modules, '.bin/agent-teams'));
  if (adapter) writeFileSync(join(modules, '.bin/codex-acp'), adapter, { mode: 0o755 });
  copyFileSync('examples/lint-bot.js', join(folder, SCRIPT));
  writeFileSync(join(folder, 'package.json'), JSON.stringify({ name, version: '1.0.0', type: 'module' }));
  // Claude Code may install the packages of a plugin that has a lock file, as one that npm has laid out does.
  const packages = { '': { name, version: '1.0.0' } };
  writeFileSync(join(folder, 'package-lock.json'), JSON.stringify({ name, lockfileVersion: 3, packages }));
  execFileSync(join(modules, '.bin/agent-teams'), ['plugin', '--bot', bot], { cwd: folder, env: plainEnv });
  renameSync(folder, moved);
  return moved;
}

const pluginCommand = ({ executable, cwd, plainEnv }, ...args) =>
  execFileSync(executable, ['plugin', ...args], { cwd, env: plainEnv, encoding: 'utf8' });

describe.each(releases.filter(({ old }) => !old))('a moved plugin in Claude Code $version', (release) => {
  const { tell } = toolsOf(release);

  test('is valid, tells the person the line that turns teams on, and works in the project with that line', async () => {
    const sandbox = await createSandbox(release);
    const { openPlain, model, root, cwd } = sandbox;
    const folder = movedPlugin(sandbox, 'lint', LINT);
    for (const path of [folder, join(folder, '.claude-plugin/plugin.json')]) {
      expect(pluginCommand(sandbox, 'validate', path)).toMatch(/Validation passed\s*$/);
    }
    const without = await openPlain('--plugin-dir', folder);
    const [line] = await until('the advice', () => /"env": \{[^}]+\}/.exec(without.history()));
    await without.end();

    writeFileSync(join(root, 'settings.json'), `{${line}}`);
    writeFileSync(join(cwd, 'app.js'), 'let a = 1;');
    writeFileSync(join(cwd, SCRIPT), 'throw new Error("This file belongs to the project.");');
    const client = await openPlain('--plugin-dir', folder);
    model.on('first-step', tell('lint-bot', 'app.js'));
    await client.type('first-step');
    await model.hears('app.js is clean');
    expect(client.history()).not.toContain('"env"');
  });

  test('gives Codex from a marketplace, and beside another plugin and connect each bot and message comes once', async () => {
    const [sandbox, agent] = [await createSandbox(release), await createAgentSandbox(codex)];
    const { openPlain, connect, command, model, store, cwd } = sandbox;
    const adapter = `#!/bin/sh\nexec ${[agent.options.command, ...agent.options.args].map(quote).join(' ')}\n`;
    pluginCommand(sandbox, 'marketplace', 'add', movedPlugin(sandbox, 'codex', CODEX, adapter));
    pluginCommand(sandbox, 'install', 'codex@codex');
    connect(
      '--bot',
      `node ${quote(join(process.cwd(), 'dist/cli/bin.js'))} run --as echo --input text -- sh -c 'cat > heard; echo Echo is here'`,
    );
    writeFileSync(join(cwd, 'app.js'), 'let a = 1;');
    const client = await openPlain('--plugin-dir', movedPlugin(sandbox, 'lint', LINT));
    const { name: team } = await until('the team', () => store.find({ cwd }));
    const records = await until('three bots to join', async () => {
      const found = await readBotRecords(internalsOf(store), team);
      expect(found.flatMap(({ problem }) => problem ?? [])).toEqual([]);
      return found.filter(({ members }) => members.length > 0).length === 3 && found;
    });

    await client.type('/clear');
    agent.model.on('Review it', say('Codex finds no fault'));
    model.on('first-step', tell('codex', 'Review it'), tell('lint-bot', 'app.js'), tell('echo', 'Say it back'));
    await until('the command to be taken', () => !/❯\s\/clear\s*\n─/.test(client.screen()));
    command('send', '--team', team, '--no-wake', 'team-lead', 'A quiet word');
    await client.type('first-step');
    const answers = ['A quiet word', 'Codex finds no fault', 'app.js is clean', 'Echo is here'];
    const heard = () => inputOf(model.requests.at(-1)?.messages ?? []);
    await until('every answer', () => answers.every((answer) => heard().includes(`${answer}\n</teammate-mail>`)));
    await client.type('last-step');
    await model.hears('last-step');
    for (const answer of answers) expect(heard().split(`${answer}\n</teammate-mail>`)).toHaveLength(2);
    // A bot that is slow to join is announced by mail too, which may come after the `/clear`.
    const atStart = heard().replace(/<teammate-mail from=.*?<\/teammate-mail>/gs, '');
    for (const name of ['codex', 'lint-bot', 'echo']) expect(atStart.split(`- name="${name}"`)).toHaveLength(2);

    await client.end();
    await until('the bots to end', () => records.every(({ process }) => !isRunning(process.pid)));
    for (const { log, cwd: folder } of records) {
      expect(readFileSync(log, 'utf8').match(/\] Starting /g)).toHaveLength(1);
      expect(folder).toBe(cwd);
    }
  });
});
