import { expectTrueHistory } from '../invariants.js';
import { writes } from './writes.js';

const checkAtEnd = (fake) => expectTrueHistory(fake, { catchUp: true });

/** One of `writes`, in a team that keeps history. */
function withHistory(name) {
  const prepare = (fake) => fake.openStore().keepHistory(fake.team);
  return [`${name}, with history`, { ...writes[name], prepare, checkAtEnd }];
}

/** How far the history has come: there is none, it has begun, or it holds the whole team with its four tasks. */
async function stage({ store, team }) {
  try {
    const events = await store.history(team);
    return events.filter(({ type }) => type === 'task:created').length === 4 ? 'whole' : 'begun';
  } catch (error) {
    if (error.message.includes('keeps no history')) return 'none';
    throw error;
  }
}

/** The writes to a history, in the form of `writes`. `checkAtEnd` runs once the next process has written too. */
export const historyWrites = {
  keepHistory: {
    write: ({ store, team }) => store.keepHistory(team),
    look: stage,
    states: ['none', 'begun', 'whole'],
    again: true,
    checkAtEnd,
  },
  ...Object.fromEntries(['send', 'archive', 'complete', 'delete a task', 'updateMember'].map(withHistory)),
};
