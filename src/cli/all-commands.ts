import { claimCommands } from './commands/claim-commands.js';
import { connectCommands } from './commands/connect-commands.js';
import { doctorCommand } from './commands/doctor-command.js';
import { graphCommands } from './commands/graph-commands.js';
import { historyCommands } from './commands/history-commands.js';
import { archive, inbox, send } from './commands/mail-commands.js';
import { mcp } from './commands/mcp-command.js';
import { plugin } from './commands/plugin-command.js';
import { pruneCommands } from './commands/prune-command.js';
import { run } from './commands/run-command.js';
import { schema } from './commands/schema-command.js';
import { status } from './commands/status-command.js';
import { taskCommands } from './commands/task-commands.js';
import { list, teamCommands } from './commands/team-commands.js';
import { watch } from './commands/watch-command.js';

/** Every command, in the order of the help. */
export const COMMANDS = [
  ...connectCommands,
  plugin,
  run,
  list,
  status,
  watch,
  send,
  inbox,
  archive,
  ...taskCommands,
  ...graphCommands,
  ...claimCommands,
  ...teamCommands,
  mcp,
  ...historyCommands,
  ...pruneCommands,
  doctorCommand,
  schema,
];
