import { pickTeam } from '../../operations/pick-team.js';
import { teamStatus } from '../../operations/team-status.js';
import type { Command } from '../command.js';
import { statusLines } from '../render/show-status.js';
import { teamChoice } from '../team-choice.js';

export const status: Command = {
  name: 'status',
  summary: 'Show members, unread counts and tasks at a glance',
  examples: ['agent-teams status', 'agent-teams status --team review --json'],
  async run(context) {
    const { store, out } = context;
    const found = await teamStatus(store, await pickTeam(store, teamChoice(context)), (error) => out.warn(error));
    const { team, unread, tasks, board, usage, session } = found;
    const ready = tasks.filter((task) => board.isReady(task)).map(({ id }) => id);
    const extras = { ...(usage.size > 0 && { usage: Object.fromEntries(usage) }), ...(session && { session }) };
    await out.print({ ...team, unread: Object.fromEntries(unread), tasks, ready, ...extras }, (width) =>
      statusLines(found, width),
    );
  },
};
