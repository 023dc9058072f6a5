import type { Command } from './command.js';
import { COMMON, OPTIONS, valueOf, type OptionName } from './flags.js';
import { bold, wrap, type Line } from './render/styled-text.js';

const EXAMPLES = [
  'agent-teams status',
  'agent-teams send alice "Please look at the failing test"',
  'agent-teams task claim --as bot --lease 5m --json',
];

export const usageOf = ({ name, operands = [] }: Command) => [name, ...operands].join(' ');

function section(title: string, rows: [string, string][], width: number): Line[] {
  if (rows.length === 0) return [];
  const column = Math.max(...rows.map(([term]) => term.length)) + 4;
  const lines = rows.flatMap(([term, text]) =>
    width - column < 24
      ? [[`  ${term}`], ...wrap([`      ${text}`], width, ['      '])]
      : wrap([`  ${term}`.padEnd(column), text], width, [' '.repeat(column)]),
  );
  return [[], [bold(title)], ...lines];
}

function optionSection(title: string, names: OptionName[], width: number): Line[] {
  const rows = names.map((name): [string, string] => [`--${name} ${valueOf(name) ?? ''}`.trim(), OPTIONS[name].help]);
  return section(title, rows, width);
}

const exampleSection = (examples: string[]): Line[] => [
  [],
  [bold('Examples')],
  ...examples.map((each) => [`  ${each}`]),
];

/** The help for all commands, or for one group. */
export function overview(commands: Command[], group: string | undefined, width: number): Line[] {
  const rows = commands.map((command): [string, string] => [usageOf(command), command.summary]);
  const closing = 'Each command has its own --help. The exit code is 0, 1 for a failure, or 2 for wrong usage.';
  return [
    [bold('Usage: '), `agent-teams ${group ? `${group} ` : ''}COMMAND [options]`],
    [],
    ...wrap(["Reads and changes the files behind Claude Code's Agent Teams."], width, []),
    ...section('Commands', rows, width),
    ...optionSection('Options', COMMON, width),
    ...exampleSection(group ? commands.flatMap(({ examples }) => examples.slice(0, 1)) : EXAMPLES),
    [],
    ...wrap([closing], width, []),
  ];
}

export function helpFor(command: Command, width: number): Line[] {
  const { summary, details = '', options = [], examples } = command;
  return [
    [bold('Usage: '), `agent-teams ${usageOf(command)} [options]`],
    [],
    ...wrap([`${summary}. ${details}`.trim()], width, []),
    ...optionSection('Options', options, width),
    ...optionSection('Common options', COMMON, width),
    ...exampleSection(examples),
  ];
}
