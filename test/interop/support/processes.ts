import { execFileSync } from 'node:child_process';

/** The processes of the session hook that descend from `pid`, each with the mode that it runs in. */
export function sessionHooksUnder(pid) {
  const table = execFileSync('ps', ['-A', '-ww', '-o', 'pid=,ppid=,args='], { encoding: 'utf8' });
  const rows = table.split('\n').flatMap((line) => {
    const [, id, parent, command] = /^\s*(\d+)\s+(\d+) (.*)/.exec(line) ?? [];
    return id ? { pid: Number(id), parent: Number(parent), mode: /session\/hook\.js (\w+)/.exec(command)?.[1] } : [];
  });
  const under = (parent) => rows.filter((row) => row.parent === parent).flatMap((row) => [row, ...under(row.pid)]);
  return under(pid).filter(({ mode }) => mode);
}
