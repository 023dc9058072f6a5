// Claude Code takes messages into its queue even in the middle of a turn, and then runs one more turn for them. It
// writes one idle notice at the end of each turn. So deliveries and notices, counted, tell which turn a notice ends.

/** How long before its delivery shows in the inbox a very short turn can have ended. */
const EARLY_MS = 1000;
/** How long a turn that the count predicts is waited for, where nothing else says that it is running. */
const GRACE_MS = 2000;
/** The same for old Claude Code, whose `isActive` is often the wrong way round and so says nothing. */
const OLD_GRACE_MS = 30_000;

/** A message that `ask` sent, and what has come of it. */
export interface Question {
  id: string;
  stage: 'unread' | 'queued' | 'running';
  answer?: string;
  /** What was said just before the delivery showed. It is the answer only if nothing better follows. */
  early?: { text: string; at: number; isOver: boolean };
}

export type TurnEvent = { at: number } & (
  | { kind: 'delivery'; ids: string[] }
  | { kind: 'text'; text: string }
  | { kind: 'notice'; result: string; isOld: boolean }
);

/** The turns of one Claude Code teammate, as far as its lead can tell from outside. */
export class TurnTracker {
  question: Question | undefined;
  /** The turn that is running, and the one queued behind it. */
  #owed: number;
  #spareNoticeAt = -Infinity;
  #isOld = false;
  /** Set while the running turn is only inferred: it may have ended `early`, or be a `queued` one that never ran. */
  #doubt: { kind: 'early' | 'queued'; since: number } | undefined;

  constructor(isInTurn: boolean) {
    this.#owed = Number(isInTurn);
  }

  get isIdle(): boolean {
    return this.#owed === 0;
  }

  apply(event: TurnEvent): void {
    if (event.kind === 'delivery') this.#deliver(event.ids, event.at);
    else if (event.kind === 'text') this.#handleText(event.text, event.at, false);
    else {
      this.#handleText(event.result, event.at, true);
      this.#isOld = event.isOld;
      if (this.#owed === 0) this.#spareNoticeAt = event.at;
      else this.#owed--;
      this.#doubt = this.#owed > 0 ? { kind: 'queued', since: event.at } : undefined;
    }
  }

  /** Gives up on an inferred turn that has shown no sign of life. */
  settle(now: number, isActive: boolean | undefined): void {
    if (!this.#doubt || (isActive === true && !this.#isOld)) return;
    const isBlind = this.#isOld && isActive !== undefined && this.#doubt.kind === 'queued';
    if (now - this.#doubt.since >= (isBlind ? OLD_GRACE_MS : GRACE_MS)) this.#endDoubtfulTurn();
  }

  #endDoubtfulTurn(): void {
    const { question } = this;
    if (this.#doubt?.kind === 'early' && question?.stage === 'running') question.answer ??= question.early?.text;
    this.#owed = 0;
    this.#doubt = undefined;
  }

  #deliver(ids: string[], at: number): void {
    if (this.#doubt?.kind === 'early') this.#endDoubtfulTurn();
    const { question } = this;
    if (question?.stage === 'unread' && ids.includes(question.id)) {
      question.stage = this.#owed === 0 ? 'running' : 'queued';
      if (question.early && (this.#owed > 0 || at - question.early.at > EARLY_MS)) question.early = undefined;
    }
    if (this.#owed === 0 && at - this.#spareNoticeAt <= EARLY_MS) this.#doubt = { kind: 'early', since: at };
    this.#spareNoticeAt = -Infinity;
    this.#owed = Math.min(this.#owed + 1, 2);
  }

  #handleText(text: string, at: number, endsTurn: boolean): void {
    const { question } = this;
    if (question?.stage === 'running') {
      question.answer ??= endsTurn && question.early?.isOver === false ? question.early.text : text;
    } else if (question?.stage === 'queued') {
      if (endsTurn) question.stage = 'running';
    } else if (question && this.#owed === 0) {
      if (question.early?.isOver !== false) question.early = { text, at, isOver: endsTurn };
      else question.early.isOver = endsTurn;
    }
  }
}
