import { randomUUID } from 'node:crypto';
import { TeamsError } from '../../errors.js';
import type { Files } from '../../files/open-files.js';
import { encodeMessage } from '../../protocol/messages/parse-message.js';
import { quote } from '../../util/text.js';

const LONGEST_ID = 256;

/** A message's content, checked. */
export interface OutgoingMessage {
  from: string;
  text: string;
  summary?: string | undefined;
  id: string;
  replyTo?: string | undefined;
  wake?: false | undefined;
  /** Whether the inbox may have this id already. A new UUID needs no search. */
  mayExist: boolean;
}

export function toOutgoingMessage(
  { limits }: Files,
  from: string,
  message: unknown,
  { summary, id, replyTo, wake }: { summary?: unknown; id?: unknown; replyTo?: unknown; wake?: unknown },
): OutgoingMessage {
  if (summary !== undefined && typeof summary !== 'string') {
    throw new TeamsError('INVALID_INPUT', `summary must be a string, not ${quote(summary)}.`);
  }
  if (id !== undefined && (typeof id !== 'string' || id === '' || id.length > LONGEST_ID)) {
    throw new TeamsError('INVALID_INPUT', `id must be a string of 1 to ${LONGEST_ID} characters, not ${quote(id)}.`);
  }
  if (replyTo !== undefined && (typeof replyTo !== 'string' || replyTo === '')) {
    throw new TeamsError('INVALID_INPUT', `replyTo must be the id of a message, not ${quote(replyTo)}.`);
  }
  if (wake !== undefined && typeof wake !== 'boolean') {
    throw new TeamsError('INVALID_INPUT', `wake must be true or false, not ${quote(wake)}.`);
  }
  const checked = (text: string) => {
    // No character takes more than three bytes for each of its code units.
    if (3 * (text.length + (summary?.length ?? 0)) <= limits.messageBytes) return text;
    // Counting bytes makes V8 join a text that was built from pieces, which for a huge one would overflow the heap.
    const sizeOf = (part = '') => (part.length > limits.messageBytes ? part.length : Buffer.byteLength(part));
    const size = sizeOf(text) + sizeOf(summary);
    if (size <= limits.messageBytes) return text;
    const way = 'Put the content in a file and send its path, or raise limits.messageBytes.';
    throw new TeamsError(
      'TOO_LARGE',
      `The message has at least ${size} bytes, over the limit of ${limits.messageBytes}. ${way}`,
    );
  };
  const text =
    typeof message === 'string'
      ? encodeMessage(checked(message), limits.depth)
      : checked(encodeMessage(message, limits.depth));
  return {
    from,
    text,
    summary,
    replyTo,
    wake: wake ? undefined : wake,
    id: id ?? randomUUID(),
    mayExist: id !== undefined,
  };
}
