// Runs one real client: `enclose.js MODEL_SOCKET COMMAND...`. The client may be in a network namespace with nothing
// but loopback, so its model is a port opened here and relayed to the test's Unix socket.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { pipeline } from 'node:stream';

const [modelSocket, command, ...args] = process.argv.slice(2);

const relay = createServer((client) => pipeline(client, connect(modelSocket), client, () => {}));
await once(relay.listen(0, '127.0.0.1'), 'listening');

const allowed = /^(PATH|TERM|HOME|ANTHROPIC_API_KEY|CLAUDE_.*|AGENT_TEAMS_.*|DISABLE_AUTOUPDATER|ENABLE_TOOL_SEARCH)$/;
const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => allowed.test(name)));
env.ANTHROPIC_BASE_URL = `http://127.0.0.1:${relay.address().port}`;

const client = spawn(command, args, { env, stdio: 'inherit' });
for (const signal of ['SIGHUP', 'SIGINT', 'SIGTERM']) process.on(signal, () => client.kill(signal));
client.on('exit', (code) => process.exit(code ?? 1));
