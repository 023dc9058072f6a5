import { inspect } from 'node:util';

/** Why a call failed. Codes keep their meaning, and later versions can add more. */
export type TeamsErrorCode =
  | 'TEAM_NOT_FOUND'
  | 'TEAM_EXISTS'
  | 'TEAM_ACTIVE'
  | 'AMBIGUOUS_TEAM'
  | 'MEMBER_NOT_FOUND'
  | 'MEMBER_EXISTS'
  | 'INVALID_NAME'
  | 'INVALID_INPUT'
  | 'TASK_NOT_FOUND'
  | 'TASK_BLOCKED'
  | 'TASK_TAKEN'
  | 'TASK_CYCLE'
  | 'CLAIM_LOST'
  | 'LOCK_TIMEOUT'
  | 'MESSAGE_LOST'
  | 'DUPLICATE_ID'
  | 'CORRUPT_FILE'
  | 'TOO_LARGE'
  | 'TIMEOUT'
  | 'CLOSED'
  | 'SPAWN_FAILED'
  | 'TURN_FAILED'
  | 'REQUEST_FAILED'
  | 'IO_ERROR';

/** Where in a file the JSON breaks. */
export interface FilePosition {
  /** From 1. */
  line: number;
  /** From 1, in characters. */
  column: number;
  /** From 0, in bytes of the text as UTF-8. */
  offset: number;
}

/** What a {@link TeamsError} can carry beside its message. */
export interface TeamsErrorDetails {
  /** The error underneath. */
  cause?: unknown;
  /** The file or folder at fault. */
  path?: string | undefined;
  /** For `CORRUPT_FILE`: where the JSON breaks. */
  position?: FilePosition | undefined;
  /** What to do about it. It becomes the last sentence of the message. */
  hint?: string | undefined;
  /** The team or task list concerned. */
  team?: string | undefined;
  /** The member concerned. */
  member?: string | undefined;
  /** The task concerned. */
  taskId?: string | undefined;
}

export type ErrorSubject = Pick<TeamsErrorDetails, 'team' | 'member' | 'taskId'>;
/** A subject as a caller gave it. Only its strings are used. */
type UncheckedSubject = Partial<Record<keyof ErrorSubject, unknown>>;

/** Sets the fields that have a value and are not set yet. */
function fillIn(target: object, fields: object): void {
  for (const [key, value] of Object.entries(fields) as [string, unknown][]) {
    if (value !== undefined && !(key in target)) Object.assign(target, { [key]: value });
  }
}

const withHint = (message: string, hint: string | undefined) => (hint ? `${message} ${hint}` : message);

const brand = Symbol.for('agent-teams-sdk.error');

/** Every failure of the SDK. Branch on `code`; the message is for people. */
export class TeamsError extends Error {
  /** Always `TeamsError`. */
  override readonly name = 'TeamsError';
  /** Why the call failed. */
  readonly code: TeamsErrorCode;
  /** The file or folder at fault, where there is one. */
  declare readonly path?: string;
  /** For `CORRUPT_FILE`: where the JSON breaks. */
  declare readonly position?: FilePosition;
  /** What to do about it, where the SDK knows. The message ends with this sentence. */
  declare readonly hint?: string;
  /** The team or task list concerned, where there is one. */
  declare readonly team?: string;
  /** The member concerned, where there is one. */
  declare readonly member?: string;
  /** The task concerned, where there is one. */
  declare readonly taskId?: string;

  /** Makes an error, for example to fail like the SDK in a test. */
  constructor(code: TeamsErrorCode, message: string, details: TeamsErrorDetails = {}) {
    const { cause, path, position, hint, team, member, taskId } = details;
    super(withHint(message, hint), cause === undefined ? undefined : { cause });
    this.code = code;
    fillIn(this, { path, position, hint, team, member, taskId });
    Object.defineProperty(this, brand, { value: true });
  }
}

/**
 * Whether `error` is a {@link TeamsError}, with one of `codes` if any are given. Unlike `instanceof`, it also holds
 * where a program has loaded both the ESM and the CommonJS build.
 *
 * @example
 * ```ts
 * if (isTeamsError(error, 'TASK_TAKEN')) return;
 * ```
 */
export function isTeamsError<Code extends TeamsErrorCode = TeamsErrorCode>(
  error: unknown,
  ...codes: Code[]
): error is TeamsError & Record<'code', Code> {
  if (typeof error !== 'object' || error === null || !(brand in error) || !('code' in error)) return false;
  return codes.length === 0 || codes.some((code) => code === error.code);
}

/** For `catch`: gives `undefined` for a `TeamsError` with one of `codes`, or with any if none is given, and throws the rest. */
export function ignoring(...codes: TeamsErrorCode[]): (error: unknown) => undefined {
  return (error) => {
    if (!isTeamsError(error, ...codes)) throw error;
  };
}

/** What a warning is about. Later versions can add more. */
export type TeamsWarningCode =
  | 'INVALID_ENTRY'
  | 'INVALID_TASK'
  | 'INVALID_MEMBER'
  | 'FILE_REPAIRED'
  | 'FILE_SKIPPED'
  | 'STALE_LOCK'
  | 'SPLIT_TEAM'
  | 'MESSAGE_LOST'
  | 'LEAD_NOT_LISTENING'
  | 'ARCHIVE_SKIPPED'
  | 'CLEANUP_FAILED'
  | 'END_NOT_RECORDED'
  | 'LEAD_NOT_TOLD'
  | 'DELIVERY_UNCHECKED'
  | 'BACKGROUND_ERROR'
  | 'LISTENER_FAILED'
  | 'HANDLER_FAILED'
  | 'WRITE_DELAYED'
  | 'HISTORY_NOT_WRITTEN'
  | 'OUTAGE'
  | 'BUDGET_REACHED'
  | 'BUDGET_INCOMPLETE'
  | 'LEASE_LOST'
  | 'SESSION_ENDED'
  | 'TEAMMATE_DIED'
  | 'TEAMMATE_NOT_STOPPED'
  | 'OLD_MAIL_DROPPED'
  | 'MODE_NOT_CHANGED'
  | 'ORDER_UNCONFIRMED'
  | 'TURN_FAILED'
  | 'REQUEST_UNANSWERED'
  | 'REPLY_NOT_SENT'
  | 'OUTCOME_UNKNOWN'
  | 'EDIT_NOT_APPLIED'
  | 'RECIPIENT_DEAD'
  | 'CLAIM_NOT_KEPT'
  | 'SYMLINK_REPLACED';

/** Something that the SDK skipped, repaired or could not be sure of. It goes to the store's `onWarning`. */
export class TeamsWarning extends Error {
  /** Always `TeamsWarning`. */
  override readonly name = 'TeamsWarning';
  /** What the warning is about. */
  readonly code: TeamsWarningCode;
  /** The file or folder concerned, where there is one. */
  declare readonly path?: string;
  /** What to do about it, where the SDK knows. The message ends with this sentence. */
  declare readonly hint?: string;
  /** The team or task list concerned, where there is one. */
  declare readonly team?: string;
  /** The member concerned, where there is one. */
  declare readonly member?: string;
  /** The task concerned, where there is one. */
  declare readonly taskId?: string;

  /** Makes a warning, for example to try a handler in a test. */
  constructor(code: TeamsWarningCode, message: string, details: TeamsErrorDetails = {}) {
    const { cause, path, hint, team, member, taskId } = details;
    super(withHint(message, hint), cause === undefined ? undefined : { cause });
    this.code = code;
    fillIn(this, { path, hint, team, member, taskId });
  }
}

/** The `code` of a system error, such as `ENOENT`. */
export function errnoOf(error: unknown): string | undefined {
  const code = typeof error === 'object' && error !== null && 'code' in error ? error.code : undefined;
  return typeof code === 'string' ? code : undefined;
}

/** The message of anything that was thrown. */
export function messageOf(error: unknown): string {
  const message = typeof error === 'object' && error !== null && 'message' in error ? error.message : undefined;
  if (typeof message === 'string') return message;
  return typeof error === 'string' ? error : inspect(error, { breakLength: Infinity });
}

/** The message without its hint, for a front end that has a better hint of its own. */
export function problemOf({ message, hint }: { message: string; hint?: string }): string {
  return hint && message.endsWith(hint) ? message.slice(0, -hint.length).trimEnd() : message;
}

const sharedErrors = new WeakSet<object>();

/** Marks an error that many calls reject with, so that none of them writes its own subject on it. */
export function shared(error: TeamsError): TeamsError {
  sharedErrors.add(error);
  return error;
}

/**
 * Names the team, member and task on an error or warning that does not name them yet. `options` are those of the call
 * that failed: the reason of their signal is left alone, since the caller may give it to other calls too.
 */
export function withSubject<T>(
  error: T,
  subject: UncheckedSubject,
  options?: { signal?: AbortSignal | undefined } | null,
): T {
  if (error === options?.signal?.reason || (isTeamsError(error) && sharedErrors.has(error))) return error;
  // A name that a caller got wrong can be anything, and the fields hold only strings.
  const names = Object.fromEntries(Object.entries<unknown>(subject).filter(([, name]) => typeof name === 'string'));
  if (isTeamsError(error) || error instanceof TeamsWarning) fillIn(error, names);
  return error;
}

/** Runs `work`, and names its subject on the error that it may throw. */
export async function withErrorSubject<T>(
  subject: UncheckedSubject,
  options: { signal?: AbortSignal | undefined },
  work: () => Promise<T>,
): Promise<T> {
  try {
    return await work();
  } catch (error) {
    throw withSubject(error, subject, options);
  }
}
