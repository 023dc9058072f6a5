export { doctor } from './doctor.js';
export type { DoctorOptions } from './doctor.js';
export type { Finding, FindingCode } from './finding.js';
