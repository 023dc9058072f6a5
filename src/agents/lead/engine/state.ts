import type { ClaudeGeneration } from '../../../protocol/claude-generation.js';
import type { InboxMessage } from '../../../protocol/envelope.js';
import type { MemberKind } from '../../../protocol/member-kind.js';
import type { Member, TeamConfig } from '../../../protocol/team-config.js';
import type { ShutdownOutcome } from './replies.js';

/** All that a lead knows of its teammates. */
export type LeadState = readonly TeammateState[];

export interface TeammateState {
  member: Member;
  /** What the roster says that it is. */
  listedAs: MemberKind;
  /**
   * How it shows that it is done. A `bot` acks a message after handling it, a program that `acks` may answer after its
   * ack, and Claude Code ends its `turns` with idle notices. An `unknown` member is followed as Claude Code is.
   */
  kind: 'bot' | 'acks' | 'turns' | 'unknown';
  generation?: ClaudeGeneration | undefined;
  /** It was missing from the last roster. It stays for one more reading, which may bring its last mail. */
  isLeaving?: boolean;
  /** Its inbox at the last reading. A bot's inbox is read only while someone waits for the bot. */
  inbox?: InboxView | undefined;
  turns: Turns;
  /** The open questions, oldest first. Only the first is ever sent. */
  questions: readonly Question[];
  /** The open requests to shut down. One that was approved stays open until the teammate has left. */
  shutdowns: readonly { id: string; answer?: ShutdownOutcome | undefined }[];
}

export interface InboxView {
  messages: readonly InboxMessage[];
  /** A text that changes whenever the file is written. It is `undefined` if there is no file. */
  stamp?: string | undefined;
  /** The version of the file, if its storage can vouch that the same version has the same content. */
  version?: string | undefined;
  modifiedAt?: number | undefined;
}

/** The turns of Claude Code, as far as its lead can count them from outside. */
export interface Turns {
  /** How many turns have yet to end: at most the turn that is running, and one that is queued behind it. */
  open: number;
  /**
   * Why the running turn may not be real. An `early` turn may have ended before its delivery showed, a `queued` turn may
   * never have begun, and the only sign of a `guessed` turn was a write to an empty inbox.
   */
  doubt?: 'early' | 'queued' | 'guessed' | undefined;
  /** When the running turn began, or last showed that it runs. */
  since: number;
  /** When an idle notice came for which no turn was open. */
  strayNoticeAt?: number | undefined;
}

export interface Question {
  id: string;
  text: string;
  /** A `waiting` question has not been sent. A `queued` one was taken during a turn, and gets the next turn. */
  stage: 'waiting' | 'unread' | 'queued' | 'taken';
  /** What the teammate said that is the answer if no better one follows, and whether the turn that said it is over. */
  heard?: { message: InboxMessage; at: number; isOver: boolean } | undefined;
  /** The message that answers the question, or `none` if the teammate is done and has said nothing. */
  answer?: InboxMessage | 'none' | undefined;
}

/** One reading of the team's files, in this order: the lead's new mail, the roster, and each teammate's files. */
export interface Seen {
  mail: readonly InboxMessage[];
  config: TeamConfig;
  readings: ReadonlyMap<string, Reading>;
}

export interface Reading {
  /** What the lead sent to the teammate since the last reading. The teammate may have taken it already. */
  sent: readonly { id: string; type: string }[];
  /** Whether another send began while the inbox was being read. */
  isSending?: boolean;
  inbox?: InboxView | undefined;
  /** The teammate's messages in the lead's inbox, acked or not. They are read only if `needsHistory` says so. */
  history: readonly InboxMessage[];
  hasSessionFile?: boolean;
  hasArchive?: boolean;
}

/** What the lead has to do after a step. */
export type Effect =
  | { type: 'send'; to: string; id: string; text: string }
  | { type: 'answer'; id: string; text: string; message?: InboxMessage }
  | { type: 'reject'; id: string; code: 'TURN_FAILED' | 'MEMBER_NOT_FOUND'; why: string; message?: InboxMessage }
  | { type: 'end-shutdown'; id: string; outcome: ShutdownOutcome }
  | { type: 'read-again' };
