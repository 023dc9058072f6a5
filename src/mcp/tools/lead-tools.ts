import * as z from 'zod';
import { TeamsError } from '../../errors.js';
import { payloadFrom, sendThrough } from '../../operations/mail.js';
import { requireTeammate } from '../../protocol/members.js';
import { build } from '../../protocol/messages/build-message.js';
import type { ClientDesk } from '../client-desk.js';
import { taskId, tool, type Caller, type Tool } from './tool.js';
import { idsView, taskSummary } from './views.js';

/** What only the lead may do. */
export function leadTools({ store, team, name, inbox }: Caller, { agent: { tasks } }: ClientDesk): Tool[] {
  return [
    tool({
      name: 'assign_task',
      description: 'Makes a member the owner of a task, and tells them.',
      input: { id: taskId, owner: z.string() },
      run: async ({ id, owner }) => ({
        task: taskSummary(await tasks.assign(id, owner)),
      }),
    }),
    tool({
      name: 'cancel_task',
      description: 'Cancels a task and all that waits for it. Whoever is working on one loses the claim.',
      input: { id: taskId, reason: z.string().optional() },
      run: async ({ id, reason }) => idsView('cancelled', await tasks.cancel(id, { reason })),
    }),
    tool({
      name: 'request_shutdown',
      description: 'Asks a teammate to exit. Its answer comes as a message.',
      input: { to: z.string(), reason: z.string().optional() },
      async run({ to, reason }) {
        requireTeammate(await store.get(team), name, to);
        const message = build.shutdownRequest({ from: name, to, reason });
        await sendThrough(inbox, { to, message });
        return { to, request_id: message.requestId };
      },
    }),
    tool({
      name: 'send_payload',
      description: 'Sends a structured message, such as a permission_response or a plan_approval_response.',
      input: { to: z.string(), payload: z.record(z.string(), z.unknown()).describe('An object with a type') },
      async run({ to, payload }) {
        const message = payloadFrom(payload);
        if (!message) throw new TeamsError('INVALID_INPUT', 'The payload has no "type", so nothing was sent.');
        return { id: (await sendThrough(inbox, { to, message })).id, to };
      },
    }),
  ];
}
