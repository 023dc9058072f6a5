// A bot that dies of the message or request "poison". It logs each run of a handler to the file that it is given.
import { appendFileSync, existsSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import { z } from 'zod';
import { defineMessage, Teammate, TeamStore } from '../../../dist/index.js';

const [root, team, log] = process.argv.slice(2);
async function handle(text) {
  appendFileSync(log, `${text}\n`);
  if (text === 'poison') process.exit(9);
  await setTimeout(20);
  return text;
}
// Requests run side by side, so either can start or end first. In its first life the bot must die with both in hand.
const isFirstLife = !existsSync(log);
async function serve(text) {
  while (text === 'poison' && !existsSync(log)) await setTimeout(5);
  const answer = await handle(text);
  return isFirstLife ? new Promise(() => undefined) : answer;
}
const bot = new Teammate({
  store: new TeamStore({ root, fsync: false, onWarning() {} }),
  team,
  name: 'bot',
  messageConcurrency: 2,
  onMessage: ({ body }) => (body === 'stop' ? void bot.close() : handle(body)),
  handlers: [defineMessage('echo', z.string(), { reply: z.string() }).handler(serve)],
});
await bot.run();
