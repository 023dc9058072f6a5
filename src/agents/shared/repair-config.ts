import { TeamsWarning } from '../../errors.js';
import { isBlank, keepCopy } from '../../files/json/json-file.js';
import type { Files } from '../../files/open-files.js';
import { lockOf } from '../../protocol/paths.js';
import type { TeamConfig } from '../../protocol/team-config.js';
import { fromJson } from '../../util/objects.js';

/** The whole config at the start of `bytes`, if all that follows it is the end of a longer one. */
function withoutTail(bytes: Buffer): Buffer | undefined {
  const whole = bytes.subarray(0, bytes.indexOf('\n}') + 2);
  if (whole.length === bytes.length || bytes.at(-1) !== '}'.charCodeAt(0)) return undefined;
  return fromJson(whole.toString()) === undefined ? undefined : whole;
}

export interface ConfigRepair {
  path: string;
  cause: Error;
  /** What an empty file is restored to. */
  lastRead: TeamConfig | undefined;
  /** Whether the repaired bytes may be written. */
  isAllowed: (repaired: Buffer) => Promise<boolean>;
}

/**
 * Claude Code 2.1.47 writes `config.json` in place and without its lock, at both ends of every turn. Two such writes
 * can overlap and leave the end of the longer one behind, and an exit or a stall in the middle leaves the file empty.
 * This repairs those two kinds of damage, since the whole team would otherwise stall. Any other is left to a person.
 */
export async function repairConfig(files: Files, { path, cause, lastRead, isAllowed }: ConfigRepair): Promise<void> {
  const { storage, locker, limits, warn } = files;
  await locker.with(lockOf(path), {}, async (held) => {
    const { bytes } = (await storage.read(path, limits.fileBytes)) ?? {};
    if (!bytes) return;
    const repaired = isBlank(bytes) ? lastRead && files.configs.encodeAsRead(path, lastRead) : withoutTail(bytes);
    if (!repaired || !(await isAllowed(repaired))) return;
    const what = isBlank(bytes)
      ? 'was left empty, and is now as it was last read.'
      : `had the end of an older version after its own, now cut off. Its bytes are kept in ${await keepCopy(storage, path, bytes)}.`;
    await held.replace(path, repaired);
    const message = `${path} ${what} Claude Code writes it in place, which can do this.`;
    warn(new TeamsWarning('FILE_REPAIRED', message, { path, cause }));
  });
}
