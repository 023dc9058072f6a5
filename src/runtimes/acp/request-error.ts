import type { AuthMethod } from '@agentclientprotocol/sdk';
import { isTeamsError, messageOf, type TeamsError } from '../../errors.js';
import { cutText, few, quote } from '../../util/text.js';
import type { RuntimeChild } from '../child/runtime-child.js';
import { failureKind, type FailureKind } from './failure-kind.js';
import { valueAt } from './value-at.js';

const SIGN_IN_FIRST = -32000;
const MOST_QUOTED = 2000;

export const asksForSignIn = (error: unknown): boolean => valueAt(error, 'code') === SIGN_IN_FIRST;

/** The message is often only "Internal error", with the reason in `data`. */
function errorText(error: unknown): string {
  const data = valueAt(error, 'data');
  const details = data == null ? '' : ` ${cutText(JSON.stringify(data), MOST_QUOTED)}`;
  return `${JSON.stringify(cutText(messageOf(error), MOST_QUOTED))}${details}`;
}

export function requestErrorKind(error: unknown): FailureKind {
  if (isTeamsError(error)) return 'other';
  const kind = failureKind(errorText(error), valueAt(error, 'code'));
  return kind === 'other' && asksForSignIn(error) ? 'outage' : kind;
}

/** An agent's error response as an error that names the agent. */
export function requestError(
  cause: unknown,
  code: 'SPAWN_FAILED' | 'TURN_FAILED',
  { child, authMethods }: { child: RuntimeChild; authMethods: readonly AuthMethod[] },
): TeamsError {
  if (isTeamsError(cause)) return cause;
  if (!asksForSignIn(cause)) return child.error(code, `answered with the error ${errorText(cause)}`, { cause });
  const ways = few(authMethods.map(({ id, name }) => `${quote(id)} (${quote(name)})`));
  const choice = authMethods.length > 0 ? ` The option authMethod, or --auth-method, chooses among ${ways}.` : '';
  return child.error(code, `is not signed in: ${errorText(cause)}`, {
    cause,
    hint: `Sign in with the agent's own command, or give it its key in env.${choice}`,
  });
}
