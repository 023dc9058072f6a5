// What a `TeamLead` would tell its handlers reaches the client as mail from the lead to itself. So one wait covers all
// that can happen, and a notice outlasts a client that dies before it has read it.
import { once } from 'node:events';
import { isDeepStrictEqual } from 'node:util';
import type { TeamLeadOptions } from '../agents/lead/lead-options.js';
import type { Desk } from '../agents/shared/desk.js';
import type { InboxClient } from '../inbox/inbox-client.js';
import { noticeOf } from '../protocol/messages/lead-notice.js';
import { LEAD } from '../protocol/names.js';
import type { JsonObject } from '../util/objects.js';
import { inSnakeCase } from './snake-case.js';

/** A notice waits for a locked inbox far longer than other sends, since no caller could send it again. */
const SEND_TIMEOUT_MS = 3_600_000;

export function noticeHandlers(
  inboxOf: () => InboxClient,
  isStarting: () => boolean,
): Pick<TeamLeadOptions, 'onProblem' | 'onApproval'> & Pick<Desk, 'warn'> {
  const tell = async (value: JsonObject & { type: string }, signal: AbortSignal) => {
    const wait = { signal, timeoutMs: SEND_TIMEOUT_MS };
    // An earlier server may have left the same notice unread. After the start, a notice that looks the same is about
    // something new, such as the result of another attempt.
    const unread = isStarting() ? await inboxOf().read({ unread: true, from: LEAD, ...wait }) : [];
    if (unread.some((message) => isDeepStrictEqual(noticeOf(message), value))) return;
    await inboxOf().send(LEAD, { type: 'unknown', value }, wait);
  };
  return {
    warn: (warning, signal) => tell({ type: 'warning', ...warning }, signal),
    onProblem: (problem, { signal }) => tell({ type: 'problem', problem: inSnakeCase(problem) }, signal),
    async onApproval({ id, subject, approval }, { signal }) {
      await tell({ type: 'task_approval_request', task_id: id, subject, approval }, signal);
      // The question stays open until the client decides, so that the next lead is asked again if it never does.
      if (!signal.aborted) await once(signal, 'abort');
      return undefined;
    },
  };
}
