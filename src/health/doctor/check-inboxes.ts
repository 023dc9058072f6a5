import { isUtf8 } from 'node:buffer';
import { join } from 'node:path';
import type { TeamPlace } from '../../files/config/config-files.js';
import { readConnection } from '../../session/records/connection.js';
import { isUnread, type InboxSnapshot } from '../../files/inbox/inbox-snapshot.js';
import { decode, isBlank } from '../../files/json/json-file.js';
import { isLeadNotPolling } from '../../protocol/member-kind.js';
import { LEAD, toFileName, USER } from '../../protocol/names.js';
import { stemOf } from '../../protocol/paths.js';
import { connectionPath } from '../../session/records/connection-record.js';
import { counted, quote } from '../../util/text.js';
import { checkConnection } from './check-connection.js';
import { checkEntries } from './check-entries.js';
import { checkFolder } from './check-folder.js';
import type { DoctorRun } from './doctor-run.js';

// These are twice the sizes at which the SDK's own consumers archive, so an inbox that they consume is never reported.
const MOST_ENTRIES = 1000;
const MOST_BYTES = 4 * 1024 * 1024;

function checkBytes(run: DoctorRun, path: string, raw: Buffer): void {
  const bytes = decode(raw);
  if (isBlank(bytes)) {
    const problem = 'It is empty, as a writer that crashed leaves it. Whatever it held is gone.';
    run.report({ code: 'DAMAGED_FILE', severity: 'note', path, problem, cure: 'The next send replaces it.' });
  } else if (bytes !== raw) {
    const problem = 'It starts with a BOM. Claude Code delivers nothing from it, and its next send overwrites it all.';
    run.report({ code: 'WRONG_ENCODING', severity: 'fault', path, problem, cure: 'Save it as UTF-8 with no BOM.' });
  } else if (!isUtf8(bytes)) {
    const problem = 'It is not UTF-8, so some characters read as U+FFFD.';
    run.report({ code: 'WRONG_ENCODING', severity: 'note', path, problem, cure: 'Save it as UTF-8 with no BOM.' });
  }
}

function checkSize(run: DoctorRun, path: string, snapshot: InboxSnapshot, command: string | undefined): void {
  const [{ entries }, bytes] = [snapshot, snapshot.bytes.length];
  if (entries.length <= MOST_ENTRIES && bytes <= MOST_BYTES) return;
  const size = `${counted(entries.length, 'message')} in ${(bytes / 1024 ** 2).toFixed(1)} MiB`;
  const problem = `It holds ${size}, and every send and every poll goes through all of it.`;
  const cure = 'Archive the messages that are read. Unread ones stay until their member takes them.';
  run.report({ code: 'OVERSIZED_INBOX', severity: 'note', path, problem, cure, ...(command && { command }) });
}

/** Checks that someone will take the unread mail. */
async function checkReader(run: DoctorRun, place: TeamPlace, path: string, stem: string | undefined, unread: number) {
  const { config, damage, home } = place;
  const mail = `It holds ${counted(unread, 'unread message')}`;
  const member = config?.members.find(({ name }) => toFileName(name) === stem);
  if (stem === undefined) {
    const problem = `${mail}, but no member's name leads to this file.`;
    const cure = 'Rename it, with "-" for each character of the name that is not a letter, a digit or "_".';
    run.report({ code: 'ORPHAN_INBOX', severity: 'fault', path, problem, cure });
  } else if (config && member && isLeadNotPolling(config, member.name)) {
    if (await run.read(connectionPath(run.files.paths.team(home)), () => readConnection(run.files, home))) return;
    const problem = `${mail}, but this Claude Code session is not connected, and so reads its inbox only while a teammate that it spawned is on the roster.`;
    const cure = "Connect the session's project, and start Claude Code again.";
    run.report({ code: 'LEAD_NOT_LISTENING', severity: 'note', path, problem, cure, command: 'agent-teams connect' });
  } else if (!member && !damage && stem !== USER) {
    const problem = `${mail}, but ${config ? `${quote(stem)} is not on the roster` : 'its folder has no roster'}.`;
    const cure = 'Read the mail and mark it read, and check which name and team its senders use.';
    const command = run.command('inbox', home, stem, '--ack');
    run.report({ code: 'ORPHAN_INBOX', severity: 'fault', path, problem, cure, command, fingerprint: '' });
  }
}

/** Checks the inboxes in one of a team's folders, and returns how many unread messages they hold. */
export async function checkInboxes(run: DoctorRun, place: TeamPlace, folder: string): Promise<number> {
  const { paths, inboxes } = run.files;
  let total = 0;
  for (const name of await checkFolder(run, paths.inboxes(folder))) {
    if (!name.endsWith('.json') || name.startsWith('.')) continue;
    const path = join(paths.inboxes(folder), name);
    const stem = stemOf(name);
    const found = await run.read(path, () => inboxes.tryRead(path));
    if (!found?.raw) continue;
    if (found.damage) {
      const cure =
        "Mend it in an editor before Claude Code's next send overwrites it. " +
        'A send through the SDK also repairs it: that saves every whole entry and keeps a copy.';
      run.reportError(path, found.damage, cure);
      continue;
    }
    checkBytes(run, path, found.raw);
    for (const finding of checkEntries(path, found.snapshot)) run.report(finding);
    checkSize(run, path, found.snapshot, stem && run.command('archive', place.home, stem));
    const unread = found.snapshot.entries.filter(isUnread).length;
    if (unread > 0) await checkReader(run, place, path, stem, unread);
    if (stem === LEAD) await checkConnection(run, folder, path, found.snapshot);
    total += unread;
  }
  return total;
}
