import { isMessage, messageAt, type InboxSnapshot } from '../../files/inbox/inbox-snapshot.js';
import type { InboxMessage } from '../../protocol/envelope.js';
import { noticeOf } from '../../protocol/messages/lead-notice.js';
import { PAYLOAD_TYPES } from '../../protocol/messages/message-schema.js';
import { few, quote } from '../../util/text.js';
import type { Finding } from './finding.js';

/** A finding about one entry. Its `problem` is the rest of a sentence that starts like "Entry 3". */
type EntryFinding = Omit<Finding, 'path'>;

const UPGRADE = 'Upgrade agent-teams-sdk, if Claude Code wrote it.';

function invalid(problem: string): EntryFinding {
  return {
    code: 'INVALID_ENTRY',
    severity: 'fault',
    problem: `${problem}. Recent Claude Code erases such an entry undelivered, and older Claude Code can stall on it.`,
    cure: 'Mend or remove the entry in an editor, and mend the tool that wrote it.',
  };
}

function aboutPayload(message: InboxMessage): EntryFinding[] {
  const { payload, read } = message;
  if (payload.type !== 'unknown' || noticeOf(message)) return [];
  const { type } = payload.value;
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

function aboutEnvelope({ raw: { msgV = 1, type = 'message' } }: InboxMessage): EntryFinding[] {
  const odd = msgV === 1 ? (type === 'message' ? undefined : `type ${quote(type)}`) : `version ${quote(msgV)}`;
  if (odd === undefined) return [];
  const problem = `has the envelope ${odd}, which the SDK does not know. It reads the fields that it does know.`;
  return [{ code: 'UNKNOWN_VERSION', severity: 'note', problem, cure: UPGRADE }];
}

const DUPLICATE: EntryFinding = {
  code: 'DUPLICATE_MESSAGE',
  severity: 'fault',
  problem: 'has the id of an earlier unread entry. Claude Code delivers both.',
  cure: 'Remove the later one in an editor.',
};

/** What is wrong with an inbox's entries: entries with the same problem share one finding. */
export function checkEntries(path: string, snapshot: InboxSnapshot): Finding[] {
  const groups = new Map<string, { finding: EntryFinding; numbers: number[] }>();
  const unreadIds = new Set<string>();
  snapshot.entries.forEach((entry, index) => {
    const findings = entry.problem === undefined ? [] : [invalid(entry.problem)];
    if (isMessage(entry)) {
      const message = messageAt(snapshot, entry);
      findings.push(...aboutPayload(message), ...aboutEnvelope(message));
      if (!entry.read && unreadIds.has(entry.id)) findings.push(DUPLICATE);
      if (!entry.read) unreadIds.add(entry.id);
    }
    for (const finding of findings) {
      const group = groups.get(finding.problem) ?? { finding, numbers: [] };
      groups.set(finding.problem, group);
      group.numbers.push(index + 1);
    }
  });
  return [...groups.values()].map(({ finding: { code, severity, problem, cure }, numbers }) => {
    const which = numbers.length > 1 ? 'Each of the entries' : 'Entry';
    return { code, severity, path, problem: `${which} ${few(numbers)} ${problem}`, cure };
  });
}
