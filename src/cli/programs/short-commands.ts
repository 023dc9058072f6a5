import { claimCommands } from '../commands/claim-commands.js';
import { graphCommands } from '../commands/graph-commands.js';
import { archive, inbox, send } from '../commands/mail-commands.js';
import { taskCommands } from '../commands/task-commands.js';
import { runAsProcess } from './run-as-process.js';

runAsProcess([send, inbox, archive, ...taskCommands, ...graphCommands, ...claimCommands]);
