import * as z from 'zod';
import { answerRequest } from '../../agents/lead/answer-request.js';
import { idFrom } from '../../agents/shared/handle-message.js';
import { LEAD_NOTICE_SUMMARY } from '../../agents/shared/old-orders.js';
import { isTeamsError, TeamsError } from '../../errors.js';
import { payloadFrom, sendThrough } from '../../operations/mail.js';
import type { InboxMessage } from '../../protocol/envelope.js';
import { memberKind } from '../../protocol/member-kind.js';
import { requireTeammate } from '../../protocol/members.js';
import type { Verdict } from '../../protocol/verdict.js';
import type { JsonObject } from '../../util/objects.js';
import { quote } from '../../util/text.js';
import type { ClientDesk } from '../client-desk.js';
import { needsDecision } from '../mailbox.js';
import { findMessage } from './mail-tools.js';
import { tool, type Caller, type Tool } from './tool.js';

interface Answering {
  caller: Caller;
  verdict: Verdict;
  signal: AbortSignal;
}

/** Sends what a `TeamLead` would if its handler gave this verdict. */
async function answer(
  { id, from: to, payload }: InboxMessage,
  { caller, verdict, signal }: Answering,
): Promise<JsonObject> {
  const { store, team, name, inbox } = caller;
  const config = await store.get(team);
  const member = requireTeammate(config, name, to);
  const decide = () => verdict;
  const settings = { onPermission: decide, onPlan: decide, onSandbox: decide, permissionMode: 'default' };
  const { response, note, problem } = await answerRequest(payload, { member, settings, signal });
  if (response) await inbox.send(to, response, { id: idFrom(id, 'answer') });
  if (note && memberKind(config, to) !== 'bot')
    await inbox.send(to, note, { id: idFrom(id, 'reason'), summary: LEAD_NOTICE_SUMMARY });
  return { to, approved: verdict.approved && !problem, problem };
}

/** How the lead answers its teammates' requests. */
export function requestTools(caller: Caller, desk: ClientDesk): Tool[] {
  return [
    tool({
      name: 'answer_request',
      description:
        'Decides a permission_request, plan_approval_request or sandbox_permission_request. Its sender waits.',
      input: {
        id: z.string().describe("The message's id"),
        approved: z.boolean(),
        reason: z.string().optional(),
        updated_input: z
          .record(z.string(), z.unknown())
          .optional()
          .describe('For a tool call: the input to use instead'),
        permission_mode: z.string().min(1).optional().describe('For a plan: the mode in which to carry it out'),
      },
      async run({ id, updated_input: updatedInput, permission_mode: permissionMode, ...decision }, { signal }) {
        const request = await findMessage(desk, id);
        if (!needsDecision(request))
          throw new TeamsError('INVALID_INPUT', `The message ${quote(id)} is no teammate's request.`, {
            hint: 'Answer words with send_message, and decide on a task with approve_task or reject_task.',
          });
        const confirm = () => desk.mailbox.confirmRequest(request.from, request.payload);
        try {
          const verdict = { ...decision, updatedInput, permissionMode };
          const answered = await answer(request, { caller, verdict, signal });
          await confirm();
          return answered;
        } catch (error) {
          // After these no one waits for an answer any more, and the request must not come again.
          if (isTeamsError(error, 'MEMBER_NOT_FOUND') || isTeamsError(error, 'DUPLICATE_ID')) await confirm();
          if (!isTeamsError(error, 'DUPLICATE_ID')) throw error;
          throw new TeamsError('DUPLICATE_ID', 'This request has an answer already, which stands.', { cause: error });
        }
      },
    }),
    tool({
      name: 'send_payload',
      description: 'Sends any structured message. To decide a request, answer_request is simpler.',
      input: { to: z.string(), payload: z.record(z.string(), z.unknown()).describe('An object with a type') },
      async run({ to, payload }) {
        const message = payloadFrom(payload);
        if (!message) throw new TeamsError('INVALID_INPUT', 'The payload has no "type", so nothing was sent.');
        const { id } = await sendThrough(caller.inbox, { to, message });
        await desk.mailbox.confirmRequest(to, message);
        return { id, to };
      },
    }),
  ];
}
