import { pickTeam } from '../../operations/pick-team.js';
import { teamStatus } from '../../operations/team-status.js';
import type { Command } from '../command.js';
import { statusLines } from '../render/show-status.js';
import { teamChoice } from '../team-choice.js';

export const status: Command = {
  name: 'status',
  summary: 'Show how members, mail and tasks stand at a glance',
  examples: ['agent-teams status', 'agent-teams status --team review --json'],
  async run(context) {
    const { store, out } = context;
    const found = await teamStatus(store, await pickTeam(store, teamChoice(context, { isReading: true })), (error) =>
      out.warn(error),
    );
    const { team, overview, unread, tasks, board, usage, session } = found;
    const ready = tasks.filter((task) => board.isReady(task)).map(({ id }) => id);
    const extras = { ...(usage.size > 0 && { usage: Object.fromEntries(usage) }), ...(session && { session }) };
    // The tasks are there in full already.
    const snapshot = { ...overview, tasks: overview.tasks.map(({ id, state, concern }) => ({ id, state, concern })) };
    await out.print({ ...team, unread: Object.fromEntries(unread), tasks, ready, snapshot, ...extras }, (width) =>
      statusLines(found, width),
    );
  },
};
