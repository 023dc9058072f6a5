import { isTeamsError, messageOf } from '../errors.js';
import type { Files } from '../files/open-files.js';
import { livenessOf } from '../platform/identity/process-identity.js';
import { LEAD } from '../protocol/names.js';
import { escapeLine } from '../protocol/session/escape-mail.js';
import { ChangeSignal } from '../storage/watch/change-signal.js';
import { filesFor } from '../teams/store-options.js';
import { sleep } from '../util/async/clock.js';
import type { Session } from './find-session.js';
import { PollingGuard } from './polling-guard.js';
import { takeMail, tellPerson } from './take-mail.js';
import { becomeWaiter, markConnected } from './waiter-record.js';

/** No file event says that held mail has become old enough to take. */
const HOLDING_MS = 100;
/** Claude Code allows about ten wakings in quick succession, and one burst of messages must not use them up. */
const BETWEEN_HAND_OVERS_MS = 1000;

function filesOf({ root }: Session): Files {
  // A warning on stderr would become part of the next hand-over. `doctor` finds the same faults.
  return filesFor({ root, fsync: false, onWarning: () => undefined });
}

export function recordSession(session: Session): Promise<void> {
  return markConnected(filesOf(session), session);
}

/**
 * Waits as the session's one waiter, and resolves to the text of the next hand-over. It resolves to `undefined` if
 * another process is the waiter, or once the session or its team is gone.
 */
export async function waitForMail(session: Session, signal: AbortSignal): Promise<string | undefined> {
  const files = filesOf(session);
  const record = await becomeWaiter(files, session);
  if (!record) return undefined;
  // The last waiter left the time of its last look, which came just before its hand-over.
  const sinceHandOver = files.storage.clock.now() - (record.polling?.lookedAt ?? 0);
  if (sinceHandOver >= 0 && sinceHandOver < BETWEEN_HAND_OVERS_MS)
    await sleep(files.storage.clock, BETWEEN_HAND_OVERS_MS - sinceHandOver);
  const guard = new PollingGuard(record.polling);
  const changes = new ChangeSignal(files.storage, (name) => ['config.json', `${LEAD}.json`].includes(name));
  const folders = [session.folder, files.paths.inboxes(session.team)];
  let lastFailure: string | undefined;
  while (!signal.aborted && livenessOf(session.process) !== 'dead') {
    try {
      const { handOver, isHolding } = await takeMail(files, session, guard);
      if (handOver) return handOver.text;
      lastFailure = undefined;
      if (isHolding) {
        await sleep(files.storage.clock, HOLDING_MS);
        continue;
      }
    } catch (error) {
      if (isTeamsError(error, 'TEAM_NOT_FOUND')) return undefined;
      // An idle session starts no other waiter, so this one says what is wrong and tries again.
      const failure = `agent-teams-sdk could not deliver mail: ${escapeLine(messageOf(error))}`;
      if (failure !== lastFailure) await tellPerson(files, session, failure).catch(() => undefined);
      lastFailure = failure;
    }
    await changes.next(folders, signal).catch((error: unknown) => {
      if (error !== signal.reason) throw error;
    });
  }
  return undefined;
}
