// The guard's program, which the build bundles into `GUARD_SOURCE`.
import { createInterface } from 'node:readline';
import { endFamily } from './end-processes.js';
import type { GuardReport } from './guard.js';
import { livesOnWindows } from './known-process.js';

process.title = 'agent-teams guard';
// A signal that is sent to many processes at once must not end the guard before it has done its work.
for (const signal of ['SIGTERM', 'SIGINT', 'SIGHUP']) process.on(signal, () => undefined);

let lastReport: GuardReport = [];
createInterface({ input: process.stdin })
  .on('line', (line) => {
    try {
      lastReport = JSON.parse(line) as GuardReport;
    } catch {
      // The host died in the middle of this line, so the one before it counts.
    }
  })
  .on('close', () => {
    for (const { roots, life } of lastReport) {
      // The host held the ids of its running children until a moment ago.
      if (life) for (const root of roots) livesOnWindows.set(root, { until: Date.now(), ...life });
    }
    void Promise.allSettled(lastReport.map((family) => endFamily(family)));
  });
