import { keepHistory } from '../../history/keep-history.js';
import { readHistory } from '../../history/read-history.js';
import { recordHistory } from '../../history/record-history.js';
import { internalsOf } from '../../teams/store-internals.js';
import { parseIsoTime } from '../../util/iso-time.js';
import { quote } from '../../util/text.js';
import { UsageError, type Args } from '../args.js';
import type { Command } from '../command.js';
import { eventLines } from '../render/show-event.js';
import { localTime } from '../render/show-message.js';
import { dim, styled } from '../render/styled-text.js';
import { teamOf } from '../team-choice.js';

function sinceIn(args: Args): number | undefined {
  const text = args.get('since');
  if (text === undefined) return undefined;
  const ago = /^[\d.]+(ms|s|m|h|d)$/.test(text) ? args.duration('since') : undefined;
  if (ago !== undefined) return Date.now() - ago;
  const date = parseIsoTime(text);
  if (date !== undefined) return date;
  throw new UsageError(`--since needs a time ago, such as 2h, or a date in ISO 8601, not ${quote(text)}.`);
}

const history: Command = {
  name: 'history',
  options: ['since'],
  summary: 'Show what has happened in a team that keeps history',
  details: 'Name the team with --team if it has been deleted. With --json it prints one event on each line.',
  examples: ['agent-teams history --since 2h', 'agent-teams history --team review --json'],
  async run(context) {
    const { args, store, out } = context;
    const since = sinceIn(args);
    const team = await teamOf(context, { isReading: true });
    const colors = new Map<string, string | undefined>();
    const who = (name: string, fallback?: string) => styled(colors.get(name) ?? fallback, name);
    let isEmpty = true;
    for await (const event of readHistory(internalsOf(store), team, { since })) {
      isEmpty = false;
      if ('member' in event) colors.set(event.member.name, event.member.color);
      if (!(await out.print(event, (width) => eventLines(event, [dim(`${localTime(event.at)} `)], who, width)))) break;
    }
    if (isEmpty) out.remark('The history has no events in that time.');
  },
};

const record: Command = {
  name: 'record',
  summary: "Turn a team's history on, and add what Claude Code writes",
  details:
    'It runs until Ctrl-C, or until the team is deleted. After Ctrl-C the team still keeps history, but only of what the SDK writes.',
  examples: ['agent-teams record --team review'],
  async run(context) {
    const { store, out, host } = context;
    const team = await teamOf(context);
    await keepHistory(internalsOf(store), team);
    const recorder = await recordHistory(store, team);
    const interrupted = new Promise<void>((resolve) => host.onInterrupt(resolve));
    out.remark(`Recording ${team} in ${store.root}. Ctrl-C ends it.`, { recording: { root: store.root, team } });
    const isOver = await Promise.race([interrupted.then(() => false), recorder.ended.then(() => true)]);
    await recorder.close();
    if (isOver) out.remark(`Team ${team} has been deleted, or keeps history no longer.`, { ended: { team } });
  },
};

export const historyCommands: Command[] = [history, record];
