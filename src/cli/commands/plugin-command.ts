import { writePlugin } from '../../session/settings/plugin.js';
import { UsageError } from '../args.js';
import type { Command } from '../command.js';
import { bold } from '../render/styled-text.js';

export const plugin: Command = {
  name: 'plugin',
  options: ['bot'],
  summary: "Make a bot's package a Claude Code plugin",
  details:
    "It writes the plugin's files, with no absolute path. A bot runs in the user's project, with no shell. Files of " +
    'this package that its command names, and programs in node_modules/.bin, are taken from the plugin.',
  examples: [
    'agent-teams plugin --bot "node lint-bot.js"',
    'agent-teams plugin --bot "agent-teams run --as codex --acp -- codex-acp"',
  ],
  async run({ args, store, out, host }) {
    if (!args.has('bot')) throw new UsageError("Give the bot's command with --bot.");
    const result = await writePlugin(store, host.cwd(), [...new Set(args.all('bot'))]);
    await out.print(result, () => [
      ...result.files.map((path) => [bold('Wrote '), path]),
      ...result.bots.map((bot) => [`Each session starts, in its own project: ${bot}`]),
      ...result.ownPaths.map((path) => [`Taken from the plugin's folder: ${path}`]),
      [],
      ['Try it:     claude --plugin-dir .'],
      [`Install it: claude plugin marketplace add ./ && claude plugin install ${result.id}`],
    ]);
  },
};
