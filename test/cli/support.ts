import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Readable, Writable } from 'node:stream';
import { COMMANDS } from '../../src/cli/all-commands.js';
import { main } from '../../src/cli/main.js';
import { InboxClient, TaskQueue, TeamStore } from '../../src/index.js';
import { scratchFolder } from '../support/scratch.js';

function sink({ columns, failWith }) {
  const stream = new Writable({
    write(chunk, _, done) {
      if (failWith) return done(Object.assign(new Error(failWith), { code: failWith }));
      stream.text += chunk;
      stream.emit('text');
      done();
    },
  });
  /** Resolves once the stream has had this text. */
  const shows = (text) =>
    new Promise((resolve) => {
      const check = () => stream.text.includes(text) && resolve();
      stream.on('text', check);
      check();
    });
  return Object.assign(stream, { text: '', shows, isTTY: columns !== undefined, columns });
}

/** The command in this process, on an empty root. With `columns`, it writes to a terminal of that width. */
export function emptyRoot() {
  const root = scratchFolder();
  const store = new TeamStore({ root, fsync: false });
  const start = (argv, { stdin = '', env = {}, cwd = process.cwd(), columns, failWith } = {}) => {
    const [stdout, stderr] = [sink({ columns, failWith }), sink({ columns })];
    let listener;
    const host = { stdin: Readable.from([Buffer.from(stdin)]), stdout, stderr, env, cwd: () => cwd };
    const words = typeof argv === 'string' ? argv.split(' ') : argv;
    const ended = main(COMMANDS, ['--root', root, ...words], { ...host, onInterrupt: (given) => (listener = given) });
    return {
      stdout,
      stderr,
      interrupt: () => listener(),
      ended: ended.then((code) => ({ code, stdout: stdout.text, stderr: stderr.text })),
    };
  };
  const run = (argv, options) => start(argv, options).ended;
  /** The result under `--json`, or the error with its exit code. */
  const json = async (argv, options) => {
    const { code, stdout, stderr } = await run(['--json', ...(Array.isArray(argv) ? argv : argv.split(' '))], options);
    return code === 0 ? JSON.parse(stdout) : { exit: code, ...JSON.parse(stderr.trimEnd().split('\n').at(-1)) };
  };
  const put = (name, content) => {
    mkdirSync(dirname(join(root, name)), { recursive: true });
    writeFileSync(join(root, name), typeof content === 'string' ? content : JSON.stringify(content));
  };
  return { root, store, start, run, json, put };
}

/** As `emptyRoot`, with the team `review` and its members alice (blue) and bob (green). */
export async function reviewTeam() {
  const world = emptyRoot();
  const { store } = world;
  await store.create('review');
  for (const name of ['alice', 'bob']) await store.addMember('review', { name });
  const inboxOf = (name) => new InboxClient({ store, team: 'review', name });
  return { ...world, inboxOf, tasks: new TaskQueue({ store, team: 'review' }) };
}
