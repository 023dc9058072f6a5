/** The start of the id of a report that the SDK writes in a member's name. `ask` never takes such a report for an answer. */
export const REPORT_ID_PREFIX = 'sdk-report-';
