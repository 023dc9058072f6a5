import type { RecordedProcess } from '../identity/recorded-process.js';

/** A process's identity, with its start time from `ps` or PowerShell on a system that has no /proc. */
export interface KnownProcess extends RecordedProcess {
  psStart?: string | undefined;
}
