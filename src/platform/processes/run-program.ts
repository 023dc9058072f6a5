import { execFile } from 'node:child_process';
import { promisify } from 'node:util';

/** Runs a program to its end, with no shell, and gives its output. It rejects on any exit code but 0. */
export const runProgram = promisify(execFile);
