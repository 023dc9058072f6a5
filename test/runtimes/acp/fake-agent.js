// A small agent of the Agent Client Protocol. Its argument is a JSON script:
//   start: how it misbehaves at its start, if at all
//   authMethods, session: what it offers in its answers to `initialize` and `session/new`
//   loadSession: whether it can load a conversation
//   turns: for each prompt, a list of steps
//   log:   a file that gets each message that it receives, and the ids of its processes
import { spawn } from 'node:child_process';
import { appendFileSync } from 'node:fs';
import { createInterface } from 'node:readline';

const {
  start,
  loadSession,
  turns = [],
  log,
  session,
  authMethods = [{ id: 'key', name: 'API key' }],
} = JSON.parse(process.argv[2]);
const note = (entry) => appendFileSync(log, `${JSON.stringify(entry)}\n`);
const send = (message) => process.stdout.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
const update = (fields) => send({ method: 'session/update', params: { sessionId: 's', update: fields } });
const say = (text) => update({ sessionUpdate: 'agent_message_chunk', content: { type: 'text', text } });
const OPTIONS = ['allow_always', 'allow_once', 'reject_always', 'reject_once'];
const answers = new Map();
let server;
let isSignedIn = start !== 'signed-out' && start !== 'authenticate';
let onCancel = () => {};

function ask({ kinds = OPTIONS, ...params }) {
  const id = `ask-${answers.size}`;
  const options = kinds.map((kind) => ({ kind, optionId: kind, name: kind }));
  send({ id, method: 'session/request_permission', params: { sessionId: 's', options, ...params } });
  return new Promise((resolve) => answers.set(id, resolve));
}

async function takeTurn(id) {
  for (const step of JSON.parse(JSON.stringify(turns.shift()).replaceAll('$SERVER', server))) {
    if (step.say) say(step.say.repeat(step.times ?? 1));
    if (step.update) update(step.update);
    if (step.print) console.log(step.print);
    if (step.ask) {
      const { outcome } = await ask(step.ask);
      if (!step.silently) say(outcome.optionId ?? outcome.outcome);
    }
    if (step.run) note({ commandPid: spawn(process.execPath, ['-e', 'setInterval(() => {}, 1e3)']).pid });
    if (step.die) return process.stderr.write(step.die, () => process.exit(3));
    if (step.error) return send({ id, error: step.error });
    if (step.late) {
      send({ id, result: { stopReason: 'end_turn' } });
      return step.late.forEach((text, index) => setTimeout(say, 20 * (index + 1), text));
    }
    if (step.end) return send({ id, result: step.end });
    if (step.hang) return;
    if (step.untilCancel) return void (onCancel = () => send({ id, result: { stopReason: step.untilCancel } }));
  }
  send({ id, result: { stopReason: 'end_turn' } });
}

note({ pid: process.pid });
// Like Gemini CLI, it runs on when its stdin closes.
setInterval(() => {}, 1000);
if (start) console.error(`stderr of ${start}`);
if (start === 'die') process.exit(2);
if (start === 'banner') console.log('Welcome to the agent!');

createInterface({ input: process.stdin }).on('line', (line) => {
  const message = JSON.parse(line);
  const { id, method, params } = message;
  note(message);
  if (start === 'hang') return;
  if (method === 'initialize') {
    send({
      id,
      result: { protocolVersion: start === 'version' ? 99 : 1, authMethods, agentCapabilities: { loadSession } },
    });
  } else if (method === 'authenticate') {
    isSignedIn = start !== 'signed-out';
    send(isSignedIn ? { id, result: {} } : { id, error: { code: -32603, message: 'No key is set' } });
  } else if (method === 'session/new') {
    if (!isSignedIn) return send({ id, error: { code: -32000, message: 'Authentication required' } });
    server = params.mcpServers[0].name;
    const availableModes = ['read-only', 'auto'].map((mode) => ({ id: mode, name: mode }));
    send({ id, result: { sessionId: 's', ...(session ?? { modes: { currentModeId: 'read-only', availableModes } }) } });
  } else if (method === 'session/load') {
    server = params.mcpServers[0].name;
    say('Replayed words');
    send({ id, result: {} });
  } else if (method === 'session/set_mode') send({ id, result: {} });
  else if (method === 'session/set_config_option') send({ id, result: session });
  else if (method === 'session/prompt') void takeTurn(id);
  else if (method === 'session/cancel') onCancel();
  else answers.get(id)?.(message.result);
});
