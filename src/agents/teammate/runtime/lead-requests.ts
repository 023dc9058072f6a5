import { isTeamsError, messageOf } from '../../../errors.js';
import { readConnection } from '../../../files/connection.js';
import { livenessOf } from '../../../platform/identity/process-identity.js';
import { isLeadNotPolling, memberKind } from '../../../protocol/member-kind.js';
import type { Verdict } from '../../../protocol/verdict.js';
import { sessionFile } from '../../../runtimes/claude/marker-files.js';
import { internalsOf } from '../../../teams/store-internals.js';
import { sleep } from '../../../util/async/clock.js';
import { onDeadline } from '../../../util/async/deadline.js';
import type { WaitOptions } from '../../../util/wait-options.js';
import type { AgentContext } from '../../shared/agent-context.js';
import { readMarker } from '../../shared/interrupts.js';

const CHECK_LEAD_EVERY_MS = 1000;

interface LeadRequest {
  kind: 'permission' | 'plan';
  timeoutMs: number;
  signals: (AbortSignal | undefined)[];
  send: (options: WaitOptions) => Promise<Verdict>;
}

async function whyNoAnswer(agent: AgentContext, kind: LeadRequest['kind']): Promise<string | undefined> {
  const { team, lead } = agent;
  const config = await agent.roster.get();
  if (livenessOf(config.leadProcess) === 'dead') return 'its process has ended';
  if (isLeadNotPolling(config, lead)) {
    // The hooks of a connected session hand over plans, but only Claude Code itself may ask its user for a permission.
    if (kind === 'plan' && (await readConnection(internalsOf(agent.store), team))) return undefined;
    return 'a Claude Code session reads such requests only while it has a teammate of its own';
  }
  if (config.leadProcess || ['claude-code', 'unknown'].includes(memberKind(config, lead))) return undefined;
  // A lead from `launchCommand` records nothing but its process id, in this file.
  const marker = await readMarker(agent, sessionFile(agent.paths, team, lead));
  const pid = Number(marker);
  return marker === undefined || (pid > 0 && livenessOf({ pid }) === 'dead') ? 'no lead is running' : undefined;
}

/** Asks the lead on an agent's behalf. It never rejects: whatever keeps the answer from coming is a no, with the reason. */
export async function askLeadOrRefuse(agent: AgentContext, request: LeadRequest): Promise<Verdict> {
  const { kind, timeoutMs, signals, send } = request;
  const controller = new AbortController();
  const { signal } = controller;
  const cancel = onDeadline(agent.clock, { signals }, (reason) => controller.abort(reason));
  const checkLead = async () => {
    const why = await whyNoAnswer(agent, kind);
    if (why !== undefined) controller.abort(new Error(why));
  };
  const watchLead = async () => {
    for (;;) {
      await sleep(agent.clock, CHECK_LEAD_EVERY_MS, signal);
      await agent.attempt('check that its lead will answer', checkLead);
    }
  };
  try {
    await checkLead();
    signal.throwIfAborted();
    watchLead().catch(() => null);
    return await send({ signal, timeoutMs });
  } catch (error) {
    const isLate = isTeamsError(error, 'TIMEOUT') && !signal.aborted;
    const reason = isLate
      ? `The lead did not answer within ${timeoutMs} ms.`
      : `The lead cannot answer: ${messageOf(error)}`;
    return { approved: false, reason, unanswered: true };
  } finally {
    cancel();
    controller.abort();
  }
}
