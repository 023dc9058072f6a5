// Commands for a POSIX shell. A file is given as the name of an environment variable that holds its path, so that the
// path never becomes part of the command's text.

/**
 * If the file exists, prints it to stderr, removes it and exits with `exitCode`. The file is renamed first, so that it
 * is printed only once, and a newer file under the same name is not removed unread. If the command `keepIf` succeeds,
 * the file is printed and stays.
 */
export function failWithFileCommand(variable: string, exitCode: number, keepIf: string): string {
  return [
    `f=$${variable}`,
    '[ -e "$f" ] || exit 0',
    `if ${keepIf}; then text=$(cat "$f" 2>/dev/null) || exit 0; printf %s "$text" >&2; exit ${exitCode}; fi`,
    'mv "$f" "$f.$$" 2>/dev/null || exit 0',
    'cat "$f.$$" >&2',
    'rm -f "$f.$$"',
    `exit ${exitCode}`,
  ].join('; ');
}

/**
 * Succeeds if the line of JSON on stdin has `key` ahead of the key `before`, whose value may hold any keys at all. Text
 * inside a string cannot match, since its quotes are escaped. Both keys must be plain words.
 */
export function inputHasKeyCommand(key: string, before: string): string {
  return `LC_ALL=C sed 's/"${before}" *:.*//' | grep -q '[{,] *"${key}" *:'`;
}

/** Writes the id of the process that started the shell to the file. */
export function writeParentPidCommand(variable: string): string {
  return `echo $PPID >"$${variable}"`;
}

export function removeFileCommand(variable: string): string {
  return `rm -f "$${variable}"`;
}
