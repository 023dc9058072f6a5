import { formatsAsJsonSchema } from '../../protocol/json-schema.js';
import type { Command } from '../command.js';

export const schema: Command = {
  name: 'schema',
  summary: 'Print the JSON Schema of configs, tasks, inboxes and messages',
  details: 'Its $defs are teamConfig, member, task, inbox, inboxEntry and message.',
  examples: ['agent-teams schema'],
  async run({ out }) {
    const formats = formatsAsJsonSchema();
    const lines = JSON.stringify(formats, null, 2).split('\n');
    await out.print(formats, () => lines.map((line) => [line]));
  },
};
