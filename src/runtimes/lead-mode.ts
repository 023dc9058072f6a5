import { livenessOf } from '../platform/identity/process-identity.js';
import type { TeamConfig } from '../protocol/team-config.js';

/** The permission mode that a team's lead has chosen for its teammates. The choice ends with the lead's process. */
export function leadModeOf({ leadProcess }: TeamConfig): string | undefined {
  const mode = leadProcess && 'permissionMode' in leadProcess ? leadProcess.permissionMode : undefined;
  return typeof mode === 'string' && /^\w[\w-]*$/.test(mode) && livenessOf(leadProcess) !== 'dead' ? mode : undefined;
}
