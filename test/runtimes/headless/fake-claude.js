// Speaks just enough stream-json to misbehave. FAKE_START says how it starts, and each prompt how its turn goes.
import { writeFileSync } from 'node:fs';
import { createInterface } from 'node:readline';

const print = (line) => console.log(JSON.stringify(line));
const result = (fields) => print({ type: 'result', subtype: 'success', is_error: false, result: 'Done', ...fields });
const die = () => (console.error('Out of luck'), process.exit(3));
const start = process.env.FAKE_START;
writeFileSync('started', JSON.stringify({ pid: process.pid, args: process.argv.slice(2) }));
if (start === 'die') die();
console.log('Welcome to something else');
if (start === 'rubbish') process.exit();

const turns = {
  die,
  hang: () => writeFileSync('hanging', ''),
  'bad result': () => print({ type: 'result' }),
  ask: () => {
    const request = { subtype: 'can_use_tool', tool_name: 'Bash', input: { command: 'ls' } };
    print({ type: 'control_request', request_id: 'asked', request });
  },
};

for await (const text of createInterface({ input: process.stdin })) {
  const { type, request, request_id, response, uuid, message } = JSON.parse(text);
  if (type === 'control_response') result({ result: JSON.stringify(response.response) });
  if (request?.subtype === 'initialize' && !start)
    print({ type: 'control_response', response: { subtype: 'success', request_id } });
  if (request?.subtype === 'get_usage')
    print({ type: 'control_response', response: { subtype: 'success', request_id, response: { session: {} } } });
  if (type !== 'user') continue;
  const prompt = message.content[0].text;
  if (prompt === 'late') result({ result: 'About something else' });
  print({ type: 'user', uuid });
  print({ type: 'news_from_a_later_version' });
  const { lines = [], ...fields } = prompt.startsWith('{') ? JSON.parse(prompt) : {};
  lines.forEach(print);
  if (turns[prompt]) turns[prompt]();
  else result(fields);
}
