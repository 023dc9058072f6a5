import { teamStatus } from '../../operations/team-status.js';
import type { Command } from '../command.js';
import { statusLines } from '../render/show-status.js';
import { teamOf } from '../team-choice.js';

export const status: Command = {
  name: 'status',
  summary: 'Show how members, mail and tasks stand at a glance',
  examples: ['agent-teams status', 'agent-teams status --team review --json'],
  async run(context) {
    const { store, out } = context;
    const found = await teamStatus(store, await teamOf(context, { isReading: true }), (error) => out.warn(error));
    const { team, overview, usage, session } = found;
    const json = { ...team, ...overview, usage: usage.size > 0 ? Object.fromEntries(usage) : undefined, session };
    await out.print(json, (width) => statusLines(found, width));
  },
};
