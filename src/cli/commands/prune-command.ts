import type { Command } from '../command.js';

export const pruneCommands: Command[] = [];
