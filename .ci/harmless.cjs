// What the build gives proper-lockfile and write-file-atomic in place of signal-exit, which listens for 18 signals and
// replaces `process.emit`, and in place of worker_threads, which wraps `process.chdir`.

// proper-lockfile calls signal-exit as it loads. src/storage/lock-directory.ts cleans up its locks instead.
module.exports = () => undefined;
module.exports.onExit = require('../src/platform/exit-cleanup.js').cleanUpAtExit;
// write-file-atomic wants a thread's id for a file name that is unique here anyway.
module.exports.threadId = 0;
