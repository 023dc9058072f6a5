import { UnavailableError } from './unavailable-error.js';

/** An error inside the model's service. As a rule that is an outage, but one task's request can also provoke it. */
export class ServerFaultError extends UnavailableError {
  /** Unlike `instanceof`, this also works where a program has loaded both the ESM and the CommonJS build. */
  readonly isServerFault = true;
}
