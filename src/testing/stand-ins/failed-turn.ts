/**
 * Throw it in a handler of a teammate stand-in to end the turn as Claude Code does after an error of the API. The lead
 * gets an idle notice with the message as its `failureReason`, a task stays in progress, and the stand-in goes on.
 * In a `scriptedRuntime` it fails the turn, as a real runtime's error does.
 */
export class FailedTurn extends Error {
  /** Always `FailedTurn`. */
  override readonly name = 'FailedTurn';
}
