import type { InboxMessage } from '../../protocol/envelope.js';
import { noticeOf } from '../../protocol/messages/lead-notice.js';
import type { Payload } from '../../protocol/messages/message-types.js';
import { isObject, type JsonObject } from '../../util/objects.js';
import { asText } from '../../util/text.js';
import { dim, quoted, wrap, type Line } from './styled-text.js';

/** What a structured message does, in words, and the text that it carries. */
type Gist = [string | undefined, string | undefined];

function gistOfNotice({ type, problem, message, task_id: id, subject }: JsonObject): Gist {
  if (type === 'warning') return ['is warned', asText(message)];
  if (!isObject(problem)) return [`is asked to approve task #${asText(id)}`, asText(subject)];
  const about = problem.task_id === undefined ? asText(problem.member) : `task #${asText(problem.task_id)}`;
  return [`is told of a problem with ${about} (${asText(problem.type)})`, asText(problem.reason)];
}

function gistOf(payload: Payload): Gist {
  switch (payload.type) {
    case 'text':
      return [undefined, payload.text];
    case 'message':
    case 'broadcast':
      return [undefined, payload.content];
    case 'task_assignment':
      return [`assigns task #${payload.taskId}`, payload.subject];
    case 'task_completed':
      return [`has completed task #${payload.taskId}`, payload.taskSubject];
    case 'idle_notification': {
      const { idleReason = 'available', failureReason, result, summary } = payload;
      return [idleReason === 'available' ? 'is idle' : `is idle (${idleReason})`, failureReason ?? result ?? summary];
    }
    case 'shutdown_request':
      return ['asks for a shutdown', payload.reason];
    case 'shutdown_approved':
      return ['agrees to shut down', undefined];
    case 'shutdown_rejected':
      return ['declines to shut down', payload.reason];
    case 'shutdown_response':
      return [payload.approve ? 'agrees to shut down' : 'declines to shut down', payload.reason ?? payload.content];
    case 'plan_approval_request':
      return ['asks to have a plan approved', payload.planContent];
    case 'plan_approval_response':
      return [payload.approved ? 'approves the plan' : 'rejects the plan', payload.feedback];
    case 'permission_request':
      return [`asks to use ${payload.tool_name}`, JSON.stringify(payload.input)];
    case 'permission_response':
      return payload.subtype === 'success' ? ['allows the tool', undefined] : ['denies the tool', payload.error];
    case 'mode_set_request':
      return [`asks for the mode ${payload.mode}`, undefined];
    case 'teammate_terminated':
      return ['reports that a teammate has ended', payload.message];
    case 'unknown':
      return ['sends a message of an unknown kind', JSON.stringify(payload.value)];
    default:
      return [payload.type, JSON.stringify(payload)];
  }
}

/** A message as `head`, then what it does or its summary, and its text below. */
export function messageLines(head: Line, message: InboxMessage, width: number): Line[] {
  const { payload, summary } = message;
  const notice = noticeOf(message);
  const [gist, text] = notice ? gistOfNotice(notice) : gistOf(payload);
  const tail = gist === undefined ? dim(summary ? ` (${summary})` : '') : ` ${gist}`;
  return [...wrap([...head, tail], width), ...(text ? quoted(text, width) : [])];
}

const twoDigits = (number: number) => String(number).padStart(2, '0');

export function timeOfDay(date: Date): string {
  return [date.getHours(), date.getMinutes(), date.getSeconds()].map(twoDigits).join(':');
}

/** A timestamp in local time, with its date unless that is today. */
export function localTime(timestamp: string | number): string {
  const date = new Date(timestamp);
  if (Number.isNaN(date.getTime())) return '--:--:--';
  if (date.toDateString() === new Date().toDateString()) return timeOfDay(date);
  return `${date.getFullYear()}-${twoDigits(date.getMonth() + 1)}-${twoDigits(date.getDate())} ${timeOfDay(date)}`;
}
