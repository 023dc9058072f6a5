import { isUtf8 } from 'node:buffer';
import { join } from 'node:path';
import type { TeamPlace } from '../files/config/config-files.js';
import { isMessage, type Snapshot } from '../files/inbox/inbox-snapshot.js';
import { decode, isBlank } from '../files/json/json-file.js';
import { isDeafLead } from '../protocol/member-kind.js';
import { toFileName, USER } from '../protocol/names.js';
import { stemOf } from '../protocol/paths.js';
import { counted, quote } from '../util/text.js';
import { checkEntries } from './check-entries.js';
import { checkFolder } from './check-folder.js';
import type { Exam } from './doctor-run.js';

// Twice what makes the SDK's own consumers archive, so that an inbox which is looked after never gets here.
const MOST_ENTRIES = 1000;
const MOST_BYTES = 4 * 1024 * 1024;

function checkBytes(exam: Exam, path: string, raw: Buffer): void {
  const bytes = decode(raw);
  if (isBlank(bytes)) {
    const problem = 'It is empty, as a writer that crashed leaves it. Whatever it held is gone.';
    exam.report({ code: 'DAMAGED_FILE', severity: 'note', path, problem, cure: 'The next send replaces it.' });
  } else if (bytes !== raw) {
    const problem = 'It starts with a BOM. Claude Code delivers nothing from it, and its next send overwrites it all.';
    exam.report({ code: 'WRONG_ENCODING', severity: 'fault', path, problem, cure: 'Save it as UTF-8 with no BOM.' });
  } else if (!isUtf8(bytes)) {
    const problem = 'It is not UTF-8, so some characters read as U+FFFD.';
    exam.report({ code: 'WRONG_ENCODING', severity: 'note', path, problem, cure: 'Save it as UTF-8 with no BOM.' });
  }
}

function checkSize(exam: Exam, path: string, { bytes, entries }: Snapshot, command: string | undefined): void {
  if (entries.length <= MOST_ENTRIES && bytes.length <= MOST_BYTES) return;
  const size = `${counted(entries.length, 'message')} in ${(bytes.length / 1024 ** 2).toFixed(1)} MiB`;
  const problem = `It holds ${size}, and every send and every poll goes through all of it.`;
  const cure = 'Archive the messages that are read. Unread ones stay until their member takes them.';
  exam.report({ code: 'OVERSIZED_INBOX', severity: 'note', path, problem, cure, ...(command && { command }) });
}

/** Checks that someone will take the unread mail. */
function checkReader(exam: Exam, place: TeamPlace, path: string, stem: string | undefined, unread: number): void {
  const { config, damage, home } = place;
  const mail = `It holds ${counted(unread, 'unread message')}`;
  const member = config?.members.find(({ name }) => toFileName(name) === stem);
  if (stem === undefined) {
    const problem = `${mail}, but no member's name leads to this file.`;
    const cure = 'Rename it, with "-" for each character of the name that is not a letter, a digit or "_".';
    exam.report({ code: 'ORPHAN_INBOX', severity: 'fault', path, problem, cure });
  } else if (config && member && isDeafLead(config, member.name)) {
    const problem = `${mail}, and this Claude Code lead reads its inbox only once it has spawned a teammate.`;
    exam.report({ code: 'LEAD_NOT_LISTENING', severity: 'note', path, problem, cure: 'Have the lead spawn one.' });
  } else if (!member && !damage && stem !== USER) {
    const problem = `${mail}, but ${config ? `${quote(stem)} is not on the roster` : 'its folder has no roster'}.`;
    const cure = 'Read the mail and mark it read, and check which name and team its senders use.';
    const command = exam.command('inbox', home, stem, '--ack');
    exam.report({ code: 'ORPHAN_INBOX', severity: 'fault', path, problem, cure, command, sign: '' });
  }
}

/** Checks the inboxes in one of a team's folders, and returns how many unread messages they hold. */
export async function checkInboxes(exam: Exam, place: TeamPlace, folder: string): Promise<number> {
  const { paths, inboxes } = exam.files;
  let total = 0;
  for (const name of await checkFolder(exam, paths.inboxes(folder))) {
    if (!name.endsWith('.json') || name.startsWith('.')) continue;
    const path = join(paths.inboxes(folder), name);
    const stem = stemOf(name);
    const look = await exam.read(path, () => inboxes.look(path));
    if (!look?.raw) continue;
    if (look.damage) {
      const cure =
        "Mend it in an editor before Claude Code's next send overwrites it. " +
        'A send through the SDK also repairs it: that saves every whole entry and keeps a copy.';
      exam.reportError(path, look.damage, cure);
      continue;
    }
    checkBytes(exam, path, look.raw);
    for (const finding of checkEntries(path, look.snapshot)) exam.report(finding);
    checkSize(exam, path, look.snapshot, stem && exam.command('archive', place.home, stem));
    const unread = look.snapshot.entries.filter((entry) => isMessage(entry) && !entry.read).length;
    if (unread > 0) checkReader(exam, place, path, stem, unread);
    total += unread;
  }
  return total;
}
