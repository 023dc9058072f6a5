import * as z from 'zod';
import { answerIdOf, answerRequest, needsDecision } from '../../agents/lead/answer-request.js';
import { idFrom } from '../../agents/shared/handle-message.js';
import { LEAD_NOTICE_SUMMARY } from '../../agents/shared/old-orders.js';
import { isTeamsError, TeamsError } from '../../errors.js';
import { payloadFrom, sendThrough } from '../../operations/mail.js';
import { memberKind } from '../../protocol/member-kind.js';
import { requireTeammate } from '../../protocol/members.js';
import { quote } from '../../util/text.js';
import type { ClientDesk } from '../client-desk.js';
import { findMessage } from './mail-tools.js';
import { tool, type Caller, type Tool } from './tool.js';

const NO_ONE_WAITS = 'This request has an answer already, which stands, or an earlier member of that name sent it.';

/** How the lead answers its teammates' requests. */
export function requestTools({ store, team, name, inbox }: Caller, desk: ClientDesk): Tool[] {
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
        const { from: to, payload } = request;
        const decide = () => ({ ...decision, updatedInput, permissionMode });
        const settings = { onPermission: decide, onPlan: decide, onSandbox: decide };
        try {
          await desk.refresh?.();
          const config = await store.get(team);
          const member = requireTeammate(config, name, to);
          const answerId = answerIdOf(member, request);
          if (!desk.openRequests.has(answerId)) throw new TeamsError('DUPLICATE_ID', NO_ONE_WAITS);
          const { response, note, problem } = await answerRequest(payload, { member, settings, signal });
          if (response) await inbox.send(to, response, { id: answerId });
          await desk.mailbox.confirmRequest(to, payload);
          desk.openRequests.delete(answerId);
          if (note && memberKind(config, to) !== 'bot')
            await inbox.send(to, note, { id: idFrom(answerId, 'reason'), summary: LEAD_NOTICE_SUMMARY });
          return { to, approved: decision.approved && !problem, problem };
        } catch (error) {
          // After these no one waits for an answer any more, and the request must not come again.
          if (isTeamsError(error, 'MEMBER_NOT_FOUND', 'DUPLICATE_ID')) await desk.mailbox.confirmRequest(to, payload);
          throw isTeamsError(error, 'DUPLICATE_ID') ? new TeamsError('DUPLICATE_ID', NO_ONE_WAITS) : error;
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
        const { id } = await sendThrough(inbox, to, message);
        await desk.mailbox.confirmRequest(to, message);
        return { id, to };
      },
    }),
  ];
}
