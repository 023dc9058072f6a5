// A user's program for hosts.test.ts. Each step gives its result, or the message of its error.
const { join } = require('node:path');

// An ACP agent that starts the team's server with only the variables that it is given, and answers with its name.
const AGENT = `
  const say = (message) => console.log(JSON.stringify({ jsonrpc: '2.0', ...message }));
  let server;
  require('readline').createInterface(process.stdin).on('line', (line) => {
    const { id, method, params } = JSON.parse(line);
    if (method === 'initialize') say({ id, result: { protocolVersion: params.protocolVersion } });
    if (method === 'session/new') [server] = params.mcpServers, say({ id, result: { sessionId: 's' } });
    if (method !== 'session/prompt') return;
    const env = Object.fromEntries(server.env.map(({ name, value }) => [name, value]));
    const { status, stderr } = require('child_process').spawnSync(server.command, server.args, { env });
    const content = { type: 'text', text: status === 0 ? 'The server ran.' : String(stderr) };
    say({ method: 'session/update', params: { sessionId: 's', update: { sessionUpdate: 'agent_message_chunk', content } } });
    say({ id, result: { stopReason: 'end_turn' } });
  });`;

const members = ({ acp, command }) => ({
  bot: { onMessage: ({ body }, { reply }) => reply(body.toUpperCase()) },
  command: { runtime: command({ command: process.execPath, args: ['-p', '6 * 7'] }) },
  acp: { runtime: acp({ command: process.execPath, args: ['-e', AGENT] }) },
});

async function ask(sdk, name, options) {
  const { TeamLead, Teammate, TeamStore } = sdk;
  const store = new TeamStore({ root: join(process.env.HOME, name), ...options });
  const lead = new TeamLead({ store, team: 'crew' });
  const member = new Teammate({ store, team: 'crew', name, ...members(sdk)[name] });
  try {
    await lead.start();
    await member.start();
    return await lead.ask(name, 'hello');
  } catch (error) {
    return error.message;
  } finally {
    await member.close();
    await lead.close();
  }
}

exports.askEach = async (sdk, options) => ({
  bot: await ask(sdk, 'bot', options),
  command: await ask(sdk, 'command', options),
  acp: await ask(sdk, 'acp', options),
});
