import { listCommand, LISTED_PROCESS, MS_FROM_1601_TO_1970 } from '../windows-system.js';
import { FAMILY_GRACE_MS, MOST_ROUNDS } from './process-family.js';
import { LIST_TIMEOUT_MS } from './windows-processes.js';

/** Finds the processes as `processesOf` does. */
const END_ON_POSIX = String.raw`
const fs = require('node:fs');
const read = (path) => attempt(() => fs.readFileSync(path, 'latin1'), '');
const ps = (...args) =>
  attempt(() => require('node:child_process').execFileSync('ps', ['-A', ...args], { maxBuffer: Infinity }), '')
    .toString().split('\n');

function table() {
  if (read('/proc/self/stat')) {
    return fs.readdirSync('/proc').filter(Number).flatMap((pid) => {
      const stat = read('/proc/' + pid + '/stat');
      const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
      const has = (mark) => ('\0' + read('/proc/' + pid + '/environ')).includes('\0' + mark + '=');
      return stat && fields[0] !== 'Z' ? [{ pid: +pid, parent: +fields[1], leader: +fields[3], start: fields[19], has }] : [];
    });
  }
  const environments = ps('-Eww', '-o', 'pid=', '-o', 'command=');
  return ps('-o', 'pid=', '-o', 'ppid=', '-o', 'pgid=', '-o', 'lstart=').flatMap((line) => {
    const [, pid, parent, leader, start] = /^\s*(\d+)\s+(\d+)\s+(\d+)\s+(.*\S)/.exec(line) ?? [];
    const has = (mark) => environments.some((each) => parseInt(each) === +pid && each.includes(' ' + mark + '='));
    return pid ? [{ pid: +pid, parent: +parent, leader: +leader, start, has }] : [];
  });
}

const asked = new Set();
const keyOf = (row) => row.pid + ' ' + row.start;
function find(families) {
  const rows = table();
  const found = new Set(rows.filter((row) => asked.has(keyOf(row))));
  for (const { mark, root } of families) {
    const isIdReused = rows.some((row) => row.pid === root?.pid && row.start !== (root.procStart ?? root.psStart));
    for (const row of rows) if ((row.leader === root?.pid && !isIdReused) || row.has(mark)) found.add(row);
  }
  for (const { pid } of found) for (const row of rows) if (row.parent === pid || row.leader === pid) found.add(row);
  return [...found];
}

async function end(families) {
  const killAt = performance.now() + ${FAMILY_GRACE_MS};
  for (let kills = 0; kills < ${MOST_ROUNDS}; ) {
    const left = find(families);
    if (left.length === 0) return;
    const isLate = performance.now() > killAt;
    if (isLate) kills++;
    for (const row of left) {
      if (isLate || !asked.has(keyOf(row))) attempt(() => process.kill(row.pid, isLate ? 'SIGKILL' : 'SIGTERM'));
      asked.add(keyOf(row));
    }
    await new Promise((resolve) => setTimeout(resolve, 100));
  }
}
`;

/** Finds the processes as `treesOnWindows` does. The host held the ids of its running children until a moment ago. */
const endOnWindows = () => String.raw`
function end(families) {
  const now = Date.now();
  const options = { encoding: 'utf8', windowsHide: true, timeout: ${LIST_TIMEOUT_MS}, maxBuffer: Infinity };
  const output = attempt(() => require('node:child_process').execFileSync(...${JSON.stringify(listCommand())}, options), '');
  const rows = [...output.matchAll(${String(LISTED_PROCESS)})].map(([, pid, parent, start]) =>
    ({ pid: +pid, parent: +parent, start: BigInt(start), at: Number(BigInt(start) / 10000n) - ${MS_FROM_1601_TO_1970} }));
  const belongs = (row, { root, life }) => row.pid === root.pid
    ? row.at <= root.claimedAt
    : row.parent === root.pid && life.from <= row.at && row.at <= (life.until ?? now);
  const found = new Set(rows.filter((row) => families.some((family) => family.life && belongs(row, family))));
  for (const { pid, start } of found) for (const row of rows) if (row.parent === pid && row.start >= start) found.add(row);
  for (const { pid } of found) attempt(() => process.kill(pid, 'SIGKILL'));
}
`;

/**
 * The guard's source. It is text because a bundled program has no file of this package to run, and a bundler may rewrite
 * a function. Each line of its input lists the families that live. When the input closes, it ends those of the last
 * line.
 */
export const guardProgram = () => String.raw`
process.title = 'agent-teams guard';
// A signal that is sent to many processes at once must not end the guard before it has done its work.
for (const signal of ['SIGTERM', 'SIGINT', 'SIGHUP']) process.on(signal, () => {});
const attempt = (work, otherwise) => { try { return work(); } catch { return otherwise; } };
${process.platform === 'win32' ? endOnWindows() : END_ON_POSIX}
let families = [];
require('node:readline').createInterface({ input: process.stdin })
  .on('line', (line) => (families = attempt(() => JSON.parse(line), families)))
  .on('close', () => families.length > 0 && end(families));
`;
