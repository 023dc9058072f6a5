/** A task as the SDK hands it out: pending, with no owner and no failures. */
export function task(id, more = {}) {
  const state = { attempts: 0, maxAttempts: 3, failed: false };
  return {
    id,
    subject: `task ${id}`,
    description: '',
    status: 'pending',
    blocks: [],
    blockedBy: [],
    ...state,
    ...more,
  };
}

/** The fields of a task that `owner` works on, with a lease if it has an end. */
export function heldBy(owner, expiresAt) {
  return { status: 'in_progress', owner, ...(expiresAt && { lease: { owner, expiresAt, durationMs: 100 } }) };
}

export const GIVEN_UP = { failed: true, attempts: 3 };

/** A list by id. A bare id stands for a file that cannot be read. */
export const listOf = (...tasks) => new Map(tasks.map((each) => (each.id ? [each.id, each] : [each, undefined])));
