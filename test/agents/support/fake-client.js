#!/usr/bin/env node
// Stands where `claude` would: records how it was started, starts a child of its own, and runs the SessionStart hook.
import { execSync, spawn } from 'node:child_process';
import { writeFileSync } from 'node:fs';

const { argv, env } = process;
const args = argv.slice(2);
console.log(env.FAKE_SAYS ?? 'Hello');
if (env.FAKE_DOES === 'exit') process.exit(3);
if (env.FAKE_DOES === 'ignore signals') for (const signal of ['SIGTERM', 'SIGHUP']) process.on(signal, () => {});

const child = spawn('sleep', ['600'], { detached: true, stdio: 'ignore' });
const record = { args, env, cwd: process.cwd(), pids: [process.pid, process.ppid, child.pid] };
writeFileSync(`${env.CLAUDE_CONFIG_DIR}/${args[args.indexOf('--agent-name') + 1]}.started`, JSON.stringify(record));
const { hooks } = JSON.parse(args[args.indexOf('--settings') + 1]);
if (env.FAKE_DOES !== 'hang') execSync(hooks.SessionStart[0].hooks[0].command);
