import { InboxClient } from '../../inbox/inbox-client.js';
import type { InboxMessage } from '../../protocol/envelope.js';
import { requireTeammate } from '../../protocol/members.js';
import type { Member } from '../../protocol/team-config.js';
import type { AgentContext } from '../shared/agent-context.js';
import type { RefreshLoop } from '../shared/refresh-loop.js';
import type { FailedTurns } from './failed-turns.js';
import type { TeammateSupervisor } from './teammate-supervisor.js';

/** The parts of a lead that it needs to wait for a teammate. */
export interface WaitContext {
  agent: AgentContext;
  inbox: InboxClient;
  supervisor: TeammateSupervisor;
  loop: RefreshLoop;
  failedTurns: FailedTurns;
}

/** One wait of the lead. It keeps `obstacle` up to date, for the message of a timeout. */
export interface LeadWait {
  signal: AbortSignal;
  obstacle?: string | undefined;
}

/** Reads a teammate's roster entry, and throws `MEMBER_NOT_FOUND` if there is none. */
export async function getTeammate(agent: AgentContext, name: string): Promise<Member> {
  return requireTeammate(await agent.roster.get(), agent.name, name);
}

/** The unread messages in a teammate's inbox. */
export function unreadOf({ store, team }: AgentContext, name: string): Promise<InboxMessage[]> {
  return new InboxClient({ store, team, name }).read({ unread: true });
}
