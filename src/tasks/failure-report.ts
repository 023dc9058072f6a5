import { randomUUID } from 'node:crypto';
import { isTeamsError, problemOf, TeamsWarning } from '../errors.js';
import type { Files } from '../files/open-files.js';
import { Outbox } from '../inbox/send/outbox.js';
import { toOutgoingMessage } from '../inbox/send/outgoing-message.js';
import { REPORT_ID_PREFIX } from '../protocol/messages/report-id.js';
import type { Task } from '../protocol/task-file.js';
import { leadOf } from '../protocol/team-config.js';
import { shorten } from '../util/text.js';

/** What the lead is told of a task's latest failure. */
export function failureReport(task: Task): { text: string; summary: string } {
  const { id, subject, failed, attempts, maxAttempts, crashes, maxCrashes, failure } = task;
  const summary = `Task ${id} failed${failed ? ' for good' : ''}`;
  const count = crashes >= maxCrashes ? `crash ${crashes} of ${maxCrashes}` : `attempt ${attempts} of ${maxAttempts}`;
  return { text: `${summary} (${subject}), ${count}: ${shorten(failure?.error ?? '')}`, summary };
}

/** Tells a team's lead that `from` has given up a task. That is written already, so a failure here is only a warning. */
export async function reportGivenUp(files: Files, team: string, task: Task, from = 'agent-teams'): Promise<void> {
  try {
    const config = (await files.configs.find(team, {}))?.config;
    const lead = config && leadOf(config)?.name;
    if (lead === undefined || lead === from) return;
    const { text, summary } = failureReport(task);
    const message = toOutgoingMessage(files, from, text, { summary, id: REPORT_ID_PREFIX + randomUUID() });
    await new Outbox(files, team).send(lead, message, {});
  } catch (cause) {
    if (!isTeamsError(cause)) throw cause;
    const message = `Task ${task.id} is given up, but the lead could not be told. ${problemOf(cause)}`;
    files.warn(new TeamsWarning('LEAD_NOT_TOLD', message, { cause, team, taskId: task.id }));
  }
}
