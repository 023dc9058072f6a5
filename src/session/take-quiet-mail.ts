import { ignoring, messageOf } from '../errors.js';
import { sleep } from '../util/async/clock.js';
import type { Session } from './find-session.js';
import { PollingGuard } from './polling-guard.js';
import { escapeLine } from './records/escape-mail.js';
import type { SavedHandOver } from './saved-hand-overs.js';
import { takeMail, tellPerson } from './take-mail.js';
import { filesOf, HOLDING_MS } from './wait-for-mail.js';

/** The guard holds mail for 2 s after the roster has changed, and Claude Code ends a prompt's hook after 5 s. */
const PATIENCE_SECONDS = 3.5;
/** A killed writer's lock lasts for 10 s, so each try gives up on a lock soon. */
const LOCK_TIMEOUT_MS = 500;

/** Takes the quiet mail that goes with a prompt. Whatever cannot be taken in time stays unread. */
export async function takeQuietMail(session: Session): Promise<SavedHandOver | undefined> {
  const files = filesOf(session, LOCK_TIMEOUT_MS);
  const { clock } = files.storage;
  const guard = new PollingGuard(undefined);
  try {
    while (process.uptime() < PATIENCE_SECONDS) {
      const taken = await takeMail(files, session, guard, 'prompt').catch(ignoring('LOCK_TIMEOUT'));
      if (taken && (taken.handOver || !taken.isHolding)) return taken.handOver;
      await sleep(clock, HOLDING_MS);
    }
  } catch (error) {
    // The hook has other lines to show, so it must not end here.
    await tellPerson(files, session, `agent-teams-sdk could not deliver mail: ${escapeLine(messageOf(error))}`);
  }
  return undefined;
}
