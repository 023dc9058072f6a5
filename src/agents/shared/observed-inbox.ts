export type { Sending } from '../../teams/client-hooks.js';
