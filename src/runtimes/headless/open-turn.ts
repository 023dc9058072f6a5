import { randomUUID } from 'node:crypto';
import type { OutputLine, ResultLine } from './stream-json.js';

/** The tools with which a model can hand in its work without a word. */
const REPORTING_TOOLS = ['SendMessage', 'TaskUpdate'];

/** What Claude Code has printed about one turn. */
export class OpenTurn {
  /** The id of the line that holds its prompt. */
  readonly uuid = randomUUID();
  /** The commands and subagents that it began and that may still run, by Claude Code's ids. */
  readonly jobs = new Set<string>();
  /** The tools that Claude Code refused without asking anyone. */
  readonly deniedTools = new Set<string>();
  /** The kind of error that the model's last message stood for. */
  modelError: string | undefined;
  /** Resolves with the last `result` line, once the turn's subagents have ended and the model has heard from them. */
  readonly ended: Promise<ResultLine>;
  /** Whether the model has sent a message or updated a task. */
  hasReported = false;

  #finish!: (result: ResultLine) => void;
  #result: ResultLine | undefined;
  #hasBegun = false;
  #hasDelegated = false;
  #fellSilent = false;
  /** All that the model said and that its subagents reported. */
  readonly #words: string[] = [];
  /** What the model has said since its last tool call. */
  #lastWords: string[] = [];

  constructor() {
    this.ended = new Promise((resolve) => (this.#finish = resolve));
  }

  /** `isBusy` is whether Claude Code has said that it is at work, and has yet to say that it is idle. */
  read(line: OutputLine, isBusy: boolean): void {
    // Claude Code also takes turns of its own, as when a command in the background ends. Those answer no mail.
    if (line.type === 'user' && line.uuid === this.uuid) this.#hasBegun = true;
    if (line.type === 'result' && line.user_message_uuids.includes(this.uuid)) this.#hasBegun = true;
    if (!this.#hasBegun) return;
    if (line.type === 'system') this.#readEvent(line);
    if (line.type === 'assistant' && !line.parent_tool_use_id) this.#readMessage(line);
    // Claude Code asks a silent model once more, and the model's new words are added to the answer.
    if (line.type === 'user' && line.isSynthetic && line.message?.content[0]?.text?.includes('no visible output')) {
      this.#fellSilent = true;
    }
    if (line.type === 'result') this.#result = { ...line, result: this.#textOf(line) };
    if (this.#result && !(this.#hasDelegated && isBusy)) this.#finish(this.#result);
  }

  /** The model's last words, or all the words of the turn if it stopped after a tool call. */
  #textOf({ result = '', is_error }: ResultLine): string {
    const lastWords = this.#lastWords.splice(0).join('\n\n') || result;
    if (is_error) return result;
    return this.#fellSilent || !lastWords.trim() ? this.#words.join('\n\n') : lastWords;
  }

  #readEvent(line: Extract<OutputLine, { type: 'system' }>): void {
    // A call that a hook blocks was denied on purpose, like one that the lead denies.
    if (line.subtype === 'permission_denied' && line.decision_reason_type !== 'hook')
      this.deniedTools.add(line.tool_name ?? 'a tool');
    if (line.task_id === undefined) return;
    if (line.subtype === 'task_started') {
      this.jobs.add(line.task_id);
      // A command may be a server that is meant to outlast the turn.
      if (line.task_type !== 'local_bash') this.#hasDelegated = true;
    }
    if (line.subtype === 'task_notification') {
      this.jobs.delete(line.task_id);
      if (line.summary_is_report && line.summary) this.#words.push(line.summary);
    }
  }

  #readMessage({ error, message }: Extract<OutputLine, { type: 'assistant' }>): void {
    this.modelError = error;
    if (error) return;
    for (const { type, text, name = '' } of message?.content ?? []) {
      if (type === 'tool_use') {
        this.#lastWords = [];
        this.hasReported ||= REPORTING_TOOLS.includes(name);
      } else if (text?.trim()) {
        this.#words.push(text);
        this.#lastWords.push(text);
      }
    }
  }
}
