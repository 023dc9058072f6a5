// The options that `task add` and `task update` share.
import { isObject } from '../../util/objects.js';
import { UsageError, type Args } from '../args.js';
import type { Context } from '../command.js';
import type { OptionName } from '../flags.js';

export const FIELD_OPTIONS: OptionName[] = [
  'description',
  'blocked-by',
  'metadata',
  'max-attempts',
  'max-crashes',
  'priority',
  'start-after',
  'time-limit',
  'approval',
];

/** The command shows an id as `#3`, so it takes that too. */
export const idOf = (given: string) => given.replace(/^#/, '');

export const idsIn = (lists: string[]) =>
  lists.flatMap((ids) =>
    ids
      .split(/[\s,]+/)
      .filter(Boolean)
      .map(idOf),
  );

/** The fields that need no stdin, so that a mistake in them is reported at once. */
export function limitsFrom(args: Args) {
  return {
    maxAttempts: args.count('max-attempts'),
    maxCrashes: args.count('max-crashes'),
    approval: args.choices('approval', ['before', 'after']).at(-1),
    priority: args.number('priority'),
    startAfter: args.futureTime('start-after'),
    timeLimitMs: args.duration('time-limit'),
  };
}

export async function contentFrom({ args, input }: Context) {
  const metadata = await input.json(args.get('metadata'), '--metadata');
  if (metadata !== undefined && !isObject(metadata)) throw new UsageError('--metadata needs a JSON object.');
  return { metadata, description: await input.text(args.get('description')) };
}
