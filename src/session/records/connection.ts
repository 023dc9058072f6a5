import { isTeamsError } from '../../errors.js';
import { livenessOf } from '../../platform/identity/process-identity.js';
import { connectionPath, readConnectionRecord, type ConnectionRecord } from './connection-record.js';
import type { FileContext } from '../../files/file-context.js';
import { parseJson } from '../../files/json/json-file.js';

/**
 * The record of the connected session that leads a team, or `undefined` if there is none or that session is dead.
 * `team` is the name of the team's folder, which for a session's team is also the team's name.
 */
export async function readConnection(files: FileContext, team: string): Promise<ConnectionRecord | undefined> {
  const path = connectionPath(files.paths.team(team));
  const found = await files.storage.read(path, files.limits.fileBytes);
  try {
    const record = found && readConnectionRecord(parseJson(path, found.bytes));
    return record && livenessOf(record.session) !== 'dead' ? record : undefined;
  } catch (error) {
    // The session's next hook replaces a damaged record.
    if (isTeamsError(error, 'CORRUPT_FILE')) return undefined;
    throw error;
  }
}
