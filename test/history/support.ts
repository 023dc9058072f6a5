import { onTestFinished } from 'vitest';
import { keepHistory } from '../../src/history/keep-history.js';
import { readHistory } from '../../src/history/read-history.js';
import { recordHistory } from '../../src/history/record-history.js';
import { internalsOf } from '../../src/teams/store-internals.js';
import { crewWorld } from '../support/worlds.js';

export const LOG = 'agent-teams-sdk/history/crew/000001.jsonl';
export const OPENING = ['team:created crew', 'member:joined team-lead', 'member:joined alice', 'member:joined bob'];

export const keep = (store) => keepHistory(internalsOf(store), 'crew');

export async function eventsOf({ store }, options?) {
  const events = [];
  for await (const event of readHistory(internalsOf(store), 'crew', options)) events.push(event);
  return events;
}

export const brief = ({ type, team, message, task, member }) =>
  `${type} ${message?.body ?? task?.subject ?? member?.name ?? team}`;

/** What has happened since the history was turned on. */
export const story = async (world) => (await eventsOf(world)).slice(OPENING.length).map(brief);

export async function keptWorld(kind, options?) {
  const world = await crewWorld(kind, options);
  await keep(world.newStore());
  return world;
}

export async function record(world) {
  const recorder = await recordHistory(world.newStore(), 'crew');
  onTestFinished(() => recorder.close());
  return recorder;
}
