export { isTeamsError, TeamsError, TeamsWarning } from './errors.js';
export type { FilePosition, TeamsErrorCode, TeamsErrorDetails, TeamsWarningCode } from './errors.js';
