import { describe, expect, it } from 'vitest';
import { crewWorld } from '../../support/worlds.js';

const CONFIG = 'teams/crew/config.json';
const failureOf = (promise) => promise.catch((error) => error);

describe('errors and warnings about a config', () => {
  it('name a missing team, and carry the suggestion as a hint', async () => {
    const { store } = await crewWorld('memory');
    const error = await failureOf(store.get('crow'));
    expect(error).toMatchObject({ code: 'TEAM_NOT_FOUND', team: 'crow', hint: 'Did you mean "crew"?' });
    expect(error.message).toMatch(/teams\. Did you mean "crew"\?$/);
  });

  it('name a team that has a folder but no config', async () => {
    const { store, remove } = await crewWorld('memory');
    remove(CONFIG);
    const hint = 'Create the team to give it one.';
    await expect(store.get('crew')).rejects.toMatchObject({ code: 'TEAM_NOT_FOUND', team: 'crew', hint });
  });

  it('name the team whose config is damaged', async () => {
    const { store, write } = await crewWorld('memory');
    write(CONFIG, '{"name":');
    await expect(store.get('crew')).rejects.toMatchObject({ code: 'CORRUPT_FILE', team: 'crew' });
  });

  it('name the team whose config is too large', async () => {
    const { newStore } = await crewWorld('memory');
    const store = newStore({ limits: { fileBytes: 10 } });
    await expect(store.get('crew')).rejects.toMatchObject({ code: 'TOO_LARGE', team: 'crew' });
  });

  it('name the team whose config stays locked', async () => {
    const { store, mkdir } = await crewWorld('memory', { lockTimeoutMs: 20 });
    mkdir(`${CONFIG}.lock`);
    const hint = 'Try again, or raise lockTimeoutMs.';
    await expect(store.addMember('crew', { name: 'carol' })).rejects.toMatchObject({
      code: 'LOCK_TIMEOUT',
      team: 'crew',
      hint,
    });
  });

  it('name the team in which a member was skipped', async () => {
    const { store, write, json, warnings } = await crewWorld('memory');
    write(CONFIG, { ...json(CONFIG), members: [7] });
    await store.get('crew');
    expect(warnings).toMatchObject([{ code: 'INVALID_MEMBER', team: 'crew' }]);
  });
});
