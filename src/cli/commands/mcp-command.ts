import { Readable } from 'node:stream';
import { messageOf } from '../../errors.js';
import { LEAD } from '../../protocol/names.js';
import type { Budget } from '../../protocol/spending.js';
import { quote } from '../../util/text.js';
import { UsageError } from '../args.js';
import type { Command } from '../command.js';
import { teamOf } from '../team-choice.js';

function budgetFrom(text: string | undefined): Budget | undefined {
  if (text === undefined) return undefined;
  const budget: Budget = {};
  for (const limit of text.split(',')) {
    // A bare number is refused, since a count of tokens that was read as dollars would limit nothing.
    const [, dollars, tokens] = /^(?:(\d*\.?\d+) ?usd|(\d+) ?tokens)$/i.exec(limit.trim()) ?? [];
    const amount = dollars ?? tokens;
    if (!amount)
      throw new UsageError(`--budget takes US dollars or tokens, such as 5usd or 200000tokens, not ${quote(text)}.`);
    const unit = dollars ? 'costUsd' : 'tokens';
    if (unit in budget) throw new UsageError('--budget has two limits in the same unit.');
    budget[unit] = Number(amount);
  }
  return budget;
}

export const mcp: Command = {
  name: 'mcp',
  options: ['hosted', 'lease', 'budget'],
  summary: 'Serve the team as MCP tools, over stdio',
  details:
    'It joins the team as --as, renews its leases, and leaves when its client goes. As team-lead it leads the team, ' +
    'and makes it if need be. It needs the package @modelcontextprotocol/server.',
  examples: ['agent-teams mcp --as helper', 'agent-teams mcp --as team-lead --team review --budget 5usd'],
  async run(context) {
    const { args, store, me, out, host } = context;
    if (!args.has('as')) throw new UsageError('"mcp" needs --as NAME, the member that its client plays.');
    args.refuseBoth('hosted', 'lease');
    args.refuseBoth('hosted', 'budget');
    const budget = budgetFrom(args.get('budget'));
    if (budget && me !== LEAD) throw new UsageError(`Only a lead sets a budget, so --budget needs --as ${LEAD}.`);
    const leaseMs = args.duration('lease');
    const team = await teamOf(context);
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
      budget,
      stdin,
      stdout: host.stdout,
      signal: stop.signal,
      onError: (error) => out.warn({ code: 'MCP_ERROR', message: messageOf(error) }),
    });
  },
};
