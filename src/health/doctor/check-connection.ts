import { readConnection } from '../../session/records/connection.js';
import { isUnread, messageAt, type InboxSnapshot } from '../../files/inbox/inbox-snapshot.js';
import { connectionPath, unshownFolder } from '../../session/records/connection-record.js';
import { sortMail, wakes } from '../../session/records/hand-over.js';
import { shortDuration } from '../../util/text.js';
import type { DoctorRun } from './doctor-run.js';

/** The hook gathers mail for 5 s at most, and leaves it to Claude Code's own polling for 3 s. */
const DEAF_AFTER_MS = 15_000;

/** Checks that a connected session hears its mail. `path` and `inbox` are those of its lead's inbox. */
export async function checkConnection(run: DoctorRun, team: string, path: string, inbox: InboxSnapshot): Promise<void> {
  const { storage, paths } = run.files;
  const folder = paths.team(team);
  if (!(await run.read(connectionPath(folder), () => readConnection(run.files, team)))) return;
  const unread = inbox.entries.filter(isUnread);
  const { forModel } = sortMail(unread.map((entry) => messageAt(inbox, entry)));
  // A hand-over leaves a file that is named after its time, until a prompt takes the hand-over to the model.
  const unshown = (await run.read(unshownFolder(folder), () => storage.list(unshownFolder(folder)))) ?? [];
  const handedOverAt = unshown.filter((name) => /^\d+-\d+\.txt$/.test(name)).map((name) => parseInt(name, 10));
  const sentAt = forModel.filter(wakes).map(({ timestamp }) => Date.parse(timestamp));
  const waited = [...handedOverAt, ...sentAt].map((at) => storage.clock.now() - at).find((ms) => ms > DEAF_AFTER_MS);
  if (waited === undefined) return;
  const problem = `This session is connected, but mail has waited ${shortDuration(waited)} and not reached its model.`;
  const cure = 'If the session is idle, type a prompt in it. A busy session gets its mail after its next tool call.';
  run.report({ code: 'LEAD_NOT_LISTENING', severity: 'fault', path, problem, cure, fingerprint: '' });
}
