import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { livenessOf } from '../../../src/platform/identity/process-identity.js';
import { endProcesses } from '../../../src/platform/processes/end-processes.js';
import { identify } from '../../../src/platform/processes/known-process.js';
import { scratchFolder } from '../../support/scratch.js';

export const PATIENT = { timeout: 20_000 };
export const aliveOf = (processes) => processes.filter((each) => livenessOf(each) === 'alive');

/**
 * The source of a program that starts three processes, each of which can be found in only one way: by its parent, by its
 * session and by its environment. All four ignore SIGTERM. `started` gives their identities once they run.
 */
export function stubbornFamily() {
  const file = join(scratchFolder(), 'pids');
  const stay = `process.on('SIGTERM', () => {}); setTimeout(() => {}, 120000);
    require('fs').appendFileSync(${JSON.stringify(file)}, process.pid + '\\n');`;
  const start = (source, options) =>
    `require('child_process').spawn(process.execPath, ['-e', ${JSON.stringify(source)}], { stdio: 'inherit', ${options} }).unref();`;
  const others = [
    start(stay, 'detached: true, env: {}'),
    start(start(stay, 'env: {}'), ''),
    start(start(stay, 'detached: true'), ''),
  ].join('\n');
  const pids = () => (existsSync(file) ? readFileSync(file, 'utf8').split('\n').filter(Boolean).map(Number) : []);
  const started = async (count = 4) => {
    await expect.poll(pids, PATIENT).toHaveLength(count);
    const processes = await Promise.all(pids().map(identify));
    onTestFinished(() => endProcesses(processes, 100));
    expect(aliveOf(processes)).toHaveLength(count);
    return processes;
  };
  return { source: others + stay, others, started };
}
