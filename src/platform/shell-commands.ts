// Commands for a POSIX shell. Each takes the name of an environment variable that holds a file's path, so that the path
// never becomes part of the command's text.

/**
 * If the file exists, prints it to stderr, removes it and exits with `exitCode`. The file is renamed first, so that it
 * is printed only once, and a newer file under the same name is not removed unread.
 */
export function failWithFileCommand(variable: string, exitCode: number): string {
  return `f=$${variable}; mv "$f" "$f.$$" 2>/dev/null || exit 0; cat "$f.$$" >&2; rm -f "$f.$$"; exit ${exitCode}`;
}

/** Writes the id of the process that started the shell to the file. */
export function writeParentPidCommand(variable: string): string {
  return `echo $PPID >"$${variable}"`;
}

export function removeFileCommand(variable: string): string {
  return `rm -f "$${variable}"`;
}
