// The program that a connected session's hooks run. It runs at every prompt and after every batch of tool calls, so it
// loads the library only once it has found work to do.
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { messageOf } from '../errors.js';
import { handleStopSignals } from '../platform/stop-signals.js';
import { readHookArguments, type SessionHookArguments } from './records/session-hooks.js';
import { isObject } from '../util/objects.js';
import { findSession, hasWaiter, readJson, type Session } from './find-session.js';
import { forgetDelivered, markUnsent, takeUnshown } from './saved-hand-overs.js';
import { adviceIfTeamsAreOff } from './session-variables.js';
import { beginTurn, doubtsOf, forgetCarried, markCarried, turnOf } from './turns.js';

/** With this code a waiting hook wakes the model. From any other hook it would block the prompt. */
const WAKE = 2;
/** Claude Code shows the hook's stderr to the person, and goes on. */
const FAILED = 1;

/** Resolves to the error if the write fails. */
const write = (stream: NodeJS.WriteStream, output: string) =>
  new Promise<Error | null | undefined>((done) => stream.on('error', done).write(output, done));

async function wait(session: Session): Promise<number> {
  if (hasWaiter(session)) return 0;
  const stop = new AbortController();
  handleStopSignals()(() => stop.abort());
  const { waitForMail } = await import('./wait-for-mail.js');
  const mail = await waitForMail(session, stop.signal);
  if (mail === undefined) return 0;
  // Claude Code no longer listens to a hook that it has told to stop.
  if (!stop.signal.aborted && !(await write(process.stderr, mail.text))) return WAKE;
  markUnsent(mail);
  return FAILED;
}

async function start(session: Session, given: SessionHookArguments): Promise<number> {
  const { startSession } = await import('./start-session.js');
  const { forModel, forPerson } = await startSession(session, given);
  const hookSpecificOutput = forModel && { hookEventName: 'SessionStart', additionalContext: forModel };
  if (forModel || forPerson)
    await write(process.stdout, JSON.stringify({ systemMessage: forPerson, hookSpecificOutput }));
  return 0;
}

function hasQuietMail({ folder }: Session): boolean {
  const entries = readJson(join(folder, 'inboxes', 'team-lead.json'));
  return Array.isArray(entries) && entries.some((entry) => isObject(entry) && entry.wake === false && !entry.read);
}

/** Shows the person who wrote, and adds quiet mail to a prompt that starts a turn. */
async function show(session: Session, prompt: unknown, turn: string | undefined): Promise<number> {
  if (typeof prompt === 'string') forgetDelivered(session, prompt);
  const startsTurn = turn !== undefined && beginTurn(session, turn);
  const doubts = startsTurn ? await doubtsOf(session) : [];
  const forModel = [...doubts];
  if (startsTurn && hasQuietMail(session)) {
    const { takeQuietMail } = await import('./take-quiet-mail.js');
    const mail = await takeQuietMail(session);
    if (mail) forModel.push(mail.text);
  }
  const systemMessage = [...doubts, ...takeUnshown(session)].join('\n');
  const additionalContext = forModel.join('\n\n');
  const hookSpecificOutput = additionalContext ? { hookEventName: 'UserPromptSubmit', additionalContext } : undefined;
  if (!systemMessage && !additionalContext) return 0;
  if (await write(process.stdout, JSON.stringify({ systemMessage, hookSpecificOutput }))) return FAILED;
  if (startsTurn) markCarried(session, turn);
  return 0;
}

async function run(): Promise<number> {
  const [mode, ofSession = ''] = process.argv.slice(2);
  // Claude Code does not run this mode: the waiter does.
  if (mode === 'copy') {
    const { copyUnread } = await import('./copy-unread.js');
    await copyUnread(JSON.parse(ofSession) as Session);
    return 0;
  }
  const given = readHookArguments(process.argv.slice(2));
  if (!given) throw new Error('its arguments are not those that "agent-teams connect" writes. Run that command again.');
  const input: unknown = JSON.parse(await text(process.stdin));
  // A subagent and an in-process teammate run in the session's own process, and only this field tells them from it.
  if (!isObject(input) || input.agent_id !== undefined) return 0;
  const session = await findSession(process.env);
  if (!session) {
    const systemMessage = given.plugin && adviceIfTeamsAreOff(process.env);
    if (systemMessage) await write(process.stdout, JSON.stringify({ systemMessage }));
    return 0;
  }
  const turn = turnOf(input);
  const event = input.hook_event_name;
  if (turn && (event === 'PostToolBatch' || event === 'Stop')) forgetCarried(session, turn);
  // A turn that Claude Code starts by itself runs no prompt's hook.
  if (turn && event === 'PostToolBatch') beginTurn(session, turn);
  if (given.mode === 'wait') return wait(session);
  return given.mode === 'start' ? start(session, given) : show(session, input.prompt, turn);
}

void run()
  .catch(async (error: unknown) => {
    await write(process.stderr, `The session hook of agent-teams-sdk failed: ${messageOf(error)}\n`);
    return FAILED;
  })
  .then((code) => process.exit(code));
