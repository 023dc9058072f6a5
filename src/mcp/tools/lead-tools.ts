import * as z from 'zod';
import type { TeamLead } from '../../agents/lead/team-lead.js';
import { sendThrough } from '../../operations/mail.js';
import { requireTeammate } from '../../protocol/members.js';
import { build } from '../../protocol/messages/build-message.js';
import { spendingOf, totalUsage, usageByName } from '../../protocol/spending.js';
import { preview } from '../../util/text.js';
import type { Mailbox } from '../mailbox.js';
import { inSnakeCase } from '../snake-case.js';
import { DEFAULT_WAIT_MS, offset, tool, waitMs, type Caller, type Tool } from './tool.js';
import { pageOf, partOf, taskSummary } from './views.js';

/** What only the lead may do with its teammates. */
export function leadTools({ store, team, name, inbox }: Caller, lead: TeamLead, mailbox: Mailbox): Tool[] {
  return [
    tool({
      name: 'get_snapshot',
      description: "Gives each member's health, each task's state, and what the team has spent.",
      input: { offset },
      isReadOnly: true,
      async run(input, { signal }) {
        const { members, tasks } = await store.snapshot(team, { signal });
        const spending = spendingOf(await store.get(team));
        const { budget } = spending;
        return {
          members: members.map((each) => ({
            name: each.name,
            // The files do not say whether a lead is in a turn, but this one is making a call.
            health: each.name === name && each.health === 'unknown' ? 'working' : each.health,
            reason: each.reason && preview(each.reason),
            retry_at: each.retryAt,
            working_on: each.workingOn,
            unread: each.unread,
          })),
          usage: inSnakeCase(totalUsage(spending)),
          usage_by_member: Object.fromEntries(
            [...usageByName(spending)].map(([who, used]) => [who, inSnakeCase(used)]),
          ),
          budget: budget && inSnakeCase(budget),
          ...pageOf('tasks', tasks, input.offset, (task) => ({ ...taskSummary(task), concern: task.concern })),
        };
      },
    }),
    tool({
      name: 'ask',
      description: 'Asks a teammate, and gives its answer. An answer that is later than timeout_ms comes as a message.',
      input: { to: z.string(), text: z.string(), timeout_ms: waitMs.default(DEFAULT_WAIT_MS) },
      async run({ to, text, timeout_ms: timeoutMs }, call) {
        const answer = await lead.ask(to, text, { signal: call.signal, timeoutMs });
        // The answer is given as mail is, so it comes again if the client cancels the call or dies.
        await mailbox.update().catch(() => undefined);
        const message = mailbox.waiting.findLast(
          ({ from, body, payload }) =>
            from === to && answer === (payload.type === 'idle_notification' ? payload.result : body),
        );
        if (message) mailbox.give([message], call);
        if (message?.body !== answer) return { answer };
        const { text: part, next_offset } = partOf(answer, 0);
        return next_offset ? { answer: part, id: message.id, next_offset } : { answer };
      },
    }),
    tool({
      name: 'interrupt',
      description: 'Stops what a teammate is doing now, where a message would wait for the end of its turn.',
      input: { to: z.string(), reason: z.string().default('The lead has interrupted you.') },
      run: ({ to, reason }) => lead.interrupt(to, reason).then(() => ({ to })),
    }),
    tool({
      name: 'request_shutdown',
      description: 'Asks a teammate to exit. Its answer comes as a message.',
      input: { to: z.string(), reason: z.string().optional() },
      async run({ to, reason }) {
        requireTeammate(await store.get(team), name, to);
        const message = build.shutdownRequest({ from: name, to, reason });
        await sendThrough(inbox, to, message);
        return { to, request_id: message.requestId };
      },
    }),
  ];
}
