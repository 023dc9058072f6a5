import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { Teammate } from '../../src/index.js';
import { emptyWorld } from './support.js';

test('plain Python leads a team over stdio, and stdout carries only the answers', async () => {
  const { store, argsFor } = emptyWorld();
  await store.create('crew');
  const onTask = ({ metadata }) => ({ words: metadata.words.split(' ') });
  const bot = new Teammate({ store, team: 'crew', name: 'bot', onTask });
  await bot.start();
  onTestFinished(() => bot.close());
  const args = ['test/mcp/orchestrator.py', process.execPath, ...argsFor('team-lead')];
  const { stdout, stderr } = await promisify(execFile)('python3', args);
  expect(JSON.parse(stdout)).toEqual({ result: { words: ['één', 'twee'] }, rest: '', exit: 0 });
  expect(stderr).toBe('');
});
