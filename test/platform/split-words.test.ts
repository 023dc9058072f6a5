import { expect, test } from 'vitest';
import { splitWords } from '../../src/platform/split-words.js';

test.each([
  ['  node\tbot.js ', ['node', 'bot.js']],
  [
    String.raw`"C:\Program Files\node.exe" \\host\bots\ a\b`,
    [String.raw`C:\Program Files\node.exe`, '\\\\host\\bots\\', 'a\\b'],
  ],
  [`node --name="Ada's bot" '' 'say "hi"'`, ['node', "--name=Ada's bot", '', 'say "hi"']],
  ['node "$1 | &" A=1 a~b', ['node', '$1 | &', 'A=1', 'a~b']],
])('%s is split into its words', (command, words) => {
  expect(splitWords(command)).toEqual(words);
});

test.each([
  ['node "bot.js', 'never closed'],
  ["node Ada's.js", 'never closed'],
  ['  ', 'names no program'],
  ['"" a', 'names no program'],
  ['node a.js\nnode b.js', 'line break'],
  ...['a | b', 'a && b', 'a >log', 'a $HOME', 'a ~/b.js', 'DEBUG=1 a'].map((each) => [each, 'needs a shell']),
])('%j is refused with its cause', (command, cause) => {
  expect(() => splitWords(command)).toThrow(cause);
});
