import { startDetached } from '../platform/processes/start-detached.js';
import type { SessionHookArguments } from './records/session-hooks.js';
import { withoutSessionMarks } from '../runtimes/claude/member-environment.js';
import { startBots } from './bots/start-bots.js';
import type { Session } from './find-session.js';
import { makeMailFolder, takeNewsOfLeftMail } from './kept-mail.js';
import { filesOf } from './wait-for-mail.js';
import { markConnected } from './waiter-record.js';

/** Connects a session and starts its copier and bots. It gives what the model and the person are to be told. */
export async function startSession(session: Session, given: SessionHookArguments) {
  const files = filesOf(session);
  await markConnected(files, session);
  await makeMailFolder(files, session);
  const copier = [process.argv[1] ?? '', 'copy', JSON.stringify(session)];
  await startDetached(process.execPath, copier, { cwd: session.root, env: withoutSessionMarks(process.env) });
  const { forModel, forPerson = [] } = await startBots(session, given);
  return { forModel, forPerson: [forPerson, await takeNewsOfLeftMail(files, session)].flat().join('\n') || undefined };
}
