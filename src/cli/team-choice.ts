import type { TeamChoice } from '../operations/pick-team.js';
import type { Context } from './command.js';

const HINTS = { nameOne: 'Name one with --team', makeOne: 'Make one with "team create"' };

/** What the command line says about which team is meant. */
export function teamChoice({ args, host }: Context): TeamChoice {
  return { team: args.get('team'), cwd: host.cwd, hints: HINTS };
}
