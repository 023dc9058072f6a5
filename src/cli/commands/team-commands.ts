import { isTeamsError } from '../../errors.js';
import { replaceHint } from '../../operations/replace-hint.js';
import { isSessionTeam } from '../../protocol/member-kind.js';
import { COLORS, leadOf, type TeamConfig } from '../../protocol/team-config.js';
import { counted, quote } from '../../util/text.js';
import { UsageError } from '../args.js';
import type { Command, Context } from '../command.js';
import { localTime } from '../render/show-message.js';
import { leadState } from '../render/show-status.js';
import { bold, dim, type Line } from '../render/styled-text.js';
import { table } from '../render/table.js';
import { teamOf } from '../team-choice.js';

/** The team from the operand or from `--team`. */
function namedTeam({ args }: Context, operand: string | undefined): string | undefined {
  const option = args.get('team');
  if (operand === undefined || option === undefined || operand === option) return operand ?? option;
  throw new UsageError(`${quote(operand)} and ${quote(option)} are both given as the team. A member goes in --as.`);
}

/** The same as `namedTeam`, for a command that must never act on a team that was only guessed. */
function requiredTeam(context: Context, operand: string | undefined): string {
  const team = namedTeam(context, operand);
  if (team === undefined) throw new UsageError('Name the team.');
  return team;
}

/** The cells that tell one Claude Code session from another. They are empty for any other team. */
function sessionCells(config: TeamConfig): Line[] {
  if (!isSessionTeam(config)) return [[], [], []];
  const { leadProcess, createdAt } = config;
  return [
    [leadProcess ? `pid ${leadProcess.pid}` : ''],
    [createdAt === undefined ? '' : `started ${localTime(createdAt)}`],
    [leadOf(config)?.cwd ?? ''],
  ];
}

export const list: Command = {
  name: 'list',
  summary: "List the teams, with each session's process, start and folder",
  examples: ['agent-teams list'],
  async run({ store, out }) {
    const teams = await store.list();
    const rows = teams.map(({ name, config, lead }) =>
      config
        ? [
            [bold(name)],
            [counted(config.members.length, 'member')],
            [leadState(lead)],
            ...sessionCells(config),
            [dim(config.description ?? '')],
          ]
        : [[bold(name)], [dim('no roster')]],
    );
    await out.print(teams, (width) => table(rows, width));
    if (teams.length === 0) out.remark(`No teams in ${store.root}.`);
  },
};

const create: Command = {
  name: 'team create',
  operands: ['[TEAM]'],
  options: ['description'],
  summary: 'Make a team, with team-lead on its roster',
  details: 'Its name, here or in --team, is up to 64 of a-z, 0-9 and "-".',
  examples: ['agent-teams team create review --description "Reviews pull requests"'],
  async run(context, operand?: string) {
    const { args, input, store, out } = context;
    const team = requiredTeam(context, operand);
    const config = await store.create(team, { description: await input.text(args.get('description')) });
    await out.print(config, () => [[`Created ${team}.`]]);
  },
};

const remove: Command = {
  name: 'team delete',
  operands: ['[TEAM]'],
  options: ['force'],
  summary: 'Delete a team, with its inboxes and tasks',
  details: 'Name it here or in --team: it is never guessed. A team with a live lead or with teammates needs --force.',
  examples: ['agent-teams team delete review'],
  async run(context, operand?: string) {
    const { args, store, out } = context;
    const team = requiredTeam(context, operand);
    await store.delete(team, { force: args.has('force') }).catch((error: unknown) => {
      throw isTeamsError(error, 'TEAM_ACTIVE') ? replaceHint(error, 'To delete it anyway, use --force.') : error;
    });
    await out.print(null, () => [[`Deleted ${team}.`]]);
  },
};

const join: Command = {
  name: 'team join',
  operands: ['[TEAM]'],
  options: ['color', 'agent-type'],
  summary: 'Put the name in --as on the roster',
  examples: ['agent-teams team join review --as bot'],
  async run(context, operand?: string) {
    const { args, me, store, out } = context;
    const fields = { name: me, color: args.choices('color', COLORS).at(-1), agentType: args.get('agent-type') };
    const team = namedTeam(context, operand) ?? (await teamOf(context));
    await out.print(await store.addMember(team, fields), () => [[`${me} joined ${team}.`]]);
  },
};

const leave: Command = {
  name: 'team leave',
  operands: ['[TEAM]'],
  summary: 'Take the name in --as off the roster, and free its tasks',
  examples: ['agent-teams team leave review --as bot'],
  async run(context, operand?: string) {
    const { me, store, out } = context;
    const team = namedTeam(context, operand) ?? (await teamOf(context));
    await store.removeMember(team, me);
    await out.print(null, () => [[`${me} left ${team}.`]]);
  },
};

export const teamCommands = [create, remove, join, leave];
