import type { MacIdentity } from '../mac-identity.js';

/** A process's identity, with its start time from `ps` or PowerShell on a system that has no /proc. */
export interface KnownProcess extends MacIdentity {
  psStart?: string | undefined;
}
