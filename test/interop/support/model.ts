import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { until } from './until.js';

export const say = (text) => ({ type: 'text', text });
export const use = (name, input) => ({ type: 'tool_use', name, input });
/** A tool call with words before it. */
export const sayAndUse = (text, name, input) => ({ ...use(name, input), words: say(text) });
export const refuse = (message, { status = 400, type = 'invalid_request_error', headers = {} } = {}) => ({
  type: 'error',
  error: { type, message },
  status,
  headers,
});

function textOf(content) {
  if (typeof content === 'string') return content;
  return (content ?? []).map((block) => block.text ?? textOf(block.content)).join('\n');
}

export const inputOf = (messages) =>
  messages
    .filter(({ role }) => role !== 'assistant')
    .map(({ content }) => textOf(content))
    .join('\n');

function eventsOf(block, index) {
  const [empty, delta] =
    block.type === 'text'
      ? [say(''), { type: 'text_delta', text: block.text }]
      : [
          { ...block, input: {} },
          { type: 'input_json_delta', partial_json: JSON.stringify(block.input) },
        ];
  return [
    { type: 'content_block_start', index, content_block: empty },
    { type: 'content_block_delta', index, delta },
    { type: 'content_block_stop', index },
  ];
}

function stream(response, message) {
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  for (const event of [
    { type: 'message_start', message: { ...message, content: [], stop_reason: null } },
    ...message.content.flatMap(eventsOf),
    { type: 'message_delta', delta: { stop_reason: message.stop_reason }, usage: message.usage },
    { type: 'message_stop' },
  ]) {
    response.write(`event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`);
  }
  response.end();
}

/**
 * A Messages API that answers from a script. `on(cue, ...steps)` plays its steps, one for each request, from the first
 * time that new input holds the cue. A step is `say(…)`, `use(…)`, `refuse(…)`, which answers with an error, or a function of
 * the new input that gives one.
 */
export async function startModel(socket) {
  const scripts = [];
  const running = new Map();
  const requests = [];
  let calls = 0;

  async function answer(body) {
    // Titles and the like.
    if (!body.tools?.length) return say('untitled');
    requests.push(body);
    const fresh = body.messages.slice(body.messages.findLastIndex(({ role }) => role === 'assistant') + 1);
    const input = inputOf(fresh);
    const answered = fresh.flatMap(({ content }) => content).find((block) => running.has(block.tool_use_id));
    let script = running.get(answered?.tool_use_id);
    script?.results.push(textOf(answered.content));
    if (!script?.steps.length) script = scripts.find(({ cue, started }) => !started && input.includes(cue));
    if (!script) return say('ok');

    // A client tries a refused request again in other forms, so the refusal stays in the script.
    if (script.steps[0]?.type === 'error') return script.steps[0];
    script.started = true;
    const step = script.steps.shift();
    const block = typeof step === 'function' ? await step(input) : step;
    if (block.type !== 'tool_use') return block;
    const id = `toolu_${String(++calls).padStart(24, '0')}`;
    running.set(id, script);
    return { ...block, id };
  }

  const server = createServer(async (request, response) => {
    if (request.method !== 'POST' || request.url.split('?')[0] !== '/v1/messages') return response.writeHead(404).end();
    // A client that is stopped at the end of a test can leave half a request.
    const body = await json(request).catch(() => undefined);
    if (!body) return response.destroy();
    const { words, status, headers: more, ...block } = await answer(body);
    const headers = { 'content-type': 'application/json' };
    if (block.type === 'error') return response.writeHead(status, { ...headers, ...more }).end(JSON.stringify(block));
    const message = {
      id: `msg_${++calls}`,
      type: 'message',
      role: 'assistant',
      model: body.model,
      content: words ? [words, block] : [block],
      stop_reason: block.type === 'text' ? 'end_turn' : 'tool_use',
      usage: { input_tokens: 10, output_tokens: 10 },
    };
    if (body.stream) stream(response, message);
    else response.writeHead(200, headers).end(JSON.stringify(message));
  });
  await once(server.listen(socket), 'listening');

  return {
    requests,
    on(cue, ...steps) {
      const script = { cue, steps, results: [], started: false };
      scripts.push(script);
      return {
        /** What the first `count` tool calls of this script returned to the model. */
        results: (count = 1) =>
          until(`${count} tool results after "${cue}"`, () => script.results.length >= count && script.results),
      };
    },
    /** Resolves with all the input of the first conversation that holds `text`. */
    hears: (text) =>
      until(`the model to be told "${text}"`, () =>
        requests.map(({ messages }) => inputOf(messages)).find((input) => input.includes(text)),
      ),
    close() {
      server.close();
      server.closeAllConnections();
    },
  };
}
