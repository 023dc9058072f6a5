/** The id of the user that this process runs as. Windows has no such ids. */
export function currentUserId(): number | undefined {
  return process.getuid?.();
}

/** Whether a file's owner is not this process's user. On Windows the answer is always no. */
export function belongsToAnotherUser({ uid }: { uid: number }): boolean {
  return uid !== (currentUserId() ?? uid);
}
