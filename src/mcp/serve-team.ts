import type { Readable, Writable } from 'node:stream';
import { TeamLead } from '../agents/lead/team-lead.js';
import { isTeamsError } from '../errors.js';
import { InboxClient } from '../inbox/inbox-client.js';
import { replaceHint } from '../operations/replace-hint.js';
import type { Budget } from '../protocol/spending.js';
import { explainMissingPeer } from '../runtimes/optional-peer.js';
import type { TeamStore } from '../teams/team-store.js';
import { quote } from '../util/text.js';
import { VERSION } from '../util/version.js';
import { CallRunner } from './call-runner.js';
import { ClientDesk } from './client-desk.js';
import { watchForLongIntegers } from './long-integers.js';
import { graphTools } from './tools/graph-tools.js';
import { leadTools } from './tools/lead-tools.js';
import { readingTools, sendingTools } from './tools/mail-tools.js';
import { requestTools } from './tools/request-tools.js';
import { claimingTools, taskTools } from './tools/task-tools.js';
import type { Caller, Tool } from './tools/tool.js';

export interface ServeOptions {
  store: TeamStore;
  team: string;
  name: string;
  /** Whether another process holds the name, reads its mail and claims its tasks. */
  isHosted: boolean;
  leaseMs: number | undefined;
  /** What the team of a lead may spend. */
  budget: Budget | undefined;
  stdin: Readable;
  stdout: Writable;
  /** Ends the server, as the end of stdin does. */
  signal: AbortSignal;
  /** Hears of faults that belong to no call, such as a line that is not the protocol. */
  onError: (error: unknown) => void;
}

function toolsFor(caller: Caller): Tool[] {
  const { desk } = caller;
  const agent = desk?.agent;
  return [
    ...sendingTools(caller),
    ...taskTools(caller),
    ...(desk ? [...readingTools(desk), ...claimingTools(caller, desk)] : []),
    ...(desk && agent instanceof TeamLead
      ? [...graphTools(caller, agent.tasks), ...leadTools(caller, agent, desk.mailbox), ...requestTools(caller, desk)]
      : []),
  ];
}

function instructionsFor({ team, name, desk }: Caller): string {
  const work = desk
    ? 'Call wait_for_messages for your mail and claim_task for work: nothing comes to you by itself.'
    : 'Your mail and your tasks come to you as prompts.';
  return `You are ${quote(name)} in the team ${quote(team)}. ${work}`;
}

function withCommandHint(error: unknown): never {
  if (!isTeamsError(error, 'TEAM_ACTIVE')) throw error;
  throw replaceHint(error, 'Lead another team, or join this one under another name in --as.');
}

/** Serves the team's tools to one client. It resolves once the client has gone and the member has left. */
export async function serveTeam(options: ServeOptions): Promise<void> {
  const { store, team, name, signal, onError } = options;
  const explain = explainMissingPeer('@modelcontextprotocol/server', 'agent-teams mcp');
  const [{ McpServer }, { serveStdio, StdioServerTransport }] = await Promise.all([
    import('@modelcontextprotocol/server').catch(explain),
    import('@modelcontextprotocol/server/stdio').catch(explain),
  ]);
  const desk = options.isHosted ? undefined : new ClientDesk(options);
  const caller = { store, team, name, desk, inbox: desk?.agent.inbox ?? new InboxClient({ store, team, name }) };
  const calls = new CallRunner(caller, onError);
  const makeServer = () => {
    const identity = { name: 'agent-teams', version: VERSION };
    const server = new McpServer(identity, { instructions: instructionsFor(caller) });
    for (const tool of toolsFor(caller)) {
      const annotations = { readOnlyHint: tool.isReadOnly ?? false, openWorldHint: false };
      const config = { description: tool.description, inputSchema: tool.input, annotations };
      server.registerTool(tool.name, config, (input, { mcpReq }) => calls.run(tool, input, mcpReq));
    }
    return server;
  };
  const watch = watchForLongIntegers((id, integer) => calls.rounded.set(id, integer));
  try {
    await desk?.start().catch(withCommandHint);
    // This adds no reader: the stream flows only once the transport listens.
    options.stdin.prependListener('data', watch);
    const transport = new StdioServerTransport(options.stdin, options.stdout);
    const handle = serveStdio(makeServer, { transport, onerror: onError });
    // The package has no events for these two, so its own callbacks are wrapped.
    const { onmessage, onclose } = transport;
    transport.onmessage = (message) => {
      const isCancel = 'method' in message && message.method === 'notifications/cancelled';
      onmessage?.(message);
      if (isCancel) void calls.cancel(message.params?.requestId);
    };
    await new Promise<void>((resolve) => {
      transport.onclose = () => {
        onclose?.();
        resolve();
      };
      signal.addEventListener('abort', () => resolve());
      if (signal.aborted) resolve();
    });
    await handle.close();
    await calls.settled();
  } finally {
    options.stdin.off('data', watch).pause();
    await desk?.close();
    await caller.inbox.close();
  }
}
