import type { AuthMethod } from '@agentclientprotocol/sdk';
import { isTeamsError, messageOf, type TeamsError } from '../../errors.js';
import { cutText, few, quote } from '../../util/text.js';
import type { RuntimeChild } from '../child/runtime-child.js';
import { valueAt } from './value-at.js';

const SIGN_IN_FIRST = -32000;
const MOST_QUOTED = 2000;

/** An agent's error response as an error that names the agent. */
export function requestError(
  cause: unknown,
  code: 'SPAWN_FAILED' | 'TURN_FAILED',
  { child, authMethods }: { child: RuntimeChild; authMethods: readonly AuthMethod[] },
): TeamsError {
  if (isTeamsError(cause)) return cause;
  // The message is often only "Internal error", with the reason in `data`.
  const data = valueAt(cause, 'data');
  const details = data == null ? '' : ` ${cutText(JSON.stringify(data), MOST_QUOTED)}`;
  const answer = `${JSON.stringify(cutText(messageOf(cause), MOST_QUOTED))}${details}`;
  if (valueAt(cause, 'code') !== SIGN_IN_FIRST)
    return child.error(code, `answered with the error ${answer}`, { cause });
  const ways = authMethods.length > 0 ? ` It offers ${few(authMethods.map(({ name }) => quote(name)))}.` : '';
  return child.error(code, `is not signed in: ${answer}`, {
    cause,
    hint: `Sign in with the agent's own command, or give it its key in env.${ways}`,
  });
}
