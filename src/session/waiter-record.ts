import { readConnection } from './records/connection.js';
import type { Files } from '../files/open-files.js';
import { livenessOf, thisProcess } from '../platform/identity/process-identity.js';
import { lockOf } from '../protocol/paths.js';
import { connectionPath, type ConnectionRecord } from './records/connection-record.js';
import type { Session } from './find-session.js';

/** Changes the session's record under its lock. `edit` gives the new fields, or `undefined` to leave it as it is. */
async function changeRecord(
  files: Files,
  session: Session,
  edit: (record: ConnectionRecord | undefined) => Partial<ConnectionRecord> | undefined,
): Promise<ConnectionRecord | undefined> {
  const path = connectionPath(session.folder);
  return files.locker.with(lockOf(path), {}, async (held) => {
    const found = await readConnection(files, session.team);
    const record = found?.session.pid === session.process.pid ? found : undefined;
    const fields = edit(record);
    if (!fields) return undefined;
    const next: ConnectionRecord = { ...record, v: 1, session: session.process, ...fields };
    await held.replace(path, Buffer.from(JSON.stringify(next, null, 2)));
    return next;
  });
}

/** Records that the session is connected. A bot that starts before the waiter does can then already tell. */
export async function markConnected(files: Files, session: Session): Promise<void> {
  await changeRecord(files, session, (record) => (record ? undefined : {}));
}

/** Makes this process the session's one waiter or copier, and gives the record. It gives `undefined` if another is. */
export function takeRole(files: Files, session: Session, role: 'waiter' | 'copier') {
  return changeRecord(files, session, (record) =>
    livenessOf(record?.[role]) === 'alive' ? undefined : { [role]: thisProcess() },
  );
}

/** Leaves what this waiter knows for the next one. It stays the waiter until it exits, which keeps hand-overs in order. */
export async function leaveForNextWaiter(
  files: Files,
  session: Session,
  known: Pick<ConnectionRecord, 'polling' | 'restedAt'>,
) {
  await changeRecord(files, session, () => known);
}
