import { expectTrueHistory } from '../invariants.js';
import { writes } from './writes.js';

const checkAtEnd = (fake) => expectTrueHistory(fake, { catchUp: true });

/** One of `writes`, in a team that keeps history. */
function withHistory(name) {
  const prepare = (fake) => fake.openStore().keepHistory(fake.team);
  return [`${name}, with history`, { ...writes[name], prepare, checkAtEnd }];
}

/** The writes to a history, in the form of `writes`. `checkAtEnd` runs once the next process has written too. */
export const historyWrites = Object.fromEntries(
  ['send', 'archive', 'complete', 'delete a task', 'updateMember'].map(withHistory),
);
