import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, cpSync, mkdirSync, mkdtempSync, openSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const checkout = fileURLToPath(new URL('../..', import.meta.url));
const PROGRAM = 'user-program.mjs';
const WINDOWS_PROGRAM = 'windows-program.mjs';
const REQUIRE_BANNER = "import { createRequire } from 'node:module'; const require = createRequire(import.meta.url);";

/** Runs a program to its end. The output goes to a file, since Windows' Node under wine cannot write to a Unix pipe. */
export async function runLogged([program, ...args], { cwd, env = process.env, timeout = 300_000 }) {
  const log = join(cwd, 'output.log');
  const output = openSync(log, 'w');
  const child = spawn(program, args, { cwd, env, timeout, killSignal: 'SIGKILL', stdio: ['ignore', output, output] });
  closeSync(output);
  const [code, signal] = await once(child, 'exit');
  if (code !== 0) throw new Error(`${program} ${args.join(' ')} ended with ${code ?? signal}:\n${readFileSync(log)}`);
}

async function install(folder, ...packages) {
  writeFileSync(join(folder, 'package.json'), '{"private": true}');
  await runLogged(['npm', 'install', '--no-audit', '--no-fund', ...packages], { cwd: folder });
}

/** Makes a user's project in `scratch`, with the packed package installed, and gives the path of its program. */
export async function installPacked(scratch) {
  const project = join(scratch, 'project');
  mkdirSync(project);
  await runLogged(['npm', 'pack', '--ignore-scripts', checkout], { cwd: project });
  const { name, version } = JSON.parse(readFileSync(join(checkout, 'package.json'), 'utf8'));
  await install(project, `./${name}-${version}.tgz`);
  for (const file of [PROGRAM, WINDOWS_PROGRAM]) cpSync(new URL(file, import.meta.url), join(project, file));
  return join(project, PROGRAM);
}

/** Puts a program that lists wine's processes where the SDK looks for PowerShell. */
async function replacePowerShell(folder, prefix) {
  const tools = join(folder, 'compiler');
  const create = ['micromamba', 'create', '-q', '-y', '-p', tools, '-c', 'conda-forge', 'gcc_impl_win-64=15.2.0'];
  await runLogged(create, { cwd: folder });
  const source = fileURLToPath(new URL('list-processes.c', import.meta.url));
  const target = join(prefix, 'drive_c/windows/system32/WindowsPowerShell/v1.0/powershell.exe');
  await runLogged([join(tools, 'bin/x86_64-w64-mingw32-gcc'), source, '-o', target], { cwd: folder });
}

async function wine(folder, program) {
  const node = join(folder, 'node');
  const create = ['micromamba', 'create', '-q', '-y', '-p', node, '--platform', 'win-64', '--no-deps'];
  await runLogged([...create, '-c', 'conda-forge', 'nodejs=20.20.0'], { cwd: folder });
  const env = {
    WINEPREFIX: join(folder, 'prefix'),
    WINEDEBUG: '-all',
    // Wine would otherwise offer to download .NET and a browser engine, and add entries to the desktop's menu. It would
    // also prefer its own powershell.exe.
    WINEDLLOVERRIDES: 'mscoree,mshtml,winemenubuilder.exe=;powershell.exe=n',
    // Wine decodes arguments and file names by the locale.
    LC_ALL: 'C.UTF-8',
  };
  const options = { cwd: folder, env: { PATH: process.env.PATH, HOME: mkdtempSync(join(folder, 'home-')), ...env } };
  mkdirSync(env.WINEPREFIX);
  // One server outlives all runs, so that no run meets a server that is shutting down.
  await runLogged(['wineserver', '-p120'], options);
  await runLogged(['wine', 'wineboot', '-i'], options);
  await runLogged(['wine', 'winecfg', '-v', 'win10'], options);
  await replacePowerShell(folder, env.WINEPREFIX);
  return {
    command: ['wine', join(node, 'node.exe'), program],
    windowsCommand: ['wine', join(node, 'node.exe'), join(program, '..', WINDOWS_PROGRAM)],
    env,
    // This ends the processes of this prefix only.
    stop: () => runLogged(['wineserver', '-k'], options),
  };
}

async function bun(folder, program) {
  await install(folder, 'bun@1.4.4');
  return { command: [join(folder, 'node_modules/.bin/bun'), program], env: { DO_NOT_TRACK: '1' } };
}

async function deno(folder, program) {
  await install(folder, 'deno@2.9.6');
  const command = [join(folder, 'node_modules/.bin/deno'), 'run', '--allow-all', program];
  return { command, env: { DENO_NO_UPDATE_CHECK: '1' } };
}

/** The bundle lies outside the project, where neither the SDK nor its dependencies can be found. */
const bundle =
  (file, ...flags) =>
  async (folder, program) => {
    const outfile = join(folder, file);
    await install(folder, 'esbuild@0.27.7');
    const esbuild = [join(folder, 'node_modules/.bin/esbuild'), program, '--bundle', '--platform=node'];
    await runLogged([...esbuild, ...flags, `--outfile=${outfile}`], { cwd: folder });
    return { command: [process.execPath, outfile] };
  };

/** `prepare` installs a platform in an empty folder, and says how the user's program is started on it. */
export const PLATFORMS = [
  { name: "Windows' Node under wine", system: 'win32', prepare: wine },
  { name: 'Bun', prepare: bun },
  { name: 'Deno', prepare: deno },
  {
    name: 'an ESM bundle',
    isBundle: true,
    prepare: bundle('app.mjs', '--format=esm', `--banner:js=${REQUIRE_BANNER}`),
  },
  { name: 'a CommonJS bundle', isBundle: true, prepare: bundle('app.cjs', '--format=cjs') },
];
