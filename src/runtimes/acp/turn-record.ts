// What an agent reports during one turn, and whether that makes the turn a success.
import { setImmediate, setTimeout } from 'node:timers/promises';
import type { ContentChunk, SessionUpdate, StopReason } from '@agentclientprotocol/sdk';
import { cutText, quote } from '../../util/text.js';
import type { Turn } from '../runtime.js';
import { failureKind, type FailureKind } from './failure-kind.js';
import { ToolCalls } from './tool-calls.js';
import { valueAt } from './value-at.js';

const MOST_CHARACTERS = 8 * 1024 * 1024;
const MOST_QUOTED = 2000;
const QUIET_MS = 250;

const STOPS: Partial<Record<string, string>> = {
  max_tokens: 'ran out of tokens',
  max_turn_requests: 'reached its limit on requests to the model',
  refusal: 'refused',
  cancelled: 'cancelled the turn',
};

/** The team's tools with which an agent gives a turn's answer, after which it may have nothing left to say. */
const ANSWERING_TOOLS: Record<Turn['type'], unknown[]> = {
  message: ['send_message'],
  task: ['complete_task', 'fail_task'],
};

export interface TurnFailure {
  /** The rest of a sentence about the agent that says why the turn failed. */
  problem: string;
  /** `unusable` is for work that ran to its end, and so must not be repeated. */
  kind: FailureKind | 'unusable';
}

export class TurnRecord {
  readonly toolCalls: ToolCalls;
  /** The latest call that was denied, and why. Codex ends its turn at one. */
  denial: string | undefined;
  private words = '';
  private messageId: string | undefined;
  private lastChunk = '';
  private chunkCount = 0;
  /** Whether a tool call or another message has begun since `words`, so that the next words replace them. */
  private isMessageOver = false;
  private hasCallFailed = false;
  private isTooLong = false;
  private hasSystemError = false;
  private readonly answeringCalls = new Set<string>();
  private hasAnsweredByTool = false;

  constructor(
    teamServer: string,
    private readonly type: Turn['type'],
  ) {
    this.toolCalls = new ToolCalls(teamServer);
  }

  /** The agent's latest message that has words. */
  get lastWords(): string {
    return this.words.trim();
  }

  noteTeamCall(toolCallId: string, tool: unknown): void {
    if (ANSWERING_TOOLS[this.type].includes(tool)) this.answeringCalls.add(toolCallId);
  }

  add(update: SessionUpdate): void {
    if (update.sessionUpdate === 'agent_message_chunk') this.addWords(update);
    else if (update.sessionUpdate === 'tool_call') {
      this.isMessageOver = true;
      this.hasCallFailed = update.status === 'failed';
      this.hasAnsweredByTool = false;
      this.toolCalls.begin(update);
    } else if (update.sessionUpdate === 'tool_call_update') {
      this.toolCalls.update(update);
      if (update.status === 'failed') this.hasCallFailed = true;
      if (update.status === 'completed') this.hasAnsweredByTool = this.answeringCalls.delete(update.toolCallId);
    } else if (update.sessionUpdate === 'session_info_update') {
      // When its model fails, Codex gives the error as its words and ends with `end_turn`. Only this status tells.
      if (valueAt(update._meta, 'codex', 'threadStatus', 'type') === 'systemError') this.hasSystemError = true;
    }
  }

  /** Some agents send the end of their answer after they have ended the turn. This waits until no more of it comes. */
  async untilQuiet(): Promise<void> {
    for (let seen = -1; seen < this.chunkCount && !this.isTooLong;) {
      seen = this.chunkCount;
      await setTimeout(QUIET_MS);
      // In a busy process, a timer fires before the output that came meanwhile is read.
      await setImmediate();
    }
  }

  /** Why the turn failed, or nothing if it succeeded. */
  failure(stopReason: StopReason): TurnFailure | undefined {
    const words = this.lastWords && ` Its last words: ${JSON.stringify(cutText(this.lastWords, MOST_QUOTED))}`;
    if (this.hasSystemError) return { problem: `failed in its turn.${words}`, kind: failureKind(this.lastChunk) };
    const ending = `${this.denial ? ` after ${this.denial}` : ''}.${words}`;
    if (stopReason !== 'end_turn') {
      // An answer that is cut off has words. A conversation that is too long to be sent to the model has none.
      const isFull = stopReason === 'max_tokens' && (!this.lastWords || this.isMessageOver);
      const stop = STOPS[stopReason] ?? `stopped for the reason ${quote(stopReason)}`;
      return { problem: `${stop}${ending}`, kind: isFull ? 'full-context' : 'other' };
    }
    if (this.isTooLong)
      return {
        problem: `did the work, but gave an answer of more than ${MOST_CHARACTERS} characters.`,
        kind: 'unusable',
      };
    // Gemini CLI ends with `end_turn` and no words when its model's answer is blocked, empty or malformed. Words before
    // a call that did not work tell only what the agent meant to do.
    const hasAnswer = this.lastWords && !(this.isMessageOver && (this.hasCallFailed || this.denial));
    if (hasAnswer || this.hasAnsweredByTool) return undefined;
    return { problem: `ended its turn with no answer${ending}`, kind: 'other' };
  }

  private addWords({ content, messageId, _meta }: ContentChunk): void {
    // Gemini CLI tells of a change of mode as if its model had said it.
    if (content.type !== 'text' || /^\[MODE_UPDATE\] \w+$/.test(content.text)) return;
    this.chunkCount++;
    if (messageId && messageId !== this.messageId) this.isMessageOver = true;
    this.messageId = messageId ?? this.messageId;
    // Gemini CLI sets `reset` when it starts an answer again.
    if (_meta?.reset === true || (this.isMessageOver && content.text.trim())) this.startMessage();
    if (this.isMessageOver) return;
    this.lastChunk = content.text;
    if (this.words.length + content.text.length > MOST_CHARACTERS) this.isTooLong = true;
    else this.words += content.text;
  }

  private startMessage(): void {
    this.words = '';
    this.isTooLong = false;
    this.isMessageOver = false;
  }
}
