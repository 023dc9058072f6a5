// Each agent's model API, as a translation to and from the Messages API, so that one scripted model serves them all.
// `read` gives the messages of a request, and `write` the server-sent events for a block of the script.
import { say } from '../support/model.js';

const fromModel = { role: 'assistant', content: [] };
const fromUser = (content) => ({ role: 'user', content });
const toolResult = (id, content) => ({ type: 'tool_result', tool_use_id: id, content });

/** What every answer of the model costs. */
export const tokens = { input: 100, output: 10 };

/**
 * The model of Codex calls tools from JavaScript that it writes. The name of the team's MCP server is random, so here
 * and for Gemini a script gives only the end of a tool's name.
 */
const codeFor = ({ name, input }) =>
  `const { name } = ALL_TOOLS.find(({ name }) => name.endsWith(${JSON.stringify(name)}));
text(await tools[name](${JSON.stringify(input)}));`;

export const responsesWire = {
  path: /^\/v1\/responses/,
  toolsOf: ({ input }) => input.flatMap(({ tools = [] }) => tools),
  read: ({ input }) =>
    input.map((item) => {
      if (item.type === 'custom_tool_call_output') return fromUser([toolResult(item.call_id, item.output)]);
      return item.type === 'message' && item.role !== 'assistant' ? fromUser(item.content) : fromModel;
    }),
  write(block, { id }) {
    const item =
      block.type === 'text'
        ? { id, type: 'message', role: 'assistant', content: [{ type: 'output_text', text: block.text }] }
        : { type: 'custom_tool_call', name: 'exec', call_id: block.id, input: codeFor(block) };
    const deltas = [
      { type: 'response.output_item.added', item: { ...item, content: [] } },
      { type: 'response.output_text.delta', item_id: id, delta: block.text },
    ];
    const usage = {
      input_tokens: tokens.input,
      output_tokens: tokens.output,
      total_tokens: tokens.input + tokens.output,
    };
    return [
      { type: 'response.created', response: { id } },
      ...(block.type === 'text' ? deltas : []),
      { type: 'response.output_item.done', item },
      { type: 'response.completed', response: { id, usage } },
    ];
  },
};

export const geminiWire = {
  path: /:streamGenerateContent/,
  toolsOf: ({ tools = [] }) => tools.flatMap(({ functionDeclarations = [] }) => functionDeclarations),
  read: ({ contents }) =>
    contents.map(({ role, parts }) => {
      if (role === 'model') return fromModel;
      return fromUser(
        parts.map(({ text = '', functionResponse: result }) =>
          result ? toolResult(/toolu_\d+/.exec(result.id)?.[0], JSON.stringify(result.response)) : say(text),
        ),
      );
    }),
  write(block, { tools }) {
    const named = ({ name }) => name.endsWith(block.name);
    const part =
      block.type === 'text'
        ? { text: block.text }
        : { functionCall: { id: block.id, name: tools.find(named)?.name ?? block.name, args: block.input } };
    const usageMetadata = {
      promptTokenCount: tokens.input,
      candidatesTokenCount: tokens.output,
      totalTokenCount: tokens.input + tokens.output,
    };
    return [{ candidates: [{ content: { role: 'model', parts: [part] }, finishReason: 'STOP' }], usageMetadata }];
  },
};
