import type { Task } from '../../../protocol/task-file.js';
import { internalsOf } from '../../../teams/store-internals.js';
import { copyJson } from '../../../util/check-input.js';
import { SharedRun } from '../../../util/async/shared-run.js';
import { rethrowUnlessLost } from './lost-claim.js';
import type { TeammateContext } from '../teammate-context.js';

/** Writes a handler's progress in order. Values that come faster than they can be written replace each other. */
export class ProgressWriter {
  #latest: unknown;
  readonly #writes: SharedRun<unknown>;

  constructor(
    private readonly context: TeammateContext,
    { id, claimId }: Task,
  ) {
    const { agent, tasks } = context;
    const write = () =>
      tasks.setProgress(id, { owner: agent.name, claimId, progress: this.#latest }).catch(rethrowUnlessLost);
    this.#writes = new SharedRun(() => agent.attempt(`record its progress on task ${id}`, write, { taskId: id }));
  }

  /** It throws at once for a value that is not JSON, since a rejection that no one awaits would end the process. */
  readonly report = (value: unknown): Promise<void> => {
    this.#latest = copyJson(value, 'progress', internalsOf(this.context.agent.store).limits.depth);
    return this.#writes.run().then(() => undefined);
  };

  /** Resolves once all that was reported is written. */
  async settled(): Promise<void> {
    await this.#writes.settled();
  }
}
