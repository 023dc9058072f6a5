import { defineTask, TaskQueue, Teammate, TeamStore } from 'agent-teams-sdk';
import * as z from 'zod';
import { atMost, inTurns, newTeam, printTable, root } from './support.js';

const TASKS = 300;
const review = defineTask('review', z.object({ path: z.string() }), { result: z.object({ problems: z.number() }) });
const work = () => ({ problems: 0 });

/** The time for each task, from its creation to the end of the wait for it. */
async function msPerTask(taskFor, options) {
  const { team, remove } = await newTeam();
  const store = new TeamStore({ root });
  const tasks = new TaskQueue({ store, team });
  const bot = new Teammate({ store, team, name: 'reviewer', idleNotices: false, ...options });
  await bot.start();
  const start = performance.now();
  const created = await tasks.createMany(Array.from({ length: TASKS }, (_, index) => taskFor(`file-${index}.ts`)));
  const ended = await tasks.waitForAll(Object.values(created));
  const ms = performance.now() - start;
  await bot.close();
  await remove();
  if (ended.some(({ outcome }) => outcome !== 'completed')) throw new Error('A task was not completed.');
  return ms / TASKS;
}

export async function typedTasks() {
  const { plain, typed } = await inTurns(3, {
    plain: () => msPerTask((key) => ({ key, subject: `review ${key}` }), { claim: () => true, onTask: work }),
    typed: () => msPerTask((key) => review.create({ path: key }, { key }), { handlers: [review.handler(work)] }),
  });
  printTable(`${TASKS} tasks that one bot does, ms for each`, [
    { Plain: plain, Typed: typed, Ratio: atMost(typed / plain, 1.3) },
  ]);
}
