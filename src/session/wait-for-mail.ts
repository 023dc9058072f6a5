import { isTeamsError, messageOf } from '../errors.js';
import type { Files } from '../files/open-files.js';
import { livenessOf } from '../platform/identity/process-identity.js';
import { startDetached } from '../platform/processes/start-detached.js';
import { LEAD } from '../protocol/names.js';
import { withoutSessionMarks } from '../runtimes/claude/member-environment.js';
import { escapeLine } from './records/escape-mail.js';
import { ChangeSignal } from '../storage/watch/change-signal.js';
import { filesFor } from '../teams/store-options.js';
import { sleep } from '../util/async/clock.js';
import type { Session } from './find-session.js';
import { PollingGuard } from './polling-guard.js';
import { takeUnsent, type SavedHandOver } from './saved-hand-overs.js';
import { lookAtRoster, takeMail, tellPerson } from './take-mail.js';
import { leaveForNextWaiter, takeRole } from './waiter-record.js';

/** No file event says that held mail has become old enough to take. */
export const HOLDING_MS = 100;
/**
 * Claude Code stops waking a session whose wakings come too fast: it took 8 that were 1.5 s apart, and any number 4 s
 * apart. So a few hand-overs go at once, and after those mail is gathered into one for each interval.
 */
const QUICK_HAND_OVERS = 3;
const INTERVAL_MS = 5000;

export function filesOf({ root }: Session, lockTimeoutMs?: number): Files {
  // A warning on stderr would become part of the next hand-over. `doctor` finds the same faults.
  return filesFor({ root, lockTimeoutMs, fsync: false, onWarning: () => undefined });
}

/** The waiter starts it, since a session can be connected after its start. If this fails, the next waiter tries again. */
async function startCopier(session: Session): Promise<void> {
  const args = [process.argv[1] ?? '', 'copy', JSON.stringify(session)];
  const options = { cwd: session.root, env: withoutSessionMarks(process.env) };
  await startDetached(process.execPath, args, options).catch(() => undefined);
}

/**
 * Waits as the session's one waiter, and resolves to the next hand-over. It resolves to `undefined` if
 * another process is the waiter, or once the session or its team is gone.
 */
export async function waitForMail(session: Session, signal: AbortSignal): Promise<SavedHandOver | undefined> {
  const files = filesOf(session);
  const record = await takeRole(files, session, 'waiter');
  if (!record) return undefined;
  if (livenessOf(record.copier) !== 'alive') await startCopier(session);
  const { clock } = files.storage;
  // If the clock was set back, the recorded time lies far ahead. The limit keeps the wait to one interval.
  const restedAt = Math.min(record.restedAt ?? 0, clock.now() + QUICK_HAND_OVERS * INTERVAL_MS);
  const gatherUntil = clock.elapsed() + restedAt - clock.now() - (QUICK_HAND_OVERS - 1) * INTERVAL_MS;
  const guard = new PollingGuard(record.polling);
  const changes = new ChangeSignal(files.storage, (name) => ['config.json', `${LEAD}.json`].includes(name));
  const folders = [session.folder, files.paths.inboxes(session.team)];
  let lastFailure: string | undefined;
  while (!signal.aborted && livenessOf(session.process) !== 'dead') {
    try {
      if (clock.elapsed() < gatherUntil) {
        await lookAtRoster(files, session, guard);
        await sleep(clock, HOLDING_MS);
        continue;
      }
      const unsent = takeUnsent(session);
      const { handOver, isHolding } = unsent
        ? { handOver: unsent, isHolding: true }
        : await takeMail(files, session, guard, 'waking');
      if (handOver) {
        const known = { restedAt: Math.max(restedAt, clock.now()) + INTERVAL_MS };
        // The messages are marked read by now, so nothing may keep them from the model.
        await leaveForNextWaiter(files, session, known).catch(() => undefined);
        return handOver;
      }
      lastFailure = undefined;
      if (isHolding) {
        await sleep(clock, HOLDING_MS);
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
