import { Readable } from 'node:stream';
import { messageOf } from '../../errors.js';
import { pickTeam } from '../../operations/pick-team.js';
import { UsageError } from '../args.js';
import type { Command } from '../command.js';
import { teamChoice } from '../team-choice.js';

export const mcp: Command = {
  name: 'mcp',
  options: ['hosted', 'lease'],
  summary: 'Serve the team as MCP tools, over stdio',
  details:
    'It joins the team as --as, renews its leases, and leaves when its client goes. As team-lead it leads the team, ' +
    'and makes it if need be. It needs the package @modelcontextprotocol/server.',
  examples: ['agent-teams mcp --as helper', 'agent-teams mcp --as team-lead --team review'],
  async run(context) {
    const { args, store, me, out, host } = context;
    if (!args.has('as')) throw new UsageError('"mcp" needs --as NAME, the member that its client plays.');
    args.refuseBoth('hosted', 'lease');
    const leaseMs = args.duration('lease');
    const team = await pickTeam(store, teamChoice(context));
    const stop = new AbortController();
    host.onInterrupt(() => stop.abort());
    const { serveTeam } = await import('../../mcp/serve-team.js');
    const stdin = host.stdin instanceof Readable ? host.stdin : Readable.from(host.stdin);
    await serveTeam({
      store,
      team,
      name: me,
      isHosted: args.has('hosted'),
      leaseMs,
      version: host.version(),
      stdin,
      stdout: host.stdout,
      signal: stop.signal,
      onError: (error) => out.warn({ code: 'MCP_ERROR', message: messageOf(error) }),
    });
  },
};
