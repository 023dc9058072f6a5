import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it, onTestFinished, vi } from 'vitest';
import { watchOnDisk } from '../../../src/storage/watch/disk-watch.js';
import { scratchFolder } from '../../support/scratch.js';

it('reports a changed file by name although CHOKIDAR_USEPOLLING is set', async () => {
  vi.stubEnv('CHOKIDAR_USEPOLLING', '1');
  onTestFinished(() => vi.unstubAllEnvs());
  const folder = scratchFolder();
  const names = [];
  onTestFinished(await watchOnDisk(folder, (name) => names.push(name)));
  writeFileSync(join(folder, 'a.json'), '[]');
  await vi.waitFor(() => expect(names).toContain('a.json'), { timeout: 10_000 });
});
