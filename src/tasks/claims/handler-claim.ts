import { AsyncLocalStorage } from 'node:async_hooks';

/**
 * The id of the claim under which the calling `onTask` runs. A handler may claim its own task again, to lengthen the
 * lease. A new id would make its bot take the task for lost, and start it over without end.
 */
export const handlerClaim = new AsyncLocalStorage<string | undefined>();
