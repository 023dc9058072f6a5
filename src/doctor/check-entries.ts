import { isMessage, messageAt, type InboxSnapshot } from '../files/inbox/inbox-snapshot.js';
import type { InboxMessage } from '../protocol/envelope.js';
import { PAYLOAD_TYPES } from '../protocol/messages/message-schema.js';
import { few, quote } from '../util/text.js';
import type { Finding } from './finding.js';

/** A finding about one entry. `problem` goes on from "Entry 3". */
type Remark = Omit<Finding, 'path'>;

const UPGRADE = 'Upgrade agent-teams-sdk, if Claude Code wrote it.';

function invalid(problem: string): Remark {
  return {
    code: 'INVALID_ENTRY',
    severity: 'fault',
    problem: `${problem}. Current Claude Code erases such an entry undelivered, and old Claude Code can stall on it.`,
    cure: 'Mend or remove the entry in an editor, and mend the tool that wrote it.',
  };
}

function aboutPayload({ payload, read }: InboxMessage): Remark[] {
  if (payload.type !== 'unknown') return [];
  const type = 'type' in payload.value ? String(payload.value.type) : '';
  if (type === 'permission_response' && !read && !('request_id' in payload.value)) {
    const problem = 'is a permission_response with no "request_id", which Claude Code ignores: the teammate waits on.';
    const cure = 'Answer again, with "request_id" and "subtype".';
    return [{ code: 'INVALID_ENTRY', severity: 'fault', problem, cure }];
  }
  const isKnown = type !== 'text' && type !== 'unknown' && PAYLOAD_TYPES.includes(type);
  const what = isKnown ? `a ${type} in a form that` : `the message type ${quote(type)}, which`;
  const problem = `has ${what} the SDK does not know. It reads as "unknown".`;
  return [{ code: 'UNKNOWN_TYPE', severity: 'note', problem, cure: UPGRADE }];
}

function aboutEnvelope({ raw: { msgV = 1, type = 'message' } }: InboxMessage): Remark[] {
  const odd = msgV === 1 ? (type === 'message' ? undefined : `type ${quote(type)}`) : `version ${quote(msgV)}`;
  if (odd === undefined) return [];
  const problem = `has the envelope ${odd}, which the SDK does not know. It reads the fields that it does know.`;
  return [{ code: 'UNKNOWN_VERSION', severity: 'note', problem, cure: UPGRADE }];
}

const DUPLICATE: Remark = {
  code: 'DUPLICATE_MESSAGE',
  severity: 'fault',
  problem: 'has the id of an earlier unread entry. Claude Code delivers both.',
  cure: 'Remove the later one in an editor.',
};

/** What is wrong with an inbox's entries: one finding for all that have the same thing wrong. */
export function checkEntries(path: string, snapshot: InboxSnapshot): Finding[] {
  const groups = new Map<string, { remark: Remark; numbers: number[] }>();
  const unreadIds = new Set<string>();
  snapshot.entries.forEach((entry, index) => {
    const remarks = entry.problem === undefined ? [] : [invalid(entry.problem)];
    if (isMessage(entry)) {
      const message = messageAt(snapshot, entry);
      remarks.push(...aboutPayload(message), ...aboutEnvelope(message));
      if (!entry.read && unreadIds.has(entry.id)) remarks.push(DUPLICATE);
      if (!entry.read) unreadIds.add(entry.id);
    }
    for (const remark of remarks) {
      const group = groups.get(remark.problem) ?? { remark, numbers: [] };
      groups.set(remark.problem, group);
      group.numbers.push(index + 1);
    }
  });
  return [...groups.values()].map(({ remark: { code, severity, problem, cure }, numbers }) => {
    const which = numbers.length > 1 ? 'Each of the entries' : 'Entry';
    return { code, severity, path, problem: `${which} ${few(numbers)} ${problem}`, cure };
  });
}
