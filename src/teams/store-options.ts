import { homedir } from 'node:os';
import { resolve } from 'node:path';
import * as z from 'zod';
import { messageOf, withSubject, type TeamsWarning } from '../errors.js';
import type { Limits } from '../files/file-context.js';
import { openFiles, type Files } from '../files/open-files.js';
import { defaultRoot, Paths } from '../protocol/paths.js';
import { diskStorage } from '../storage/disk-storage.js';
import type { Storage, StorageOptions } from '../storage/storage.js';
import { checkDuration, checkInput } from '../util/check-input.js';
import { withoutEmpty } from '../util/objects.js';

/** How a {@link TeamStore} finds and writes the files. */
export interface TeamStoreOptions {
  /** The folder that holds `teams/` and `tasks/`. Default: `CLAUDE_CONFIG_DIR`, or else `~/.claude`. */
  root?: string | undefined;
  /** Whether a write is on the disk, and so safe from a power cut, before its call resolves. Default: `true`. */
  fsync?: boolean | undefined;
  /** How long to wait for a lock. The default, 15000, outlasts the lock of a process that crashed. */
  lockTimeoutMs?: number | undefined;
  /** Sizes past which a call fails with `TOO_LARGE`. */
  limits?: { [Name in keyof Limits]?: Limits[Name] | undefined } | undefined;
  /** Hears of whatever is skipped or repaired. Default: `process.emitWarning`. */
  onWarning?: ((warning: TeamsWarning) => void) | undefined;
}

export type MakeStorage = (options: StorageOptions) => Storage;

const DEFAULT_LIMITS: Limits = { messageBytes: 1024 ** 2, fileBytes: 256 * 1024 ** 2, depth: 64 };
// Deeper than this, copying a value could run out of stack.
const DEEPEST = 1000;
const PATH = /^[^\0]+$/;

const size = z.union([z.number().positive(), z.literal(Infinity)], 'expected a number above 0').optional();
// Strict, since a misspelt `root` would lead to the user's real teams.
const optionsSchema = z.strictObject({
  lockTimeoutMs: z.unknown().optional(),
  root: z.string().regex(PATH, 'expected a path').optional(),
  fsync: z.boolean().optional(),
  limits: z
    .strictObject({ messageBytes: size, fileBytes: size, depth: z.int().min(1).max(DEEPEST).optional() })
    .optional(),
  onWarning: z.function().optional(),
});

function emitWarning(warning: TeamsWarning): void {
  try {
    process.emitWarning(warning);
  } catch {
    // Node refuses an error that was made in another realm, as all errors under Jest are.
    process.emitWarning(warning.message, warning.name, warning.code);
  }
}

export function filesFor(options: TeamStoreOptions, makeStorage?: MakeStorage): Files {
  const { root: given, fsync = true, limits } = checkInput(optionsSchema, options, 'TeamStore options');
  const onWarning = options.onWarning ?? emitWarning;
  const root = given === undefined ? defaultRoot() : resolve(given.replace(/^~(?=$|[/\\])/, () => homedir()));
  const paths = new Paths(root);
  const warn = (warning: TeamsWarning) => {
    if (warning.path !== undefined) withSubject(warning, paths.subjectOf(warning.path));
    try {
      onWarning(warning);
    } catch (error) {
      // A warning can come between two steps of a write, which must go on.
      process.emitWarning(`onWarning threw "${messageOf(error)}" at: ${warning.message}`);
    }
  };
  const files = openFiles(makeStorage?.({ root, warn }) ?? diskStorage({ fsync }, { root, warn }), {
    root,
    warn,
    limits: { ...DEFAULT_LIMITS, ...withoutEmpty(limits ?? {}) },
    lockTimeoutMs: checkDuration(options.lockTimeoutMs, 'lockTimeoutMs') ?? 15_000,
  });
  return { ...files, isFake: makeStorage !== undefined };
}
