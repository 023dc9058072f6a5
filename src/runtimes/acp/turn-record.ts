// What an agent reports during one turn, and whether that makes the turn a success.
import type { ContentChunk, SessionUpdate, StopReason } from '@agentclientprotocol/sdk';
import { cutText, quote } from '../../util/text.js';
import type { Turn } from '../runtime.js';
import { ToolCalls } from './tool-calls.js';
import { valueAt } from './value-at.js';

const MOST_CHARACTERS = 8 * 1024 * 1024;
const MOST_QUOTED = 2000;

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

export class TurnRecord {
  readonly toolCalls: ToolCalls;
  /** The latest call that was denied, and why. Codex ends its turn at one. */
  denial: string | undefined;
  private words = '';
  private messageId: string | undefined;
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

  /** The agent's latest message, if no tool call came after it. */
  get lastWords(): string {
    return this.words.trim();
  }

  noteTeamCall(toolCallId: string, tool: unknown): void {
    if (ANSWERING_TOOLS[this.type].includes(tool)) this.answeringCalls.add(toolCallId);
  }

  add(update: SessionUpdate): void {
    if (update.sessionUpdate === 'agent_message_chunk') this.addWords(update);
    else if (update.sessionUpdate === 'tool_call') {
      this.forgetWords();
      this.hasAnsweredByTool = false;
      this.toolCalls.begin(update);
    } else if (update.sessionUpdate === 'tool_call_update') {
      this.toolCalls.update(update);
      if (update.status === 'completed') this.hasAnsweredByTool = this.answeringCalls.delete(update.toolCallId);
    } else if (update.sessionUpdate === 'session_info_update') {
      // When its model fails, Codex gives the error as its words and ends with `end_turn`. Only this status tells.
      if (valueAt(update._meta, 'codex', 'threadStatus', 'type') === 'systemError') this.hasSystemError = true;
    }
  }

  /** The rest of a sentence about the agent that says why the turn failed, or nothing if it succeeded. */
  failure(stopReason: StopReason): string | undefined {
    const words = this.lastWords && ` Its last words: ${JSON.stringify(cutText(this.lastWords, MOST_QUOTED))}`;
    if (this.hasSystemError) return `failed in its turn.${words}`;
    const afterDenial = this.denial ? ` after ${this.denial}` : '';
    if (stopReason !== 'end_turn')
      return `${STOPS[stopReason] ?? `stopped for the reason ${quote(stopReason)}`}${afterDenial}.${words}`;
    if (this.isTooLong) return `gave an answer of more than ${MOST_CHARACTERS} characters.`;
    // Gemini CLI ends with `end_turn` and no words when its model's answer is blocked, empty or malformed.
    if (!this.lastWords && !this.hasAnsweredByTool) return `ended its turn with no answer${afterDenial}.`;
    return undefined;
  }

  private addWords({ content, messageId, _meta }: ContentChunk): void {
    // Gemini CLI tells of a change of mode as if its model had said it.
    if (content.type !== 'text' || /^\[MODE_UPDATE\] \w+$/.test(content.text)) return;
    // Gemini CLI sets `reset` when it starts an answer again.
    if (_meta?.reset === true || (messageId && messageId !== this.messageId)) this.forgetWords();
    this.messageId = messageId ?? this.messageId;
    if (this.words.length + content.text.length > MOST_CHARACTERS) this.isTooLong = true;
    else this.words += content.text;
  }

  private forgetWords(): void {
    this.words = '';
    this.isTooLong = false;
  }
}
