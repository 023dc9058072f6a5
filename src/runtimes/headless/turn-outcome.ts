// Whether a turn that has ended is a success, and if not, whose trouble it is.
import { PermanentError } from '../../tasks/permanent-error.js';
import { ServerFaultError } from '../../tasks/server-fault-error.js';
import { UnavailableError } from '../../tasks/unavailable-error.js';
import { quote, shorten } from '../../util/text.js';
import type { RuntimeChild } from '../child/runtime-child.js';
import type { TurnOutput } from '../runtime.js';
import type { OpenTurn } from './open-turn.js';
import type { ResultLine } from './stream-json.js';

const MOST_FAILURE_CHARACTERS = 2000;
export const SIGN_IN_HINT =
  'Run `claude` once to sign in, with the same CLAUDE_CONFIG_DIR if the store has a root of its own, or set ANTHROPIC_API_KEY.';

/** The kinds of error that any other task would meet too. */
const OUTAGES: unknown[] = [
  'rate_limit',
  'billing_error',
  'overloaded',
  'server_error',
  'authentication_failed',
  'oauth_org_not_allowed',
  'model_not_found',
];

/** Why a turn is no success, if it is none. Claude Code gives the subtype `success` to a model's error too. */
function failureOf(line: ResultLine, { hasReported }: OpenTurn): string | undefined {
  const words = [line.result, ...line.errors].filter(Boolean).join('\n');
  const because = (cause: string) => (words ? `${cause}: ${words}` : `${cause}.`);
  if (line.is_error || line.subtype !== 'success') return words || line.subtype;
  if (line.stop_reason === 'refusal') return because('The model refused');
  if (line.stop_reason === 'max_tokens') return because('The answer was cut short');
  if (line.num_turns === 0) return because('The model was never asked');
  const { terminal_reason: end = 'completed' } = line;
  if (end !== 'completed') return because(`The turn ended early (${end})`);
  return words || hasReported ? undefined : 'The model ended without a word.';
}

export function isConversationFull({ is_error, terminal_reason, result = '' }: ResultLine): boolean {
  return terminal_reason === 'prompt_too_long' || (is_error && result.startsWith('Prompt is too long'));
}

/** The turn's answer. It throws if the turn is no success. `limitEndsAt` is the end of a rate limit, if one is known. */
export function outputOf(result: ResultLine, turn: OpenTurn, child: RuntimeChild, limitEndsAt?: number): TurnOutput {
  const { modelError, deniedTools } = turn;
  const failure = failureOf(result, turn);
  const words = shorten(failure ?? result.result ?? '', MOST_FAILURE_CHARACTERS);
  const failed = () =>
    modelError === 'authentication_failed'
      ? child.error('TURN_FAILED', `is not signed in: ${words}`, { hint: SIGN_IN_HINT })
      : child.error('TURN_FAILED', `failed its turn: ${words}`);
  if (failure !== undefined && (OUTAGES.includes(modelError) || result.subtype === 'error_max_budget_usd')) {
    const cause = failed();
    if (modelError === 'server_error') throw new ServerFaultError(cause.message, { cause });
    throw new UnavailableError(cause.message, {
      retryAt: modelError === 'rate_limit' ? limitEndsAt : undefined,
      cause,
    });
  }
  if (deniedTools.size > 0) {
    throw new PermanentError(
      `Claude Code denied ${[...deniedTools].map((tool) => quote(tool)).join(' and ')} without asking the lead. Change the ` +
        'rule in its settings, or choose a mode that allows the call or asks about it, with permissionMode or ' +
        `agent-teams run --permission-mode. The turn ended with: ${words}`,
    );
  }
  if (failure !== undefined) throw failed();
  return { text: result.result ?? '' };
}
