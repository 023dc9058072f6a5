import type { SessionHookArguments } from './records/session-hooks.js';
import { startBots } from './bots/start-bots.js';
import type { Session } from './find-session.js';
import { makeMailFolder, takeNewsOfLeftMail } from './kept-mail.js';
import { filesOf } from './wait-for-mail.js';
import { markConnected } from './waiter-record.js';

/** Connects a session and starts its bots. It gives what the model and the person are to be told. */
export async function startSession(session: Session, given: SessionHookArguments) {
  const files = filesOf(session);
  await markConnected(files, session);
  await makeMailFolder(files, session);
  const { forModel, forPerson = [] } = await startBots(session, given);
  return { forModel, forPerson: [forPerson, await takeNewsOfLeftMail(files, session)].flat().join('\n') || undefined };
}
