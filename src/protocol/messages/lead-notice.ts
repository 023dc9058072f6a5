import type { JsonObject } from '../../util/objects.js';
import type { InboxMessage } from '../envelope.js';
import { LEAD } from '../names.js';

const LEAD_NOTICE_TYPES = ['problem', 'warning', 'task_approval_request'];

/** The notice that a message holds, if the MCP server of a lead wrote it to that lead's own inbox. */
export function noticeOf({ from, payload }: InboxMessage): JsonObject | undefined {
  const isNotice = from === LEAD && payload.type === 'unknown' && LEAD_NOTICE_TYPES.includes(payload.value.type);
  return isNotice ? payload.value : undefined;
}
