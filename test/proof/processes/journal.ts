// One file that all processes of a run append to. An append is atomic and survives a SIGKILL, so the file gives the
// order in which things happened.
import { appendFileSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

export function record(root, entry) {
  appendFileSync(join(root, 'journal.jsonl'), `${JSON.stringify({ ...entry, at: Date.now() })}\n`);
}

/** Gives a function that lists the entries of one kind, or those of them that have the given fields. */
export function readJournal(root) {
  const lines = readFileSync(join(root, 'journal.jsonl'), 'utf8').split('\n').slice(0, -1);
  const entries = lines.map((line, place) => ({ ...JSON.parse(line), place }));
  return (event, fields = {}) =>
    entries.filter((entry) => Object.entries({ event, ...fields }).every(([key, value]) => entry[key] === value));
}
