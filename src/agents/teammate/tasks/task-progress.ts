import type { Task } from '../../../protocol/task-file.js';
import { copyJson } from '../../../util/check-input.js';
import { SharedRun } from '../../../util/async/shared-run.js';
import { rethrowUnlessLost } from './lost-claim.js';
import type { TeammateContext } from '../teammate-context.js';

/** Writes a handler's progress in order. Values that come faster than they can be written replace each other. */
export function progressWriter({ agent, tasks }: TeammateContext, { id, claimId }: Task) {
  let latest: unknown;
  const write = () => tasks.setProgress(id, { owner: agent.name, claimId, progress: latest }).catch(rethrowUnlessLost);
  const writes = new SharedRun(() => agent.attempt(`record its progress on task ${id}`, write, { taskId: id }));
  return {
    // It throws at once for a value that is not JSON, since a rejection that no one awaits would end the process.
    progress: (value: unknown): Promise<void> => {
      latest = copyJson(value, 'progress', agent.files.limits.depth);
      return writes.run().then(() => undefined);
    },
    settled: () => writes.settled(),
  };
}
