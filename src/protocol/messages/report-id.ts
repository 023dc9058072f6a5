/** Starts the id of a message that the SDK words for a member, such as news of a failure. It answers no question. */
export const REPORT_ID_PREFIX = 'report-';
