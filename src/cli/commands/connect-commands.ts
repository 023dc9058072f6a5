import { join } from 'node:path';
import { connect, type SettingsChange } from '../../session/settings/connect.js';
import { disconnect } from '../../session/settings/disconnect.js';
import { lastingNode, lastingScript } from '../../session/settings/hook-program.js';
import type { Command } from '../command.js';
import { bold, wrap, type Line } from '../render/styled-text.js';

const VERSIONS =
  'This needs a Claude Code that gives each session a team (2.1.178 or later) and knows the PostToolBatch hook. ' +
  'It is tested with Claude Code 2.1.358. Older versions, such as 2.1.47, reject the whole settings file.';

function changeLines({ path, changes }: SettingsChange, unchanged: string, width: number): Line[] {
  if (changes.length === 0) return [[`${unchanged} ${path}`]];
  return [[bold('Changed '), path], ...changes.flatMap((change) => wrap([`  ${change}`], width, ['    ']))];
}

const connectCommand: Command = {
  name: 'connect',
  options: ['bot', 'user'],
  summary: 'Let an ordinary Claude Code session hear its mail and start your bots',
  details:
    'It adds hooks and two variables to .claude/settings.local.json in this folder, and keeps the rest of that file. ' +
    `Any --bot replaces the bots of an earlier run. A bot runs in this folder, with no shell. ${VERSIONS}`,
  examples: ['agent-teams connect --bot "node lint-bot.js"', 'agent-teams connect --user'],
  async run({ args, store, out, host }) {
    const [cwd, isUser] = [host.cwd(), args.has('user')];
    const script = lastingScript(host.packageFolder(), cwd);
    const node = lastingNode(process.execPath, host.env.PATH);
    const result = await connect(store, { cwd, isUser, node, script, bots: args.all('bot') });
    const { path } = result;
    if (isUser && script.startsWith(join(cwd, 'node_modules'))) {
      const message = `Every project now runs ${script}. Run "disconnect --user" before you delete that folder.`;
      out.warn({ code: 'LOCAL_INSTALL', path, message });
    }
    await out.print(result, (width) => [
      ...changeLines(result, 'Nothing to change in', width),
      [],
      ...result.bots.map((bot) => [`Each session starts, in ${result.cwd}: ${bot}`]),
      ...wrap([`Start a new "claude" ${isUser ? 'in any folder' : 'in this folder'}. ${VERSIONS}`], width, []),
    ]);
  },
};

const disconnectCommand: Command = {
  name: 'disconnect',
  options: ['user'],
  summary: 'Take out of the settings what "connect" put in',
  examples: ['agent-teams disconnect', 'agent-teams disconnect --user'],
  async run({ args, store, out, host }) {
    const result = await disconnect(store, { cwd: host.cwd(), isUser: args.has('user') });
    await out.print(result, (width) => changeLines(result, 'Nothing to take out of', width));
  },
};

export const connectCommands = [connectCommand, disconnectCommand];
