import { pickTeam, type TeamChoice } from '../operations/pick-team.js';
import type { Context } from './command.js';

const HINTS = {
  nameOne: 'Name one with --team',
  makeOne: 'Start Claude Code where you ran "connect", or make one with "team create"',
};

/** What the command line says about which team is meant. */
export function teamChoice({ args, host }: Context, { isReading = false } = {}): TeamChoice {
  // A session names its team in this variable for the bots that it starts, which may work in another folder.
  const team = args.get('team') ?? (host.env.CLAUDE_CODE_TEAM_NAME || undefined);
  return { team, cwd: host.cwd, isReading, hints: HINTS };
}

export const teamOf = (context: Context, options?: { isReading: boolean }) =>
  pickTeam(context.store, teamChoice(context, options));
