import { hasTaskList, teamAmong } from '../../operations/pick-team.js';
import type { Member } from '../../protocol/team-config.js';
import type { TeamEvent } from '../../protocol/team-events.js';
import { TeamWatcher } from '../../watch/team-watcher.js';
import type { Command } from '../command.js';
import { eventLines } from '../render/show-event.js';
import { timeOfDay } from '../render/show-message.js';
import { bold, dim, styled } from '../render/styled-text.js';

/** `JSON.stringify` would drop the message of an error, so its fields are copied. */
function toPlainJson(event: TeamEvent): object {
  if (event.type !== 'error') return event;
  const { code, message, path } = event.error;
  return { type: 'error', error: { code, message, path } };
}

export const watch: Command = {
  name: 'watch',
  options: ['poll'],
  summary: 'Follow messages, tasks and members as they change',
  details: 'With no --team it follows all teams, new ones too. It consumes nothing. Ctrl-C ends it.',
  examples: ['agent-teams watch', 'agent-teams watch --team review --json'],
  async run({ args, store, out, host }) {
    const team = args.get('team');
    const watcher = new TeamWatcher({ store, team, pollMs: args.duration('poll') });
    const colors = new Map<string, string | undefined>();
    const keyOf = (team: string, name: string) => JSON.stringify([team, name]);
    const rememberColor = (team: string, { name, color }: Member) => colors.set(keyOf(team, name), color);
    try {
      // The iterator is made before the start, so that it also gets the errors of the first read.
      const events = watcher[Symbol.asyncIterator]();
      await watcher.start();
      host.onInterrupt(() => void watcher.close());
      const teams = await store.list();
      for (const { name, config } of teams) for (const member of config?.members ?? []) rememberColor(name, member);
      const exists = team === undefined || teamAmong(teams, team) || (await hasTaskList(store, team));
      const what = team === undefined ? 'every team' : exists ? team : `${team}, which does not exist yet,`;
      out.remark(`Watching ${what} in ${store.root}. Ctrl-C ends it.`, { watching: { root: store.root, team } });
      for await (const event of events) {
        if ('member' in event) rememberColor(event.team, event.member);
        const from = 'team' in event ? event.team : '';
        const prefix = [dim(`${timeOfDay(new Date())} `), team === undefined && from ? bold(`${from} `) : ''];
        const who = (name: string, fallback?: string) => styled(colors.get(keyOf(from, name)) ?? fallback, name);
        if (!(await out.print(toPlainJson(event), (width) => eventLines(event, prefix, who, width)))) break;
      }
    } finally {
      await watcher.close();
    }
  },
};
