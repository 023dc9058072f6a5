import { execFileSync, execSync, spawnSync } from 'node:child_process';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { onTestFinished } from 'vitest';
import { InboxClient, launchCommand, TeamLead, Teammate, TeamStore } from '../../../src/index.js';
import { isRunning } from '../../agents/support/team.js';
import { scratchFolder } from '../../support/scratch.js';
import { commandOf } from './install.js';
import { startModel } from './model.js';
import { sessionHooksUnder } from './processes.js';
import { until } from './until.js';

const madeUpKey = 'sk-ant-made-up-for-the-interop-suite-0000';
const enclose = fileURLToPath(new URL('enclose.js', import.meta.url));
const bin = fileURLToPath(new URL('../../../dist/cli/bin.js', import.meta.url));

/** The prefix that runs a command with loopback as its only network, where this machine allows one. */
export const offline =
  [['-n'], ['-rn']]
    .map((flags) => ['unshare', ...flags, 'sh', '-c', 'ip link set lo up && exec "$@"', 'sh'])
    .find(([command, ...args]) => spawnSync(command, [...args, 'true']).status === 0) ?? [];

export const quote = (word) => `'${word.replaceAll("'", `'\\''`)}'`;

/** The variables of the command with which the manual tells a person to start a session. */
function variablesFromManual() {
  const manual = readFileSync(new URL('../../../docs/protocol.md', import.meta.url), 'utf8');
  const [, assignments] = /^((?:\w+=\S+ )+)claude$/m.exec(manual);
  return Object.fromEntries(
    assignments
      .trim()
      .split(' ')
      .map((word) => word.split('=')),
  );
}

/** Everything that one real client needs: a scratch home, a scripted model, and an executable that uses only those. */
export async function createSandbox(release, { settings } = {}) {
  const folder = scratchFolder();
  const [home, root, cwd] = ['home', 'config', 'project'].map((name) => join(folder, name));
  for (const path of [home, root, cwd]) mkdirSync(path);
  // A session's keeper and copier have the root in their arguments. They and the bots write there after the client has ended.
  const hasWriters = () =>
    execFileSync('ps', ['-Aww', '-o', 'args='], { encoding: 'utf8' }).includes(`"root":"${root}"`);
  onTestFinished(async () => void (await until("the session's keeper and copier to end", () => !hasWriters())));
  const firstRun = {
    hasCompletedOnboarding: true,
    customApiKeyResponses: { approved: [madeUpKey.slice(-20)], rejected: [] },
    projects: { [cwd]: { hasTrustDialogAccepted: true } },
  };
  writeFileSync(join(root, '.claude.json'), JSON.stringify(firstRun));
  if (settings) writeFileSync(join(root, 'settings.json'), JSON.stringify(settings));

  const modelSocket = join(folder, 'model');
  const model = await startModel(modelSocket);
  onTestFinished(() => model.close());

  const executable = join(folder, 'client');
  const words = [...offline, process.execPath, enclose, modelSocket, ...commandOf(release)];
  writeFileSync(executable, `#!/bin/sh\nexec ${words.map(quote).join(' ')} "$@"\n`, { mode: 0o755 });

  // These only keep the client off the network and out of any account. What a team needs comes from the SDK or its manual.
  const env = {
    HOME: home,
    ANTHROPIC_API_KEY: madeUpKey,
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
    DISABLE_AUTOUPDATER: '1',
    ENABLE_TOOL_SEARCH: 'false',
  };

  const plainEnv = { PATH: process.env.PATH, ...env, CLAUDE_CONFIG_DIR: root };
  /** Runs the built command in the project, and returns what it printed. */
  const command = (...args) => execFileSync(process.execPath, [bin, ...args], { cwd, env: plainEnv, encoding: 'utf8' });

  let terminals = 0;
  /**
   * Starts the client in a terminal of its own, and resolves once it shows its prompt. With no `launch`, it is started
   * as by a person who follows the manual.
   */
  async function open(launch?) {
    const { args, env: given } = launch ?? {
      args: ['--permission-mode', 'default'],
      env: { ...plainEnv, ...variablesFromManual() },
    };
    const socket = join(folder, `tmux-${++terminals}`);
    const options = { cwd, encoding: 'utf8', env: { ...given, TMUX: undefined } };
    const tmux = (...words) => execFileSync('tmux', ['-u', '-S', socket, '-f', '/dev/null', ...words], options);
    const session = ['new-session', '-d', '-x', '200', '-y', '50', '-P', '-F', '#{pane_pid}', executable, ...args];
    const pid = Number(tmux('start-server', ';', 'set', '-g', 'remain-on-exit', 'on', ';', ...session));
    const screen = () => tmux('capture-pane', '-p');
    const exited = () => until('the client to exit', () => !isRunning(pid));
    onTestFinished(async ({ task }) => {
      if (task.result?.state === 'fail') console.error(`The terminal of ${release.version} showed:\n${screen()}`);
      const hooks = sessionHooksUnder(pid);
      if (isRunning(pid)) process.kill(-pid, 'SIGKILL');
      tmux('kill-server');
      await exited();
      // They are in process groups of their own, and can write in the scratch folder until they notice.
      await until("the client's hooks to end", () => !hooks.some((hook) => isRunning(hook.pid)));
    });
    await until('the prompt', () => screen().includes('❯'));
    return {
      ...{ pid, screen, exited },
      /** All that the terminal has shown, with what has scrolled away. */
      history: () => tmux('capture-pane', '-p', '-J', '-S', '-'),
      press: (key) => void tmux('send-keys', key),
      async end() {
        process.kill(pid, 'SIGTERM');
        await exited();
      },
      /** Takes the first choice of a dialog that shows `text`. */
      async confirm(text) {
        await until(`a dialog about "${text}"`, () => screen().includes(text) && screen().includes('1. Yes'));
        // A dialog ignores keys for its first moments.
        await until('the dialog to close', () => !screen().includes('1. Yes') || void tmux('send-keys', 'Enter'));
      },
      async type(text) {
        tmux('send-keys', '-l', text);
        // Enter in the same burst as the text counts as part of a paste.
        await until(`"${text}" to show`, () => screen().includes(text));
        tmux('send-keys', 'Enter');
      },
    };
  }

  const warnings = [];
  // Whether a client damages the config, which it writes in place, is a matter of chance. The mending is no fault.
  const isMending = ({ code, path }) => code === 'FILE_REPAIRED' && path.endsWith('config.json');
  const store = new TeamStore({ root, onWarning: (warning) => isMending(warning) || warnings.push(warning) });
  async function start(agent) {
    onTestFinished(() => agent.close());
    await agent.start();
    return agent;
  }
  const inboxOf = (team, name) => new InboxClient({ store, team, name });

  return {
    ...{ root, cwd, model, store, warnings, open, inboxOf, command, executable, env, plainEnv },
    connect: (...args) => command('connect', ...args),
    /** Starts plain `claude`, with no variable for teams. */
    openPlain: (...args) => open({ args: ['--permission-mode', 'default', ...args], env: plainEnv }),
    startBot: (options) => start(new Teammate({ store, name: 'bot', ...options })),
    startLead: (options) => start(new TeamLead({ store, team: 'interop', ...options })),
    /** Resolves once a member has taken all of its mail. */
    emptied: (team, name) =>
      until(`${name} to take its mail`, async () => (await inboxOf(team, name).read({ unread: true })).length === 0),
    /** Starts the client as `launchCommand` says. */
    launch: (team, name) => open(launchCommand({ store, team, name, env, permissionMode: 'default' })),
    async spawn(lead, options) {
      const spawned = await lead.spawn({ name: 'alice', executable, cwd, env, timeoutMs: 120_000, ...options });
      onTestFinished(async ({ task }) => {
        if (task.result?.state !== 'fail' || !isRunning(spawned.pid)) return;
        for (const name of ['team-lead', spawned.name]) {
          const messages = await inboxOf(lead.team, name).read();
          console.error(
            name,
            messages.map(({ timestamp, read, text }) => `${timestamp} ${read} ${text}`),
          );
        }
        console.error(execSync(spawned.attach.replace(/attach$/, 'capture-pane -p'), { encoding: 'utf8' }));
      });
      return spawned;
    },
  };
}
