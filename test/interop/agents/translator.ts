import { once } from 'node:events';
import { createServer, request as post } from 'node:http';
import { json } from 'node:stream/consumers';

/** Serves one of `wires.ts` on `socket`, with the answers of the scripted model at `modelSocket`. */
export async function startTranslator(wire, socket, modelSocket) {
  async function translate(request, response) {
    if (!wire.path.test(request.url)) return response.writeHead(404).end();
    const body = await json(request);
    const tools = wire.toolsOf(body);
    const asked = post({ socketPath: modelSocket, path: '/v1/messages', method: 'POST' });
    const [answer] = await once(asked.end(JSON.stringify({ tools, messages: wire.read(body) })), 'response');
    const { id, content, error } = await json(answer);
    if (error) throw Object.assign(new Error(error.message), { code: answer.statusCode });
    const events = wire.write(content[0], { tools, id }).map((event) => `data: ${JSON.stringify(event)}\n\n`);
    response.writeHead(200, { 'content-type': 'text/event-stream' }).end(events.join(''));
  }

  const server = createServer((request, response) =>
    translate(request, response).catch(({ message, code }) => {
      const status = typeof code === 'number' ? code : 400;
      const error = { code: status, status: 'INVALID_ARGUMENT', type: 'invalid_request_error', message };
      response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify({ error }));
    }),
  );
  await once(server.listen(socket), 'listening');
  return {
    close() {
      server.close();
      server.closeAllConnections();
    },
  };
}
