import * as z from 'zod';
import { isTeamsError, messageOf, TeamsError } from '../../../errors.js';
import { InboxClient } from '../../../inbox/inbox-client.js';
import { isSameMember } from '../../../protocol/members.js';
import type { Member } from '../../../protocol/team-config.js';
import type { Runtime } from '../../../runtimes/runtime.js';
import { withMember } from '../../../teams/roster-edits.js';
import { checkInput } from '../../../util/check-input.js';
import { unlessAborted } from '../../../util/async/deadline.js';
import { quote } from '../../../util/text.js';
import { checkCall, type WaitOptions } from '../../../util/wait-options.js';
import type { AgentContext } from '../../shared/agent-context.js';
import type { TeammateOptions } from '../../teammate/teammate-options.js';
import { Teammate } from '../../teammate/teammate.js';
import { dropOldMail, START_TIMEOUT_MS } from '../spawn-teammate.js';

/** Options of {@link TeamLead.spawn} for a teammate with a runtime. `timeoutMs` limits the start, and defaults to 60,000. */
export interface RuntimeSpawnOptions
  extends Omit<TeammateOptions, 'store' | 'team' | 'runtime' | 'onTask' | 'onMessage' | 'concurrency'>, WaitOptions {
  /** What does the teammate's thinking. Its folder, model and environment are options of the runtime. */
  runtime: Runtime;
  /** Its first message. It inherits no conversation, so say all that it needs to know. */
  prompt?: string | undefined;
}

/** A teammate with a runtime that has started and is ready for messages. */
export interface SpawnedRuntimeTeammate {
  /** Its name on the roster. */
  name: string;
  /** Resolves once it has left, for whatever reason. It never rejects. */
  closed: Promise<void>;
}

const theLeads = z.undefined("is always the lead's own").optional();
const ownOptions = z.object({ runtime: z.object({}), prompt: z.string().optional(), store: theLeads, team: theLeads });

/** The teammates that a lead runs in its own process. */
export class HostedTeammates {
  readonly #byName = new Map<string, Teammate>();

  constructor(private readonly agent: AgentContext) {}

  /** The teammate of this name, from the beginning of its start until it has left. */
  named(name: string): Teammate | undefined {
    return this.#byName.get(name);
  }

  /** The teammate behind a roster entry, unless the entry is that of another holder of the name. */
  behind(member: Member): Teammate | undefined {
    const hosted = this.named(member.name);
    return isSameMember(hosted?.joinedAs, member) ? hosted : undefined;
  }

  /** Starts a teammate. If that fails, the roster is as it was and the runtime has been closed. */
  async spawn(
    options: RuntimeSpawnOptions,
    sendPrompt: (name: string, text: string) => Promise<unknown>,
  ): Promise<SpawnedRuntimeTeammate> {
    const { agent } = this;
    const { store, team } = agent;
    const { prompt, signal, timeoutMs = START_TIMEOUT_MS, ...rest } = options;
    checkInput(ownOptions, options, 'spawn options');
    checkCall({ signal, timeoutMs });
    signal?.throwIfAborted();
    const teammate = new Teammate({ ...rest, store, team });
    const { name } = teammate;
    await this.#makeWayFor(name);

    this.#byName.set(name, teammate);
    const closed = teammate.closed.then(() => {
      if (this.named(name) === teammate) this.#byName.delete(name);
    });
    try {
      await agent.wait(`${name} to start`, { signal, timeoutMs }, (stop) => unlessAborted(teammate.start(), stop));
      if (teammate.closeReason) throw new TeamsError('SPAWN_FAILED', `${quote(name)} left as it started.`);
      if (prompt !== undefined) await sendPrompt(name, prompt);
      return { name, closed };
    } catch (error) {
      await Promise.all([teammate.close(), closed]);
      if (signal?.aborted || (isTeamsError(error) && error.code !== 'TIMEOUT')) throw error;
      const problem = isTeamsError(error)
        ? `was not ready after ${timeoutMs} ms.`
        : `did not start: ${messageOf(error)}`;
      throw new TeamsError('SPAWN_FAILED', `The runtime ${quote(rest.runtime.name)} of ${quote(name)} ${problem}`, {
        cause: error,
      });
    }
  }

  async close(): Promise<void> {
    await Promise.all([...this.#byName.values()].map((teammate) => teammate.close()));
  }

  /** Throws `MEMBER_EXISTS` for a listed name, which a `Teammate` would take over, and clears the last holder's mail. */
  async #makeWayFor(name: string): Promise<void> {
    const { store, team, roster, clock } = this.agent;
    const joinedAt = clock.now();
    withMember({ members: [] }, await roster.get(), { name }, joinedAt);
    const newcomer = { agentId: `${name}@${team}`, name, joinedAt };
    await dropOldMail(this.agent, new InboxClient({ store, team, name }), newcomer);
  }
}
