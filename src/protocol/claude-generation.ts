import type { InboxMessage } from './envelope.js';

/** Claude Code 2.1.47 is `older`, and 2.1.358 is `newer`. */
export type ClaudeGeneration = 'older' | 'newer';

/**
 * Which Claude Code wrote these messages, if they tell. Only newer Claude Code writes `msgV`. Messages with a
 * `messageId` tell nothing, because the SDK wrote them, and it can write in anyone's name.
 */
export function claudeGenerationOf(messages: readonly InboxMessage[]): ClaudeGeneration | undefined {
  const last = messages.findLast(({ raw }) => raw.messageId === undefined);
  return last && (last.raw.msgV === undefined ? 'older' : 'newer');
}
