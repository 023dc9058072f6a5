import type { TurnFailure } from './failed-turns.js';

// Claude Code takes messages into its queue even in the middle of a turn, and then runs one more turn for them. It
// writes one idle notice at the end of each turn. So a count of the deliveries and of the notices tells
// which turn a notice ends.

/** A very short turn can end before the inbox shows the delivery that began it, by at most this long. */
const EARLY_MS = 1000;
/** How long to wait for a turn that the count predicts, when nothing else shows that the turn is running. */
const GRACE_MS = 2000;
/** The same wait for older Claude Code, whose `isActive` is often the wrong way round and so shows nothing. */
const OLDER_CLAUDE_GRACE_MS = 30_000;

/** A message that `ask` sent, and what has come of it. */
export interface Question {
  id: string;
  stage: 'unread' | 'queued' | 'running';
  answer?: string | TurnFailure;
  /** What the teammate wrote just before the inbox showed the delivery. It is the answer only if no better one follows. */
  early?: { text: string | TurnFailure; at: number; isOver: boolean };
}

export type TurnEvent = { at: number } & (
  | { kind: 'delivery'; ids: string[] }
  | { kind: 'text'; text: string }
  | { kind: 'notice'; result: string | TurnFailure; isOlderClaude: boolean }
);

/** The turns of one Claude Code teammate, as far as its lead can tell from outside. */
export class TurnTracker {
  question: Question | undefined;
  /** How many turns have yet to end: at most the turn that is running, and one that is queued behind it. */
  #openTurns: number;
  /** When an idle notice came for which no turn was open. */
  #unmatchedNoticeAt = -Infinity;
  #isOlderClaude = false;
  /**
   * Set while the running turn is only inferred from the count. An `early` turn may have ended before its delivery
   * showed, and a `queued` turn may never have begun.
   */
  #unconfirmedTurn: { kind: 'early' | 'queued'; since: number } | undefined;

  constructor(isInTurn: boolean) {
    this.#openTurns = Number(isInTurn);
  }

  get isIdle(): boolean {
    return this.#openTurns === 0;
  }

  apply(event: TurnEvent): void {
    if (event.kind === 'delivery') this.#deliver(event.ids, event.at);
    else if (event.kind === 'text') this.#handleText(event.text, event.at, false);
    else {
      this.#handleText(event.result, event.at, true);
      this.#isOlderClaude = event.isOlderClaude;
      if (this.#openTurns === 0) this.#unmatchedNoticeAt = event.at;
      else this.#openTurns--;
      this.#unconfirmedTurn = this.#openTurns > 0 ? { kind: 'queued', since: event.at } : undefined;
    }
  }

  /** Gives up on an inferred turn that has shown no sign of running. */
  settle(now: number, isActive: boolean | undefined): void {
    if (!this.#unconfirmedTurn || (isActive === true && !this.#isOlderClaude)) return;
    const hasNoReliableSign = this.#isOlderClaude && isActive !== undefined && this.#unconfirmedTurn.kind === 'queued';
    // The clock may have been set back since the turn was inferred.
    this.#unconfirmedTurn.since = Math.min(this.#unconfirmedTurn.since, now);
    if (now - this.#unconfirmedTurn.since >= (hasNoReliableSign ? OLDER_CLAUDE_GRACE_MS : GRACE_MS))
      this.#endUnconfirmedTurn();
  }

  #endUnconfirmedTurn(): void {
    const { question } = this;
    if (this.#unconfirmedTurn?.kind === 'early' && question?.stage === 'running')
      question.answer ??= question.early?.text;
    this.#openTurns = 0;
    this.#unconfirmedTurn = undefined;
  }

  #deliver(ids: string[], at: number): void {
    if (this.#unconfirmedTurn?.kind === 'early') this.#endUnconfirmedTurn();
    const { question } = this;
    if (question?.stage === 'unread' && ids.includes(question.id)) {
      question.stage = this.#openTurns === 0 ? 'running' : 'queued';
      if (question.early && (this.#openTurns > 0 || at - question.early.at > EARLY_MS)) question.early = undefined;
    }
    if (this.#openTurns === 0 && at - this.#unmatchedNoticeAt <= EARLY_MS)
      this.#unconfirmedTurn = { kind: 'early', since: at };
    this.#unmatchedNoticeAt = -Infinity;
    this.#openTurns = Math.min(this.#openTurns + 1, 2);
  }

  #handleText(text: string | TurnFailure, at: number, endsTurn: boolean): void {
    const { question } = this;
    if (question?.stage === 'running') {
      question.answer ??= endsTurn && question.early?.isOver === false ? question.early.text : text;
    } else if (question?.stage === 'queued') {
      if (endsTurn) question.stage = 'running';
    } else if (question && this.#openTurns === 0) {
      if (question.early?.isOver !== false) question.early = { text, at, isOver: endsTurn };
      else question.early.isOver = endsTurn;
    }
  }
}
